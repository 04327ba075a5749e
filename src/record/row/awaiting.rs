//! Which rows have been seen to hold futures.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::RowId;
use crate::sync::Segmented;

#[derive(Default)]
pub(crate) struct Awaiting {
    rows: Segmented<OfRow>,
    has_any: AtomicBool,
}

#[derive(Default)]
struct OfRow {
    has_futures: AtomicBool,
    /// Futures that may be dropped with no entry.
    has_middleware: AtomicBool,
}

impl Awaiting {
    pub(crate) fn add(&self, row: RowId, is_middleware: bool) {
        let of_row = self.rows.get_or_grow(row.index() as u32);
        // All threads read these, so they are written only once.
        let set = |flag: &AtomicBool| {
            if !flag.load(Relaxed) {
                flag.store(true, Relaxed);
            }
        };
        set(&self.has_any);
        set(&of_row.has_futures);
        if is_middleware {
            set(&of_row.has_middleware);
        }
    }

    #[inline]
    pub(crate) fn has_futures(&self) -> bool {
        self.has_any.load(Relaxed)
    }

    #[inline]
    pub(crate) fn has_futures_in(&self, row: RowId) -> bool {
        self.of(row).is_some_and(|it| it.has_futures.load(Relaxed))
    }

    #[inline]
    pub(crate) fn has_middleware_in(&self, row: RowId) -> bool {
        self.of(row)
            .is_some_and(|it| it.has_middleware.load(Relaxed))
    }

    /// For a reset, after which the rows have other numbers.
    pub(crate) fn forget_rows(&self) {
        for (_, of_row) in self.rows.iter() {
            of_row.has_futures.store(false, Relaxed);
            of_row.has_middleware.store(false, Relaxed);
        }
    }

    #[inline]
    fn of(&self, row: RowId) -> Option<&OfRow> {
        if !self.has_futures() {
            return None;
        }
        self.rows.get(row.index() as u32)
    }
}
