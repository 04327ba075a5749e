// Names that are cut where they agree with their siblings. Rust has found where each one differs.

/** How far a word is kept before a difference, if there is room. */
const WORD_REACH = 4;

/**
 * @typedef {object} Piece A stretch in which a name agrees with its siblings, and whose end may be cut off.
 * @property {number} start
 * @property {string[]} characters
 * @property {number} end
 */

/** @typedef {[start: number, end: number]} Cut A stretch of a name that an ellipsis stands for. */
/** @typedef {(start: number, end: number) => Content} ContentOf */

/** @type {(name: string, differences: Differences, reach: number) => Piece[]} */
function piecesOf(name, differences, reach) {
  /** @type {Piece[]} */
  const pieces = [];
  let done = 0;
  for (const [start, end] of [...differences, [name.length, name.length]]) {
    const word = start < name.length ? name.slice(Math.max(0, start - reach), start).match(/[a-z\d]*$/i)?.[0] : "";
    const until = start - (word?.length ?? 0);
    if (until > done) pieces.push({ start: done, characters: [...name.slice(done, until)], end: until });
    done = Math.max(done, end);
  }
  return pieces;
}

/** @type {(name: string, cuts: Cut[], ellipsis: ContentOf, kept: ContentOf) => Content[]} */
const withCuts = (name, cuts, ellipsis, kept) =>
  [...cuts.flatMap(([start, end], index) => [kept(cuts[index - 1]?.[1] ?? 0, start), ellipsis(start, end)]), kept(cuts.at(-1)?.[1] ?? 0, name.length)];

/** @type {(name: string, cuts: Cut[]) => string} */
const shortened = (name, cuts) => withCuts(name, cuts, () => "…", (start, end) => name.slice(start, end)).join("");

/** @type {(name: string, differences: Differences, fits: (words: string) => boolean) => Cut[]} The least that makes `name` fit, or else all that can go. */
function cutsOf(name, differences, fits) {
  if (fits(name)) return [];
  /** @type {(pieces: Piece[], most: number) => Cut[]} */
  const keeping = (pieces, most) => pieces
    .filter(({ characters }) => characters.length > most + 1)
    .map(({ start, characters, end }) => [start + characters.slice(0, most).join("").length, end]);
  const withWords = piecesOf(name, differences, WORD_REACH);
  const pieces = fits(shortened(name, keeping(withWords, 0))) ? withWords : piecesOf(name, differences, 0);
  let [fitting, tooLong] = [0, name.length];
  while (tooLong - fitting > 1) {
    const middle = (fitting + tooLong) >> 1;
    if (fits(shortened(name, keeping(pieces, middle)))) fitting = middle;
    else tooLong = middle;
  }
  return keeping(pieces, fitting);
}

/** @type {WeakMap<Element, (width: number) => void>} */
const fitters = new WeakMap();
const nameSizes = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (target.isConnected) fitters.get(target)?.(contentRect.width);
    else nameSizes.unobserve(target);
  }
});

/**
 * What is cut out stays in the line at no size, so that the name is whole when copied, read aloud or sought.
 * @param {string} name
 * @param {Differences} differences
 * @param {ContentOf} contentOf
 */
function nameElement(name, differences, contentOf = (start, end) => name.slice(start, end)) {
  const label = element("span.fitted", { title: name }, contentOf(0, name.length));
  let shown = "";
  fitters.set(label, (width) => {
    const widthOf = widthsIn(label);
    // A name that wraps has no width of its own. The ruler can be a little off.
    const isWhole = width === 0 || widthOf(name) < width + 1;
    const cuts = isWhole ? [] : cutsOf(name, differences, (words) => widthOf(words) < width - 1);
    if (shown !== cuts.join()) fill(label, withCuts(name, cuts, (start, end) => element("span.cut", {}, element("span", {}, contentOf(start, end))), contentOf));
    shown = cuts.join();
  });
  // The style sheet can cut off an end.
  if (differences.length > 0) nameSizes.observe(label);
  return label;
}
