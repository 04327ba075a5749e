//! What a row's entries tell of the code that made them.
//!
//! An instrumented future is entered for its first poll, after each wait, and for its drop.

use super::survey::{awaited, critical, enclosing, reaches, sum};

/// A drop entry follows the last poll within so many nanoseconds, even in a debug build.
const DROP_ENTRY_WITHIN: u64 = 100_000;
use crate::{
    profile::{Nanos, Profile, Row, scaled},
    report::outside::time_outside,
};

/// The first poll and the drop.
const ENTRIES_WITHOUT_WAIT: Nanos = 2;

/// Whether some span was running for nearly all of the run.
pub(super) fn is_busy(profile: &Profile) -> bool {
    !reaches(time_outside(profile).0, 10, profile.run().total)
}

/// Whether the row's own waiting is the time between uses of a span that nobody awaits.
pub(super) fn is_kept(row: Row, run_is_busy: bool) -> bool {
    // Only a future is cancelled. A span with two entries may well be one that is polled by hand.
    if row.cancelled() > 0 || own_entries(row) <= ENTRIES_WITHOUT_WAIT * Nanos::from(row.calls()) {
        return false;
    }
    let split = row.figures().split;
    let lacks_drop = reaches(split.waiting_without_drop, 50, split.own_waiting);
    if enclosing(row).is_some() {
        return lacks_drop;
    }
    // Middleware makes a request's span without a drop entry too, but a server idles as it waits.
    let hides_drop = split.own_waiting / own_entries(row) < DROP_ENTRY_WITHIN.into();
    run_is_busy && (lacks_drop || hides_drop)
}

/// Whether the row's own waiting may be that of a task under `in_current_span()`, which ran on
/// after the function had returned. Only within a parent's entries are the two told apart.
pub(super) fn may_hold_a_task(row: Row) -> bool {
    // With a task that waits, a call has five entries. A mean of four leaves room for tasks in up
    // to two thirds of the calls, so the wait must be in more of them than that.
    let has_few_entries = own_entries(row) <= 4 * Nanos::from(row.calls());
    let without_wait = awaited(row).saturating_sub(row.figures().split.own_waiting);
    let lower_quartile = row.latency().quantile(0.25).as_nanos();
    let most_calls_wait =
        lower_quartile.saturating_mul(row.calls().into()) / 11 > without_wait / 10;
    enclosing(row).is_none() && !(has_few_entries && most_calls_wait)
}

/// The entries, less those that ended the wait of a child on the critical path.
fn own_entries(row: Row) -> Nanos {
    let waits_of = |child: Row| {
        let without_wait = ENTRIES_WITHOUT_WAIT * Nanos::from(child.calls());
        let waits = Nanos::from(child.entries()).saturating_sub(without_wait);
        scaled(waits, critical(child), awaited(child))
    };
    let within = row.children().filter(|&child| enclosing(child).is_some());
    Nanos::from(row.entries()).saturating_sub(sum(within.map(waits_of)))
}
