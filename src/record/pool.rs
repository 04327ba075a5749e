//! Who held the connections of a pool while a call waited for one.
//!
//! sqlx gives a connection back in a task with no span, so the wake does not tell. The queries that
//! ran meanwhile do.

use std::{collections::VecDeque, ops::Range};

use super::{row::RowId, span::LEAST_POOL_WAIT};
use crate::sync::Mutex;

const REMEMBERED: usize = 64;
/// From the end of a call until the next has the connection that it held to the last.
const HANDOVER_NANOS: u64 = 2_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// It ran a query at the end of that time.
    Query,
    /// The call ended then, and may have given its connection back earlier.
    EndOfCall,
}

/// The latest uses of connections.
#[derive(Default)]
pub(super) struct PoolUses(Mutex<VecDeque<(RowId, Range<u64>, Evidence)>>);

impl PoolUses {
    pub(super) fn add(&self, row: RowId, during: Range<u64>, evidence: Evidence) {
        let mut uses = self.0.lock();
        if uses.len() == REMEMBERED {
            uses.pop_front();
        }
        uses.push_back((row, during, evidence));
    }

    /// The row that had connections for most of `wait`, if that is half of it at least.
    pub(super) fn holder(&self, wait: Range<u64>) -> Option<RowId> {
        let uses = self.0.lock();
        let counts = |(_, during, evidence): &&(RowId, Range<u64>, Evidence)| {
            *evidence == Evidence::Query || wait.end.saturating_sub(during.end) <= HANDOVER_NANOS
        };
        let overlapping = || {
            uses.iter()
                .filter(counts)
                .filter(|it| overlap(&it.1, &wait) > 0)
        };
        let time_of = |row| {
            overlapping()
                .filter(|it| it.0 == row)
                .map(|it| overlap(&it.1, &wait))
                .sum()
        };
        let (time, row): (u64, _) = overlapping().map(|it| (time_of(it.0), it.0)).max()?;
        (time >= (wait.end - wait.start) / 2).then_some(row)
    }

    /// For a wait before a query, which may be for anything. It was for the pool if one use lasted for
    /// half of it, no other row could begin a query meanwhile, and it ended as a connection came free.
    pub(super) fn holder_of_all(&self, wait: Range<u64>) -> Option<RowId> {
        let uses = self.0.lock();
        let (holder, held, _) = uses.iter().max_by_key(|it| overlap(&it.1, &wait))?.clone();
        let meanwhile =
            wait.start.max(held.start + LEAST_POOL_WAIT)..held.end.saturating_sub(HANDOVER_NANOS);
        let is_exhausted = uses
            .iter()
            .all(|it| it.0 == holder || !meanwhile.contains(&it.1.start));
        let is_handover = |end: u64| end <= wait.end && wait.end - end <= LEAST_POOL_WAIT;
        let has_come_free = uses.iter().any(|it| is_handover(it.1.end));
        drop(uses);
        if overlap(&held, &wait) < (wait.end - wait.start) / 2 || !is_exhausted || !has_come_free {
            return None;
        }
        // Those further back in the queue will need it.
        self.add(holder, held, Evidence::Query);
        Some(holder)
    }

    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> u64 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}
