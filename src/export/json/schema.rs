//! Version 1 of the file, key for key. These types are apart from the model so that the model can
//! change. A new key must be optional; any other change needs a new version.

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
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) from_unix_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) until_unix_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) epoch_unix_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) process: Process,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) measured: Measured,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) limits_hit: Limits,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) stray_entries: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) overhead_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) resets: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "threads")]
    pub(super) threads: Vec<Thread>,
    pub(super) rows: Rows,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) kept: Kept,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) waits: Vec<waits::Wait>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "bands::list")]
    pub(super) bands: Vec<bands::Saved>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) capturable: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Process {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) program: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) pid: Option<Int<u32>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) started_unix_ns: Option<Int<u64>>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) split: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) failures: bool,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Limits {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) rows: Option<Int<u32>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) recursive_rows: Option<Int<u32>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) depth: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) overflow_names: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) labels: BTreeSet<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Thread {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) kind: ThreadKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) number: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) name: Option<String>,
    /// One, if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) count: Option<Int<u64>>,
    pub(super) busy_ns: Int<u128>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ThreadKind {
    #[default]
    Single,
    Ended,
    Others,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) parent: Option<Int<usize>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) kind: RowKind,
    pub(super) name: Box<str>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) target: Box<str>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) labels: Vec<(Box<str>, Box<str>)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) other_labels: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) line: Option<Int<u32>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) location: Option<Location>,
    /// What the locations say, if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) repeats: Option<Int<usize>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) first_entry_ns: Option<Int<u64>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) detached: bool,
    /// Unknown, if absent in a detached row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) detached_ns: Option<Int<u128>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) recursive: bool,
    pub(super) calls: Int<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) running: Int<u64>,
    pub(super) time_ns: Int<u128>,
    pub(super) self_ns: Int<u128>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) usage: Usage,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) self_usage: Usage,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) provisional: Option<Histogram>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Histogram {
    pub(super) count: Int<u64>,
    pub(super) sum_ns: Int<u128>,
    pub(super) min_ns: Int<u64>,
    pub(super) max_ns: Int<u64>,
    pub(super) buckets: Vec<(Int<u64>, Int<u64>)>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Usage {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) cpu_ns: Int<u64>,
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
    pub(super) thread: Int<usize>,
    pub(super) calls: Int<u64>,
    pub(super) time_ns: Int<u128>,
    pub(super) self_ns: Int<u128>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Split {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) critical_ns: Int<u128>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) awaited_ns: Int<u128>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) own_ns: Int<u128>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) own_waiting_ns: Int<u128>,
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) per_row: Int<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "trees")]
    pub(super) slowest: Vec<Tree>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "trees")]
    pub(super) open: Vec<Tree>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Tree {
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) inherited: Vec<(String, String)>,
    #[serde(deserialize_with = "calls")]
    pub(super) calls: Vec<Call>,
}

/// A list, since keys would double its size: row, descendants, start, latency, Self, Critical,
/// thread, and what is unusual about it.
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
