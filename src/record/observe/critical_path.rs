//! Splits each call's latency between the children that it waited for and itself.

use std::ops::Range;

use super::{Ended, Slowest, bands};
use crate::{
    profile::{Nanos, Split},
    record::{
        row::{RowId, site},
        span::{Call, Calls, Child, Descendants, Details, Ending, SpareDetails},
        thread::Nodes,
    },
};

/// Settles the last children of a call that has ended. Returns the sum of all children's shares.
#[inline(always)]
pub(crate) fn settle_children(call: &mut Call, nodes: &mut Nodes, slowest: &Slowest) -> u64 {
    let Some(details) = &call.details else {
        return 0;
    };
    if !details.children.are_settled() {
        settle_last(call, nodes, slowest);
    }
    bands::mark_if_request(call);
    call.settled()
}

#[inline(never)]
fn settle_last(call: &mut Call, nodes: &mut Nodes, slowest: &Slowest) {
    let awaited = call.awaited();
    if let Some(details) = &mut call.details {
        settle(details, awaited, nodes, slowest);
    }
}

/// What its children's `shares` leave of a call's awaited part is its own.
#[inline(always)]
pub(crate) fn add_own(call: &mut Call, shares: u64, split: &mut Split) {
    let awaited = call.awaited();
    // Two threads' clocks can disagree a little, and the parts must still add up.
    let whole = awaited.end.saturating_sub(awaited.start).max(shares);
    split.awaited += Nanos::from(whole);
    split.own_latency += Nanos::from(whole - shares);
    if whole - shares > call.self_time {
        let waiting = Nanos::from(whole - shares - call.self_time);
        split.own_waiting += waiting;
        if !call.ended_with_drop() {
            split.waiting_without_drop += waiting;
        }
        bands::mark_if_request(call);
    }
}

/// Settles a call with its parent at once, if no child can come that overlaps it: the walk is bound
/// to take it whole. Returns its share, or else the call is for [`add_unsettled`].
///
/// A running entry of the parent can be relied on to count, unless the call `must_wait`.
#[inline(always)]
pub(crate) fn take_whole(
    ended: &mut Ended,
    row: RowId,
    parent: &mut Call,
    must_wait: bool,
    slowest: &Slowest,
) -> Option<u64> {
    if must_wait || !parent.is_being_awaited() || !site::takes_share(ended.call.site) {
        return None;
    }
    let details = parent.details.as_deref_mut()?;
    if details.children.open > 1 || !details.children.are_settled() {
        return None;
    }
    let Range { start, end } = ended.call.awaited();
    let share = end.saturating_sub(start.max(parent.first_entry));
    (details.children.open, details.children.spawned) = (0, 0);
    details.children.settled += share;
    if ended.is_kept {
        slowest.set_critical(row, ended.id, start, share);
    }
    if slowest.needs_trees {
        list(ended, &mut details.descendants, |ended| Calls {
            critical: share,
            ..ended.summary(row)
        });
    }
    Some(share)
}

/// Moves a call and all beneath it to its parent's descendants, and returns its position there.
#[inline(always)]
pub(super) fn list(
    ended: &mut Ended,
    among: &mut Descendants,
    summary: impl Fn(&Ended) -> Calls,
) -> u8 {
    let row = summary(ended).row;
    let Some(own) = &mut ended.call.details else {
        return among.add(
            row,
            #[inline(always)]
            || summary(ended),
        );
    };
    let (descendants, fields) = among.take_over(&mut own.descendants, &own.fields);
    let (blame, blamed_share) = (own.blame(), own.blamed_share());
    among.add(
        row,
        #[inline(always)]
        || Calls {
            descendants,
            fields,
            blamed_share,
            ..summary(ended).with_blame(blame)
        },
    )
}

/// A span that was never entered matters only as the way to the calls beneath it.
pub(crate) fn list_unentered(
    mut ended: Ended,
    parent: &mut Call,
    spare: &mut SpareDetails,
    slowest: &Slowest,
) {
    let has_calls = ended
        .call
        .details
        .as_deref()
        .is_some_and(Details::has_calls);
    if let Some(row) = ended.call.row.filter(|_| has_calls && slowest.needs_trees) {
        let among = &mut spare.of(&mut parent.details).descendants;
        list(&mut ended, among, |ended| Calls {
            start: u64::MAX,
            count: 0,
            failures: 0,
            cancellations: 0,
            ..ended.summary(row)
        });
    }
}

/// Returns whether it has settled the parent's children.
#[inline(never)]
pub(crate) fn add_unsettled(
    mut ended: Ended,
    parent: &mut Call,
    must_wait: bool,
    nodes: &mut Nodes,
    slowest: &Slowest,
) -> bool {
    let (Range { mut start, end }, has_begun) = (ended.call.awaited(), parent.has_begun());
    let entry = parent.last_entry;
    let was_dropped = ended.call.was_dropped && ended.call.is_attached() && parent.is_entered();
    // A task that still waits has ended nobody's wait, and least of all that of a parent that has ended.
    let is_pending_task = ended.call.is_pending && !ended.call.is_attached();
    let is_left_behind = is_pending_task && parent.has_ended_while_open();
    // As much of the parent's awaited part as is certain.
    let mut awaited = parent.awaited();
    if !must_wait && parent.is_being_awaited() {
        awaited.end = u64::MAX;
    }
    let (Some(row), Some(parent)) = (ended.call.row, parent.details.as_deref_mut()) else {
        return false;
    };
    let children = &mut parent.children;
    if !ended.call.may_be_gathered {
        let was_spawned = !ended.call.has_attached_entry;
        children.open = children.open.saturating_sub(1);
        children.spawned = children.spawned.saturating_sub(was_spawned.into());
    }
    if ended.call.is_reported || ended.call.is_timed {
        // Before it was known, its siblings may have got their final shares.
        start = start.max(awaited.start + children.settled).min(end);
    }
    let mut position = 0;
    if slowest.needs_trees {
        position = list(&mut ended, &mut parent.descendants, |it| it.summary(row));
    }
    if !site::takes_share(ended.call.site) || !has_begun || is_left_behind || end <= awaited.start {
        return false;
    }
    let ending = if was_dropped {
        Ending::Dropped
    } else if is_pending_task {
        Ending::Lost
    } else if ended.call.is_reported {
        Ending::Reported
    } else {
        Ending::Finished
    };
    let child = Child {
        kept_as: ended.is_kept.then_some(ended.id),
        position,
        ending,
        ..Child::finished(row, start..end)
    };
    add_child(parent, child, awaited.clone(), entry, slowest);
    let children = &parent.children;
    let is_final =
        !ended.call.is_reported && children.open == 0 && children.all_end_by(awaited.end);
    if is_final {
        settle(parent, awaited, nodes, slowest);
    }
    is_final
}

/// The parent's latest entry began at `entry`.
#[inline]
pub(super) fn add_child(
    parent: &mut Details,
    child: Child,
    awaited: Range<u64>,
    entry: u64,
    slowest: &Slowest,
) {
    if !parent.children.has_room() {
        parent.descendants.merge();
        let estimate = |child: &Child| keep_share(child, slowest);
        parent.children.condense(awaited, estimate);
    }
    parent.children.add(child, entry);
}

fn settle(parent: &mut Details, awaited: Range<u64>, nodes: &mut Nodes, slowest: &Slowest) {
    let descendants = &mut parent.descendants;
    parent.children.settle(awaited, |child| {
        nodes.of(child.row).counters.split.critical += Nanos::from(child.share);
        descendants.grant(child.position, child.row, child.share);
        keep_share(child, slowest);
    });
}

fn keep_share(child: &Child, slowest: &Slowest) {
    if let Some(id) = child.kept_as {
        slowest.set_critical(child.row, id, child.start, child.share);
    }
}
