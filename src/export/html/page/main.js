// Starts the page. All scripts are joined into one module, with this one last.

startTheme();
document.title = [report.program, report.title].filter(Boolean).join(" · ");
byId("title").textContent = report.title;
fill(byId("facts"), report.facts.map(([term, value]) => definition(term, value)));
byId("theme").addEventListener("click", switchTheme);
byId("refresh").hidden = Boolean(report.folded.changes);
document.addEventListener("copy", copyAsShown);

if (TREES.folded.size === 0) {
  byId("empty").hidden = false;
  for (const id of ["views", "folding", "finder", "show-help"]) byId(id).hidden = true;
  // A server that has just started has no rows yet, and the address may name some.
  const address = new Address((place) => refresh.every(place.refresh));
  const refresh = new Refresh((seconds) => {
    address.replace({ ...address.place, refresh: seconds });
    refresh.every(seconds);
  });
  refresh.every(address.place.refresh);
} else {
  byId("panes").hidden = false;
  const explorer = new Explorer();
  connectAdvice(explorer);
  new WaterfallPane(explorer);
  new FlameGraph(explorer);
  // The table comes after whatever decides how much room it has.
  connectControls(explorer);
  const table = new Table(explorer);
  new Details(explorer);
  connectKeys(explorer, table);
  const refresh = new Refresh((seconds) => explorer.go({ refresh: seconds }), () => explorer.address.flush());
  explorer.onChange(({ place }) => refresh.every(place.refresh));
  explorer.draw(true);
  byId("table").focus({ preventScroll: true });
  refresh.restore();
}
