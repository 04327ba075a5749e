// The report as Rust serializes it, for the type checker. Each type has its name's twin there.

/** What an element is filled with. */
type Content = Node | string | null | Content[];

/** An index into `report.texts`. */
type TextId = number;
/** The start and end of each place where a name parts from its siblings'. */
type Differences = [number, number][];
type Verdict = "better" | "removed" | "steady" | "noise" | "added" | "worse";

interface PageReport {
  version: string;
  title: string;
  program: string | null;
  summary: string | null;
  facts: [string, string][];
  advice: { heading: string; pointers: Pointer[] }[];
  folded: View;
  unfolded: View | null;
  flat: View | null;
  edges: { caller: number | null; callee: number; calls: TextId; time: TextId; nanos: number }[];
  threadDifferences: Record<TextId, Differences>;
  statistics: { title: string; marked: boolean }[];
  /** Each is the JSON of a `Chart`. */
  charts: string[];
  axes: { edges: TextId[]; ticks: [number, TextId][] }[];
  /** Each is the JSON of a `Waterfall`. */
  waterfalls: string[];
  stepColumns: [title: string, importance: number][];
  callsPerRow: number;
  texts: string[];
}

interface Pointer {
  text: string;
  row: number | null;
  call: CallName | null;
}

interface CallName {
  row: number;
  key: string;
  isOpen: boolean;
}

interface View {
  depths: number[];
  names: TextId[];
  differences: Differences[];
  nameRanks: number[];
  targets: TextId[];
  locations: TextId[];
  latencies: (number | null)[];
  entryTimes: (number | null)[];
  threads: [name: TextId, bar: number, ...figures: TextId[]][][];
  title: string;
  nameTitle: string;
  sortedBy: string | null;
  rowCount: string;
  columns: Cells[];
  marks: { symbol: string; meaning: string; rows: number[] }[];
  notes: string[];
  spans: (number | null)[];
  opening: { row: number; why: string };
  flames: Flame[];
  sublines: Subline[];
  slowest: KeptEntry[][];
  open: [row: number, call: KeptEntry][];
  captureHints: TextId[];
  /** By request. Each is the JSON of a `Bands`. */
  bands: Record<number, string>;
  captions: TextId[];
  changes?: [Verdict, strength: number][] | null;
}

interface Bands {
  bands: Band[];
  lines: BandLine[];
  opening: number;
  usual: BandFigures;
}

interface BandFigures {
  latency: string;
  times: [time: string, bar: number][];
}

interface Band extends BandFigures {
  key: string;
  range: string;
  calls: string;
  endings: string;
  bar: number;
}

interface BandLine {
  name: string;
  depth: number;
  row: number | null;
  isCause: boolean;
  opening: number;
}

interface Cells {
  title: string;
  meaning: string;
  group: string;
  bar: { tint: string; lengths: number[] } | null;
  importance: number;
  cells: TextId[];
  longest: TextId;
  ranks: number[] | null;
}

interface Flame {
  title: string;
  meaning: string;
  starts: number[];
  widths: number[];
  amounts: number[];
  labels: TextId[];
  waits: [row: number, start: number, width: number, label: TextId][];
  extent: number;
}

interface Subline {
  row: number;
  name: TextId;
  kind: "entries" | "failed" | "cancelled" | "outcome" | "waiting";
  /** By the position of the column. */
  cells: Record<number, TextId>;
  bar: number;
}

type KeptEntry = [waterfall: number, key: string, nanos: number, captured: TextId];
/** In thousandths of the kept call. */
type Stretch = [from: number, to: number];
type Step = [
  row: number,
  depth: number,
  name: TextId | null,
  marks: TextId,
  fields: TextId,
  standsOut: 0 | 1,
  stretches: Stretch[],
  critical: Stretch[],
  figures: TextId[],
];
type Waterfall = [latency: TextId, caption: TextId, steps: Step[]];

type Chart = [axis: number, sides: (Series | null)[]];
type Series = [
  count: TextId,
  bins: [bin: number, height: number, count: TextId][],
  statistics: [value: TextId, at: number][],
];
