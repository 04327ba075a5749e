//! Explains the wait that a call comes back from.

use super::{
    Tables, Thread,
    polling::{Polling, Source, Wake},
    stalls::Stalls,
};
use crate::record::span::{Blame, Call, Condition, Details, Span, SpareDetails};

/// What a thread needs to explain a wait, beside the call.
pub(super) struct Resuming<'a> {
    pub(super) stalls: &'a mut Stalls,
    pub(super) spare: &'a mut SpareDetails,
    /// Its shown number.
    pub(super) thread: u16,
    pub(super) exits: u32,
}

impl Resuming<'_> {
    /// For a call that has just been entered again, under `timed` or after a long gap. Returns whether
    /// that begins a poll under `timed`.
    #[inline(always)]
    pub(super) fn explain(self, call: &mut Call, tables: &Tables) -> bool {
        if call.has_mixed_entries() || call.threads_inside > 1 {
            return false;
        }
        Polling::with(
            tables,
            #[inline(always)]
            |polling| {
                let Some(polling) = polling else {
                    explain_by_overlap(call, self.stalls, self.spare, tables, self.thread);
                    return false;
                };
                if !polling.has_entered.get() {
                    polling.begin(call.last_entry, self.exits);
                    explain_first_in_poll(
                        call,
                        self.stalls,
                        self.spare,
                        polling,
                        tables,
                        self.thread,
                    );
                    return true;
                }
                if !polling.has_seen_exit(call, self.thread, self.exits) {
                    explain_later_in_poll(call, self.stalls, self.spare, polling);
                }
                false
            },
        )
    }
}

/// All that is less common is left to a function that is called last, so this one has no values to save.
#[inline(never)]
fn explain_first_in_poll(
    call: &mut Call,
    stalls: &mut Stalls,
    spare: &mut SpareDetails,
    polling: &Polling,
    tables: &Tables,
    thread: u16,
) {
    if call.thread != thread {
        tables.executor.note_moved_task();
    }
    if !stalls.try_note_poll(call.last_entry, &tables.executor) || !polling.is_woken_from_outside()
    {
        return explain_any_first_in_poll(call, stalls, spare, polling, tables);
    }
    add_waits(call, stalls, spare, polling);
}

/// For a poll that other threads must hear of, or that no timer or I/O has led to.
#[inline(never)]
fn explain_any_first_in_poll(
    call: &mut Call,
    stalls: &mut Stalls,
    spare: &mut SpareDetails,
    polling: &Polling,
    tables: &Tables,
) {
    stalls.note_poll(call.last_entry, &tables.executor);
    polling.note_wait(call.previous_exit, tables.resets());
    explain_later_in_poll(call, stalls, spare, polling);
}

#[inline(never)]
fn explain_later_in_poll(
    call: &mut Call,
    stalls: &Stalls,
    spare: &mut SpareDetails,
    polling: &Polling,
) {
    add_waits(call, stalls, spare, polling);
}

/// Without a waker, all that shows is that a call comes back right after a long poll.
#[inline(never)]
fn explain_by_overlap(
    call: &mut Call,
    stalls: &mut Stalls,
    spare: &mut SpareDetails,
    tables: &Tables,
    thread: u16,
) {
    if !tables.explains || call.is_timed {
        return;
    }
    if call.thread != thread {
        tables.executor.note_moved_task();
    }
    let gap = call.previous_exit..call.last_entry;
    stalls.note_poll(gap.end, &tables.executor);
    let is_innermost = call
        .details
        .as_ref()
        .is_none_or(|it| it.children.polled() == 0);
    if is_innermost && stalls.has_any_since(gap.start) {
        stalls.split_due(gap, |blame, part| {
            call.waits(spare).add(blame, Condition::IsFuture, part);
        });
    }
}

impl Thread {
    /// For a task's call that its middleware has entered again before the poll.
    pub(crate) fn explain_wait(&mut self, tables: &Tables, span: Span) {
        self.note_executor(tables);
        let resuming = Resuming {
            stalls: &mut self.stalls,
            spare: &mut self.spare_details,
            thread: self.shown_number,
            exits: self.exits,
        };
        if let Some(mut call) = span.call(&mut self.owner) {
            resuming.explain(&mut call, tables);
        }
    }

    /// Of the entries beneath a task's own, those of futures have been left before. The others have
    /// called something like `block_on`.
    #[cold]
    pub(super) fn note_executor(&mut self, tables: &Tables) {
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
fn add_waits(call: &mut Call, stalls: &Stalls, spare: &mut SpareDetails, polling: &Polling) {
    // The wait is that of the children that it polls.
    if let Some(Details { children, .. }) = call.details.as_deref()
        && children.open > 0
        && children.polled() > 0
    {
        return polling
            .has_branches
            .update(|had| had || children.polled() > 1);
    }
    if !try_add_external(call, stalls, polling) {
        add_first_or_other_wait(call, stalls, spare, polling);
    }
}

/// For a wait that a timer or I/O has ended, and in which nothing else has a part.
#[inline(always)]
fn try_add_external(call: &mut Call, stalls: &Stalls, polling: &Polling) -> bool {
    let (from, polled) = (call.previous_exit, call.last_entry);
    if let Some(Details {
        children,
        waits: Some(waits),
        ..
    }) = call.details.as_deref_mut()
        && children.open == 0
        && children.are_settled()
        && !stalls.has_any_since(from)
        && let Some(at) = polling.external_wake_after(from)
        && waits.try_add_external(from, at, polled)
    {
        call.is_unusual = true;
        return true;
    }
    false
}

/// A call gets its list of waits with the first.
#[inline(never)]
fn add_first_or_other_wait(
    call: &mut Call,
    stalls: &Stalls,
    spare: &mut SpareDetails,
    polling: &Polling,
) {
    let Some(wake) = polling.wake.get() else {
        return;
    };
    call.waits(spare);
    if !try_add_external(call, stalls, polling) {
        add_parts(call, stalls, spare, polling, wake);
    }
}

/// For any wait. Others may have a part in it: a child, a call, a pool or a long poll.
#[inline(never)]
fn add_parts(
    call: &mut Call,
    stalls: &Stalls,
    spare: &mut SpareDetails,
    polling: &Polling,
    Wake { at, source }: Wake,
) {
    let gap = call.previous_exit..call.last_entry;
    let has_branches = polling.has_branches.get();
    let mut condition = if has_branches {
        Condition::EndsNow
    } else {
        Condition::None
    };
    if let Some(Details { children, .. }) = call.details.as_deref_mut()
        && children.has_any_since(gap.start)
    {
        condition = Condition::IsOwnWaiting;
        // A task that it awaited would have woken it.
        if matches!(
            source,
            Source::External {
                may_be_join: false,
                ..
            }
        ) && !has_branches
        {
            children.drop_ended_in(gap.start..at);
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
    let woken = at.clamp(from, gap.end);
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
    stalls.split_ready(woken..gap.end, add);
}
