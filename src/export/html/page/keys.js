// The keyboard. The dialog in page.html lists these keys for the reader.

function connectKeys(explorer, table, flame) {
  const anywhere = {
    ArrowUp: () => explorer.step(-1),
    ArrowDown: () => explorer.step(1),
    ArrowLeft: () => explorer.stepOut(),
    ArrowRight: () => explorer.stepIn(),
    PageUp: () => explorer.step(-table.rowsPerPage),
    PageDown: () => explorer.step(table.rowsPerPage),
    Home: () => explorer.step(-Infinity),
    End: () => explorer.step(Infinity),
    Enter: () => flame.zoomTo(explorer.selectedFrame),
    Escape: () => (explorer.query ? explorer.search("") : flame.zoomTo(TOP)),
    e: () => explorer.setAllExpanded(true),
    c: () => explorer.setAllExpanded(false),
    f: () => explorer.setFlat(!explorer.isFlat),
    r: () => explorer.setFolded(!explorer.isFolded),
    t: switchTheme,
    "/": () => {
      byId("search").focus();
      byId("search").select();
    },
    "?": () => byId("help").showModal(),
  };
  Object.assign(anywhere, { k: anywhere.ArrowUp, j: anywhere.ArrowDown, h: anywhere.ArrowLeft, l: anywhere.ArrowRight });

  const inSearch = {
    Enter: (event) => explorer.nextMatch(event.shiftKey ? -1 : 1),
    ArrowDown: () => byId("table").focus(),
    Escape: () => {
      explorer.search("");
      byId("table").focus();
    },
  };

  document.addEventListener("keydown", (event) => {
    const pressesButton = event.key === "Enter" && event.target.matches("button");
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || pressesButton || byId("help").open) return;
    const action = (event.target === byId("search") ? inSearch : anywhere)[event.key];
    if (!action) return;
    event.preventDefault();
    action(event);
    // Once the reader moves on with the keys, Enter belongs to the selection and not to a button.
    if (document.activeElement.matches("button") && !byId("help").open) byId("table").focus({ preventScroll: true });
  });
}
