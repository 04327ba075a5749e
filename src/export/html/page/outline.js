// Which rows of a tree the table lists, and in what order: expansion, sorting and search.

class Outline {
  #listed = null;
  #expanded;
  /** A search opens rows of its own, so that clearing it brings the reader's back. */
  #search = null;
  /** `{ title, descending }`, or null for the order that the rows came in. */
  order = null;

  constructor(tree) {
    this.tree = tree;
    this.#expanded = new Uint8Array(tree.size);
    if (tree.size > 0) this.reveal(tree.costliestLeaf);
  }

  /** The rows to show, from the top down. */
  get rows() {
    return (this.#listed ??= this.#list());
  }

  get #open() {
    return this.#search?.expanded ?? this.#expanded;
  }

  isExpanded(row) {
    return this.#open[row] === 1;
  }

  setExpanded(row, expanded) {
    if (this.isExpanded(row) === expanded) return;
    this.#open[row] = expanded;
    this.#listed = null;
  }

  setAllExpanded(expanded) {
    this.#open.fill(expanded);
    this.#listed = null;
  }

  reveal(row) {
    for (const ancestor of this.tree.path(row).slice(0, -1)) this.setExpanded(ancestor, true);
  }

  /** The first click on a heading puts the largest first (names: A to Z), the third undoes it. */
  cycleOrder(title) {
    const first = title !== this.tree.nameTitle;
    if (this.order?.title !== title) this.order = { title, descending: first };
    else this.order = this.order.descending === first ? { title, descending: !first } : null;
    this.#listed = null;
  }

  /** Keeps the rows whose names match, with their ancestors and descendants. Null keeps all. */
  search(pattern) {
    if (pattern === (this.#search?.pattern ?? null)) return;
    this.#listed = this.#search = null;
    if (!pattern) return;
    const { size, parents, names } = this.tree;
    const matched = Uint8Array.from(names, (name) => pattern.test(text(name)));
    const expanded = new Uint8Array(size);
    const kept = matched.slice();
    for (let row = 0; row < size; row++) kept[row] |= kept[parents[row]];
    for (let row = size - 1; row >= 0; row--) {
      kept[row] |= expanded[row];
      if ((matched[row] || expanded[row]) && parents[row] !== TOP) expanded[parents[row]] = 1;
    }
    this.#search = { pattern, matched, kept, expanded, count: matched.reduce((sum, one) => sum + one, 0) };
  }

  get matchCount() {
    return this.#search?.count ?? 0;
  }

  matches(row) {
    return !this.#search || this.#search.matched[row] === 1;
  }

  keeps(row) {
    return !this.#search || this.#search.kept[row] === 1;
  }

  #list() {
    const compare = this.#comparison();
    const pending = [TOP];
    const listed = [];
    while (pending.length > 0) {
      const row = pending.pop();
      if (row !== TOP) listed.push(row);
      if (row !== TOP && !this.isExpanded(row)) continue;
      const children = this.tree.children(row).filter((child) => this.keeps(child));
      for (const child of children.sort(compare).reverse()) pending.push(child);
    }
    return listed;
  }

  #comparison() {
    if (!this.order) return (a, b) => a - b;
    const { title, descending } = this.order;
    const ranks = this.tree.columns.find((column) => column.title === title)?.ranks ?? this.tree.nameRanks;
    return descending ? (a, b) => ranks[b] - ranks[a] : (a, b) => ranks[a] - ranks[b];
  }
}
