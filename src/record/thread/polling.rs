//! What the `timed` future that this thread is polling knows of its last wait.

#![allow(unsafe_code)]

use std::{cell::Cell, ptr};

use super::Tables;
use crate::record::{
    row::RowId,
    span::{Blame, Call},
};

thread_local! {
    static CURRENT: Cell<*const Polling> = const { Cell::new(ptr::null()) };
}

/// What the waking thread has noted.
#[derive(Clone, Copy)]
pub(crate) struct Wake {
    pub(crate) at: u64,
    /// `None` if it could not be found out.
    pub(crate) blame: Option<Blame>,
    /// What the waking task had itself waited for.
    pub(crate) held: Option<Held>,
    /// Rows have other numbers after a reset.
    pub(crate) resets: u32,
}

/// A task waited from one time until another for a call of a row.
#[derive(Clone, Copy)]
pub(crate) struct Held {
    pub(super) from: u64,
    pub(super) until: u64,
    pub(super) by: RowId,
}

impl Held {
    pub(super) fn length(self) -> u64 {
        self.until.saturating_sub(self.from)
    }
}

pub(crate) struct Polling {
    /// The address of its recorder's tables.
    tables: usize,
    /// `None` if the task is polled for another reason.
    pub(crate) wake: Cell<Option<Wake>>,
    /// Whether a span of the task has been entered in this poll.
    pub(crate) has_entered: Cell<bool>,
    /// When that was, and the thread's count of exits then.
    pub(super) began: Cell<(u64, u32)>,
    /// Whether the task waits in several spans side by side.
    pub(super) has_branches: Cell<bool>,
    /// The end of the last poll that a wake led to.
    pub(super) waiting_since: Cell<Option<u64>>,
    /// With the count of resets at the time.
    pub(super) held: Cell<Option<(Held, u32)>>,
}

impl Polling {
    pub(crate) fn new(tables: &Tables) -> Self {
        Self {
            tables: ptr::from_ref(tables).addr(),
            wake: Cell::new(None),
            has_entered: Cell::new(false),
            began: Cell::new((0, 0)),
            has_branches: Cell::new(false),
            waiting_since: Cell::new(None),
            held: Cell::new(None),
        }
    }

    /// Runs `poll` with this as the current one.
    #[inline]
    pub(crate) fn during<T>(&mut self, wake: Option<Wake>, poll: impl FnOnce(&Self) -> T) -> T {
        struct Restore(*const Polling);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        if self.wake.replace(wake).is_some() {
            self.waiting_since.set(None);
        }
        self.has_entered.set(false);
        self.has_branches.set(false);
        let this = &*self;
        let _restore = Restore(CURRENT.replace(this));
        poll(this)
    }

    /// Whether the call has been left in this poll already, as before its drop. A coarse clock does not
    /// tell by itself. `exits` is the count of the thread with that number.
    #[inline]
    pub(super) fn has_seen_exit(&self, call: &Call, thread: u16, exits: u32) -> bool {
        let (time, exits_then) = self.began.get();
        let is_among_latest = exits.wrapping_sub(call.exits) < exits.wrapping_sub(exits_then);
        call.previous_exit >= time && call.thread == thread && is_among_latest
    }

    pub(crate) fn note_first_entry(&self, now: u64, exits: u32) {
        if !self.has_entered.replace(true) {
            self.began.set((now, exits));
            // Its spans all begin in this poll, so none of them has waited.
            self.wake.set(None);
        }
    }

    /// Whom the task has waited for, unless there has been a reset since.
    pub(crate) fn held_since(&self, resets: u32) -> Option<Held> {
        Some(self.held.get().filter(|&(_, then)| then == resets)?.0)
    }

    #[inline(always)]
    pub(crate) fn is_under_way() -> bool {
        !CURRENT.get().is_null()
    }

    /// Runs `action` on the current one, if that is of these tables.
    #[inline]
    pub(crate) fn with<T>(tables: &Tables, action: impl FnOnce(Option<&Self>) -> T) -> T {
        // SAFETY: the pointer is set only while `during` borrows what it points to, on this thread.
        let current = unsafe { CURRENT.get().as_ref() };
        action(current.filter(|it| it.tables == ptr::from_ref(tables).addr()))
    }
}
