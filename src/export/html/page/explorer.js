// What the reader is looking at, and every way to change that. The panes only draw it.

class Explorer {
  #folded = new Outline(new Tree(report.folded));
  #unfolded = report.unfolded && new Outline(new Tree(report.unfolded));
  #flat = new Outline(new Tree(report.flat));
  #listeners = [];

  isFlat = false;
  isFolded = true;
  query = "";
  pattern = null;
  /** A row of `tree`. */
  selected = report.folded.costliest;

  get hasRecursion() {
    return this.#unfolded !== null;
  }

  /** The flame graph shows paths even while the table is flat. */
  get paths() {
    return this.isFolded ? this.#folded : this.#unfolded;
  }

  get outline() {
    return this.isFlat ? this.#flat : this.paths;
  }

  get tree() {
    return this.outline.tree;
  }

  get flatTree() {
    return this.#flat.tree;
  }

  /** The row of `paths` that stands for the selection. */
  get selectedFrame() {
    return this.isFlat ? this.paths.tree.rowOfSpan(this.selected) : this.selected;
  }

  /** `listener` is told whether it should bring the selection into view. */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  announce({ follow }) {
    for (const listener of this.#listeners) listener({ follow });
  }

  select(row) {
    this.selected = row;
    this.#applySearch();
    if (!this.outline.keeps(row)) this.#setQuery("");
    this.outline.reveal(row);
    this.announce({ follow: true });
  }

  selectSpan(span) {
    this.select(this.isFlat ? span : this.tree.rowOfSpan(span, this.selected));
  }

  selectFrame(row) {
    this.select(this.isFlat ? (this.paths.tree.spans[row] ?? this.selected) : row);
  }

  /** Moves the selection by a number of listed rows. */
  step(distance) {
    const { rows } = this.outline;
    if (rows.length === 0) return;
    this.select(rows[clamp(rows.indexOf(this.selected) + distance, 0, rows.length - 1)]);
  }

  stepIn() {
    if (!this.tree.hasChildren(this.selected)) return;
    if (this.outline.isExpanded(this.selected)) this.step(1);
    else this.toggle(this.selected);
  }

  stepOut() {
    const parent = this.tree.parents[this.selected];
    if (this.tree.hasChildren(this.selected) && this.outline.isExpanded(this.selected)) this.toggle(this.selected);
    else if (parent !== TOP) this.select(parent);
  }

  toggle(row) {
    this.outline.setExpanded(row, !this.outline.isExpanded(row));
    if (row < this.selected && this.selected < this.tree.ends[row]) this.selected = row;
    this.announce({ follow: false });
  }

  setAllExpanded(expanded) {
    this.outline.setAllExpanded(expanded);
    if (!expanded) [this.selected] = this.tree.path(this.selected);
    this.announce({ follow: true });
  }

  sortBy(title) {
    this.outline.cycleOrder(title);
    this.announce({ follow: false });
  }

  search(query) {
    this.#setQuery(query);
    this.#selectOrFirstMatch(this.selected);
  }

  /** Goes to the next match, or with -1 to the previous one, and round at the ends. */
  nextMatch(direction) {
    const matches = this.outline.rows.filter((row) => row === this.selected || this.outline.matches(row));
    if (this.outline.matchCount === 0 || matches.length === 0) return;
    this.select(matches.at((matches.indexOf(this.selected) + direction) % matches.length));
  }

  setFlat(isFlat) {
    if (isFlat === this.isFlat) return;
    const row = isFlat ? (this.tree.spans[this.selected] ?? 0) : this.selectedFrame;
    this.isFlat = isFlat;
    this.#selectOrFirstMatch(row);
  }

  setFolded(isFolded) {
    if (!this.hasRecursion) return;
    const before = this.tree;
    this.isFolded = isFolded;
    this.#selectOrFirstMatch(this.isFlat ? this.selected : this.tree.counterpart(before, this.selected));
  }

  /** Unlike `select`, this keeps the search where the two disagree. */
  #selectOrFirstMatch(row) {
    this.#applySearch();
    const { outline } = this;
    this.selected = outline.matches(row) ? row : (outline.rows.find((other) => outline.matches(other)) ?? row);
    outline.reveal(this.selected);
    this.announce({ follow: true });
  }

  #setQuery(query) {
    const literal = query.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    this.query = query;
    this.pattern = literal ? new RegExp(literal, "iu") : null;
    this.#applySearch();
  }

  #applySearch() {
    this.outline.search(this.pattern);
    this.paths.search(this.pattern);
  }
}
