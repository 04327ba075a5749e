//! What a profile knows beside its rows.

use std::collections::{BTreeMap, BTreeSet};

use super::{Nanos, Thread};

/// The bounds that keep a recording's memory finite.
pub(crate) mod limit {
    pub(crate) const DEFAULT_ROWS: u32 = 20_000;
    /// The most that `max_rows` can be.
    pub(crate) const MOST_ROWS: u32 = 500_000;
    pub(crate) const DEPTH: usize = 1_024;
    pub(crate) const LABELS_PER_NAME: usize = 1_000;
    pub(crate) const LABEL_BYTES: usize = 200;
    pub(crate) const OVERFLOW_NAMES: usize = 1_000;
    pub(crate) const ENDED_THREADS: usize = 256;
    pub(crate) const DEFAULT_SLOWEST: u32 = 5;
    /// The most that `slowest` can be.
    pub(crate) const MOST_SLOWEST: u32 = 1_000;
    /// Past this many, the calls of a kept tree are taken together by row.
    pub(crate) const CALLS_PER_TREE: usize = 256;
    /// Over all kept trees.
    pub(crate) const KEPT_BYTES: usize = 16_000_000;
    /// Over the latency bands of all rows.
    pub(crate) const BAND_BYTES: usize = 16_000_000;
    pub(crate) const WAITS_PER_COHORT: usize = 16;
    pub(crate) const OLDEST_OPEN_CALLS: usize = 5;
    /// Those that name a row.
    pub(crate) const WAITS_PER_ROW: usize = 32;
    /// A poll of this length keeps other tasks waiting.
    pub(crate) const LONG_POLL_NANOS: u64 = 10_000_000;
    pub(crate) const OUTCOMES_PER_ROW: usize = 16;
    pub(crate) const UNSETTLED_CHILDREN: usize = 1_024;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) total: Nanos,
    /// When the time that the profile covers began, if not with the recording: at a reset, or at an
    /// earlier snapshot. In nanoseconds since the Unix epoch, and the same in every later snapshot.
    pub(crate) from: Option<u64>,
    /// The moment of the snapshot, in nanoseconds since the Unix epoch.
    pub(crate) until: Option<u64>,
    /// When the calls' starts count from, likewise. Unknown after a pause, and under a custom clock.
    pub(crate) epoch: Option<u64>,
    pub(crate) process: Process,
    pub(crate) measured: Measured,
    /// Empty in a merged profile.
    pub(crate) threads: Vec<Thread>,
    pub(crate) limits_hit: Limits,
    /// Entries that were ended by something other than an exit on their own thread.
    pub(crate) stray_entries: u64,
    /// Our estimated cost per span in nanoseconds. Unknown under a custom clock.
    pub(crate) overhead: Option<u64>,
    /// How many times the recording had been reset. Snapshots compare only while it is the same.
    pub(crate) resets: u64,
    /// By span name, the fields that `capture` could name. Empty if it named any.
    pub(crate) capturable: BTreeMap<String, BTreeSet<String>>,
}

impl Run {
    /// When the time that the profile covers began, in nanoseconds since the Unix epoch.
    pub(crate) fn start(&self) -> Option<u64> {
        self.from.or(self.process.started)
    }

    /// When it ended. Without `until` this is early by the length of any pauses.
    pub(super) fn end(&self) -> Option<u64> {
        (self.until).or_else(|| self.start()?.checked_add(self.total.try_into().ok()?))
    }

    pub(super) fn starting_at(self, start: Option<u64>) -> Self {
        let from = start.filter(|_| start != self.process.started);
        Self { from, ..self }
    }
}

/// In a merged profile, a name or id stays only if all parts agree on it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Process {
    pub(crate) program: Option<String>,
    pub(crate) pid: Option<u32>,
    /// When recording began, in nanoseconds since the Unix epoch.
    pub(crate) started: Option<u64>,
    /// CPU nanoseconds of the whole process so far. Read only under the setting `cpu`.
    pub(crate) cpu: Option<u64>,
    /// Read only under the setting `cpu`.
    pub(crate) peak_rss_bytes: Option<u64>,
}

/// Which of the rows' figures were measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Measured {
    pub(crate) cpu: bool,
    pub(crate) user_and_system: bool,
    pub(crate) memory: bool,
    /// False under `explain=off`, and in a file from before there was a split.
    pub(crate) split: bool,
    /// False in a file from before failures were counted.
    pub(crate) failures: bool,
}

/// The limits that a recording ran into.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Limits {
    /// The value of `max_rows`, if the rows reached it.
    pub(crate) rows: Option<u32>,
    /// The value of `max_rows`, if the rows below recursive calls reached half of it.
    pub(crate) recursive_rows: Option<u32>,
    pub(crate) depth: bool,
    pub(crate) overflow_names: bool,
    /// The names of the spans with too many distinct labels.
    pub(crate) labels: BTreeSet<String>,
}
