// A histogram on a log axis. Positions and heights come from Rust, in thousandths. A single
// sample is just written out.

const WHOLE = 1000;
/** How much of the axis a percentile's label takes. */
const LABEL_ROOM = 85;

function chartSection(title, id, [one, many]) {
  const [axisId, count, bins, statistics] = JSON.parse(report.charts[id]);
  const axis = report.axes[axisId];
  const binCount = axis.edges.length - 1;
  const counted = (number) => `${text(number)} ${text(number) === "1" ? one : many}`;

  const heading = element("h3", {}, title, element("span.hint", {}, counted(count)));
  if (text(count) === "1") return element("section", { "aria-label": title }, heading, element("b", {}, text(statistics[0][0])));

  const bars = bins.map(([bin, height, number]) => {
    const range = `${text(axis.edges[bin])} to ${text(axis.edges[bin + 1])}`;
    return element("div.bin", {
      "--at": share(bin, binCount),
      "--width": share(1, binCount),
      "--height": share(height, WHOLE),
      onpointermove: (event) => showTooltip(event, counted(number), range),
      onpointerleave: hideTooltip,
    });
  });
  const ticks = axis.ticks.map(([at, label]) => element("div.tick", { "--at": share(at, WHOLE) }, text(label)));
  const named = statistics.map(([value, at], index) => ({ ...report.statistics[index], value, at }));

  return element("section", { "aria-label": title },
    heading,
    element("div.chart", { role: "img", "aria-label": `Histogram: ${title}` },
      bars, ticks, percentileMarkers(named.filter((statistic) => statistic.marked))),
    element("dl.figures", {}, named.map(({ title, value }) => definition(title, text(value)))));
}

/** Percentiles that all but coincide share a line, and labels that would collide are staggered. */
function percentileMarkers(percentiles) {
  const lines = [];
  for (const { title, at } of percentiles) {
    if (lines.length > 0 && at - lines.at(-1).at < 10) lines.at(-1).titles.push(title);
    else lines.push({ at, titles: [title] });
  }
  return lines.map(({ at, titles }, index) => {
    const isLate = at + titles.length * LABEL_ROOM > WHOLE;
    const neighbours = lines.slice(0, index).filter((other) => at - other.at < 4 * LABEL_ROOM).length;
    return element(isLate ? "div.percentile.late" : "div.percentile", { "--at": share(at, WHOLE), "--tier": neighbours },
      element("span", {}, titles.join(" ")));
  });
}
