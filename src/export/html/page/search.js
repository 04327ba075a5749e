// Which rows a search finds.

/** @param {string} words */
const literal = (words) => words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** @param {string[]} choices */
const patternOf = (...choices) => new RegExp(choices.map(literal).join("|"), "iu");

/** Between the names of a path, as the findings, the details and the text views write it. */
const PATH_SEPARATOR = /(?<!^)\/|›| > /;

class Search {
  /** @type {Map<Tree, Matches>} */
  #found = new Map();
  #whole;
  /** A captured value is found by whole words: `id=4` is not `id=42`, and few names are part of no id. */
  #value;
  /** @type {RegExp | null} */
  #target;
  #parts;

  /** @param {string} query Part of a name, of a path or of a line under a row, or a captured value. A name or a path can have `@target`. */
  constructor(query) {
    this.query = query;
    const words = query.trim();
    this.#whole = patternOf(words);
    this.#value = new RegExp(`${/^\w/.test(words) ? "\\b" : ""}${literal(words)}${/\w$/.test(words) ? "\\b" : ""}`, "iu");
    const [, path = words, target] = /^(.*)@(.*)$/.exec(words) ?? [];
    this.#target = target === undefined ? null : patternOf(target);
    // A path from the command has quotes around a name with a slash.
    this.#parts = path.toLowerCase().split(PATH_SEPARATOR).map((part) => part.trim().replace(/^"(?=.)|(?<=.)"$/g, "")).filter(Boolean);
    /** What to highlight in a name. */
    this.pattern = patternOf(words, ...this.#parts.map((_, from) => this.#parts.slice(from).join("/")));
  }

  /** @param {Tree} tree */
  in(tree) {
    const matches = this.#found.get(tree) ?? new Matches(tree, this.#matched(tree));
    this.#found.set(tree, matches);
    return matches;
  }

  /** @param {Subline} line */
  findsLine({ name }) {
    return this.#whole.test(text(name));
  }

  /** @param {{ captured: TextId }} call The `field=value` that it is found by, if it is. */
  valueIn({ captured }) {
    // There can be 100,000 calls, and few have it.
    if (!this.#value.test(text(captured))) return undefined;
    return text(captured).split("\n").find((field) => this.#value.test(field));
  }

  /** @type {(tree: Tree) => Uint8Array} */
  #matched(tree) {
    const { targets, sublines, columns } = tree.view;
    const verdicts = columns.find(({ title }) => title === "Verdict")?.cells;
    const onPath = this.#endsPath(tree);
    const matched = Uint8Array.from(targets, (target, row) => Number(
      this.#whole.test(tree.name(row))
      || (onPath[row] && (this.#target?.test(text(target)) ?? true))
      || (verdicts !== undefined && this.#value.test(text(verdicts[row])))));
    for (const line of sublines) if (this.findsLine(line)) matched[line.row] = 1;
    tree.view.slowest.forEach((calls, row) => calls.some(([, , , captured]) => this.valueIn({ captured })) && (matched[row] = 1));
    for (const call of openOf(tree)) if (this.valueIn(call)) matched[call.row] = 1;
    if (tree === trees.flat) {
      // A span's labels, paths and calls are only in its rows.
      const rows = this.in(trees.folded);
      trees.folded.view.spans.forEach((span, row) => span !== null && (matched[span] |= rows.matched[row]));
    }
    return matched;
  }

  /**
   * For each row, whether the names above it have the first parts, in order, and its own has the rest.
   * A name can take several, since it may have slashes itself.
   * @param {Tree} tree
   */
  #endsPath(tree) {
    const parts = this.#parts;
    /** @type {number[]} How many of the parts each row's path has. The last is left for its descendants too. */
    const taken = [];
    return tree.view.names.map((name, row) => {
      const [own, from] = [text(name).toLowerCase(), taken[tree.parents[row]] ?? 0];
      let to = from;
      while (to < parts.length && own.includes(parts.slice(from, to + 1).join("/"))) to++;
      taken.push(Math.min(to, parts.length - 1));
      return parts.length > 0 ? to === parts.length : this.#target !== null;
    });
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
