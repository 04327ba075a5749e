// The latency bands of the selected row's request, and what the calls of the chosen one did.

/** A line needs so many thousandths of the chosen or the usual calls. */
const LEAST_IN_BAND = 10;

/** @type {(explorer: Explorer) => Content} */
function bandSection(explorer) {
  const { paths, frame, isFlat, place } = explorer.scene;
  const request = paths.path(frame).findLast((row) => paths.view.bands[row]);
  if (isFlat || request === undefined) return null;
  /** @type {Bands} */
  const { bands, lines, opening, usual } = JSON.parse(paths.view.bands[request]);
  const chosen = bands.find(({ key }) => key === place.band) ?? bands[lines.find(({ row }) => row === frame)?.opening ?? opening];

  /** @param {Band} band */
  const bandCells = (band) => {
    const onclick = () => {
      explorer.go({ band: band.key });
      // The section has been drawn anew.
      /** @type {HTMLElement | null} */ (byId("details").querySelector('.band[aria-pressed="true"]'))?.focus({ preventScroll: true });
    };
    const name = element("button.band", { "aria-pressed": `${band === chosen}`, onclick }, band.range);
    return [[name, meter(band.bar, WHOLE)], [element("span.failed", {}, band.endings && `(${band.endings}) `), band.calls]];
  };
  /** @type {(line: BandLine, position: number) => Content[]} */
  const lineCells = ({ name, depth, row, isCause }, position) => {
    const [time, bar] = chosen.times[position];
    // The band stays while the reader goes down into it.
    const label = row === null
      ? element("span.hint", { title: name }, name)
      : element("button", { title: name, "aria-current": `${row === frame}`, onclick: () => explorer.go({ ...explorer.selecting(row), band: chosen.key }, { follow: true }) }, name);
    return [element(isCause ? "div.part.cause" : "div.part", { "--depth": depth }, label, meter(bar, WHOLE)), usual.times[position]?.[0] ?? "", time];
  };
  /** @param {number} position */
  const tells = (position) => lines[position].row === frame || [chosen, usual].some(({ times }) => times[position]?.[1] >= LEAST_IN_BAND);
  const cells = [[element("b", {}, "Latency"), usual.latency, element("b", {}, chosen.latency)], ...lines.map(lineCells).filter((_, position) => tells(position))];
  return element("section", { "aria-label": "Latency bands" },
    element("h3", {}, "Latency bands", element("span.hint", {}, request === frame ? "choose one to see what its calls did" : `of ${text(paths.view.names[request])}`)),
    shareTable(["Latency", "Calls"], bands, bandCells, bands.length),
    shareTable(["Mean on the critical path", "Usual", chosen.range], cells, (line) => line, cells.length));
}
