// The keyboard. The dialog in page.html lists these keys for the reader.

/** @typedef {Record<string, (event: KeyboardEvent) => void>} Keys */

/** @type {(explorer: Explorer, table: Table) => void} */
function connectKeys(explorer, table) {
  /** @type {Keys} In a pane that scrolls, these are the browser's. */
  const moves = {
    ArrowUp: () => explorer.step(-1),
    ArrowDown: () => explorer.step(1),
    ArrowLeft: () => explorer.stepOut(),
    ArrowRight: () => explorer.stepIn(),
    PageUp: () => explorer.step(-table.rowsPerPage),
    PageDown: () => explorer.step(table.rowsPerPage),
    Home: () => explorer.step(-Infinity),
    End: () => explorer.step(Infinity),
    Enter: () => explorer.zoomTo(explorer.scene.frame),
  };
  /** @type {Keys} */
  const anywhere = {
    k: moves.ArrowUp,
    j: moves.ArrowDown,
    h: moves.ArrowLeft,
    l: moves.ArrowRight,
    Escape: () => explorer.retreat(),
    e: () => explorer.setAllOpen(true),
    c: () => explorer.setAllOpen(false),
    f: () => explorer.setFlat(!explorer.scene.isFlat),
    r: () => explorer.setRecursion(!explorer.scene.place.keepsRecursion),
    m: () => {
      const { paths: { view: { flames } }, flame } = explorer.scene;
      explorer.setMeasure(flames[(flames.indexOf(flame) + 1) % flames.length]);
    },
    s: () => {
      explorer.nextCall();
      bringWaterfallIntoView();
    },
    d: () => byId("details").focus(),
    t: switchTheme,
    "/": () => {
      byId("search").focus();
      inputById("search").select();
    },
    "?": () => showHelp(explorer.scene),
  };
  /** @type {Keys} */
  const inSearch = {
    Enter: (event) => explorer.nextMatch(event.shiftKey ? -1 : 1),
    ArrowDown: () => byId("table").focus(),
    Escape: () => {
      explorer.clearSearch();
      byId("table").focus();
    },
  };
  /** @type {Keys} */
  const inPane = {
    ...anywhere,
    Escape: () => {
      if (explorer.scene.showsCall) explorer.closeCall();
      returnToTable();
    },
    d: () => (document.activeElement?.closest("#details") ? returnToTable() : byId("details").focus()),
  };

  document.addEventListener("keydown", (event) => {
    const target = targetOf(event);
    const isTheirs = target.matches("select") || (event.key === "Enter" && target.matches("button, a"));
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || isTheirs || document.querySelector("dialog[open]")) return;
    const keys = target === byId("search") ? inSearch : target.closest(".scrolls") ? inPane : { ...moves, ...anywhere };
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key](event);
    // Once the reader moves on with the keys, Enter belongs to the selection and not to a button.
    if (document.activeElement?.matches("button:not(dialog *, .scrolls *)")) byId("table").focus({ preventScroll: true });
  });
}
