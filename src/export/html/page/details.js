// The pane about the selected row.

const LONGEST_TRAIL = 5;
const LONGEST_LIST = 8;
const OUTCOME_FIGURES = ["Calls", "p50", "p99"];

/** In a narrow window the pane stands below the table. */
function bringDetailsIntoView() {
  if (byId("details").offsetTop > byId("table-pane").offsetTop) byId("details").scrollIntoView();
}

/** @param {Scene} scene In a narrow window, neither its waterfall nor its row is in sight at first. */
function bringPlaceIntoView({ showsCall }) {
  byId(showsCall ? "call-pane" : "table").scrollIntoView({ block: "nearest" });
}

function returnToTable() {
  byId("table").focus({ preventScroll: true });
  byId("table-pane").scrollIntoView({ block: "nearest" });
}

class Details {
  #explorer;
  /** @type {Scene | null} */
  #shown = null;

  /** @param {Explorer} explorer */
  constructor(explorer) {
    this.#explorer = explorer;
    explorer.onChange((scene) => this.#draw(scene));
  }

  /** @param {Scene} scene */
  #draw(scene) {
    const { tree, selected: row, isLost } = scene;
    const shown = this.#shown;
    this.#shown = scene;
    if (shown?.tree !== tree || shown.paths !== scene.paths || shown.selected !== row || shown.isLost !== isLost || shown.search !== scene.search || shown.place.band !== scene.place.band) this.#fill(scene);
    for (const button of byId("details").querySelectorAll(".kept")) button.ariaPressed = `${button.getAttribute("data-call") === `${scene.call?.id}`}`;
  }

  /** @param {Scene} scene */
  #fill(scene) {
    const { tree, selected: row } = scene;
    fill(byId("details"), [
      this.#summary(scene),
      ["Self", "Critical path"].map((group) => figureSection(tree, row, group)),
      bandSection(this.#explorer),
      this.#slowest(scene),
      outcomeSection(tree, row),
      chartSections(tree, row),
      this.#calls(tree.view.spans[row] ?? null),
      threadSection(tree, row),
      ["CPU", "Memory"].map((group) => figureSection(tree, row, group)),
    ]);
  }

  /** @param {Scene} scene */
  #summary({ tree, selected: row, isLost }) {
    const { opening, targets, locations, captions } = tree.view;
    const ancestors = tree.path(row).slice(0, -1);
    /** @param {number} above */
    const crumb = (above) => [element("button", { onclick: () => this.#explorer.select(above) }, tree.nameElement(above)), " › "];
    const why = row === opening.row && opening.why ? [element("b", {}, "Start here. "), opening.why] : null;
    const remark = isLost ? "The row that the address names is not in this report." : why;
    return element("section", { "aria-label": "Summary" },
      element("button.back", { onclick: returnToTable }, "↑ Table"),
      element("nav", { "aria-label": "Path" },
        ancestors.length > LONGEST_TRAIL ? "… › " : null,
        ancestors.slice(-LONGEST_TRAIL).map(crumb)),
      element("h2", {}, rowLabel(tree, row)),
      element("p.source", {}, [targets[row], locations[row]].map(text).join("\n").trim()),
      remark && element("p.why", {}, remark),
      row in captions ? element("p.caption", {}, text(captions[row])) : null,
      figureList(tree, row, "Summary"));
  }

  /** @param {Scene} scene */
  #slowest(scene) {
    const calls = slowestCalls(scene);
    if (calls.length === 0) return null;
    /** @param {KeptCall} call */
    const cellsOf = (call) => {
      const [latency, caption, [[, , , marks]]] = waterfallOf(call);
      const onclick = () => {
        this.#explorer.openCall(call);
        bringWaterfallIntoView();
      };
      const found = scene.search?.valueIn(call);
      const name = element("button.kept", { "data-call": call.id, title: text(caption), onclick },
        // The value may be an inner call's, which the caption lacks.
        found ? [element("mark", {}, found), text(caption).startsWith(found) ? text(caption).slice(found.length) : ` within; ${text(caption)}`] : text(caption));
      return [[name, meter(call.nanos, calls[0].nanos)], [element("span.failed", {}, text(marks) && `${text(marks).trim()} `), text(latency)]];
    };
    const hint = text(scene.paths.view.captureHints[scene.frame]);
    return element("section", { "aria-label": "Slowest calls" },
      element("h3", {}, "Slowest calls", element("span.hint", {}, "each opens its waterfall")),
      shareTable(["Call", "Latency"], calls, cellsOf),
      hint ? element("p.hint", {}, hint) : null);
  }

  /** @param {number | null} span */
  #calls(span) {
    const { flat } = trees;
    if (span === null || !flat) return null;
    /** @type {(title: string, end: "caller" | "callee", other: "caller" | "callee") => Content} */
    const list = (title, end, other) => {
      const edges = report.edges.filter((edge) => edge[end] === span);
      const most = edges.reduce((most, edge) => Math.max(most, edge.nanos), 0);
      return shareTable([title, "Calls", "Time"], edges, (edge) => {
        const far = edge[other];
        const name = far === null
          ? element("span.faint", {}, "(top level)")
          : element("button", { onclick: () => this.#explorer.selectSpan(far) }, flat.nameElement(far));
        return [[name, meter(edge.nanos, most)], text(edge.calls), text(edge.time)];
      });
    };
    return element("section", { "aria-label": "Callers and callees" },
      element("h3", {}, "Callers and callees", element("span.hint", {}, "of this span, on all paths")),
      list("Called by", "callee", "caller"),
      list("Calls into", "caller", "callee"));
  }
}

/** @type {(tree: Tree, row: number) => Content} */
function chartSections({ view }, row) {
  const [latency, entryTime] = [view.latencies[row], view.entryTimes[row]];
  /** @type {(title: string, id: number | null, nouns: [string, string]) => Content} */
  const chart = (title, id, nouns) => (id === null ? null : chartSection(title, id, nouns));
  // Where each call was entered once, the two are the same samples.
  if (latency === entryTime) return chart("Latency and entry time", latency, ["call", "calls"]);
  return [chart("Latency", latency, ["call", "calls"]), chart("Entry time", entryTime, ["entry", "entries"])];
}

/** @type {(tree: Tree, row: number) => Content} */
function outcomeSection(tree, row) {
  const outcomes = (tree.sublines.get(row) ?? []).filter(({ kind }) => ["failed", "cancelled", "outcome"].includes(kind));
  if (outcomes.length === 0) return null;
  const positions = OUTCOME_FIGURES.map((wanted) => tree.view.columns.findIndex(({ title }) => title === wanted));
  return element("section", { "aria-label": "How calls ended" },
    element("h3", {}, "How calls ended"),
    shareTable(["Outcome", ...OUTCOME_FIGURES], outcomes, ({ name, kind, cells }) =>
      [element(`span.${kind}`, { title: text(name) }, text(name)), ...positions.map((position) => text(cells[position]))]));
}

/** @type {(tree: Tree, row: number) => Content} */
function threadSection({ view }, row) {
  if (!view.threads[row]?.length) return null;
  return element("section", { "aria-label": "Threads" },
    element("h3", {}, "Threads"),
    shareTable(["Thread", "Calls", "Time", "Share"], view.threads[row], ([name, bar, ...figures]) =>
      [[nameElement(text(name), report.threadDifferences[name]), meter(bar, WHOLE)], ...figures.map(text)]));
}

/** @type {(tree: Tree, row: number, group: string) => Content} */
function figureSection(tree, row, group) {
  if (!tree.view.columns.some((column) => column.group === group && text(column.cells[row]))) return null;
  return element("section", { "aria-label": group }, element("h3", {}, group), figureList(tree, row, group));
}

/** @type {(tree: Tree, row: number, group: string) => HTMLElement} */
function figureList(tree, row, group) {
  // A comparison's caption names the metric.
  const columns = tree.view.columns.filter((column) => column.group === group && column.title !== "Metric" && text(column.cells[row]));
  return element("dl.figures", {}, columns.map(({ title, cells, meaning }) => definition(title, text(cells[row]), meaning)));
}

/**
 * A small table of `items`. A long one shows more of them at each request.
 * @template T
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => Content[]} cellsOf
 * @param {number} atFirst
 * @returns {Content}
 */
function shareTable(headings, items, cellsOf, atFirst = LONGEST_LIST) {
  if (items.length === 0) return null;
  const body = element("tbody");
  const more = element("button.more", { onclick: () => extend(25 * LONGEST_LIST) }, "Show more");
  /** @param {number} count */
  const extend = (count) => {
    const next = items.slice(body.childElementCount, body.childElementCount + count);
    body.append(...next.map((item) => element("tr", {}, cellsOf(item).map((cell) => element("td", {}, cell)))));
    more.hidden = body.childElementCount === items.length;
  };
  extend(atFirst);
  const head = element("thead", {}, element("tr", {}, headings.map((heading) => element("th", {}, heading))));
  return [element("table.shares", {}, head, body), more];
}
