// One kept call and the calls beneath it, along a time axis. It takes the flame graph's place.

/** On a narrow page the waterfall stands far from whatever opened it. */
const bringWaterfallIntoView = () => byId("call-pane").scrollIntoView({ block: "nearest" });

class WaterfallPane {
  #explorer;
  /** @type {Scene | null} */
  #shown = null;

  /** @param {Explorer} explorer */
  constructor(explorer) {
    this.#explorer = explorer;
    byId("steps").style.setProperty("--figures", `${report.stepColumns.length}`);
    byId("close-call").addEventListener("click", () => {
      explorer.closeCall();
      returnToTable();
    });
    explorer.onChange((scene, follow) => this.#update(scene, follow));
  }

  /** @type {(scene: Scene, follow: boolean) => void} */
  #update(scene, follow) {
    const { paths, call, showsCall, frame } = scene;
    if (!showsCall && byId("call-pane").contains(document.activeElement)) byId("table").focus({ preventScroll: true });
    byId("call-pane").hidden = !showsCall;
    byId("flame-pane").hidden = showsCall;
    byId("call-lost").hidden = call !== null;
    byId("call-found").hidden = call === null;
    const isNew = this.#shown?.paths !== paths || this.#shown.call?.id !== call?.id;
    // A live page draws the same call again.
    if (this.#shown?.place.call.join() !== scene.place.call.join()) byId("waterfall").scrollTop = 0;
    this.#shown = scene;
    if (!call) {
      byId("call-title").textContent = "Waterfall";
      return;
    }
    if (isNew) this.#draw(paths, call);

    const lines = [...byId("waterfall").querySelectorAll(".step")];
    for (const line of lines) line.classList.toggle("selected", line.getAttribute("data-row") === `${frame}`);
    const first = byId("waterfall").querySelector(".selected");
    if (follow && first instanceof HTMLElement && !byId("waterfall").contains(document.activeElement)) {
      const { scrollTop, clientHeight } = byId("waterfall");
      byId("waterfall").scrollTop = clamp(scrollTop, first.offsetTop + first.offsetHeight - clientHeight, first.offsetTop - 2 * first.offsetHeight);
    }
  }

  /** @type {(paths: Tree, call: KeptCall) => void} */
  #draw(paths, call) {
    const [latency, caption, steps] = waterfallOf(call);
    fill(byId("call-title"), ["One call of ", paths.nameElement(call.row)]);
    byId("call-caption").textContent = text(caption);
    byId("call-found").classList.toggle("open", call.isOpen);
    byId("unusual-key").hidden = !steps.some(([, , , , , standsOut]) => standsOut);
    const columns = report.stepColumns
      .map(([title, importance], position) => ({ title, importance, position }))
      .filter(({ position }) => steps.some((step) => text(step[8][position])));
    const head = element("div.step.head", { role: "row" },
      element("div", { role: "columnheader" }, "Call"),
      element("div.axis", { role: "columnheader", "aria-label": "Timeline" }, element("span", {}, "0"), element("span", {}, text(latency))),
      columns.map(({ title, importance }) => element("div.figure", { role: "columnheader", "data-importance": importance }, title)));
    fill(byId("steps"), [head, steps.map((step) => this.#line(paths, step, columns))]);
  }

  /** @type {(paths: Tree, step: Step, columns: { title: string, importance: number, position: number }[]) => HTMLElement} */
  #line(paths, [row, depth, name, marks, fields, standsOut, stretches, critical, figures], columns) {
    /** @type {(kind: string, stretch: Stretch) => HTMLElement} */
    const bar = (kind, [from, to]) =>
      element(to > WHOLE ? `div.${kind}.runs-on` : `div.${kind}`, { "--at": share(from, WHOLE), "--width": share(Math.min(to, WHOLE) - from, WHOLE) });
    const onclick = () => this.#explorer.selectFrame(row);
    // A narrow pane has no room for all columns.
    const title = columns.flatMap(({ title, position }) => (text(figures[position]) ? `${title} ${text(figures[position])}` : [])).join(" · ");
    const label = name === null
      ? element("button", {}, element("span.swatch", { "--colour": `var(${paths.colour(row)})` }), paths.nameElement(row), text(marks))
      : element("span.faint", {}, text(name));
    return element(standsOut ? "div.step.unusual" : "div.step", { role: "row", "data-row": name === null ? row : null, title, onclick },
      element("div.caller", { role: "cell", "--depth": depth }, label, text(fields) ? element("span.fields", { title: text(fields) }, text(fields)) : null),
      element("div.track", { role: "cell" }, stretches.map((stretch) => bar("extent", stretch)), critical.map((stretch) => bar("critical", stretch))),
      columns.map(({ importance, position }) => element("div.figure", { role: "cell", "data-importance": importance }, text(figures[position]))));
  }
}
