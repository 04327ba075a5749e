//! One thread's counters and samples for each row that it has run since the last snapshot.

use super::{RowWaits, endings::Endings, usage::RowUsage};
use crate::{
    profile::{Figures, Nanos, RowName, Split},
    record::row::{Histograms, RowId, Samples},
};

/// The part of a row's figures that adds up over threads.
#[derive(Clone, Debug)]
pub(crate) struct Counters {
    /// Those that began.
    pub(crate) calls: u64,
    pub(crate) time: Nanos,
    pub(crate) self_time: Nanos,
    pub(crate) detached_time: Nanos,
    pub(crate) waiting: Nanos,
    pub(crate) split: Split,
    pub(crate) first_entry: u64,
    pub(crate) detached: bool,
    pub(crate) usage: Option<Box<RowUsage>>,
    pub(crate) endings: Option<Box<Endings>>,
    pub(crate) waits: Option<Box<RowWaits>>,
}

impl Default for Counters {
    fn default() -> Self {
        Self {
            calls: 0,
            time: 0,
            self_time: 0,
            detached_time: 0,
            waiting: 0,
            split: Split::default(),
            first_entry: u64::MAX,
            detached: false,
            usage: None,
            endings: None,
            waits: None,
        }
    }
}

impl Counters {
    /// On one thread, whose time never steps back.
    #[inline]
    pub(crate) fn begin_call(&mut self, now: u64) {
        if self.calls == 0 {
            self.first_entry = now;
        }
        self.calls += 1;
    }

    /// Takes out a call that has had no child, as far as this thread still has it.
    pub(super) fn take_call(&mut self, time: Nanos, first_entry: u64) -> Self {
        let time = time.min(self.self_time).min(self.time - self.detached_time);
        let taken = Self {
            calls: self.calls.min(1),
            time,
            self_time: time,
            first_entry,
            ..Self::default()
        };
        self.calls -= taken.calls;
        self.time -= time;
        self.self_time -= time;
        taken
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.time += other.time;
        self.self_time += other.self_time;
        self.detached_time += other.detached_time;
        self.waiting += other.waiting;
        self.split = self.split.plus(other.split);
        self.first_entry = self.first_entry.min(other.first_entry);
        self.detached |= other.detached;
        if let Some(usage) = &other.usage {
            self.usage.get_or_insert_default().add(usage);
        }
        if let Some(waits) = &other.waits {
            self.waits.get_or_insert_default().add(waits);
        }
        if let Some(endings) = &other.endings {
            self.endings.get_or_insert_default().add(endings);
        }
    }

    /// The sums of a row in a profile that began at `epoch`.
    pub(crate) fn to_figures(&self, epoch: u64, rows: &[RowName]) -> Figures {
        let usage = self.usage.as_deref().copied().unwrap_or_default();
        let mut figures = Figures {
            split: self.split,
            time: self.time,
            self_time: self.self_time,
            detached_time: self.detached_time,
            waiting: self.waiting,
            first_entry: (self.calls > 0).then(|| self.first_entry.saturating_sub(epoch)),
            detached: self.detached,
            usage: usage.inclusive,
            self_usage: usage.own,
            peak_bytes: usage.peak_bytes,
            ..Figures::default()
        };
        if let Some(waits) = &self.waits {
            waits.add_to(&mut figures, rows);
        }
        if let Some(endings) = &self.endings {
            endings.add_to(&mut figures);
        }
        figures
    }
}

pub(crate) struct Node {
    pub(crate) counters: Counters,
    pub(crate) samples: Samples,
    /// No call with less latency can be among the slowest. Other threads may have raised that.
    pub(crate) slowest_from: u64,
    /// No call with less latency needs a closer look, unless it is unusual in another way.
    pub(crate) observed_from: u64,
    /// `None` until a call has ended.
    pub(crate) has_bands: Option<bool>,
    pub(crate) row: RowId,
}

/// By row.
#[derive(Default)]
pub(crate) struct Nodes(Vec<Option<Box<Node>>>);

impl Nodes {
    #[inline(always)]
    pub(crate) fn of(&mut self, row: RowId) -> &mut Node {
        if !matches!(self.0.get(row.index()), Some(Some(_))) {
            return self.add(row);
        }
        self.0[row.index()].get_or_insert_with(|| Node::new(row))
    }

    pub(crate) fn into_iter(self) -> impl Iterator<Item = Box<Node>> {
        self.0.into_iter().flatten()
    }

    #[cold]
    #[inline(never)]
    fn add(&mut self, row: RowId) -> &mut Node {
        if self.0.len() <= row.index() {
            self.0.resize_with(row.index() + 1, || None);
        }
        self.0[row.index()].insert(Node::new(row))
    }
}

impl Node {
    /// For a call that has no span, and so no frame. It counts as one entry of that length.
    pub(crate) fn add_whole_call(&mut self, start: u64, time: u64, histograms: &Histograms) {
        self.samples.add_entry_time(time, self.row, histograms);
        self.counters.begin_call(start);
        self.counters.time += Nanos::from(time);
        self.counters.self_time += Nanos::from(time);
    }

    fn new(row: RowId) -> Box<Self> {
        Box::new(Self {
            counters: Counters::default(),
            samples: Samples::default(),
            slowest_from: 0,
            observed_from: 0,
            has_bands: None,
            row,
        })
    }
}
