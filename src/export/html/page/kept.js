// Finds the calls that the profile kept. There can be 100,000, so only those on show are parsed.

const OPEN_PREFIX = "open-";

/** @typedef {CallName & { id: number, nanos: number }} KeptCall Its row is one of a tree of paths. */

/** @type {(row: number, entry: KeptEntry, isOpen?: boolean) => KeptCall} */
const keptCall = (row, [id, key, nanos], isOpen = false) => ({ row, id, key, nanos, isOpen });

/** @type {(call: KeptCall) => Waterfall} */
const waterfallOf = ({ id }) => JSON.parse(report.waterfalls[id]);

/** @type {(paths: Tree, rows: number[]) => KeptCall[]} */
const keptOf = ({ view }, rows) => rows.flatMap((row) => (view.slowest[row] ?? []).map((entry) => keptCall(row, entry)));

/**
 * Those of the selected row, slowest first. In the flat view they come from all of its paths.
 * @param {Scene} scene
 */
function slowestCalls({ paths, isFlat, selected }) {
  const calls = keptOf(paths, isFlat ? paths.rowsOfSpan(selected) : [selected]);
  return calls.sort((a, b) => b.nanos - a.nanos).slice(0, report.callsPerRow);
}

/**
 * A call's start and its row's steps. Unlike its rank, they hold in a later profile.
 * @type {(paths: Tree, call: CallName) => string[]}
 */
const callWords = (paths, { row, key, isOpen }) => [isOpen ? OPEN_PREFIX + key : key, ...paths.steps(row)];

/** @type {(paths: Tree, words: string[]) => KeptCall | null} A call that was open may since have become one of the slowest. */
function findCall(paths, [word, ...steps]) {
  const { row, isFound } = paths.find(steps);
  if (!isFound || row === TOP) return null;
  const key = word.replace(OPEN_PREFIX, "");
  const open = key === word ? [] : paths.view.open.map(([of, entry]) => keptCall(of, entry, true));
  // Folding moves a call to another row of its span.
  const related = paths.rowsOfSpan(paths.view.spans[row]).filter((other) => paths.isWithin(other, row) || paths.isWithin(row, other));
  const found = [...open.filter((call) => related.includes(call.row)), ...keptOf(paths, related)].filter((call) => call.key === key);
  return found.find((call) => call.row === row) ?? found[0] ?? null;
}
