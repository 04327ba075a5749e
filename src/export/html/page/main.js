// Starts the page. All scripts but the theme's are joined into one module, with this one last.

function start() {
  /** @type {PageReport} */
  const first = JSON.parse(byId("report").textContent ?? "");
  /** @type {Explorer | null} A server that has just started has no rows yet. */
  let explorer = null;

  const address = new Address((isNew) => {
    refresh.every(address.refresh);
    explorer?.arrive(isNew);
  });
  /** @param {number} seconds */
  const choose = (seconds) => {
    address.refresh = seconds;
    address.replace(address.place);
    refresh.every(seconds);
  };
  const refresh = new Refresh(choose, async () => {
    const next = await nextReport(first.version);
    return () => {
      explorer?.settle();
      if (next) show(next);
      else reloadInPlace();
    };
  });

  /** @param {PageReport} next */
  const show = (next) => {
    drawHeader(next);
    if (next.folded.depths.length === 0) return;
    readReport(next);
    if (explorer) explorer.redraw();
    else explorer = connectPanes(address);
  };

  byId("theme").addEventListener("click", switchTheme);
  document.addEventListener("copy", copyAsShown);
  ignoreClicksThatMark();
  byId("refresh").hidden = Boolean(first.folded.changes) && address.refresh === 0;
  refresh.every(address.refresh);
  show(first);
  restoreAfterReload();
}

/** @param {PageReport} shown */
function drawHeader({ program, title, summary, facts, folded, flat }) {
  const isEmpty = folded.depths.length === 0;
  document.title = [program, title].filter(Boolean).join(" · ");
  byId("title").textContent = title;
  byId("summary").textContent = summary;
  byId("summary").hidden = !summary;
  fill(byId("facts"), facts.map(([term, value]) => definition(term, value)));
  byId("empty").hidden = !isEmpty;
  for (const id of ["panes", "finder", "show-help"]) byId(id).hidden = isEmpty;
  for (const id of ["views", "folding"]) byId(id).hidden = isEmpty || !flat;
}

/** @param {Address} address */
function connectPanes(address) {
  const explorer = new Explorer(address);
  connectAdvice(explorer);
  new WaterfallPane(explorer);
  new FlameGraph(explorer);
  // The table comes after whatever decides how much room it has.
  connectControls(explorer);
  const table = new Table(explorer);
  new Details(explorer);
  connectKeys(explorer, table);
  explorer.arrive(true);
  byId("table").focus({ preventScroll: true });
  return explorer;
}

if (isFile && location.search === PROBE) parent.postMessage("whole", "*");
else start();
