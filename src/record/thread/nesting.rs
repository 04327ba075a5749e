//! Under `(overflow)`, nested spans share a row. Its Time is then the time that any was open.

use rustc_hash::FxHashMap;

use crate::record::row::RowId;

/// By row: how many of a thread's entries are open, and when the first began.
#[derive(Clone, Default)]
pub(super) struct Nesting(FxHashMap<RowId, (u32, u64)>);

impl Nesting {
    pub(super) fn begin_entry(&mut self, row: RowId, now: u64) {
        self.0.entry(row).or_insert((0, now)).0 += 1;
    }

    /// From when the entry adds to Time, unless it lies within another.
    pub(super) fn end_entry(&mut self, row: RowId) -> Option<u64> {
        let (open, _) = self.0.get_mut(&row)?;
        *open -= 1;
        if *open > 0 {
            return None;
        }
        self.0.remove(&row).map(|(_, since)| since)
    }
}
