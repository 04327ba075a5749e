//! Who held the connections of a pool while a call waited for one.
//!
//! sqlx gives a connection back in a task with no span, so the wake does not tell. The queries that
//! ran meanwhile do.

use std::{collections::VecDeque, ops::Range};

use super::row::RowId;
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
        let overlap = |it: &Range<u64>| {
            it.end
                .min(wait.end)
                .saturating_sub(it.start.max(wait.start))
        };
        let counts = |(_, during, evidence): &&(RowId, Range<u64>, Evidence)| {
            *evidence == Evidence::Query || wait.end.saturating_sub(during.end) <= HANDOVER_NANOS
        };
        let overlapping = || uses.iter().filter(counts).filter(|it| overlap(&it.1) > 0);
        let time_of = |row| {
            overlapping()
                .filter(|it| it.0 == row)
                .map(|it| overlap(&it.1))
                .sum()
        };
        let (time, row): (u64, _) = overlapping().map(|it| (time_of(it.0), it.0)).max()?;
        (time >= (wait.end - wait.start) / 2).then_some(row)
    }

    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }
}
