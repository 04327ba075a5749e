//! Which rows have been seen to hold futures, or to have children with no span.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::RowId;
use crate::sync::Segmented;

#[derive(Default)]
pub(crate) struct Awaiting {
    rows: Segmented<OfRow>,
    has_any: AtomicBool,
    has_any_reported: AtomicBool,
}

#[derive(Default)]
struct OfRow {
    has_futures: AtomicBool,
    /// Futures that may be dropped with no entry.
    has_middleware: AtomicBool,
    has_reported_children: AtomicBool,
}

/// All threads read the flags, so each is written only once.
fn set(flag: &AtomicBool) {
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}

impl Awaiting {
    pub(crate) fn add(&self, row: RowId, is_middleware: bool) {
        let of_row = self.rows.get_or_grow(row.index() as u32);
        set(&self.has_any);
        set(&of_row.has_futures);
        if is_middleware {
            set(&of_row.has_middleware);
        }
    }

    pub(crate) fn add_reported_child(&self, row: RowId) {
        set(&self
            .rows
            .get_or_grow(row.index() as u32)
            .has_reported_children);
        set(&self.has_any_reported);
    }

    #[inline(always)]
    pub(crate) fn has_reported_children_in(&self, row: Option<RowId>) -> bool {
        if !self.has_any_reported.load(Relaxed) {
            return false;
        }
        let of_row = row.and_then(|row| self.rows.get(row.index() as u32));
        of_row.is_some_and(|it| it.has_reported_children.load(Relaxed))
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
            of_row.has_reported_children.store(false, Relaxed);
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
