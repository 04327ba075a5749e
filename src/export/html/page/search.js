// Which rows a search finds.

/** @param {string} words */
const patternOf = (words) => new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");

class Search {
  /** @type {Map<Tree, Matches>} */
  #found = new Map();
  #whole;
  /** @type {RegExp | null} */
  #target = null;

  /** @param {string} query Part of a name or label; or `name@target`, of which either may be a part. */
  constructor(query) {
    this.query = query;
    const words = query.trim();
    /** What to highlight in a name. */
    this.pattern = this.#whole = patternOf(words);
    const at = words.lastIndexOf("@");
    if (at >= 0) [this.pattern, this.#target] = [words.slice(0, at), words.slice(at + 1)].map(patternOf);
  }

  /** @param {Tree} tree */
  in(tree) {
    const matches = this.#found.get(tree) ?? new Matches(tree, this.#matched(tree));
    this.#found.set(tree, matches);
    return matches;
  }

  /** @type {(tree: Tree) => Uint8Array} */
  #matched(tree) {
    const matched = Uint8Array.from(tree.view.targets, (target, row) => {
      const name = tree.name(row);
      return Number(this.#whole.test(name) || (this.#target?.test(text(target)) === true && this.pattern.test(name)));
    });
    if (tree === TREES.flat) {
      // A span's labels are only in the names of its rows.
      const rows = this.in(TREES.folded);
      TREES.folded.view.spans.forEach((span, row) => span !== null && (matched[span] |= rows.matched[row]));
    }
    return matched;
  }
}

/** For each row, 0 or 1. */
class Matches {
  /**
   * @param {Tree} tree
   * @param {Uint8Array} matched
   */
  constructor({ size, parents }, matched) {
    this.matched = matched;
    this.count = matched.reduce((sum, one) => sum + one, 0);
    /** The ancestors of matches. */
    this.above = new Uint8Array(size);
    /** The matches, with their ancestors and descendants. */
    this.kept = matched.slice();
    for (let row = 0; row < size; row++) this.kept[row] |= this.kept[parents[row]];
    for (let row = size - 1; row >= 0; row--) {
      this.kept[row] |= this.above[row];
      if ((matched[row] || this.above[row]) && parents[row] !== TOP) this.above[parents[row]] = 1;
    }
  }
}
