// The buttons, the search box and the footnotes around the panes.

function connectControls(explorer, flame) {
  const clicks = {
    "show-tree": () => explorer.setFlat(false),
    "show-flat": () => explorer.setFlat(true),
    fold: (event) => explorer.setFolded(event.target.checked),
    expand: () => explorer.setAllExpanded(true),
    collapse: () => explorer.setAllExpanded(false),
    "zoom-in": () => flame.zoomTo(explorer.selectedFrame),
    "zoom-out": () => flame.zoomTo(TOP),
    theme: switchTheme,
    "show-help": () => byId("help").showModal(),
    "close-help": () => byId("help").close(),
  };
  for (const [id, listener] of Object.entries(clicks)) byId(id).addEventListener("click", listener);
  byId("search").addEventListener("input", (event) => explorer.search(event.target.value));
  explorer.onChange(() => drawControls(explorer));
}

function drawControls({ tree, outline, isFlat, isFolded, hasRecursion, query, pattern }) {
  byId("show-tree").ariaPressed = !isFlat;
  byId("show-flat").ariaPressed = isFlat;
  byId("fold").checked = isFolded;
  byId("fold").disabled = !hasRecursion;
  byId("expand").hidden = byId("collapse").hidden = isFlat;
  byId("table-title").textContent = isFlat ? "Flat profile" : "Call tree";
  byId("row-count").textContent = tree.rowCount;
  if (byId("search").value !== query) byId("search").value = query;
  byId("matches").textContent = pattern ? `${outline.matchCount.toLocaleString("en")} found` : "";
  fill(byId("notes"), [
    tree.marks.map(({ symbol, meaning }) => element("li", {}, element("span.mark", {}, symbol), meaning)),
    tree.notes.map((note) => element("li", {}, note)),
  ]);
}
