// Which rows of a tree the table lists, and in what order.

/**
 * Which rows are open. In the address it is a rule and then the keys of the exceptions, so that
 * 20,000 open rows take one word.
 */
class Branches {
  #tree;
  #matches;
  #rule;
  #exceptions;

  /**
   * @param {Tree} tree
   * @param {Matches | null} matches
   * @param {string[]} words The rule is `all`, `none`, or `found` for the ancestors of matches.
   */
  constructor(tree, matches, [rule = "found", ...exceptions]) {
    this.#tree = tree;
    this.#matches = matches;
    this.#rule = rule;
    this.#exceptions = new Set(exceptions);
  }

  get words() {
    return [this.#rule, ...this.#exceptions];
  }

  /** @param {number} row */
  isOpen(row) {
    const byRule = this.#rule === "all" || (this.#rule === "found" && this.#matches?.above[row] === 1);
    return byRule !== this.#exceptions.has(this.#tree.key(row));
  }

  /** @param {number[]} rows */
  toggled(rows) {
    const other = new Branches(this.#tree, this.#matches, this.words);
    for (const key of rows.map((row) => this.#tree.key(row))) {
      if (!other.#exceptions.delete(key)) other.#exceptions.add(key);
    }
    return other;
  }

  /** @param {number} row */
  revealing(row) {
    return this.toggled(this.#tree.path(row).slice(0, -1).filter((above) => !this.isOpen(above)));
  }
}

/** @param {string} sort Null for the order that the rows came in. */
const orderOf = (sort) => (sort ? { title: sort.replace(/^-/, ""), descending: sort.startsWith("-") } : null);

/**
 * The rows to show, from the top down.
 * @param {Tree} tree
 * @param {Matches | null} matches
 * @param {Branches} branches
 * @param {string} sort
 */
function outlineOf(tree, matches, branches, sort) {
  const order = orderOf(sort);
  const { nameTitle, nameRanks, columns } = tree.view;
  const ranks = order?.title === nameTitle ? nameRanks : columns.find(({ title }) => title === order?.title)?.ranks;
  const direction = order?.descending ? -1 : 1;
  const pending = [TOP];
  const listed = [];
  for (let row; (row = pending.pop()) !== undefined; ) {
    if (row !== TOP) listed.push(row);
    if (row !== TOP && !(tree.hasChildren(row) && branches.isOpen(row))) continue;
    const children = tree.children(row).filter((child) => !matches || matches.kept[child]);
    if (ranks) children.sort((a, b) => direction * (ranks[a] - ranks[b]));
    for (const child of children.reverse()) pending.push(child);
  }
  return listed;
}

/**
 * `rows`, each with the lines that say more of it. Its own waiting is shown with its children.
 * @type {(tree: Tree, branches: Branches, search: Search | null, rows: number[]) => (number | Subline)[]}
 */
const withSublines = (tree, branches, search, rows) => rows.flatMap((row) =>
  [row, ...(tree.sublines.get(row) ?? []).filter((line) => line.kind !== "waiting" || branches.isOpen(row) || search?.findsLine(line))]);
