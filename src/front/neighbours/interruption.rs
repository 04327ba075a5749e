//! Notices an event whose arguments had the filters judge something else.
//!
//! Per-layer filters keep their answers in one thread-local, from the moment that they judge an event
//! until it is dispatched. A span that only we want, opened in between, would erase a logger's "no".

use std::{cell::Cell, ptr};

use tracing_core::Metadata;

thread_local! {
    /// The address of the last event that was let through.
    static EVENT: Cell<usize> = const { Cell::new(0) };
    static IS_INTERRUPTED: Cell<bool> = const { Cell::new(false) };
}

#[inline]
pub(super) fn note_event(site: &Metadata<'_>) {
    EVENT.set(ptr::from_ref(site).addr());
    IS_INTERRUPTED.set(false);
}

#[inline]
pub(super) fn note() {
    IS_INTERRUPTED.set(true);
}

#[inline]
pub(super) fn has_happened_to(event: &Metadata<'_>) -> bool {
    IS_INTERRUPTED.get() && EVENT.get() == ptr::from_ref(event).addr()
}
