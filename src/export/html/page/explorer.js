// Every way to go from one place to another.

/** @typedef {(scene: Scene, follow: boolean) => void} Painter `follow` brings the selection into view. */

class Explorer {
  /** @type {Painter[]} */
  #painters = [];
  address = new Address((place) => this.#show(place, true));
  scene = new Scene(this.address.place);

  /** @param {Painter} painter */
  onChange(painter) {
    this.#painters.push(painter);
  }

  draw(follow = false) {
    for (const painter of this.#painters) painter(this.scene, follow);
  }

  /** @type {(place: Place, follow: boolean) => void} */
  #show(place, follow) {
    this.scene = new Scene(place, this.scene);
    this.draw(follow);
  }

  /** @type {(changes: Partial<Place>, how?: { follow?: boolean, undoable?: boolean }) => void} */
  go(changes, { follow = false, undoable = false } = {}) {
    const { settled } = this.scene;
    const place = { ...settled, ...changes };
    if (undoable && fragmentOf(place) !== fragmentOf(settled)) this.address.push(place);
    else this.address.replace(place);
    this.#show(place, follow);
  }

  /**
   * What it takes to select a row of `paths` and have it in sight.
   * @param {number} frame
   * @returns {Partial<Place>}
   */
  selecting(frame) {
    const { paths, flame, left, length, isFlat, matches } = this.scene;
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
    this.selectFrame(this.#frameOf(row));
  }

  /** @param {number} row */
  #frameOf(row) {
    const { isFlat, paths, frame } = this.scene;
    if (!isFlat) return row;
    return paths.view.spans[frame] === row ? frame : paths.rowOfSpan(row);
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

  /** @param {string} query */
  search(query) {
    const changes = { query, openInSearch: [] };
    const { matches, selected, rows } = new Scene({ ...this.scene.settled, ...changes }, this.scene);
    const first = matches?.matched[selected] === 0 ? rows.find((row) => matches.matched[row]) : undefined;
    this.go({ ...(first === undefined ? {} : this.selecting(this.#frameOf(first))), ...changes }, { follow: true });
  }

  /** @param {1 | -1} direction It goes round at the ends, and into branches that were closed. */
  nextMatch(direction) {
    const { tree, matches, selected, sort } = this.scene;
    if (!matches?.count) return;
    const stops = outlineOf(tree, matches, new Branches(tree, matches, ["all"]), sort)
      .filter((row) => row === selected || matches.matched[row]);
    this.select(stops[(stops.indexOf(selected) + direction + stops.length) % stops.length]);
  }

  /** @param {boolean} isFlat */
  setFlat(isFlat) {
    if (TREES.flat) this.go({ isFlat }, { follow: true, undoable: true });
  }

  /** @param {boolean} keepsRecursion */
  setRecursion(keepsRecursion) {
    if (TREES.unfolded) this.go({ keepsRecursion }, { follow: true, undoable: true });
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
    if (this.scene.place.query) this.search("");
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
   * @param {number} left
   * @param {number} length
   * @param {boolean} undoable Whether this begins a gesture.
   */
  showStretch(left, length, undoable) {
    const { extent } = this.scene;
    const part = clamp(length, 1, extent) / extent;
    const from = clamp(left / extent, 0, 1 - part);
    this.go({ zoom: [], range: part < 1 ? [from, Math.min(1, from + part)] : [] }, { undoable });
  }
}
