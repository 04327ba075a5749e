// Finds the calls that the profile kept. There can be 100,000, so only those on show are parsed.

const OPEN_PREFIX = "open-";

/** @typedef {CallName & { id: number, nanos: number, captured: TextId }} KeptCall Its row is one of a tree of paths. */

/** @type {(row: number, entry: KeptEntry, isOpen?: boolean) => KeptCall} */
const keptCall = (row, [id, key, nanos, captured], isOpen = false) => ({ row, id, key, nanos, captured, isOpen });

/** @type {(call: KeptCall) => Waterfall} */
const waterfallOf = ({ id }) => JSON.parse(report.waterfalls[id]);

/** @type {(paths: Tree, rows: number[]) => KeptCall[]} */
const keptOf = ({ view }, rows) => rows.flatMap((row) => (view.slowest[row] ?? []).map((entry) => keptCall(row, entry)));

/** @type {(paths: Tree) => KeptCall[]} */
const openOf = ({ view }) => view.open.map(([row, entry]) => keptCall(row, entry, true));

/** @param {Scene} scene In the flat view, all paths of the selected span. */
const selectedPaths = ({ paths, isFlat, selected }) => (isFlat ? paths.rowsOfSpan(selected) : [selected]);

/** @param {Scene} scene Those of the selected row, slowest first, with any other that the search has found. */
function slowestCalls(scene) {
  const calls = keptOf(scene.paths, selectedPaths(scene)).sort((a, b) => b.nanos - a.nanos);
  return calls.filter((call, rank) => rank < report.callsPerRow || scene.search?.valueIn(call));
}

/** @param {Scene} scene The selected row's slowest and open calls that the search has found. */
function foundCalls(scene) {
  const rows = selectedPaths(scene);
  return [...slowestCalls(scene), ...openOf(scene.paths).filter(({ row }) => rows.includes(row))].filter((call) => scene.search?.valueIn(call));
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
  const open = key === word ? [] : openOf(paths);
  // Folding moves a call to another row of its span.
  const related = paths.rowsOfSpan(paths.view.spans[row]).filter((other) => paths.isWithin(other, row) || paths.isWithin(row, other));
  const found = [...open.filter((call) => related.includes(call.row)), ...keptOf(paths, related)].filter((call) => call.key === key);
  return found.find((call) => call.row === row) ?? found[0] ?? null;
}
