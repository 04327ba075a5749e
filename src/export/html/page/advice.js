// The lists at the top of the page, whose sentences lead to rows and calls.

/** @param {Explorer} explorer */
function connectAdvice(explorer) {
  /** @param {Pointer} pointer */
  const item = ({ text, row, call }) => {
    if (row === null) return element("li", {}, text);
    const steps = trees.folded.steps(row);
    const words = call ? callWords(trees.folded, call) : [];
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      explorer.go({ ...explorer.selecting(explorer.scene.paths.find(steps).row), isFlat: false, call: words, band: "" }, { follow: true, undoable: true });
      // The keys go on from the row that the link has led to.
      byId("table").focus({ preventScroll: true });
      bringPlaceIntoView(explorer.scene);
    };
    return element("li", {}, element("a", { href: fragmentOf({ ...START, row: steps, call: words }), draggable: false, onclick }, text));
  };
  explorer.onReport(() => {
    fill(byId("advice"), report.advice.map(({ heading, pointers }) =>
      element("div", {}, element("h2", {}, heading), element("ul", {}, pointers.map(item)))));
    byId("advice").hidden = report.advice.length === 0;
  });
}
