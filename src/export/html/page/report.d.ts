// The report as Rust serializes it, for the type checker. Each type has its name's twin there.

/** What an element is filled with. */
type Content = Node | string | null | Content[];

/** An index into `report.texts`. */
type TextId = number;
/** The start and end of each place where a name parts from its siblings'. */
type Differences = [number, number][];
type Verdict = "better" | "removed" | "steady" | "noise" | "added" | "worse";

interface PageReport {
  title: string;
  program: string | null;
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
  texts: string[];
}

interface Pointer {
  text: string;
  row: number | null;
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
  nameTitle: string;
  rowCount: string;
  columns: Cells[];
  marks: { symbol: string; meaning: string; rows: number[] }[];
  notes: string[];
  spans: (number | null)[];
  opening: { row: number; why: string };
  flames: Flame[];
  changes?: [Verdict, strength: number][] | null;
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
  extent: number;
}

type Chart = [axis: number, sides: (Series | null)[]];
type Series = [
  count: TextId,
  bins: [bin: number, height: number, count: TextId][],
  statistics: [value: TextId, at: number][],
];
