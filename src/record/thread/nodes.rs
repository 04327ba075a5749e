//! One thread's counters and samples for each row that it has run since the last snapshot.

use std::ops::{Index, IndexMut};

use super::{endings::Endings, usage::RowUsage};
use crate::{
    profile::{Distribution, Figures, Histogram, Nanos, Split},
    record::row::{Histograms, RowId, Samples, Series},
};

/// A row that fills this many batches on one thread counts its samples there.
const HOT_BATCHES: u8 = 8;
/// Which bounds those counts to about a megabyte per thread.
const HOT_SERIES: usize = 64;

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
        }
    }
}

impl Counters {
    /// On one thread, whose time never steps back.
    #[inline(always)]
    pub(crate) fn begin_call(&mut self, now: u64) {
        if self.calls == 0 {
            self.first_entry = now;
        }
        self.calls += 1;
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
        if let Some(endings) = &other.endings {
            self.endings.get_or_insert_default().add(endings);
        }
    }

    /// The sums of a row in a profile that began at `epoch`.
    pub(crate) fn to_figures(&self, epoch: u64) -> Figures {
        let usage = self.usage.as_deref().copied().unwrap_or_default();
        let endings = self.endings.as_deref().cloned().unwrap_or_default();
        let finished = |finished: Histogram| Distribution {
            finished,
            ..Distribution::default()
        };
        let outcomes = (endings.outcomes.into_iter()).filter(|(_, all)| all.count() > 0);
        Figures {
            split: self.split,
            failed: finished(endings.failed),
            outcomes: (outcomes.map(|(outcome, all)| (outcome, finished(all)))).collect(),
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
        }
    }
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) row: RowId,
    pub(crate) counters: Counters,
    pub(crate) samples: Samples,
    /// No call with less latency can be among the slowest. Other threads may have raised the bar.
    pub(crate) slowest_from: u64,
    full_batches: u8,
    /// Under `(overflow)`, nested spans share a row. Its Time is then the time that any was open:
    /// these are how many are, and when the first began.
    nesting: (u32, u64),
}

impl Node {
    #[inline(always)]
    pub(super) fn begin_entry(&mut self, now: u64, is_detached: bool) {
        if is_detached {
            self.counters.detached = true;
        }
        if self.row.is_overflowed() {
            let (open, since) = self.nesting;
            self.nesting = (open + 1, if open == 0 { now } else { since });
        }
    }

    /// From when the entry that began at `start` adds to Time, unless it lies within another.
    #[inline(always)]
    pub(super) fn end_entry(&mut self, start: u64) -> Option<u64> {
        if !self.row.is_overflowed() {
            return Some(start);
        }
        let (open, since) = &mut self.nesting;
        *open = open.saturating_sub(1);
        (*open == 0).then_some(*since)
    }
}

/// An index into one thread's [`Nodes`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeId(u32);

#[derive(Clone, Default)]
pub(crate) struct Nodes {
    nodes: Vec<Node>,
    /// By row: one more than the index of its node, or zero.
    positions: Vec<u32>,
    hot_series: usize,
}

impl Nodes {
    #[inline(always)]
    pub(crate) fn id(&mut self, row: RowId) -> NodeId {
        match self.positions.get(row.index()) {
            Some(&position @ 1..) => NodeId(position - 1),
            _ => self.add(row),
        }
    }

    #[inline(always)]
    pub(crate) fn add_entry_time(&mut self, id: NodeId, time: u64, histograms: &Histograms) {
        if let Some(full) = self[id].samples.add_entry_time(time) {
            self.empty_batch(id, full, histograms);
        }
    }

    #[inline(always)]
    pub(crate) fn add_latency(&mut self, id: NodeId, latency: u64, histograms: &Histograms) {
        if let Some(full) = self[id].samples.add_latency(latency) {
            self.empty_batch(id, full, histograms);
        }
    }

    /// A fresh node for an open entry in `old`.
    pub(super) fn carry_over(&mut self, old: &Node) -> NodeId {
        let id = self.id(old.row);
        self[id].nesting = old.nesting;
        id
    }

    pub(crate) fn into_iter(self) -> impl Iterator<Item = Node> {
        self.nodes.into_iter()
    }

    #[inline(always)]
    pub(super) fn empty_batch_if(&mut self, full: Option<(NodeId, Series)>, to: &Histograms) {
        if let Some((id, series)) = full {
            self.empty_batch(id, series, to);
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn empty_batch(&mut self, id: NodeId, series: Series, histograms: &Histograms) {
        let node = &mut self.nodes[id.0 as usize];
        node.full_batches = node.full_batches.saturating_add(1);
        if node.full_batches >= HOT_BATCHES && self.hot_series < HOT_SERIES {
            self.hot_series += 1;
            node.samples.start_counting(series);
        } else {
            histograms.offer(node.row, series, &mut node.samples);
        }
    }

    #[cold]
    #[inline(never)]
    fn add(&mut self, row: RowId) -> NodeId {
        self.nodes.push(Node {
            row,
            counters: Counters::default(),
            samples: Samples::default(),
            slowest_from: 0,
            full_batches: 0,
            nesting: (0, 0),
        });
        if self.positions.len() <= row.index() {
            self.positions.resize(row.index() + 1, 0);
        }
        self.positions[row.index()] = self.nodes.len() as u32;
        NodeId(self.nodes.len() as u32 - 1)
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    #[inline(always)]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl IndexMut<NodeId> for Nodes {
    #[inline(always)]
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }
}
