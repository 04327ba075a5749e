//! The slowest calls of every row, within one budget of memory.
//!
//! A thread comes here only with a call that reaches the threshold that it was last told. Each row has a lock
//! of its own, so that a thread which loses its processor here holds up few others.

use std::{
    cmp::Reverse,
    mem,
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use super::{Ended, kept_call::KeptCall};
use crate::{
    profile::{CallNode, CallState, limit::KEPT_BYTES},
    record::{
        row::RowId,
        span::{SharedFields, SpanId},
    },
    sync::{Mutex, MutexGuard, Segmented},
};

/// Making room looks at every kept call, so it makes room for many.
const BYTES_AFTER_EVICTION: usize = KEPT_BYTES / 10 * 9;
/// Up to here, a thread leaves the eviction to one that is already at it.
const BYTES_DURING_EVICTION: usize = KEPT_BYTES / 4 * 5;
/// A larger tree would drive out all others.
const MOST_CALLS_IN_TREE: usize = KEPT_BYTES / 4 / size_of::<CallNode>();

#[derive(Default)]
pub(crate) struct Slowest {
    pub(crate) per_row: usize,
    /// Whether calls must remember their descendants.
    pub(crate) needs_trees: bool,
    rows: Segmented<Mutex<OfRow>>,
    bytes: AtomicUsize,
    /// Calls with less latency have had to give way.
    threshold: AtomicU64,
    is_evicting: AtomicBool,
}

/// Each list is slowest first, and of equals the first to end.
#[derive(Default)]
struct OfRow {
    earlier: Vec<KeptCall>,
    /// Since the last snapshot, so that an interval has its own.
    recent: Vec<KeptCall>,
}

impl OfRow {
    /// All, slowest first, each with whether it is recent.
    fn take(&mut self) -> Vec<(KeptCall, bool)> {
        let Self { earlier, recent } = mem::take(self);
        let mut all: Vec<_> = earlier.into_iter().map(|kept| (kept, false)).collect();
        all.extend(recent.into_iter().map(|kept| (kept, true)));
        all.sort_by_key(|(kept, _)| Reverse(kept.call.latency));
        all
    }
}

impl Slowest {
    pub(crate) fn new(per_row: usize, others_need_trees: bool) -> Self {
        Self {
            per_row,
            needs_trees: per_row > 0 || others_need_trees,
            ..Self::default()
        }
    }

    /// Keeps the call if it is among the slowest. Returns the least latency that the next must have.
    #[inline(never)]
    pub(crate) fn offer(&self, ended: &mut Ended, row: RowId, inherited: Vec<SharedFields>) -> u64 {
        if self.per_row == 0 {
            return u64::MAX;
        }
        let (id, call, details) = (ended.id, ended.summary(row), ended.call.details.as_deref());
        let size = details.map_or(0, |details| details.descendants.len());
        let mut of_row = self.row(row.index());
        let recent = &mut of_row.recent;
        if call.latency < self.threshold(recent) || size > MOST_CALLS_IN_TREE {
            return self.threshold(recent);
        }
        let is_full = recent.len() == self.per_row;
        let displaced = recent.pop_if(|_| is_full);
        let freed = displaced.as_ref().map_or(0, |displaced| displaced.bytes);
        let kept = KeptCall::new(id, call, details, inherited, displaced);
        if kept.bytes != freed {
            self.bytes
                .fetch_add(kept.bytes.wrapping_sub(freed), Relaxed);
        }
        let rank = recent.partition_point(|other| other.call.latency >= call.latency);
        recent.reserve_exact(1);
        recent.insert(rank, kept);
        ended.is_kept = true;
        let threshold = self.threshold(recent);
        drop(of_row);
        self.keep_within_budget();
        threshold
    }

    /// A call is kept before its share is known.
    #[inline(never)]
    pub(crate) fn set_critical(&self, row: RowId, id: SpanId, start: u64, share: u64) {
        let OfRow { earlier, recent } = &mut *self.row(row.index());
        let mut all = recent.iter_mut().chain(earlier);
        if let Some(kept) = all.find(|kept| kept.id == id && kept.call.start == start) {
            kept.call.critical = share;
        }
    }

    /// A copy for a snapshot, which can add the open calls to it. A new interval begins here.
    pub(crate) fn end_interval(&self) -> Self {
        let mut copy = Self::new(self.per_row, false);
        for (index, of_row) in self.rows.iter() {
            let mut of_row = of_row.lock();
            let all = of_row.take();
            of_row.earlier.reserve_exact(all.len().min(self.per_row));
            let mut copies = Vec::with_capacity(all.len());
            for (rank, (kept, is_recent)) in all.into_iter().enumerate() {
                copies.extend((rank < self.per_row || is_recent).then(|| kept.clone()));
                if rank < self.per_row {
                    of_row.earlier.push(kept);
                } else {
                    self.bytes.fetch_sub(kept.bytes, Relaxed);
                }
            }
            drop(of_row);
            if !copies.is_empty() {
                *copy.bytes.get_mut() += copies.iter().map(|kept| kept.bytes).sum::<usize>();
                copy.row(index as usize).earlier = copies;
            }
        }
        *copy.threshold.get_mut() = self.threshold.load(Relaxed);
        copy
    }

    /// Takes all closed calls, and the open ones that are among their row's slowest.
    pub(crate) fn take_calls(&self) -> impl Iterator<Item = KeptCall> {
        let rows = self.rows.iter();
        let ranked = rows.flat_map(|(_, of_row)| (0..).zip(of_row.lock().take()));
        ranked.filter_map(|(rank, (kept, _))| {
            (rank < self.per_row || kept.call.state == CallState::Closed).then_some(kept)
        })
    }

    /// Needs every thread held.
    pub(crate) fn clear(&self) {
        for (_, of_row) in self.rows.iter() {
            *of_row.lock() = OfRow::default();
        }
        self.bytes.store(0, Relaxed);
        self.threshold.store(0, Relaxed);
    }

    fn row(&self, index: usize) -> MutexGuard<'_, OfRow> {
        self.rows.get_or_grow(index as u32).lock()
    }

    fn threshold(&self, recent: &[KeptCall]) -> u64 {
        let fastest = recent.get(self.per_row - 1);
        let of_row = fastest.map_or(0, |kept| kept.call.latency.saturating_add(1));
        of_row.max(self.threshold.load(Relaxed))
    }

    fn keep_within_budget(&self) {
        let bytes = self.bytes.load(Relaxed);
        if bytes > KEPT_BYTES
            && (!self.is_evicting.swap(true, Relaxed) || bytes > BYTES_DURING_EVICTION)
        {
            self.evict();
            self.is_evicting.store(false, Relaxed);
        }
    }

    /// Drops the calls with the least latency.
    #[cold]
    fn evict(&self) {
        let mut sizes = Vec::new();
        for (_, of_row) in self.rows.iter() {
            let OfRow { earlier, recent } = &*of_row.lock();
            let all = earlier.iter().chain(recent);
            sizes.extend(all.map(|kept| (kept.call.latency, kept.bytes)));
        }
        let Some(highest) = highest_to_go(&mut sizes) else {
            return;
        };
        self.threshold.fetch_max(highest.saturating_add(1), Relaxed);
        // Of those with just that latency, no more go than must.
        self.drop_while(|latency| latency < highest);
        self.drop_while(|latency| {
            latency == highest && self.bytes.load(Relaxed) > BYTES_AFTER_EVICTION
        });
    }

    fn drop_while(&self, must_go: impl Fn(u64) -> bool) {
        let rows: Vec<_> = self.rows.iter().map(|(_, of_row)| of_row).collect();
        for of_row in rows.into_iter().rev() {
            let OfRow { earlier, recent } = &mut *of_row.lock();
            for list in [recent, earlier] {
                while let Some(dropped) = list.pop_if(|kept| must_go(kept.call.latency)) {
                    self.bytes.fetch_sub(dropped.bytes, Relaxed);
                }
                if list.is_empty() {
                    *list = Vec::new();
                }
            }
        }
    }
}

/// Of calls with these latencies and bytes, the latency of the slowest that must go.
fn highest_to_go(sizes: &mut [(u64, usize)]) -> Option<u64> {
    sizes.sort_unstable_by_key(|&(latency, _)| Reverse(latency));
    let mut kept = 0;
    for &mut (latency, bytes) in sizes {
        kept += bytes;
        if kept > BYTES_AFTER_EVICTION {
            return Some(latency);
        }
    }
    None
}
