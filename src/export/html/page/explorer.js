// Every way to go from one place to another.

/** @typedef {(scene: Scene, follow: boolean) => void} Painter `follow` brings the selection into view. */

/** The flame graph zooms in no further than to this part of the whole, where fractions get coarse. */
const NARROWEST_STRETCH = 1e-9;

class Explorer {
  /** @type {Painter[]} */
  #painters = [];
  #address;
  /** @type {Partial<Place> | null} Where the reader was before the query that is being typed. */
  #beforeTyping = null;

  /** @param {Address} address */
  constructor(address) {
    this.#address = address;
    this.scene = new Scene(address.place);
  }

  /** @param {Painter} painter */
  onChange(painter) {
    this.#painters.push(painter);
  }

  /** @param {() => void} painter Called for the first report, and for each that replaces it. */
  onReport(painter) {
    /** @type {PageReport | null} */
    let drawn = null;
    this.onChange(() => {
      if (drawn !== report) painter();
      drawn = report;
    });
  }

  /** Shows the address's place in the report on show. */
  redraw(follow = false) {
    this.#beforeTyping = null;
    this.scene = new Scene(this.#address.place, this.scene.report === report ? this.scene : undefined);
    for (const painter of this.#painters) painter(this.scene, follow);
  }

  /** @param {boolean} isNew Back and Forward leave the window's scrolling to the browser. */
  arrive(isNew) {
    this.redraw(true);
    const { row, call } = this.scene.place;
    if (isNew && row.length + call.length > 0) bringPlaceIntoView(this.scene);
  }

  /** Writes all of the place in the address, so that another report opens on the same. */
  settle() {
    this.#address.replace(this.scene.settled);
    this.#address.flush();
  }

  /** @type {(changes: Partial<Place>, how?: { follow?: boolean, undoable?: boolean }) => void} */
  go(changes, { follow = false, undoable = false } = {}) {
    const { settled } = this.scene;
    const place = { ...settled, ...changes };
    if (undoable && fragmentOf(place) !== fragmentOf(settled)) {
      this.settle();
      this.#address.push(place);
    } else {
      this.#address.replace(place);
    }
    this.redraw(follow);
  }

  /**
   * What it takes to select a row of `paths` and have it in sight.
   * @param {number} frame
   * @returns {Partial<Place>}
   */
  selecting(frame, { paths, flame, left, length, isFlat, matches } = this.scene) {
    const { starts, widths } = flame;
    const isOutside = widths[frame] > 0 && (starts[frame] >= left + length || starts[frame] + widths[frame] <= left);
    const around = paths.path(frame).findLast((row) => starts[row] <= left && left + length <= starts[row] + widths[row]);
    const isFilteredOut = matches?.kept[isFlat ? (paths.view.spans[frame] ?? 0) : frame] === 0;
    return {
      row: paths.steps(frame),
      ...(isOutside ? { zoom: paths.steps(around ?? TOP), range: [] } : {}),
      ...(isFilteredOut ? { query: "", openInSearch: [] } : {}),
    };
  }

  /** @param {number} frame */
  selectFrame(frame) {
    this.go(this.selecting(frame), { follow: true });
  }

  /** @param {number} row In the table. */
  select(row) {
    this.selectFrame(this.scene.frameOf(row));
  }

  /** @param {number} span */
  selectSpan(span) {
    this.selectFrame(this.scene.paths.rowOfSpan(span, this.scene.frame));
  }

  /** @param {number} distance In listed rows. */
  step(distance) {
    const { rows, selected } = this.scene;
    if (rows.length > 0) this.select(rows[clamp(rows.indexOf(selected) + distance, 0, rows.length - 1)]);
  }

  stepIn() {
    const { tree, branches, selected } = this.scene;
    if (!tree.hasChildren(selected)) return;
    if (branches.isOpen(selected)) this.step(1);
    else this.toggle(selected);
  }

  stepOut() {
    const { tree, branches, selected } = this.scene;
    if (tree.hasChildren(selected) && branches.isOpen(selected)) this.toggle(selected);
    else if (tree.parents[selected] !== TOP) this.select(tree.parents[selected]);
  }

  /** @param {number} row */
  toggle(row) {
    const { tree, branches, selected } = this.scene;
    const hidesSelection = row !== selected && tree.isWithin(selected, row);
    this.go({ ...this.scene.withBranches(branches.toggled([row]).words), ...(hidesSelection ? { row: tree.steps(row) } : {}) });
  }

  /** @param {boolean} isOpen */
  setAllOpen(isOpen) {
    const { isFlat, tree, selected } = this.scene;
    if (isFlat) return;
    const row = isOpen ? {} : { row: tree.steps(selected).slice(0, 1) };
    this.go({ ...this.scene.withBranches([isOpen ? "all" : "none"]), ...row }, { follow: true });
  }

  /**
   * The first click on a heading puts the largest first (names: A to Z), the third undoes it.
   * @param {string} title
   */
  sortBy(title) {
    const { tree, isFlat, sort } = this.scene;
    const cycle = title === tree.view.nameTitle ? [title, `-${title}`, ""] : [`-${title}`, title, ""];
    const next = cycle[(cycle.indexOf(sort) + 1) % cycle.length];
    this.go(isFlat ? { flatSort: next } : { sort: next });
  }

  /** @param {string} query It selects its first match. What only a part of it matched is forgotten. */
  search(query) {
    const { row, zoom, range } = this.scene.settled;
    const origin = this.#beforeTyping ?? { row, zoom, range };
    const changes = { ...origin, query, openInSearch: [] };
    const scene = new Scene({ ...this.scene.settled, ...changes }, this.scene);
    const match = [scene.selected, ...scene.rows].find((row) => scene.matches?.matched[row]);
    const selection = match === undefined || scene.frameOf(match) === scene.frame ? {} : this.selecting(scene.frameOf(match), scene);
    this.go({ ...changes, ...selection }, { follow: true });
    this.#beforeTyping = origin;
  }

  /** The selection stays. */
  clearSearch() {
    this.go({ query: "", openInSearch: [] }, { follow: true });
  }

  /** @param {1 | -1} direction It goes round at the ends, and into branches that were closed. */
  nextMatch(direction) {
    const { tree, matches, selected, sort } = this.scene;
    if (!matches?.count) return;
    const stops = outlineOf(tree, matches, new Branches(tree, matches, ["all"]), sort)
      .filter((row) => row === selected || matches.matched[row]);
    // A call that was found on this row comes before the next row.
    if (!this.#openFoundCall()) {
      this.select(stops[(stops.indexOf(selected) + direction + stops.length) % stops.length]);
      this.#openFoundCall();
    }
  }

  /** Whether the selected row has a call with the value that is sought, and none such was on show. */
  #openFoundCall() {
    const found = foundCalls(this.scene);
    if (found.length === 0 || found.some(({ id }) => id === this.scene.call?.id)) return false;
    this.openCall(found[0]);
    return true;
  }

  /** @param {boolean} isFlat */
  setFlat(isFlat) {
    if (trees.flat) this.go({ isFlat }, { follow: true, undoable: true });
  }

  /** @param {boolean} keepsRecursion */
  setRecursion(keepsRecursion) {
    if (trees.unfolded) this.go({ keepsRecursion }, { follow: true, undoable: true });
  }

  /** @param {KeptCall} call */
  openCall(call) {
    this.go({ call: callWords(this.scene.paths, call) }, { undoable: true });
  }

  /** The selected row's slowest call, or the one after that on show. */
  nextCall() {
    const calls = slowestCalls(this.scene);
    if (calls.length > 0) this.openCall(calls[(calls.findIndex(({ id }) => id === this.scene.call?.id) + 1) % calls.length]);
  }

  closeCall() {
    this.go({ call: [] }, { undoable: true });
  }

  /** Clears the search, or else closes the waterfall, or else resets the zoom. */
  retreat() {
    if (this.scene.place.query) this.clearSearch();
    else if (this.scene.showsCall) this.closeCall();
    else this.zoomTo(TOP);
  }

  /** @param {Flame} flame */
  setMeasure({ title }) {
    this.go({ measure: title.toLowerCase(), range: [], call: [] }, { undoable: true });
  }

  /** @param {number} frame With TOP, everything is shown. */
  zoomTo(frame) {
    const { paths, flame } = this.scene;
    if (frame === TOP || flame.widths[frame] > 0) this.go({ zoom: paths.steps(frame), range: [], call: [] }, { undoable: true });
  }

  /**
   * Shows `length` of the flame's axis, with `point` at a `fraction` of the width.
   * @type {(point: number, fraction: number, length: number, undoable: boolean) => void}
   */
  showStretch(point, fraction, length, undoable) {
    const { extent } = this.scene;
    const part = clamp(length / extent, Math.max(1 / extent, NARROWEST_STRETCH), 1);
    const from = clamp(point / extent - fraction * part, 0, 1 - part);
    this.go({ zoom: [], range: part < 1 ? [from, Math.min(1, from + part)] : [] }, { undoable });
  }
}
