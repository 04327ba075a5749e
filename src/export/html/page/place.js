// The reader's place: the page's one state, and how it is written in the address.

/**
 * @typedef {object} Place It names rows and never numbers them, so that it holds in another view
 *   and in a later profile. What a view has no use for is kept for the next.
 * @property {boolean} isFlat
 * @property {boolean} keepsRecursion
 * @property {string[]} row The steps to the selected row; none for the row that the page opens on.
 * @property {string[]} open A `Branches`; empty for those that the page opens with.
 * @property {string} sort A column's title, after a `-` if the largest come first.
 * @property {string} flatSort
 * @property {boolean} hasAllColumns
 * @property {string} query
 * @property {string[]} openInSearch Apart from `open`, so that clearing a search brings that back.
 * @property {string} measure A flame's title.
 * @property {string[]} zoom The steps to the frame that fills the flame graph.
 * @property {number[]} range In place of `zoom`, two fractions of the whole.
 * @property {string[]} call The call whose waterfall is shown, as `callWords` has it.
 * @property {string} band The start of the chosen latency band, such as `20ms`.
 * @property {number} refresh Seconds between renewals, or 0. `Address` has the last word on it.
 */

/** @type {Place} */
const START = {
  isFlat: false,
  keepsRecursion: false,
  row: [],
  open: [],
  sort: "",
  flatSort: "",
  hasAllColumns: false,
  query: "",
  openInSearch: [],
  measure: "",
  zoom: [],
  range: [],
  call: [],
  band: "",
  refresh: 0,
};

const LONGEST_QUERY = 500;
const LONGEST_REFRESH = 86_400;

/**
 * @template T
 * @typedef {{ name: string, write(value: T): string[], read(words: string[]): T }} Parameter
 */

/** @type {(name: string, word: string) => Parameter<boolean>} */
const flag = (name, word) => ({ name, write: (isOn) => (isOn ? [word] : []), read: ([first]) => first === word });

/** @type {(name: string, longest?: number) => Parameter<string>} */
const phrase = (name, longest) => ({ name, write: (value) => (value ? [value] : []), read: (words) => words.join("/").slice(0, longest) });

/** @type {(name: string) => Parameter<string[]>} */
const list = (name) => ({ name, write: (words) => words, read: (words) => words });

/** @type {(name: string, most: number) => Parameter<number>} */
const count = (name, most) => ({ name, write: (value) => (value ? [`${value}`] : []), read: ([first]) => clamp(parseInt(first) || 0, 0, most) });

/** @type {{ [Key in keyof Place]: Parameter<Place[Key]> }} */
const PARAMETERS = {
  row: list("row"),
  call: list("call"),
  band: phrase("band"),
  isFlat: flag("view", "flat"),
  keepsRecursion: flag("recursion", "keep"),
  sort: phrase("sort"),
  flatSort: phrase("flat-sort"),
  hasAllColumns: flag("columns", "all"),
  query: phrase("search", LONGEST_QUERY),
  measure: phrase("measure"),
  zoom: list("zoom"),
  range: {
    name: "range",
    write: (ends) => ends.map(String),
    read: ([from, to]) => (0 <= +from && +from < +to && +to <= 1 ? [+from, +to] : []),
  },
  refresh: count("refresh", LONGEST_REFRESH),
  open: list("open"),
  openInSearch: list("search-open"),
};

const PARAMETER_LIST = /** @type {[keyof Place, Parameter<unknown>][]} */ (Object.entries(PARAMETERS));

/** @param {Place} place Such as `#row=build/parse&sort=-Time`. */
function fragmentOf(place) {
  const pairs = PARAMETER_LIST.flatMap(([key, { name, write }]) => {
    const words = write(place[key]).map((word) => encodeURIComponent(word.toWellFormed()));
    return words.length > 0 ? `${name}=${words.join("/")}` : [];
  });
  return `#${pairs.join("&")}`;
}

/**
 * An address may have been cut or edited. Whatever can't be read is left as it starts, and what was
 * typed onto its end counts, also after a second `#`.
 * @param {string} fragment
 * @returns {Place}
 */
function placeOf(fragment) {
  const pairs = fragment.split(/[#&]/);
  const values = PARAMETER_LIST.flatMap(([key, { name, read }]) => {
    const value = pairs.findLast((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
    try {
      return value === undefined ? [] : [[key, read(value.split("/").map(decodeURIComponent))]];
    } catch {
      return [];
    }
  });
  return { ...START, ...Object.fromEntries(values) };
}
