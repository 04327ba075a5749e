//! The slowest calls of every row, within one budget of memory.
//!
//! A thread comes here only with a call that beats the bar that it was last told.

use std::{
    cmp::Reverse,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use parking_lot::{Mutex, MutexGuard};

use super::{Ended, kept_call::KeptCall};
use crate::{
    profile::{CallState, limit::KEPT_BYTES},
    record::{
        row::RowId,
        span::{Calls, SharedFields, SpanId},
    },
    sync::{self, give_way},
};

/// Making room looks at every kept call, so it makes room for many.
const BYTES_AFTER_EVICTION: usize = KEPT_BYTES / 10 * 9;
/// A larger tree would drive out all others.
const MOST_CALLS_IN_TREE: usize = KEPT_BYTES / 4 / size_of::<Calls>();
/// A snapshot lets others have the store after so many.
const ROWS_AT_A_STRETCH: usize = 32;

pub(crate) struct Slowest {
    pub(crate) per_row: usize,
    /// Whether calls must remember their descendants.
    pub(crate) needs_trees: bool,
    store: Mutex<Store>,
    /// How many threads are waiting for the store.
    waiting: AtomicU32,
}

#[derive(Default)]
struct Store {
    rows: Vec<OfRow>,
    bytes: usize,
    /// Calls with less latency have had to give way.
    bar: u64,
}

/// Each list is slowest first, and of equals the first to end.
#[derive(Default)]
struct OfRow {
    earlier: Vec<KeptCall>,
    /// Since the last snapshot, so that an interval has its own.
    recent: Vec<KeptCall>,
}

impl Slowest {
    pub(crate) fn new(per_row: usize, others_need_trees: bool) -> Self {
        Self {
            per_row,
            needs_trees: per_row > 0 || others_need_trees,
            store: Mutex::default(),
            waiting: AtomicU32::new(0),
        }
    }

    /// Keeps the call if it is among the slowest. Returns the least latency that the next must have.
    #[inline(never)]
    pub(crate) fn offer(&self, ended: &mut Ended, row: RowId, lineage: Vec<SharedFields>) -> u64 {
        let (id, call, details) = (ended.id, ended.summary(row), ended.call.details.as_deref());
        let mut store = self.lock();
        let bar = self.bar(&store, call.row);
        let size = details.map_or(0, |details| details.descendants.len());
        if call.latency < bar || size > MOST_CALLS_IN_TREE {
            return bar;
        }
        if store.rows.len() <= call.row.index() {
            (store.rows).resize_with(call.row.index() + 1, OfRow::default);
        }
        let Store { rows, bytes, .. } = &mut *store;
        let recent = &mut rows[call.row.index()].recent;
        let displaced = (recent.len() == self.per_row)
            .then(|| recent.pop())
            .flatten();
        *bytes -= displaced.as_ref().map_or(0, |displaced| displaced.bytes);
        let kept = KeptCall::new(id, call, details, lineage, displaced);
        *bytes += kept.bytes;
        let rank = recent.partition_point(|other| other.call.latency >= call.latency);
        recent.reserve_exact(1);
        recent.insert(rank, kept);
        if store.bytes > KEPT_BYTES {
            store.evict();
        }
        ended.is_kept = true;
        self.bar(&store, call.row)
    }

    /// A call is kept before its share is known.
    #[inline(never)]
    pub(crate) fn set_critical(&self, row: RowId, id: SpanId, start: u64, share: u64) {
        let mut store = self.lock();
        let of_row = store.rows.get_mut(row.index()).into_iter();
        let mut all = of_row.flat_map(|row| row.recent.iter_mut().chain(&mut row.earlier));
        if let Some(kept) = all.find(|kept| kept.id == id && kept.call.start == start) {
            kept.call.critical = share;
        }
    }

    /// A copy for a snapshot, which can add the open calls to it. A new interval begins here.
    pub(crate) fn end_interval(&self) -> Self {
        let mut copy = Store::default();
        // One row at a time, so that no thread waits long.
        loop {
            if copy.rows.len() % ROWS_AT_A_STRETCH == 0 {
                give_way(|| self.waiting.load(Relaxed) > 0);
            }
            let Store { rows, bytes, bar } = &mut *self.lock();
            let Some(row) = rows.get_mut(copy.rows.len()) else {
                copy.bar = *bar;
                break;
            };
            let mut all: Vec<_> = (row.earlier.drain(..).map(|kept| (kept, false)))
                .chain(row.recent.drain(..).map(|kept| (kept, true)))
                .collect();
            all.sort_by_key(|(kept, _)| Reverse(kept.call.latency));
            row.recent = Vec::new();
            row.earlier.reserve_exact(all.len().min(self.per_row));
            let mut copies = OfRow::default();
            for (rank, (kept, is_recent)) in all.into_iter().enumerate() {
                if rank < self.per_row || is_recent {
                    copy.bytes += kept.bytes;
                    copies.earlier.push(kept.clone());
                }
                match rank < self.per_row {
                    true => row.earlier.push(kept),
                    false => *bytes -= kept.bytes,
                }
            }
            copy.rows.push(copies);
        }
        Self {
            store: Mutex::new(copy),
            ..Self::new(self.per_row, false)
        }
    }

    /// All closed calls, and the open ones that are among their row's slowest.
    pub(crate) fn into_calls(self) -> impl Iterator<Item = KeptCall> {
        self.store
            .into_inner()
            .rows
            .into_iter()
            .flat_map(move |row| {
                let mut all = row.earlier;
                all.extend(row.recent);
                all.sort_by_key(|kept| Reverse(kept.call.latency));
                (all.into_iter().enumerate())
                    .filter(move |(rank, kept)| {
                        *rank < self.per_row || kept.call.state == CallState::Closed
                    })
                    .map(|(_, kept)| kept)
            })
    }

    pub(crate) fn clear(&self) {
        *self.lock() = Store::default();
    }

    fn lock(&self) -> MutexGuard<'_, Store> {
        self.store.try_lock().unwrap_or_else(|| {
            self.waiting.fetch_add(1, Relaxed);
            let store = sync::lock(&self.store);
            self.waiting.fetch_sub(1, Relaxed);
            store
        })
    }

    fn bar(&self, store: &Store, row: RowId) -> u64 {
        let Some(last) = self.per_row.checked_sub(1) else {
            return u64::MAX;
        };
        let fastest = (store.rows.get(row.index())).and_then(|row| row.recent.get(last));
        (fastest.map_or(0, |kept| kept.call.latency.saturating_add(1))).max(store.bar)
    }
}

impl Store {
    /// Drops the calls with the least latency.
    #[cold]
    fn evict(&mut self) {
        let all = (self.rows.iter()).flat_map(|row| row.earlier.iter().chain(&row.recent));
        let mut sizes: Vec<_> = all.map(|kept| (kept.call.latency, kept.bytes)).collect();
        sizes.sort_unstable();
        let mut excess = self.bytes - BYTES_AFTER_EVICTION;
        let mut highest = 0;
        for (latency, bytes) in sizes.into_iter() {
            if excess == 0 {
                break;
            }
            (highest, excess) = (latency, excess.saturating_sub(bytes));
        }
        self.bar = highest.saturating_add(1);
        // Of those with just that latency, no more go than must.
        self.drop_while(|kept, _| kept.call.latency < highest);
        self.drop_while(|kept, bytes| kept.call.latency == highest && bytes > BYTES_AFTER_EVICTION);
    }

    fn drop_while(&mut self, must_go: impl Fn(&KeptCall, usize) -> bool) {
        let lists =
            (self.rows.iter_mut().rev()).flat_map(|row| [&mut row.recent, &mut row.earlier]);
        for list in lists {
            while let Some(dropped) = list.pop_if(|kept| must_go(kept, self.bytes)) {
                self.bytes -= dropped.bytes;
            }
            if list.is_empty() {
                *list = Vec::new();
            }
        }
    }
}
