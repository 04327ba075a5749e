//! What the `timed` future that this thread is polling knows of its last wait.

#![allow(unsafe_code)]

use std::{cell::Cell, ops::Range, ptr};

use super::Tables;
use crate::record::{
    row::RowId,
    span::{Call, WAIT_NANOS},
};

thread_local! {
    static CURRENT: Cell<*const Polling> = const { Cell::new(ptr::null()) };
    static LEAST_GAP: Cell<u64> = const { Cell::new(WAIT_NANOS) };
}

/// What the waking thread has noted.
#[derive(Clone, Copy)]
pub(crate) struct Wake {
    pub(crate) at: u64,
    pub(crate) source: Source,
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Unknown,
    /// A timer or I/O.
    External {
        may_be_pool: bool,
        /// A task with no span looks the same, but its `JoinHandle` wakes by reference.
        may_be_join: bool,
    },
    Call {
        row: RowId,
        /// Rows have other numbers after a reset.
        resets: u32,
        /// What the waking task had itself waited for.
        held: Option<Held>,
    },
}

/// A task waited from one time until another for a call of a row.
#[derive(Clone, Copy)]
pub(crate) struct Held {
    pub(super) from: u64,
    pub(super) until: u64,
    pub(super) by: RowId,
}

impl Held {
    pub(super) fn within(self, wait: Range<u64>) -> Option<Self> {
        let (from, until) = (self.from.max(wait.start), self.until.min(wait.end));
        (from < until).then_some(Self {
            from,
            until,
            ..self
        })
    }

    fn length(self) -> u64 {
        self.until.saturating_sub(self.from)
    }
}

pub(crate) struct Polling {
    /// The address of its recorder's tables.
    tables: usize,
    /// `None` if the task is polled for another reason than a wake.
    pub(super) wake: Cell<Option<Wake>>,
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
            wake: Cell::new(None),
            has_entered: Cell::new(false),
            began: Cell::new((0, 0)),
            has_branches: Cell::new(false),
            waiting_since: Cell::new(u64::MAX),
            held: Cell::new(None),
        }
    }

    /// Comes before each poll. Returns the place for the wake that has led to it.
    #[inline(always)]
    pub(crate) fn prepare(&mut self) -> &mut Option<Wake> {
        if self.wake.get_mut().is_some() {
            self.waiting_since.set(u64::MAX);
        }
        self.has_entered.set(false);
        self.has_branches.set(false);
        self.wake.get_mut()
    }

    /// Runs `poll` with this as the current one, and tells it whether that is inside another.
    #[inline(always)]
    pub(crate) fn during<T>(&self, poll: impl FnOnce(bool) -> T) -> T {
        struct Restore(*const Polling, u64);
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.set(self.0);
                LEAST_GAP.set(self.1);
            }
        }
        let outer = Restore(CURRENT.replace(self), LEAST_GAP.replace(0));
        poll(!outer.0.is_null())
    }

    /// For the task's own span, which has been entered after `gap`.
    #[inline(always)]
    pub(super) fn begin(&self, gap: &Range<u64>, exits: u32, tables: &Tables) {
        self.began.set((gap.end, exits));
        self.waiting_since
            .set(self.waiting_since.get().min(gap.start));
        if let Some(Source::Call { .. }) = self.wake.get().map(|wake| wake.source) {
            self.remember_holder(tables.resets());
        }
    }

    /// In case the task wakes the next in a queue.
    #[inline(never)]
    fn remember_holder(&self, resets_now: u32) {
        let Some(Wake {
            at: until,
            source: Source::Call { row, resets, held },
        }) = self.wake.get()
        else {
            return;
        };
        if resets != resets_now {
            return self.wake.set(None);
        }
        let from = self.waiting_since.get();
        let direct = Held {
            from,
            until,
            by: row,
        };
        let passed = held.and_then(|it| it.within(from..until));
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
            self.wake.set(None);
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

    /// Runs `action` on the current one, if that is of these tables.
    #[inline(always)]
    pub(crate) fn with<T>(tables: &Tables, action: impl FnOnce(Option<&Self>) -> T) -> T {
        // SAFETY: the pointer is set only while `during` borrows what it points to, on this thread.
        let current = unsafe { CURRENT.get().as_ref() };
        action(current.filter(|it| it.tables == ptr::from_ref(tables).addr()))
    }
}
