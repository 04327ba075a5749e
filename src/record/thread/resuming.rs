//! Explains the wait that a call comes back from.

use std::ops::Range;

use super::{
    Tables, Thread,
    polling::{Polling, Source},
    stalls::Stalls,
};
use crate::record::span::{Blame, Call, CallWaits, Condition, Details, Span, SpareDetails};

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
            polling.begin(&gap, self.exits, tables);
        } else if polling.has_seen_exit(call, self.shown_number, self.exits) {
            return;
        }
        add_waits(call, gap, polling, &self.stalls, &mut self.spare_details);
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

    /// For the first entry of a task that was spawned then, if it was.
    pub(crate) fn explain_first_wait(
        &mut self,
        tables: &Tables,
        span: Span,
        spawned_at: Option<u64>,
    ) {
        self.note_executor(tables);
        let Some(call) = &mut span.call(&mut self.owner) else {
            return;
        };
        let wait = spawned_at.unwrap_or(call.first_entry)..call.first_entry;
        self.stalls.note_poll(wait.end, &tables.executor);
        let is_spawned = call.parent.is_none() || !call.is_attached();
        if !is_spawned || wait.is_empty() {
            return;
        }
        call.first_entry = wait.start;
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
    let Some(wake) = polling.wake.get() else {
        return;
    };
    let mut condition = Condition::None;
    if polling.has_branches.get() {
        condition = Condition::EndsNow;
    }
    if let Some(Details { children, .. }) = call.details.as_deref_mut() {
        // The wait is that of the children that it polls.
        if children.polled() > 0 {
            polling
                .has_branches
                .set(polling.has_branches.get() || children.polled() > 1);
            return;
        }
        if children.has_any_since(gap.start) {
            condition = Condition::IsOwnWaiting;
            // A task that it awaited would have woken it.
            if let Source::External {
                may_be_join: false, ..
            } = wake.source
                && !polling.has_branches.get()
            {
                children.drop_ended_in(gap.start..wake.at);
            }
        }
    }
    // Polls that no wake led to have not ended the wait.
    let since = gap
        .start
        .min(polling.waiting_since.get())
        .max(call.first_entry);
    let waits = call.waits(spare);
    waits.begin_poll();
    let from = since.max(waits.explained_until).min(gap.end);
    let woken = wake.at.max(from).min(gap.end);
    let is_external = matches!(
        wake.source,
        Source::External {
            may_be_pool: false,
            ..
        }
    );
    if is_external && condition == Condition::None && !stalls.has_any_since(from) {
        return waits.add_external(from..woken, gap.end);
    }
    add_parts(waits, polling, condition, [from, woken, gap.end], stalls);
}

/// For a wait that others may have a part in: a call, a pool or a long poll.
#[inline(never)]
fn add_parts(
    waits: &mut CallWaits,
    polling: &Polling,
    condition: Condition,
    [from, woken, polled]: [u64; 3],
    stalls: &Stalls,
) {
    let source = polling
        .wake
        .get()
        .map_or(Source::Unknown, |wake| wake.source);
    if matches!(
        source,
        Source::External {
            may_be_pool: true,
            ..
        }
    ) && condition == Condition::None
    {
        waits.suspect_pool(from..woken);
    }
    let mut add = |blame, part| waits.add(blame, condition, part);
    match source {
        Source::Call { row, held, .. } => match held.and_then(|it| it.within(from..woken)) {
            Some(passed) => {
                add(Blame::woken(row), from..passed.from);
                add(Blame::woken(passed.by), passed.from..passed.until);
                add(Blame::woken(row), passed.until..woken);
            }
            None => add(Blame::woken(row), from..woken),
        },
        Source::External { .. } => {
            let due = stalls.split_due(from..woken, &mut add);
            add(Blame::EXTERNAL, from..due);
        }
        Source::Unknown => {}
    }
    stalls.split_ready(woken..polled, add);
}
