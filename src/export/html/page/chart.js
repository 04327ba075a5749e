// A histogram on a log axis, or an old and a new one laid over each other. A single sample is just
// written out.

/** How much of the axis a percentile's label takes. */
const LABEL_ROOM = 85;
const SIDES = ["Old", "New"];

/** @type {(title: string, id: number, nouns: [one: string, many: string]) => HTMLElement} */
function chartSection(title, id, [one, many]) {
  /** @type {Chart} */
  const [axisId, sides] = JSON.parse(report.charts[id]);
  const { edges, ticks } = report.axes[axisId];
  /** @param {TextId} [number] */
  const counted = (number) => (number === undefined ? `no ${many}` : `${text(number)} ${text(number) === "1" ? one : many}`);
  /** @type {(hint: Content, ...content: Content[]) => HTMLElement} */
  const section = (hint, ...content) =>
    element("section", { "aria-label": title }, element("h3", {}, title, element("span.hint", {}, hint)), content);

  const bars = sides.map((series, side) => (series?.[1] ?? []).map(([bin, height]) => {
    const counts = sides.map((other) => counted(other?.[1].find(([at]) => at === bin)?.[2]));
    const heading = sides.length > 1 ? counts.map((count, of) => `${SIDES[of]}: ${count}`).join(" · ") : counts[0];
    return element(sides.length > 1 && side === 0 ? "div.bin.old" : "div.bin", {
      "--at": share(bin, edges.length - 1),
      "--width": share(1, edges.length - 1),
      "--height": share(height, WHOLE),
      onpointermove: (event) => showTooltip(event, heading, `${text(edges[bin])} to ${text(edges[bin + 1])}`),
      onpointerleave: hideTooltip,
    });
  }));
  /** @param {Content} markers */
  const chart = (markers) => element("div.chart", { role: "img", "aria-label": `Histogram: ${title}` },
    bars.toReversed(), ticks.map(([at, label]) => element("div.tick", { "--at": share(at, WHOLE) }, text(label))), markers);

  const [only] = sides;
  if (sides.length > 1 || !only) {
    const key = sides.map((series, side) => element(side === 0 ? "span.key.old" : "span.key", {}, `${SIDES[side]}: ${counted(series?.[0])}`));
    const lines = report.statistics.map(({ title }, index) => [title, ...sides.map((series) => (series ? text(series[2][index][0]) : "-"))]);
    return section(key, chart(null), shareTable([`Over all ${many} of a side`, ...SIDES], lines, (cells) => cells));
  }
  const named = only[2].map(([value, at], index) => ({ ...report.statistics[index], value, at }));
  if (text(only[0]) === "1") return section(counted(only[0]), element("b", {}, text(named[0].value)));
  return section(counted(only[0]),
    chart(percentileMarkers(named.filter((statistic) => statistic.marked))),
    element("dl.figures", {}, named.map(({ title, value }) => definition(title, text(value)))));
}

/**
 * Percentiles that all but coincide share a line, and labels that would collide are staggered.
 * @param {{ title: string, at: number }[]} percentiles
 */
function percentileMarkers(percentiles) {
  /** @type {{ at: number, titles: string[] }[]} */
  const lines = [];
  for (const { title, at } of percentiles) {
    const last = lines.at(-1);
    if (last && at - last.at < 10) last.titles.push(title);
    else lines.push({ at, titles: [title] });
  }
  return lines.map(({ at, titles }, index) => {
    const isLate = at + titles.length * LABEL_ROOM > WHOLE;
    const neighbours = lines.slice(0, index).filter((other) => at - other.at < 4 * LABEL_ROOM).length;
    return element(isLate ? "div.percentile.late" : "div.percentile", { "--at": share(at, WHOLE), "--tier": neighbours },
      element("span", {}, titles.join(" ")));
  });
}
