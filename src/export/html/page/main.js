// Starts the page. All scripts are joined into one module, with this one last.

followSystemTheme();
if (report.program) document.title = `${report.program} · ${document.title}`;
fill(byId("facts"), report.facts.map(([term, value]) => definition(term, value)));

if (report.flat.depths.length === 0) {
  byId("empty").hidden = false;
  document.querySelector(".controls").hidden = true;
} else {
  document.querySelector("main").hidden = false;
  const explorer = new Explorer();
  const flame = new Flame(explorer);
  // The table comes after whatever decides how much room it has.
  connectControls(explorer, flame);
  const table = new Table(explorer);
  new Details(explorer);
  connectKeys(explorer, table, flame);
  document.addEventListener("themechange", () => flame.draw());
  explorer.announce({ follow: true });
  byId("table").focus({ preventScroll: true });
}
