// What a place means in this report. The panes draw a scene, and keep no state of their own.

/** A tree opens whole if it has no more rows than the text table shows. */
const SMALL_TREE = 60;

class Scene {
  report = report;

  /**
   * @param {Place} place
   * @param {Scene} [before] Whatever is costly and has not changed is taken from here.
   */
  constructor(place, before) {
    /** @type {Place} */
    this.place = place;
    /** The flame graph shows paths even while the table is flat. */
    this.paths = (place.keepsRecursion && trees.unfolded) || trees.folded;
    this.tree = (place.isFlat && trees.flat) || this.paths;
    this.isFlat = this.tree !== this.paths;

    const { row, isFound } = this.paths.find(place.row);
    /** Whether the address names a row that this report lacks. */
    this.isLost = !isFound;
    /** The selection, as a row of `paths` and as one of `tree`. */
    this.frame = row === TOP ? this.paths.view.opening.row : row;
    this.selected = this.isFlat ? (this.paths.view.spans[this.frame] ?? 0) : this.frame;

    /** @type {Search | null} */
    this.search = before?.search?.query === place.query ? before.search : place.query.trim() ? new Search(place.query) : null;
    this.matches = this.search?.in(this.tree) ?? null;
    const { sortedBy } = this.tree.view;
    this.sort = (this.isFlat ? place.flatSort : place.sort) || (sortedBy ? `-${sortedBy}` : "");
    /** @type {Branches} */
    this.branches = new Branches(this.tree, this.matches, this.search ? place.openInSearch : this.#open).revealing(this.selected);
    const isAsBefore = before?.tree === this.tree && before.search === this.search && before.sort === this.sort
      && before.branches.words.join() === this.branches.words.join();
    /** @type {number[]} */
    this.rows = isAsBefore ? before.rows : outlineOf(this.tree, this.matches, this.branches, this.sort);
    /** @type {(number | Subline)[]} */
    this.lines = isAsBefore ? before.lines : withSublines(this.tree, this.branches, this.search, this.rows);

    /** Whether the waterfall stands in place of the flame graph, even if only to say that its call is gone. */
    this.showsCall = place.call.length > 0;
    /** @type {KeptCall | null} */
    this.call = before && before.paths === this.paths && before.place.call === place.call ? before.call : findCall(this.paths, place.call);

    const { flames } = this.paths.view;
    this.flame = flames.find(({ title }) => title.toLowerCase() === place.measure) ?? flames[0];
    const zoomed = this.paths.find(place.zoom).row;
    /** The frame that fills the flame graph, or TOP. */
    this.zoomed = this.flame.widths[zoomed] > 0 ? zoomed : TOP;
    this.extent = Math.max(1, this.flame.extent);
    const [from, to] = place.range.length > 0 ? place.range : [0, 1];
    /** The stretch of the flame's axis that is in sight. */
    this.left = this.flame.starts[this.zoomed] ?? from * this.extent;
    this.length = this.flame.widths[this.zoomed] ?? (to - from) * this.extent;
  }

  /** At first, all of a small tree. Else the ways to the rows that the page points at, and on through the widest frames. */
  get #open() {
    if (this.place.open.length > 0) return this.place.open;
    const { paths } = this;
    if (paths.size <= SMALL_TREE) return ["all"];
    let leaf = paths.view.opening.row;
    while (paths.hasChildren(leaf)) leaf = paths.widest(paths.children(leaf));
    const named = paths === trees.folded ? report.advice.flatMap(({ pointers }) => pointers.flatMap(({ row }) => row ?? [])) : [];
    // A row's own waiting stands among its children.
    const waiting = named.filter((row) => paths.sublines.get(row)?.some(({ kind }) => kind === "waiting"));
    return [leaf, ...named, ...waiting.map((row) => row + 1)].reduce((branches, row) => branches.revealing(row), new Branches(paths, null, ["none"])).words;
  }

  /**
   * The place, with what it left to the page spelled out: a later profile might choose otherwise.
   * @returns {Place}
   */
  get settled() {
    const { row } = this.place;
    return {
      ...this.place,
      row: row.length > 0 ? row : this.paths.steps(this.frame),
      measure: this.place.measure || this.flame.title.toLowerCase(),
      open: this.#open,
      ...this.withBranches(this.branches.words),
    };
  }

  /** @type {(words: string[]) => Partial<Place>} */
  withBranches(words) {
    if (this.isFlat) return {};
    return this.search ? { openInSearch: words } : { open: words };
  }

  /** @param {number} row Of the table. Of a span's paths, those that the search has found come first, and then the selected one. */
  frameOf(row) {
    if (!this.isFlat) return row;
    const all = this.paths.rowsOfSpan(row);
    const found = all.filter((path) => this.search?.in(this.paths).matched[path]);
    const candidates = found.length > 0 ? found : all;
    return candidates.includes(this.frame) ? this.frame : this.paths.widest(candidates);
  }

  get isZoomed() {
    return this.length < this.extent;
  }
}
