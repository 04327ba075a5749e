// Names that are cut where they agree with their siblings. Rust has found where each one differs.

/** How far a word is kept before a difference, in a name with only one or two of them. */
const WORD_REACH = 4;
/** Cutting a piece of fewer characters would gain nothing. */
const SHORTEST_CUT = 6;

/**
 * @typedef {object} Piece A stretch of a name.
 * @property {number} start
 * @property {number} end
 * @property {boolean} yields Whether its end may be cut off.
 */

/**
 * @param {string} name
 * @param {[number, number][]} differences
 * @param {number} reach
 * @param {number} shortestCut
 * @returns {Piece[]}
 */
function piecesOf(name, differences, reach = differences.length > 2 ? 0 : WORD_REACH, shortestCut = SHORTEST_CUT) {
  /** @type {Piece[]} */
  const pieces = [];
  let done = 0;
  /** @type {(end: number, agrees: boolean) => void} */
  const add = (end, agrees) => {
    if (end <= done) return;
    const yields = agrees && end - done >= shortestCut;
    const last = pieces.at(-1);
    if (last && !last.yields && !yields) last.end = end;
    else pieces.push({ start: done, end, yields });
    done = end;
  };
  for (const [start, end] of differences) {
    const word = name.slice(Math.max(0, start - reach), start).match(/[a-z\d]*$/i)?.[0] ?? "";
    add(start - word.length, true);
    add(end, false);
  }
  add(name.length, true);
  return pieces;
}

/**
 * An element whose style sheet does the cutting, so that its text stays whole.
 * @param {string} name
 * @param {[number, number][]} differences
 * @param {(start: number, end: number) => Content} contentOf
 * @returns {HTMLElement}
 */
function nameElement(name, differences, contentOf = (start, end) => name.slice(start, end)) {
  const parts = piecesOf(name, differences).map(({ start, end, yields }) =>
    element(yields ? "span.yields" : "span", {}, contentOf(start, end)));
  return element("span.pieces", { title: name }, parts);
}

/**
 * As much of `name` as `fits`, and nothing if its differences don't.
 * @param {string} name
 * @param {[number, number][]} differences
 * @param {(words: string) => boolean} fits
 * @returns {string}
 */
function shortenedName(name, differences, fits) {
  if (fits(name)) return name;
  for (const reach of [WORD_REACH, 0]) {
    const pieces = piecesOf(name, differences, reach, 2)
      .map(({ start, end, yields }) => ({ yields, characters: [...name.slice(start, end)] }));
    /** @type {(most: number) => string} */
    const keeping = (most) => pieces
      .map(({ yields, characters }) => (yields && characters.length > most + 1 ? [...characters.slice(0, most), "…"] : characters).join(""))
      .join("");
    if (!fits(keeping(0))) continue;
    let [fitting, tooLong] = [0, name.length];
    while (tooLong - fitting > 1) {
      const middle = (fitting + tooLong) >> 1;
      if (fits(keeping(middle))) fitting = middle;
      else tooLong = middle;
    }
    return keeping(fitting);
  }
  return "";
}
