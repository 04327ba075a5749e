// Shares the table's width between the names and as many columns as fit. No figure is ever cut.

const INDENT = 14;
const CELL_GAP = 17;
const LEAST_NAME_WIDTH = 140;
/** Only the essential columns may squeeze the names below this. */
const ROOMY_NAME_WIDTH = 220;
const ESSENTIAL = 255;
const METER_WIDTH = { least: 44, most: 130 };
/** In a narrower table, a bar stands below its figure. */
const COMPACT_WIDTH = 560;

/** @typedef {Cells & { position: number, figureWidth: number }} SizedColumn */

/** @param {Cells} column */
const figureWidth = ({ title, longest }) => Math.ceil(Math.max(...[text(longest), `↓ ${title}`].map(widthsIn(document.body)))) + CELL_GAP;

/**
 * @param {Cells[]} all
 * @param {number} width
 * @param {boolean} showsAll Whether the table scrolls sideways, and hides nothing.
 */
function fitColumns(all, width, showsAll) {
  const isCompact = width < COMPACT_WIDTH;
  const offered = all.flatMap((column, position) => (column.ranks ? { ...column, position, figureWidth: figureWidth(column) } : []));
  const roomy = isCompact ? LEAST_NAME_WIDTH : Math.max(ROOMY_NAME_WIDTH, width / 5);
  let meterWidth = isCompact ? 0 : METER_WIDTH.least;
  /** @param {SizedColumn} column */
  const widthOf = (column) => Math.floor(column.figureWidth + (column.bar ? meterWidth : 0));
  /** @param {SizedColumn[]} columns */
  const roomBeside = (columns) => columns.reduce((room, column) => room - widthOf(column), width);

  /** @type {SizedColumn[]} */
  const fitting = [];
  for (const column of offered.toSorted((a, b) => b.importance - a.importance)) {
    const least = column.importance === ESSENTIAL ? LEAST_NAME_WIDTH : Math.max(roomy, ROOMY_NAME_WIDTH);
    if (fitting.length > 0 && roomBeside([...fitting, column]) < least) break;
    fitting.push(column);
  }
  const columns = offered.filter((column) => showsAll || fitting.includes(column));
  if (!isCompact) meterWidth = clamp(meterWidth + (roomBeside(columns) - roomy) / 4, meterWidth, METER_WIDTH.most);
  const nameWidth = Math.floor(showsAll ? Math.max(roomy, roomBeside(columns)) : roomBeside(columns));
  return {
    columns,
    /** Those that don't fit, whether or not they are shown. */
    surplus: offered.filter((column) => !fitting.includes(column)),
    isCompact,
    widths: [nameWidth, ...columns.map(widthOf)],
    /** How many levels there is room to indent. */
    deepest: Math.max(2, Math.floor((nameWidth - LEAST_NAME_WIDTH) / INDENT)),
  };
}
