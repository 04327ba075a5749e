//! Explains the wait that a call comes back from.

use std::ops::Range;

use super::{
    Tables, Thread,
    polling::{Polling, Wake},
    stalls::Stalls,
};
use crate::record::span::{Blame, Call, Condition, Details, Span, SpareDetails};

impl Thread {
    /// For a call that has just been entered again, under `timed` or after a long gap.
    #[inline(never)]
    pub(crate) fn explain_wait(&mut self, tables: &Tables, span: Span) {
        Polling::with(tables, |polling| match polling {
            _ if !tables.explains => {}
            Some(polling) => self.explain_by_wake(tables, span, polling),
            None => self.explain_by_overlap(tables, span),
        });
    }

    #[inline(always)]
    fn explain_by_wake(&mut self, tables: &Tables, span: Span, polling: &Polling) {
        if !polling.has_entered.get() && self.stack.frames.len() > 1 {
            self.note_executor(tables);
        }
        let Some(call) = &mut span.call(&mut self.owner) else {
            return;
        };
        if call.has_mixed_entries || call.threads_inside > 1 {
            return;
        }
        let gap = call.previous_exit..call.last_entry;
        if !polling.has_entered.replace(true) {
            if call.thread != self.shown_number {
                tables.executor.note_moved_task();
            }
            self.stalls.note_poll(gap.end, &tables.executor);
            polling.begin(&gap, self.exits, tables.resets());
        } else if polling.has_seen_exit(call, self.shown_number, self.exits) {
            return;
        }
        if polling.is_woken.get() {
            add_waits(call, gap, polling, &self.stalls, &mut self.spare_details);
        }
    }

    /// Without a waker, all that shows is that a call comes back right after a long poll.
    #[inline(never)]
    fn explain_by_overlap(&mut self, tables: &Tables, span: Span) {
        let Some(call) = &mut span.call(&mut self.owner) else {
            return;
        };
        let gap = call.previous_exit..call.last_entry;
        if call.is_timed || call.has_mixed_entries || call.threads_inside > 1 {
            return;
        }
        if call.thread != self.shown_number {
            tables.executor.note_moved_task();
        }
        self.stalls.note_poll(gap.end, &tables.executor);
        let is_innermost = call
            .details
            .as_ref()
            .is_none_or(|it| it.children.polled() == 0);
        if is_innermost && self.stalls.has_any_since(gap.start) {
            self.stalls.split_due(gap, |blame, part| {
                let waits = call.waits(&mut self.spare_details);
                waits.add(blame, Condition::IsFuture, part);
            });
        }
    }

    /// Of the entries beneath a task's own, those of futures have been left before. The others have
    /// called something like `block_on`.
    #[cold]
    fn note_executor(&mut self, tables: &Tables) {
        /// The stack can be very deep, where guards are held across awaits.
        const MOST_FRAMES: usize = 32;
        let beneath = self.stack.frames.len().saturating_sub(1).min(MOST_FRAMES);
        for frame in self.stack.frames[..beneath]
            .iter_mut()
            .filter(|it| !it.runs_executor)
        {
            let call = tables.spans.call(frame.span.id, &mut self.owner);
            frame.runs_executor = call.is_some_and(|it| !it.history.has_gaps() && !it.is_timed);
        }
    }

    /// For the first entry of a task that has been ready `since` then.
    pub(crate) fn explain_first_wait(&mut self, tables: &Tables, span: Span, since: u64) {
        self.note_executor(tables);
        let Some(call) = &mut span.call(&mut self.owner) else {
            return;
        };
        let wait = since..call.first_entry;
        self.stalls.note_poll(wait.end, &tables.executor);
        let is_spawned = call.parent.is_none() || !call.is_attached();
        if !is_spawned || wait.is_empty() {
            return;
        }
        call.first_entry = since;
        call.waited += wait.end - wait.start;
        let waits = call.waits(&mut self.spare_details);
        let add = |blame, part| waits.add(blame, Condition::None, part);
        self.stalls.split_ready(wait, add);
    }
}

#[inline(always)]
fn add_waits(
    call: &mut Call,
    gap: Range<u64>,
    polling: &Polling,
    stalls: &Stalls,
    spare: &mut SpareDetails,
) {
    let mut condition = Condition::None;
    if polling.has_branches.get() {
        condition = Condition::EndsNow;
    }
    if let Some(Details { children, .. }) = call.details.as_deref() {
        // The wait is that of the children that it polls.
        if children.polled() > 0 {
            polling
                .has_branches
                .set(polling.has_branches.get() || children.polled() > 1);
            return;
        }
        if children.has_any_since(gap.start) {
            condition = Condition::IsOwnWaiting;
        }
    }
    // Polls that no wake led to have not ended the wait.
    let since = gap
        .start
        .min(polling.waiting_since.get())
        .max(call.first_entry);
    let (waits, wake) = (call.waits(spare), &polling.wake);
    waits.begin_poll();
    let from = since.max(waits.explained_until).min(gap.end);
    let woken = wake.at.max(from).min(gap.end);
    if wake.may_be_of_pool && wake.blame == Some(Blame::EXTERNAL) && condition == Condition::None {
        waits.suspect_pool(from..woken);
    }
    let mut add = |blame, part| waits.add(blame, condition, part);
    if wake.held.is_some() || stalls.has_any_since(from) {
        return add_parts(wake, [from, woken, gap.end], stalls, &mut add);
    }
    if let Some(blame) = wake.blame {
        add(blame, from..woken);
    }
    add(Blame::READY, woken..gap.end);
}

/// For a wait that others have a part in: a long poll, or whoever the waking task had waited for.
#[inline(never)]
fn add_parts(
    wake: &Wake,
    [from, woken, polled]: [u64; 3],
    stalls: &Stalls,
    add: &mut dyn FnMut(Blame, Range<u64>),
) {
    match (wake.blame, wake.passed_on(from..woken)) {
        (Some(blame), Some(passed)) => {
            add(blame, from..passed.from);
            add(Blame::woken(passed.by), passed.from..passed.until);
            add(blame, passed.until..woken);
        }
        (Some(Blame::EXTERNAL), None) => {
            let due = stalls.split_due(from..woken, &mut *add);
            add(Blame::EXTERNAL, from..due);
        }
        (Some(blame), None) => add(blame, from..woken),
        (None, _) => {}
    }
    stalls.split_ready(woken..polled, add);
}
