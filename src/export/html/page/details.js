// The pane about the selected row.

const LONGEST_TRAIL = 5;
const LONGEST_LIST = 8;

class Details {
  #explorer;
  #shown = null;

  constructor(explorer) {
    this.#explorer = explorer;
    explorer.onChange(() => this.#draw());
  }

  #draw() {
    const { tree, selected: row } = this.#explorer;
    if (this.#shown?.tree === tree && this.#shown.row === row) return;
    this.#shown = { tree, row };
    if (byId("details").contains(document.activeElement)) byId("table").focus({ preventScroll: true });
    hideTooltip();
    fill(byId("details"), [
      this.#summary(tree, row),
      this.#charts(tree, row),
      this.#calls(tree.spans[row]),
      this.#threads(tree, row),
      ["CPU", "Memory"].map((group) => this.#usage(tree, row, group)),
    ]);
  }

  #summary(tree, row) {
    const ancestors = tree.path(row).slice(0, -1);
    const crumb = (above) => [element("button", { onclick: () => this.#explorer.select(above) }, tree.nameElement(above)), " › "];
    return element("section", { "aria-label": "Summary" },
      element("nav", { "aria-label": "Path" },
        ancestors.length > LONGEST_TRAIL ? "… › " : null,
        ancestors.slice(-LONGEST_TRAIL).map(crumb)),
      element("h2", {}, rowLabel(tree, row)),
      element("p.source", {}, text(tree.sources[row])),
      figureList(tree, row, "Summary"));
  }

  #usage(tree, row, group) {
    if (!tree.columns.some((column) => column.group === group)) return null;
    return element("section", { "aria-label": group }, element("h3", {}, group), figureList(tree, row, group));
  }

  #charts(tree, row) {
    const [latency, entryTime] = [tree.latencies[row], tree.entryTimes[row]];
    const chart = (title, id, nouns) => (id === null ? null : chartSection(title, id, nouns));
    // Where each call was entered once, the two are the same samples.
    if (latency === entryTime) return chart("Latency and entry time", latency, ["call", "calls"]);
    return [chart("Latency", latency, ["call", "calls"]), chart("Entry time", entryTime, ["entry", "entries"])];
  }

  #calls(span) {
    if (span === null) return null;
    const { flatTree } = this.#explorer;
    const list = (title, end, other) => {
      const edges = report.edges.filter((edge) => edge[end] === span);
      const most = edges.reduce((most, edge) => Math.max(most, edge.nanos), 0);
      return shareTable([title, "Calls", "Time"], edges, (edge) => {
        const name = edge[other] === null
          ? element("span.faint", {}, "(top level)")
          : element("button", { onclick: () => this.#explorer.selectSpan(edge[other]) }, flatTree.nameElement(edge[other]));
        return [[name, meter(edge.nanos, most)], text(edge.calls), text(edge.time)];
      });
    };
    return element("section", { "aria-label": "Callers and callees" },
      element("h3", {}, "Callers and callees", element("span.hint", {}, "of this span, on all paths")),
      list("Called by", "callee", "caller"),
      list("Calls into", "caller", "callee"));
  }

  #threads(tree, row) {
    if (tree.threads[row].length === 0) return null;
    const cells = ([name, thousandths, ...figures]) =>
      [[nameElement(text(name), report.threadDifferences[name]), meter(thousandths, WHOLE)], ...figures.map(text)];
    return element("section", { "aria-label": "Threads" },
      element("h3", {}, "Threads"),
      shareTable(["Thread", "Calls", "Time", "Share"], tree.threads[row], cells));
  }
}

function figureList(tree, row, group) {
  const columns = tree.columns.filter((column) => column.group === group);
  return element("dl.figures", {}, columns.map(({ title, cells, meaning }) => definition(title, text(cells[row]), meaning)));
}

/** A small table of `items`. A long one shows more of them at each request. */
function shareTable(headings, items, cellsOf) {
  if (items.length === 0) return null;
  const body = element("tbody");
  const more = element("button.more", { onclick: () => extend(25 * LONGEST_LIST) }, "Show more");
  const line = (item) => element("tr", {}, cellsOf(item).map((cell) => element("td", {}, cell)));
  const extend = (count) => {
    body.append(...items.slice(body.rows.length, body.rows.length + count).map(line));
    more.hidden = body.rows.length === items.length;
  };
  extend(LONGEST_LIST);
  const head = element("thead", {}, element("tr", {}, headings.map((heading) => element("th", {}, heading))));
  return [element("table.shares", {}, head, body), more];
}
