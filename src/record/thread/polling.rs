//! What the `timed` future that this thread is polling knows of its last wait.

#![allow(unsafe_code)]

use std::{cell::Cell, ops::Range, ptr};

use super::Tables;
use crate::record::{
    row::RowId,
    span::{Call, WAIT_NANOS},
};

thread_local! {
    static CURRENT: Cell<Current> = const {
        Cell::new(Current {
            polling: ptr::null(),
            least_gap: WAIT_NANOS,
        })
    };
}

#[derive(Clone, Copy)]
struct Current {
    polling: *const Polling,
    /// From what length a gap between two entries can have a cause.
    least_gap: u64,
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
    /// The address of its recorder's tables, or zero if that explains no waits.
    tables: usize,
    /// `None` if the task is polled for another reason than a wake.
    pub(super) wake: Cell<Option<Wake>>,
    /// Whether a span of the task has been entered in this poll.
    pub(crate) has_entered: Cell<bool>,
    /// When that was, and the thread's count of exits then.
    began: Cell<(u64, u32)>,
    /// Whether the task waits in several spans side by side.
    pub(super) has_branches: Cell<bool>,
    /// The end of the last poll that a wake led to, if [`Polling::note_wait`] has been told of it.
    pub(super) waiting_since: Cell<u64>,
    /// With the count of resets at the time.
    held: Cell<Option<(Held, u32)>>,
}

impl Polling {
    pub(crate) fn new(tables: &Tables) -> Self {
        Self {
            tables: if tables.explains {
                ptr::from_ref(tables).addr()
            } else {
                0
            },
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
        struct Restore(Current);
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let outer = Restore(CURRENT.replace(Current {
            polling: self,
            least_gap: 0,
        }));
        poll(!outer.0.polling.is_null())
    }

    /// For the entry of the task's own span. `exits` is the thread's count.
    #[inline(always)]
    pub(super) fn begin(&self, now: u64, exits: u32) {
        self.has_entered.set(true);
        self.began.set((now, exits));
    }

    #[inline(always)]
    pub(super) fn is_woken_from_outside(&self) -> bool {
        matches!(
            self.wake.get().map(|wake| wake.source),
            Some(Source::External { .. })
        )
    }

    /// The time of the wake, if a timer or I/O has ended the task's only wait, which began by `start`.
    #[inline(always)]
    pub(super) fn external_wake_after(&self, start: u64) -> Option<u64> {
        let Wake { at, source } = self.wake.get()?;
        let is_external = matches!(
            source,
            Source::External {
                may_be_pool: false,
                ..
            }
        );
        (is_external && !self.has_branches.get() && self.waiting_since.get() >= start).then_some(at)
    }

    /// For a task that has waited since `start`. It remembers for whom, in case it wakes the next in a
    /// queue. A wake from outside needs none of this.
    pub(super) fn note_wait(&self, start: u64, resets_now: u32) {
        self.waiting_since.update(|since| since.min(start));
        let Some(Wake {
            at,
            source: Source::Call { row, resets, held },
        }) = self.wake.get()
        else {
            return;
        };
        if resets != resets_now {
            return self.wake.set(None);
        }
        let (polled, _) = self.began.get();
        let (from, until) = (self.waiting_since.get(), at.min(polled));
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
        if !self.has_entered.get() {
            self.begin(now, exits);
            // Its spans all begin in this poll, so none of them has waited.
            self.wake.set(None);
        }
    }

    /// Whom the task has waited for, unless there has been a reset since.
    pub(crate) fn held_since(&self, resets: u32) -> Option<Held> {
        Some(self.held.get().filter(|&(_, then)| then == resets)?.0)
    }

    #[inline(always)]
    pub(super) fn least_gap() -> u64 {
        CURRENT.get().least_gap
    }

    /// Runs `action` on the current one, if that is of these tables.
    #[inline(always)]
    pub(crate) fn with<T>(tables: &Tables, action: impl FnOnce(Option<&Self>) -> T) -> T {
        // SAFETY: the pointer is set only while `during` borrows what it points to, on this thread.
        let current = unsafe { CURRENT.with(|it| it.get().polling).as_ref() };
        action(current.filter(|it| it.tables == ptr::from_ref(tables).addr()))
    }
}
