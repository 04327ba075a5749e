// The buttons, the search box and the footnotes around the panes.

/** @param {string} id */
const dialogById = (id) => /** @type {HTMLDialogElement} */ (byId(id));

/** @param {Explorer} explorer */
function connectControls(explorer) {
  const clicks = {
    "show-tree": () => explorer.setFlat(false),
    "show-flat": () => explorer.setFlat(true),
    fold: () => explorer.setRecursion(!inputById("fold").checked),
    expand: () => explorer.setAllOpen(true),
    collapse: () => explorer.setAllOpen(false),
    "zoom-in": () => explorer.zoomTo(explorer.scene.frame),
    "zoom-out": () => explorer.zoomTo(TOP),
    "show-help": () => showHelp(explorer.scene),
    "show-legend": () => showLegend(explorer.scene.tree),
  };
  for (const [id, listener] of Object.entries(clicks)) byId(id).addEventListener("click", listener);
  for (const button of document.querySelectorAll("dialog .close")) button.addEventListener("click", () => button.closest("dialog")?.close());
  byId("search").addEventListener("input", () => explorer.search(inputById("search").value));
  inputById("search").placeholder = report.folded.changes ? "Name or path  /" : "Name, path or id=42  /";
  byId("colours").hidden = !report.folded.changes;

  /** @type {Tree | null} */
  let noted = null;
  explorer.onChange((scene) => {
    drawControls(scene);
    if (noted !== scene.tree) drawNotes((noted = scene.tree));
  });
}

/** @param {Scene} scene */
function drawControls({ tree, paths, isFlat, matches, place }) {
  byId("show-tree").ariaPressed = `${!isFlat}`;
  byId("show-flat").ariaPressed = `${isFlat}`;
  inputById("fold").checked = paths === trees.folded;
  inputById("fold").disabled = !trees.unfolded;
  byId("expand").hidden = byId("collapse").hidden = isFlat;
  byId("table-title").textContent = tree.view.title;
  byId("row-count").textContent = tree.view.rowCount;
  if (inputById("search").value !== place.query) inputById("search").value = place.query;
  byId("rows").classList.toggle("by-value", place.query.includes("="));
  byId("matches").textContent = matches ? `${matches.count.toLocaleString("en")} found` : "";
}

/** @param {Tree} tree */
function drawNotes({ marks, view }) {
  fill(byId("notes"), [
    marks.map(({ symbol, meaning }) => element("li", {}, element("span.mark", {}, symbol), meaning)),
    view.notes.map((note) => element("li", {}, note)),
  ]);
}

/** @param {Scene} scene The keys that have nothing to work on in this report are left out. */
function showHelp({ paths: { levels, view } }) {
  const has = {
    branches: levels > 1,
    flat: trees.flat,
    recursion: trees.unfolded,
    measures: view.flames.length > 1,
    calls: report.waterfalls.length > 0,
  };
  for (const [need, isMet] of Object.entries(has)) {
    for (const part of byId("help").querySelectorAll(`[data-needs=${need}]`)) part.toggleAttribute("hidden", !isMet);
  }
  dialogById("help").showModal();
}

/** @param {Tree} tree Columns that mean the same share a line. */
function showLegend({ view }) {
  const byMeaning = Map.groupBy(view.columns, ({ meaning }) => meaning);
  fill(byId("meanings"), [...byMeaning].map(([meaning, columns]) =>
    [element("dt", {}, [...new Set(columns.map(({ title }) => title))].join(", ")), element("dd", {}, meaning)]));
  dialogById("legend").showModal();
}
