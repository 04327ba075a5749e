// Shares the table's width between the names and as many columns as fit. No figure is ever cut.

const INDENT = 14;
const CELL_GAP = 17;
const LEAST_NAME_WIDTH = 140;
/** Only Time and Self may squeeze the names below this. */
const ROOMY_NAME_WIDTH = 250;
const METER_WIDTH = { least: 60, most: 130 };
/** In a narrower table, a bar stands below its figure. */
const COMPACT_WIDTH = 560;

const ruler = document.createElement("canvas").getContext("2d");

function figureWidth({ title, longest }) {
  const { fontSize, fontFamily } = getComputedStyle(document.body);
  ruler.font = `${fontSize} ${fontFamily}`;
  // Digits in the table all have the width of a zero.
  const candidates = [text(longest).replace(/\d/g, "0"), `↓ ${title}`];
  return Math.ceil(Math.max(...candidates.map((words) => ruler.measureText(words).width))) + CELL_GAP;
}

/** Also tells how many levels there is room to indent. */
function fitColumns(all, width) {
  const isCompact = width < COMPACT_WIDTH;
  const offered = all.filter((column) => column.ranks).map((column) => ({ ...column, figureWidth: figureWidth(column) }));
  const roomy = Math.max(ROOMY_NAME_WIDTH, width / 4);
  let meterWidth = isCompact ? 0 : METER_WIDTH.least;
  const widthOf = (column) => column.figureWidth + (column.bar ? meterWidth : 0);
  const roomBeside = (columns) => columns.reduce((room, column) => room - widthOf(column), width);

  const chosen = [];
  for (const column of offered.toSorted((a, b) => b.importance - a.importance)) {
    if (chosen.length > 0 && roomBeside([...chosen, column]) < (column.bar ? LEAST_NAME_WIDTH : roomy)) break;
    chosen.push(column);
  }
  if (!isCompact) meterWidth = clamp(meterWidth + (roomBeside(chosen) - roomy) / 4, meterWidth, METER_WIDTH.most);

  const columns = offered.filter((column) => chosen.includes(column));
  return {
    columns,
    isCompact,
    template: ["minmax(0, 1fr)", ...columns.map((column) => `${Math.floor(widthOf(column))}px`)].join(" "),
    deepest: Math.max(2, Math.floor((roomBeside(columns) - LEAST_NAME_WIDTH) / INDENT)),
  };
}
