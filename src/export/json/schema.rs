//! Version 1 of the file, key for key. These types are apart from the model so that the model can
//! change. A new key must be optional; any other change needs a new version.
//!
//! A key that ends in `_ns` holds whole nanoseconds. A key with `serde(default)` is left out when it is
//! zero, false, empty or unknown. The reader takes any key order, and UTF-8 or UTF-16.
//! `profile/bounds.rs` has the limits on size.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};

use super::{bands, integer::Int, list, waits};
use crate::profile::bounds::{MAX_KEPT_CALLS, MAX_THREADS};

/// `Rows` is a list of [`Row`]. They are large, so each exists only while it is read or written.
#[derive(Serialize, Deserialize)]
pub(super) struct Document<Rows> {
    pub(super) format: String,
    pub(super) version: Int<u64>,
    pub(super) total_ns: Int<u128>,
    /// When the covered time began: at a reset, or at the earlier snapshot of an interval. If absent,
    /// `started_unix_ns`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) from_unix_ns: Option<Int<u64>>,
    /// The moment of the snapshot. If absent, the start plus Total.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) until_unix_ns: Option<Int<u64>>,
    /// When the starts of calls count from. Absent after a pause, under a custom clock, and in a merge
    /// of several recordings.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) epoch_unix_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) process: Process,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) measured: Measured,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) limits_hit: Limits,
    /// Entries that were not ended by an exit on their own thread.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) stray_entries: Int<u64>,
    /// The estimated cost of timing one span.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) overhead_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) resets: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "threads")]
    pub(super) threads: Vec<Thread>,
    /// Each comes after its parent. No two have the same parent, `kind`, `name`, `target`, `labels`,
    /// `other_labels` and `line`.
    pub(super) rows: Rows,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) kept: Kept,
    /// The causes of waits. `waits.rs` has their keys.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) waits: Vec<waits::Wait>,
    /// The latency bands. `bands.rs` has their keys.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "bands::list")]
    pub(super) bands: Vec<bands::Saved>,
    /// By span name, the fields that `capture` could name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) capturable: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Process {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) program: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) pid: Option<Int<u32>>,
    /// When recording began.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) started_unix_ns: Option<Int<u64>>,
    /// Of the whole process, under the setting `cpu`. So is the next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) cpu_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) peak_rss_bytes: Option<Int<u64>>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Measured {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) cpu: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) user_and_system: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) memory: bool,
    /// Whether the rows have `split`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) split: bool,
    /// Whether the rows have all their `failed` calls.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) failures: bool,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Limits {
    /// The value of `max_rows`, if the rows reached it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) rows: Option<Int<u32>>,
    /// The same, if the rows below recursive calls reached half of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) recursive_rows: Option<Int<u32>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) depth: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) overflow_names: bool,
    /// The names of the spans with too many distinct labels.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) labels: BTreeSet<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Thread {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) kind: ThreadKind,
    /// From 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) number: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) name: Option<String>,
    /// One, if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) count: Option<Int<u64>>,
    /// The time inside any span, less `blocked` waits.
    pub(super) busy_ns: Int<u128>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ThreadKind {
    #[default]
    Single,
    /// All ended threads of one name.
    Ended,
    /// The ended threads past the limit on names.
    Others,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    /// The index of an earlier row. Absent at the top level.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) parent: Option<Int<usize>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) kind: RowKind,
    pub(super) name: Box<str>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) target: Box<str>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) labels: Vec<(Box<str>, Box<str>)>,
    /// True in the row `name{…}`, which takes the labels past the limit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) other_labels: bool,
    /// Only under the setting `lines`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) line: Option<Int<u32>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) location: Option<Location>,
    /// How many levels above stands a row of the same callsite, or 0 for none. If absent, it is the
    /// outermost row with the same `kind`, `name`, `target` and `location`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) repeats: Option<Int<usize>>,
    /// From the start of the recording or its reset. In a flat profile it is the rank.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) first_entry_ns: Option<Int<u64>>,
    /// Whether an entry began while the parent was not entered on that thread.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) detached: bool,
    /// The part of Time in such entries. Unknown, if absent in a detached row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) detached_ns: Option<Int<u128>>,
    /// Part of a cycle. Only in a folded or flat profile.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) recursive: bool,
    pub(super) calls: Int<u64>,
    /// The calls that were entered at the snapshot.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) running: Int<u64>,
    pub(super) time_ns: Int<u128>,
    pub(super) self_ns: Int<u128>,
    /// The part of Self in entries that had not ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) running_self_ns: Int<u128>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) waiting_ns: Int<u128>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) split: Split,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) latency: Distribution,
    /// The same as `latency`, if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) entry_time: Option<Distribution>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) failed: Distribution,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) cancelled: Distribution,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) outcomes: Vec<Outcome>,
    /// With descendants.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) usage: Usage,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) self_usage: Usage,
    /// The highest that the net bytes rose within one entry.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) peak_bytes: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) threads: Vec<Share>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RowKind {
    #[default]
    Span,
    Overflow,
    Blocked,
    Excluded,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Location {
    pub(super) file: String,
    pub(super) line: Int<u32>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Distribution {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) finished: Option<Histogram>,
    /// Open calls or running entries, with their time so far.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) provisional: Option<Histogram>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Histogram {
    pub(super) count: Int<u64>,
    pub(super) sum_ns: Int<u128>,
    pub(super) min_ns: Int<u64>,
    pub(super) max_ns: Int<u64>,
    /// The lowest value and the count of each occupied bucket. A bucket holds the values that agree in
    /// their leading 8 bits.
    pub(super) buckets: Vec<(Int<u64>, Int<u64>)>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Usage {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) cpu_ns: Int<u64>,
    /// A part of `cpu_ns`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) system_ns: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) allocations: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) allocated_bytes: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) net_bytes: Int<i64>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Share {
    /// An index into the document's `threads`.
    pub(super) thread: Int<usize>,
    pub(super) calls: Int<u64>,
    pub(super) time_ns: Int<u128>,
    pub(super) self_ns: Int<u128>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Split {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) critical_ns: Int<u128>,
    /// Own latency plus the children's Critical, also of children that went to `(overflow)`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) awaited_ns: Int<u128>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) own_ns: Int<u128>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) own_waiting_ns: Int<u128>,
    /// The own waiting of calls that did not end as an instrumented future does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) without_drop_ns: Int<u128>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub(super) field: Box<str>,
    /// All values past the limit, if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) value: Option<Box<str>>,
    pub(super) latency: Distribution,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Kept {
    /// The setting `slowest`. A row can have more trees, for intervals.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) per_row: Int<usize>,
    /// By row, and then the slowest first.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "trees")]
    pub(super) slowest: Vec<Tree>,
    /// The oldest open calls.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "trees")]
    pub(super) open: Vec<Tree>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Tree {
    /// The captured fields of the ancestors.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) inherited: Vec<(String, String)>,
    /// Depth first, from the kept call.
    #[serde(deserialize_with = "calls")]
    pub(super) calls: Vec<Call>,
}

/// A list, since keys would double its size: row, descendants, start, latency, Self, Critical,
/// thread, and what is unusual about it. The row is an index, the thread is a `number`, and times are
/// in nanoseconds. The start counts from that of the recording or its reset.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a kept call: a list of 7 or 8 items")]
pub(super) struct Call(
    pub(super) Int<usize>,
    pub(super) Int<usize>,
    pub(super) Int<u64>,
    pub(super) Int<u64>,
    pub(super) Int<u64>,
    pub(super) Int<u64>,
    pub(super) Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")] pub(super) Unusual,
);

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Unusual {
    /// One, if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) count: Option<Int<u64>>,
    /// The start plus the latency, if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) end_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) failures: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) cancellations: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) state: CallState,
    /// The cause of most of its own waiting.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) wait: Option<waits::Blame>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) fields: Vec<(String, String)>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum CallState {
    #[default]
    Closed,
    Waiting,
    Running,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn threads<'de, D: Deserializer<'de>>(threads: D) -> Result<Vec<Thread>, D::Error> {
    list::up_to(threads, MAX_THREADS, |_| 1)
}

fn trees<'de, D: Deserializer<'de>>(trees: D) -> Result<Vec<Tree>, D::Error> {
    list::up_to(trees, MAX_KEPT_CALLS, |tree| tree.calls.len().max(1))
}

fn calls<'de, D: Deserializer<'de>>(calls: D) -> Result<Vec<Call>, D::Error> {
    list::up_to(calls, MAX_KEPT_CALLS, |_| 1)
}
