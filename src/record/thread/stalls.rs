//! The long polls that have lately held a thread, and whether other threads got on meanwhile.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::atomic::{
        AtomicBool, AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use crate::{
    profile::{Cause, limit::LONG_POLL_NANOS},
    record::{row::RowId, span::Blame},
};

const REMEMBERED: usize = 16;
/// A wake that comes so soon after a stall was due during it: so many nanoseconds, and one part in so
/// many of the stall.
const SOON_NANOS: u64 = 2_000_000;
const SOON_PARTS: u64 = 20;
/// All threads write the time of the last poll, so they do it only this often.
const PROGRESS_NANOS: u64 = 500_000;
/// A busy machine can keep a thread from its probe for a while.
const LATE_PROBE_NANOS: u64 = 2 * LONG_POLL_NANOS;

/// What the threads know of each other's polls.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Executor {
    latest_poll: AtomicU64,
    /// If not, each thread may be an executor of its own.
    moves_tasks: AtomicBool,
    /// Since when a task of ours has been ready, or zero.
    pub(crate) probe_since: AtomicU64,
    /// The latest time in which code outside all spans held every thread.
    blocked_since: AtomicU64,
    blocked_until: AtomicU64,
}

impl Executor {
    #[inline]
    pub(super) fn note_moved_task(&self) {
        if !self.moves_tasks.load(Relaxed) {
            self.moves_tasks.store(true, Relaxed);
        }
    }
}

#[derive(Clone, Copy)]
struct Stall {
    start: u64,
    /// Since when no other thread has begun a poll either.
    held_all_since: u64,
    end: u64,
    by: Option<RowId>,
}

impl Stall {
    fn blame(self) -> Blame {
        Blame {
            cause: Cause::Stalled,
            by: self.by,
        }
    }

    fn is_recent_at(self, time: u64) -> bool {
        time.saturating_sub(self.end) <= SOON_NANOS + (self.end - self.start) / SOON_PARTS
    }
}

#[derive(Default)]
pub(crate) struct Stalls {
    /// The latest is last.
    recent: VecDeque<Stall>,
    latest_end: u64,
    pub(crate) has_polled: bool,
}

impl Stalls {
    /// A long entry is long in every span around it. The innermost that has half of it is to blame.
    #[cold]
    #[inline(never)]
    pub(super) fn add_long_entry(&mut self, entry: Range<u64>, row: RowId, executor: &Executor) {
        let mut stall = Stall {
            start: entry.start,
            held_all_since: entry.start,
            end: entry.end,
            by: Some(row),
        };
        if executor.moves_tasks.load(Relaxed) {
            stall.held_all_since = executor.latest_poll.load(Relaxed).max(entry.start);
        }
        while let Some(&within) = self.recent.back().filter(|it| it.start >= entry.start) {
            if 2 * (within.end - within.start) >= entry.end - entry.start {
                stall.by = within.by.or(stall.by);
            }
            self.recent.pop_back();
        }
        self.push(stall);
    }

    /// As [`Stalls::note_poll`], if that has nothing to tell or to learn. Returns whether it is so.
    #[inline(always)]
    pub(super) fn try_note_poll(&mut self, now: u64, executor: &Executor) -> bool {
        self.has_polled = true;
        now <= executor.latest_poll.load(Relaxed) + PROGRESS_NANOS
            && executor.blocked_until.load(Relaxed) <= self.latest_end
    }

    /// For the start of a poll on this thread.
    pub(crate) fn note_poll(&mut self, now: u64, executor: &Executor) {
        self.has_polled = true;
        let latest = executor.latest_poll.load(Relaxed);
        if now > latest + PROGRESS_NANOS {
            self.end_quiet_time(latest..now, executor);
        }
        let end = executor.blocked_until.load(Acquire);
        if end > self.latest_end {
            let start = executor
                .blocked_since
                .load(Relaxed)
                .max(self.latest_end)
                .min(end);
            self.push(Stall {
                start,
                held_all_since: start,
                end,
                by: None,
            });
        }
    }

    /// If a probe has waited through it, code outside all spans has held the executor.
    fn end_quiet_time(&self, quiet: Range<u64>, executor: &Executor) {
        let probe_since = executor.probe_since.load(Relaxed);
        let start = quiet.start.max(probe_since).max(self.latest_end);
        if probe_since > 0 && quiet.end.saturating_sub(start) >= LATE_PROBE_NANOS {
            executor.blocked_since.store(start, Relaxed);
            executor.blocked_until.store(quiet.end, Release);
        }
        executor.latest_poll.store(quiet.end, Relaxed);
    }

    #[inline]
    pub(super) fn has_any_since(&self, time: u64) -> bool {
        self.latest_end > time
    }

    /// Gives `add` the stalls during which a task was ready, and the parts of `ready` between them.
    pub(super) fn split_ready(&self, ready: Range<u64>, mut add: impl FnMut(Blame, Range<u64>)) {
        let mut from = ready.start;
        for stall in self.recent.iter().filter(|stall| stall.end > ready.start) {
            let start = stall.start.clamp(from, ready.end);
            add(Blame::READY, from..start);
            from = stall.end.clamp(start, ready.end);
            add(stall.blame(), start..from);
        }
        add(Blame::READY, from..ready.end);
    }

    /// A timer or a socket is looked at only once the thread is free. Gives `add` the stalls that came
    /// right before the end of `wait`, and returns when the first of them began.
    pub(super) fn split_due(
        &self,
        wait: Range<u64>,
        mut add: impl FnMut(Blame, Range<u64>),
    ) -> u64 {
        let mut until = wait.end;
        for stall in self.recent.iter().rev().filter(|it| it.start < wait.end) {
            let start = stall.held_all_since.max(wait.start);
            let is_long = stall.end.saturating_sub(stall.held_all_since) >= LONG_POLL_NANOS;
            if !is_long || start >= stall.end.min(until) || !stall.is_recent_at(until) {
                break;
            }
            add(stall.blame(), start..until);
            until = start;
        }
        until
    }

    fn push(&mut self, stall: Stall) {
        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        self.recent.push_back(stall);
        self.latest_end = stall.end;
    }
}
