//! Decides where a call ended, and whether it was cancelled.
//!
//! A call ends when its caller stops waiting for it. `tracing` tells only of entries and of the close,
//! so the rest is read from their pattern:
//!
//! - An instrumented future is entered once more to be dropped. If it had finished, that entry comes
//!   right after its last poll. If it was cancelled, it comes after a wait, or after a sibling's poll.
//! - Middleware such as tower-http's drops its future with no entry. If it had finished, its span
//!   closes at once. If it was cancelled, it closes long after its last exit.
//! - A synchronous span can be kept and closed at any time. It ends at its last exit.
//!
//! A gap counts as a wait from 1 ms. Under `timed` and `RequestLayer` the end is known, and nothing is
//! guessed.

use super::{
    row::{Awaiting, RowId},
    span::{Call, Gap, Span, WAIT_NANOS},
    thread::{Tables, Thread},
};

/// A finished request can lose its core before its span closes, so only a longer delay is a wait.
const LATE_CLOSE_NANOS: u64 = 10_000_000;

/// What is known of a call beside its entries.
#[derive(Clone, Copy)]
pub(super) enum Seen {
    Closing {
        now: u64,
        /// Whether its last exit is the last thing that happened on this thread.
        has_just_left: bool,
        parent: OfParent,
    },
    /// By a snapshot, while it is not entered.
    Waiting { now: u64, has_waiting_child: bool },
    /// By a snapshot, while it is entered or only its children keep it open.
    Otherwise,
}

impl Seen {
    /// That thread keeps its caller's span until a query has ended, so the close comes late.
    fn on_sqlx_worker(call: &Call, now: u64, parent: OfParent) -> Self {
        let latest_child = call.details.as_ref().map(|it| it.children.latest_start);
        let has_gone_on = latest_child.is_none_or(|start| call.last_entry > start);
        let now = match call.late_child() {
            _ if has_gone_on => call.last_exit,
            Some(child) => child.closed_at.min(now),
            None => now,
        };
        Self::Closing {
            now,
            has_just_left: has_gone_on,
            parent,
        }
    }
}

/// What a closing call's parent tells of it.
#[derive(Clone, Copy, Default)]
pub(super) struct OfParent {
    /// When the latest of its children began.
    latest_child: Option<u64>,
    may_be_middleware: bool,
    /// When the entry began that it is in, or zero for its first.
    entered_since: Option<u64>,
}

impl OfParent {
    fn of(parent: &Call) -> Self {
        let details = parent.details.as_ref();
        Self {
            latest_child: details.map(|details| details.children.latest_start),
            may_be_middleware: parent.history.began_with_pair,
            entered_since: parent.is_entered().then_some(parent.last_entry),
        }
    }
}

/// Whether a call that is closing simply ends at its last exit. If not, it is for [`decide`].
/// `exits` is the thread's count. Only middleware needs `now`.
#[inline(always)]
pub(super) fn is_plain(
    call: &Call,
    exits: u32,
    now: impl FnOnce() -> Option<u64>,
    awaiting: &Awaiting,
) -> bool {
    let history = call.history;
    if call.has_late_child || call.has_gathered_children {
        return false;
    }
    if !history.has_gaps() {
        return true;
    }
    if !history.last_is(Gap::Empty) || call.has_mixed_entries() {
        return false;
    }
    let Some(row) = call.row else { return false };
    if history.has_waited && !awaiting.has_futures_in(row) {
        return false;
    }
    // Within one entry of its parent it was polled and dropped, with no room for a wait.
    if call.exits == exits && call.parent.is_some() && call.is_attached() && !history.has_one_gap()
    {
        return true;
    }
    if !is_middleware(call, row, awaiting) {
        return true;
    }
    // Middleware that closes at once has finished. Its row must learn that from one call that has waited.
    let is_news = history.has_waited && !awaiting.has_middleware_in(row);
    !is_news && now().is_some_and(|now| now.saturating_sub(call.last_exit) < WAIT_NANOS)
}

/// For a call of this thread, or a shared one, that closes at the thread's last event and is not plain.
#[inline(never)]
pub(super) fn decide_at_close(thread: &mut Thread, tables: &Tables, span: Span) {
    let parents_id = span.call(&mut thread.owner).and_then(|call| call.parent);
    let parent = parents_id.and_then(|id| tables.spans.call(id, &mut thread.owner));
    let parent = parent.map(|it| OfParent::of(&it)).unwrap_or_default();
    let Some(mut call) = span.call(&mut thread.owner) else {
        return;
    };
    let Some(row) = call.row.filter(|_| call.has_begun()) else {
        return;
    };
    let now = thread.stack.last;
    let seen = if thread.stack.is_sqlx_worker {
        Seen::on_sqlx_worker(&call, now, parent)
    } else {
        let has_just_left = call.exits == thread.exits && call.thread == thread.shown_number;
        Seen::Closing {
            now,
            has_just_left,
            parent,
        }
    };
    decide(&mut call, row, seen, &tables.awaiting);
    let (end, is_news_to_parent) = (call.last_exit, call.is_cancelled && call.is_attached());
    drop(call);
    if let Some(id) = parents_id.filter(|_| is_news_to_parent)
        && let Some(mut parent) = tables.spans.call(id, &mut thread.owner)
    {
        let details = thread.spare_details.of(&mut parent.details);
        details.child_cancelled_at = Some(end);
    }
}

/// Moves the call's `last_exit` to its end.
#[inline]
pub(super) fn decide(call: &mut Call, row: RowId, seen: Seen, awaiting: &Awaiting) {
    let last_exit = call.last_exit;
    match seen {
        // Its later entries are those of a task that it gave its span to.
        _ if call.has_returned() => call.last_exit = call.awaited().end,
        _ if call.is_abandoned => {}
        Seen::Closing {
            now,
            has_just_left,
            parent,
        } => {
            if call.status.http().is_some() {
                // It has given its response, whatever its entries look like.
                learn_from_finished(call, row, awaiting);
            } else if now.saturating_sub(last_exit) >= WAIT_NANOS {
                if was_dropped_without_entry(call, row, now, awaiting) {
                    call.is_cancelled = true;
                    call.end_at(now);
                }
            } else if has_just_left
                && ends_with_drop_after_wait(call)
                && !is_synchronous(call, parent, awaiting)
                && !was_only_delayed(call, parent)
            {
                call.was_dropped = true;
                if is_known_to_be_cancelled(call, parent, awaiting) {
                    call.is_cancelled = true;
                    call.end_at(last_exit);
                }
            } else {
                learn_from_finished(call, row, awaiting);
            }
        }
        Seen::Waiting {
            now,
            has_waiting_child,
        } => {
            if has_waiting_child || is_pending(call, row, awaiting) {
                call.is_pending = true;
                call.end_at(now);
            }
        }
        Seen::Otherwise => {}
    }
    call.is_cancelled &= !call.has_failed;
    call.is_unusual |= call.is_cancelled;
}

fn ends_with_drop_after_wait(call: &Call) -> bool {
    let history = call.history;
    let lost_to_sibling = history.last_is(Gap::Interrupted) && history.last_but_one_is(Gap::Wait);
    let details = call.details.as_ref();
    let has_dropped_child = details.and_then(|it| it.child_cancelled_at) >= Some(call.last_entry);
    // Middleware has no entry for the drop, so its last one is a poll.
    (history.last_is(Gap::Wait) || lost_to_sibling)
        && call.last_entry_may_be_drop()
        && (!history.began_with_pair || has_dropped_child)
        && !is_of_tower_http(call)
}

/// A thread can lose its core between a future's last poll and its drop. The parent is then not left.
fn was_only_delayed(call: &Call, parent: OfParent) -> bool {
    let has_stayed = parent
        .entered_since
        .is_some_and(|since| since > 0 && since <= call.previous_exit);
    has_stayed && call.history.last_is(Gap::Wait) && call.history.waited_alone
}

/// Until a future has finished, a span is taken for a synchronous one if it has done real work, or if its
/// parent was not left meanwhile.
fn is_synchronous(call: &Call, parent: OfParent, awaiting: &Awaiting) -> bool {
    let has_stayed = parent
        .entered_since
        .is_some_and(|since| since <= call.first_entry);
    let has_worked = call.latency().saturating_sub(call.waited) >= WAIT_NANOS;
    (has_stayed || has_worked) && !awaiting.has_futures()
}

/// Where a finished call or a synchronous span would look the same, the answer is no.
fn is_known_to_be_cancelled(call: &Call, parent: OfParent, awaiting: &Awaiting) -> bool {
    // A span that was handed to another thread ends outside its parent too.
    if call.has_mixed_entries() {
        return parent.may_be_middleware || awaiting.has_futures();
    }
    if call.history.last_is(Gap::Interrupted) || call.history.has_one_gap() {
        return true;
    }
    // A pinned future may have finished at its last poll, if its parent then began something else.
    let may_be_pinned = parent
        .latest_child
        .is_some_and(|start| start >= call.previous_exit && start > call.first_entry);
    awaiting.has_futures() && !may_be_pinned
}

/// For a call that closes well after its last exit.
fn was_dropped_without_entry(call: &Call, row: RowId, now: u64, awaiting: &Awaiting) -> bool {
    // A child that has only just closed was either dropped with it, or has kept it open.
    if let Some(child) = call.late_child()
        && now.saturating_sub(child.closed_at) < WAIT_NANOS
    {
        return child.was_awaited_and_cancelled;
    }
    now - call.last_exit >= LATE_CLOSE_NANOS && is_middleware(call, row, awaiting)
}

#[inline(always)]
fn is_middleware(call: &Call, row: RowId, awaiting: &Awaiting) -> bool {
    let fits = call.history.began_with_pair || !call.history.last_is(Gap::Empty);
    fits && (is_of_tower_http(call) || awaiting.has_middleware_in(row))
}

#[inline]
fn is_of_tower_http(call: &Call) -> bool {
    call.site.target().starts_with("tower_http::")
}

/// Whether an open call that is not entered is a future, and not a span that is kept.
fn is_pending(call: &Call, row: RowId, awaiting: &Awaiting) -> bool {
    let has_only_begun = !call.history.has_waited && call.latency() < WAIT_NANOS;
    awaiting.has_futures_in(row)
        || is_middleware(call, row, awaiting)
        || (awaiting.has_futures() && has_only_begun)
}

/// A call that waited, and closes at once, shows what kind of calls its row has.
fn learn_from_finished(call: &Call, row: RowId, awaiting: &Awaiting) {
    let history = call.history;
    let was_dropped_after_poll = history.last_is(Gap::Empty) && call.last_entry_may_be_drop();
    if history.has_waited && (was_dropped_after_poll || history.began_with_pair) {
        awaiting.add(row, history.began_with_pair);
    }
}
