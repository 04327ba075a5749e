// Reads the report that Rust wrote. A row is an index into its view's arrays, in depth-first
// order. Trees can be deep, so nothing here recurses.

/** @type {PageReport} The one on show. A live page replaces it, and all that `readReport` makes of it. */
let report;
/** @type {{ folded: Tree, unfolded: Tree | null, flat: Tree | null }} */
let trees;
/** @type {Map<number | null, number>} Spans take the colours in turn as they appear in the tree, so that neighbours differ. */
let spanOrder;

/** @param {PageReport} next */
function readReport(next) {
  report = next;
  spanOrder = new Map([...new Set(report.folded.spans)].map((span, order) => [span, order]));
  trees = {
    folded: new Tree(report.folded),
    unfolded: report.unfolded && new Tree(report.unfolded),
    flat: report.flat && new Tree(report.flat),
  };
}

/** @param {TextId} id */
const text = (id) => report.texts[id];

/** The parent of the top-level rows. */
const TOP = -1;

const FRAME_COLOURS = 8;

/** @type {(seed: number, words: string) => number} FNV-1a, carried on from `seed`. */
function hash(seed, words) {
  for (let at = 0; at < words.length; at++) seed = Math.imul(seed ^ words.charCodeAt(at), 0x01000193);
  return seed >>> 0;
}

class Tree {
  /** @type {string[]} What the address calls each row among its siblings. */
  #steps = [];
  /** @type {number[]} */
  #pathHashes = [];
  /** @type {Map<string, number>} By the parent and the step. */
  #children = new Map();
  /** @type {number[]} Where each row is in the folded tree. */
  #folded = [];

  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.marks = view.marks.map((mark) => ({ ...mark, rows: new Set(mark.rows) }));
    this.sublines = Map.groupBy(view.sublines, ({ row }) => row);
    this.size = view.depths.length;
    this.levels = view.depths.reduce((most, depth) => Math.max(most, depth + 1), 0);
    this.parents = new Int32Array(this.size);
    /** For each row, the index after its last descendant. */
    this.ends = new Int32Array(this.size).fill(this.size);
    /** @type {number[]} */
    const path = [];
    view.depths.forEach((depth, row) => {
      for (const ended of path.splice(depth)) this.ends[ended] = row;
      const parent = (this.parents[row] = path.at(-1) ?? TOP);
      path.push(row);
      // Escaping can make two siblings' names alike, and leaves no line break in any.
      let step = this.name(row);
      while (this.#children.has(`${parent} ${step}`)) step += "\n";
      this.#children.set(`${parent} ${step}`, row);
      this.#steps.push(step);
      this.#pathHashes.push(hash(this.#pathHashes[parent] ?? 0x811c9dc5, `\t${step}`));
    });
  }

  /** @param {number} row */
  name(row) {
    return text(this.view.names[row]);
  }

  /**
   * Where it has too little room, it is cut so that it looks like no sibling's.
   * @param {number} row
   * @param {ContentOf} [contentOf]
   */
  nameElement(row, contentOf) {
    return nameElement(this.name(row), this.view.differences[row], contentOf);
  }

  /** @param {number} row */
  marksOf(row) {
    return this.marks.filter((mark) => mark.rows.has(row));
  }

  /** @param {number} row */
  hasChildren(row) {
    return this.ends[row] > row + 1;
  }

  /** @type {(row: number, above: number) => boolean} A row is within itself too. */
  isWithin(row, above) {
    return above <= row && row < this.ends[above];
  }

  /** @param {number} parent */
  children(parent) {
    const end = parent === TOP ? this.size : this.ends[parent];
    const children = [];
    for (let row = parent + 1; row < end; row = this.ends[row]) children.push(row);
    return children;
  }

  /** @param {number} row The last of the path, which begins at the top level. */
  path(row) {
    const path = [];
    for (; row !== TOP; row = this.parents[row]) path.push(row);
    return path.reverse();
  }

  /**
   * Unlike an index, this and `key` hold in a later profile, and whether or not recursion is folded.
   * @param {number} row
   */
  steps(row) {
    return this.path(row).map((above) => this.#steps[above]);
  }

  /** @param {number} row */
  key(row) {
    return this.#pathHashes[row].toString(36);
  }

  /**
   * The row at `steps`, or the last one on the way there.
   * @param {string[]} steps
   * @returns {{ row: number, isFound: boolean }}
   */
  find(steps) {
    let row = TOP;
    for (const step of steps) {
      const next = this.#next(row, step);
      if (next === undefined) return this.#findLifted(steps) ?? { row, isFound: false };
      row = next;
    }
    return { row, isFound: true };
  }

  /** @type {(row: number, step: string) => number | undefined} Folding turns an inner call into its ancestor. */
  #next(row, step) {
    const child = this.#children.get(`${row} ${step}`);
    return child ?? (this === trees.folded ? this.path(row).findLast((above) => this.#steps[above] === step) : undefined);
  }

  /** @param {string[]} steps To a row that folding has lifted. Of the rows that it is made of, the costliest stands for it. */
  #findLifted(steps) {
    const { folded } = trees;
    const lifted = this === folded ? null : folded.find(steps);
    if (!lifted?.isFound) return null;
    for (let row = this.#folded.length; row < this.size; row++) {
      const above = this.#folded[this.parents[row]] ?? TOP;
      this.#folded.push(folded.#next(above, this.#steps[row]) ?? above);
    }
    const parts = [...this.#folded.keys()].filter((row) => this.#folded[row] === lifted.row);
    return parts.length > 0 ? { row: this.widest(parts), isFound: true } : null;
  }

  /** @param {number[]} rows TOP if there are none. */
  widest(rows) {
    const { widths } = this.view.flames[0];
    return rows.reduce((best, row) => (widths[row] > widths[best] ? row : best), rows[0] ?? TOP);
  }

  /**
   * The row that stands for `span`: `near` or one next to it if there is one, else its costliest.
   * @param {number} span
   * @param {number} near
   */
  rowOfSpan(span, near = TOP) {
    const neighbours = near === TOP ? [] : this.rowsOfSpan(span, [this.parents[near], ...this.children(near)]);
    return this.widest(neighbours.length > 0 ? neighbours : this.rowsOfSpan(span));
  }

  /** @param {number | null} span */
  rowsOfSpan(span, among = [...this.view.spans.keys()]) {
    return among.filter((row) => this.view.spans[row] === span);
  }

  /** @param {number} row Undefined outside a comparison. */
  verdict(row) {
    return this.view.changes?.[row][0];
  }

  /**
   * The CSS variable with the colour of the row's change, or else with that of all rows of its span.
   * @param {number} row
   */
  colour(row) {
    if (!this.view.changes) return `--frame-${(spanOrder.get(this.view.spans[row]) ?? 0) % FRAME_COLOURS}`;
    const [verdict, strength] = this.view.changes[row];
    if (verdict === "steady" || verdict === "noise") return "--steady";
    return `--${verdict === "worse" || verdict === "added" ? "worse" : "better"}-${strength}`;
  }
}

/**
 * The swatch, the name with `pattern` highlighted, and the marks.
 * @param {Tree} tree
 * @param {number} row
 * @param {RegExp | null} pattern
 */
function rowLabel(tree, row, pattern = null) {
  const name = tree.name(row);
  const found = pattern?.exec(name);
  const brace = name.includes("{") ? name.indexOf("{") : name.length;
  const [from, to] = found ? [found.index, found.index + found[0].length] : [brace, name.length];
  const label = tree.nameElement(row, (start, end) => {
    const [first, last] = [clamp(from, start, end), clamp(to, start, end)];
    const setOff = first < last ? element(found ? "mark" : "span.labels", {}, name.slice(first, last)) : null;
    return [name.slice(start, first), setOff, name.slice(last, end)];
  });
  label.classList.add("name");
  return [
    element("span.swatch", { "--colour": `var(${tree.colour(row)})` }),
    label,
    tree.marksOf(row).map((mark) => element("span.mark", { title: mark.meaning }, mark.symbol)),
  ];
}
