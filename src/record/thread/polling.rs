//! What the `timed` future that this thread is polling knows of its last wait.

#![allow(unsafe_code)]

use std::{cell::Cell, ops::Range, ptr};

use super::Tables;
use crate::record::{
    row::RowId,
    span::{Blame, Call, WAIT_NANOS},
};

thread_local! {
    static CURRENT: Cell<*const Polling> = const { Cell::new(ptr::null()) };
    static LEAST_GAP: Cell<u64> = const { Cell::new(WAIT_NANOS) };
}

/// What the waking thread has noted.
#[derive(Clone, Copy)]
pub(crate) struct Wake {
    pub(crate) at: u64,
    /// `None` if it could not be found out.
    pub(crate) blame: Option<Blame>,
    /// What the waking task had itself waited for.
    pub(crate) held: Option<Held>,
    pub(crate) may_be_of_pool: bool,
    /// Rows have other numbers after a reset.
    pub(crate) resets: u32,
}

impl Wake {
    /// Nothing is known of it but that it came after `resets` resets.
    pub(crate) fn unknown(resets: u32) -> Self {
        Self {
            at: u64::MAX,
            blame: None,
            held: None,
            may_be_of_pool: false,
            resets,
        }
    }

    /// The part of `wait` in which the waking task was itself waiting.
    pub(super) fn passed_on(&self, wait: Range<u64>) -> Option<Held> {
        let held = self.held?;
        let (from, until) = (held.from.max(wait.start), held.until.min(wait.end));
        (from < until).then_some(Held {
            from,
            until,
            ..held
        })
    }
}

/// A task waited from one time until another for a call of a row.
#[derive(Clone, Copy)]
pub(crate) struct Held {
    pub(super) from: u64,
    pub(super) until: u64,
    pub(super) by: RowId,
}

impl Held {
    fn length(self) -> u64 {
        self.until.saturating_sub(self.from)
    }
}

pub(crate) struct Polling {
    /// The address of its recorder's tables.
    tables: usize,
    pub(super) wake: Wake,
    /// False if the task is polled for another reason than that wake.
    pub(super) is_woken: Cell<bool>,
    /// Whether a span of the task has been entered in this poll.
    pub(crate) has_entered: Cell<bool>,
    /// When that was, and the thread's count of exits then.
    began: Cell<(u64, u32)>,
    /// Whether the task waits in several spans side by side.
    pub(super) has_branches: Cell<bool>,
    /// The end of the last poll that a wake led to, once the next poll has begun.
    pub(super) waiting_since: Cell<u64>,
    /// With the count of resets at the time.
    held: Cell<Option<(Held, u32)>>,
}

impl Polling {
    pub(crate) fn new(tables: &Tables) -> Self {
        Self {
            tables: ptr::from_ref(tables).addr(),
            wake: Wake::unknown(0),
            is_woken: Cell::new(false),
            has_entered: Cell::new(false),
            began: Cell::new((0, 0)),
            has_branches: Cell::new(false),
            waiting_since: Cell::new(u64::MAX),
            held: Cell::new(None),
        }
    }

    /// Runs `poll` with this as the current one.
    #[inline]
    pub(crate) fn during<T>(&mut self, wake: Option<Wake>, poll: impl FnOnce(&Self) -> T) -> T {
        struct Restore(*const Polling);
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.set(self.0);
                if self.0.is_null() {
                    LEAST_GAP.set(WAIT_NANOS);
                }
            }
        }
        if self.is_woken.replace(wake.is_some()) {
            self.waiting_since.set(u64::MAX);
        }
        if let Some(wake) = wake {
            self.wake = wake;
        }
        self.has_entered.set(false);
        self.has_branches.set(false);
        let this = &*self;
        let _restore = Restore(CURRENT.replace(this));
        LEAST_GAP.set(0);
        poll(this)
    }

    /// For the task's own span, which has been entered after `gap`.
    #[inline]
    pub(super) fn begin(&self, gap: &Range<u64>, exits: u32, resets: u32) {
        self.began.set((gap.end, exits));
        self.waiting_since
            .set(self.waiting_since.get().min(gap.start));
        self.is_woken
            .set(self.is_woken.get() && self.wake.resets == resets);
        if let Some(by) = self
            .wake
            .blame
            .and_then(|it| it.by)
            .filter(|_| self.is_woken.get())
        {
            self.remember_holder(by);
        }
    }

    /// In case the task wakes the next in a queue.
    #[inline(never)]
    fn remember_holder(&self, by: RowId) {
        let (from, until, resets) = (self.waiting_since.get(), self.wake.at, self.wake.resets);
        let direct = Held { from, until, by };
        let passed = self.wake.passed_on(from..until);
        let held = passed
            .filter(|it| 2 * it.length() > direct.length())
            .unwrap_or(direct);
        // A task can wait for other things while it holds what it has waited for.
        let still_matters =
            |old: Held| old.length() > held.length().max(from.saturating_sub(old.until));
        if !self.held_since(resets).is_some_and(still_matters) {
            self.held.set(Some((held, resets)));
        }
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
            self.is_woken.set(false);
        }
    }

    /// Whom the task has waited for, unless there has been a reset since.
    pub(crate) fn held_since(&self, resets: u32) -> Option<Held> {
        Some(self.held.get().filter(|&(_, then)| then == resets)?.0)
    }

    /// From what length a gap between two entries can have a cause.
    #[inline(always)]
    pub(super) fn least_gap() -> u64 {
        LEAST_GAP.get()
    }

    #[inline]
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
