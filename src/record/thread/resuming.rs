//! Explains the wait that a call comes back from.

use std::ops::Range;

use super::{
    Tables, Thread,
    polling::{Held, Polling, Wake},
    stalls::Stalls,
};
use crate::{
    profile::Cause,
    record::span::{Blame, Call, Condition, Span, SpareDetails},
};

impl Thread {
    /// For a call that has just been entered again, under `timed` or after a long gap.
    #[inline(never)]
    pub(crate) fn explain_wait(&mut self, tables: &Tables, span: Span) {
        let Some(call) = &mut span.call(&mut self.owner) else {
            return;
        };
        let (call, spare, stalls) = (&mut **call, &mut self.spare_details, &mut self.stalls);
        if !tables.explains || call.has_mixed_entries || call.threads_inside > 1 {
            return;
        }
        if call.thread != self.shown_number {
            tables.executor.note_moved_task();
        }
        let gap = call.previous_exit..call.last_entry;
        Polling::with(tables, |polling| {
            let Some(polling) = polling else {
                if !call.is_timed {
                    stalls.note_poll(gap.end, &tables.executor);
                    explain_by_overlap(call, gap, stalls, spare);
                }
                return;
            };
            let wake = polling.wake.get().filter(|it| it.resets == tables.resets());
            if !polling.has_entered.replace(true) {
                stalls.note_poll(gap.end, &tables.executor);
                self.host = self.stack.beneath_top();
                polling.began.set((gap.end, self.exits));
                note_wait(polling, wake, gap.start);
            }
            if let Some(wake) =
                wake.filter(|_| !polling.has_seen_exit(call, self.shown_number, self.exits))
            {
                explain_by_wake(call, gap, (polling, wake), stalls, spare);
            }
        });
    }

    /// For the first entry of a task that has been ready `since` then.
    pub(crate) fn explain_first_wait(&mut self, tables: &Tables, span: Span, since: u64) {
        self.host = self.stack.beneath_top();
        let Some(call) = &mut span.call(&mut self.owner) else {
            return;
        };
        let wait = since..call.first_entry;
        self.stalls.note_poll(wait.end, &tables.executor);
        let is_spawned = call.parent.is_none() || !call.is_attached();
        let Some(row) = call.row.filter(|_| is_spawned && !wait.is_empty()) else {
            return;
        };
        call.first_entry = since;
        self.nodes.of(row).counters.waiting += u128::from(wait.end - wait.start);
        let waits = call.waits(&mut self.spare_details);
        let add = |blame, part| waits.add(blame, Condition::None, part);
        self.stalls.split_ready(wait, add);
    }
}

/// Remembers whom the task has waited for, in case it wakes the next in a queue.
#[inline]
fn note_wait(polling: &Polling, wake: Option<Wake>, last_exit: u64) {
    let from = polling.waiting_since.get().unwrap_or(last_exit);
    polling.waiting_since.set(Some(from));
    let Some(wake) = wake else { return };
    let Some(by) = wake.blame.and_then(|blame| blame.by) else {
        return;
    };
    let (mut held, until) = (
        Held {
            from,
            until: wake.at,
            by,
        },
        wake.at,
    );
    if let Some(passed) = passed_on(wake, from..until).filter(|it| 2 * it.length() > held.length())
    {
        held = passed;
    }
    // A task can wait for other things while it holds what it has waited for.
    let still_matters = |(old, resets): (Held, u32)| {
        resets == wake.resets && old.length() > held.length().max(from.saturating_sub(old.until))
    };
    if !polling.held.get().is_some_and(still_matters) {
        polling.held.set(Some((held, wake.resets)));
    }
}

/// The part of `wait` in which the waking task was itself waiting.
fn passed_on(wake: Wake, wait: Range<u64>) -> Option<Held> {
    let held = wake.held?;
    let (from, until) = (held.from.max(wait.start), held.until.min(wait.end));
    (from < until).then_some(Held {
        from,
        until,
        ..held
    })
}

#[inline]
fn explain_by_wake(
    call: &mut Call,
    gap: Range<u64>,
    (polling, wake): (&Polling, Wake),
    stalls: &Stalls,
    spare: &mut SpareDetails,
) {
    // Polls that no wake led to have not ended the wait.
    let since = polling.waiting_since.get().unwrap_or(gap.start);
    let mut condition = Condition::None;
    if polling.has_branches.get() {
        condition = Condition::EndsNow;
    }
    if let Some(details) = &call.details {
        match details.children.polled() {
            0 if details.children.has_any_since(gap.start) => condition = Condition::IsOwnWaiting,
            0 => {}
            polled => {
                return polling
                    .has_branches
                    .set(polled > 1 || polling.has_branches.get());
            }
        }
    }
    let first_entry = call.first_entry;
    let waits = call.waits(spare);
    waits.begin_poll();
    let from = gap
        .start
        .min(since)
        .max(first_entry)
        .max(waits.explained_until)
        .min(gap.end);
    let woken = wake.at.clamp(from, gap.end);
    let mut add = |blame, part| waits.add(blame, condition, part);
    let was_stalled = stalls.has_any_since(from);
    match (wake.blame, passed_on(wake, from..woken)) {
        (Some(blame), Some(passed)) => {
            add(blame, from..passed.from);
            add(Blame::woken(passed.by), passed.from..passed.until);
            add(blame, passed.until..woken);
        }
        (Some(blame), None) if was_stalled && blame.cause == Cause::External => {
            let due = stalls.split_due(from..woken, &mut add);
            add(blame, from..due);
        }
        (Some(blame), None) => add(blame, from..woken),
        (None, _) => {}
    }
    if was_stalled {
        stalls.split_ready(woken..gap.end, add);
    } else {
        add(Blame::READY, woken..gap.end);
    }
}

/// Without a waker, all that shows is that a call comes back right after a long poll.
fn explain_by_overlap(call: &mut Call, gap: Range<u64>, stalls: &Stalls, spare: &mut SpareDetails) {
    let details = call.details.as_ref();
    if stalls.has_any_since(gap.start) && details.is_none_or(|it| it.children.polled() == 0) {
        stalls.split_due(gap, |blame, part| {
            call.waits(spare).add(blame, Condition::IsFuture, part);
        });
    }
}
