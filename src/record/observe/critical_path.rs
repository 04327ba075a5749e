//! Splits each call's latency between the children that it waited for and itself.

use std::ops::Range;

use super::{Ended, Slowest};
use crate::{
    profile::{Nanos, Split},
    record::{
        row::{RowId, site},
        span::{Call, Calls, Child, Details, SpareDetails},
        thread::{NodeId, Nodes},
    },
};

/// Settles the last children of a call that has ended. Returns the sum of all children's shares.
#[inline(always)]
pub(crate) fn settle_children(call: &mut Call, nodes: &mut Nodes, slowest: &Slowest) -> u64 {
    #[inline(never)]
    fn settle_last(call: &mut Call, nodes: &mut Nodes, slowest: &Slowest) -> u64 {
        let awaited = call.awaited();
        (call.details.iter_mut())
            .for_each(|details| settle(details, awaited.clone(), nodes, slowest));
        call.settled()
    }
    match &call.details {
        None => 0,
        Some(details) if details.children.are_settled() => details.children.settled,
        Some(_) => settle_last(call, nodes, slowest),
    }
}

/// What its children's `shares` leave of a call's awaited part is its own.
#[inline(always)]
pub(crate) fn add_own(call: &Call, shares: u64, split: &mut Split) {
    let awaited = call.awaited();
    // Two threads' clocks can disagree a little, and the parts must still add up.
    let whole = (awaited.end.saturating_sub(awaited.start)).max(shares);
    split.awaited += Nanos::from(whole);
    split.own_latency += Nanos::from(whole - shares);
    split.own_waiting += Nanos::from((whole - shares).saturating_sub(call.self_time));
}

/// Where a call's share is written down.
pub(crate) struct Books<'a> {
    pub(crate) row: RowId,
    pub(crate) node: NodeId,
    pub(crate) nodes: &'a mut Nodes,
    pub(crate) slowest: &'a Slowest,
    pub(crate) spare: &'a mut SpareDetails,
}

/// Hands a call to its parent, and returns whether that settled any that a snapshot may have seen.
/// A running entry of the
/// parent can be relied on to count, unless `is_paused`.
#[inline(always)]
pub(crate) fn hand_over(
    ended: &mut Ended,
    parent: &mut Call,
    is_paused: bool,
    books: Books,
) -> bool {
    let (call, row, slowest) = (&ended.call, books.row, books.slowest);
    if !call.has_begun() && !call.details.as_deref().is_some_and(Details::has_calls) {
        return false;
    }
    let (is_awaited, parents_start) = (parent.is_being_awaited() && !is_paused, parent.first_entry);
    let family = books.spare.of(parent);
    let children = &mut family.children;
    children.open = children.open.saturating_sub(call.has_begun().into());

    let takes_share = call.has_begun() && site::takes_share(call.site);
    // If no child can come that overlaps it, the walk is bound to take it whole.
    let is_final = takes_share && is_awaited && children.open == 0 && children.are_settled();
    let mut share = 0;
    if is_final {
        let awaited = call.awaited();
        share = awaited.end.saturating_sub(awaited.start.max(parents_start));
        children.settled += share;
        books.nodes[books.node].counters.split.critical += Nanos::from(share);
        if ended.is_kept {
            slowest.set_critical(row, ended.id, awaited.start, share);
        }
    }
    let mut position = 0;
    if slowest.needs_trees {
        let (descendants, fields) = match &mut ended.call.details {
            Some(own) => (family.descendants).take_over(&mut own.descendants, &own.fields),
            None => (0, 0),
        };
        position = family.descendants.add(
            row,
            #[inline(always)]
            || Calls {
                critical: share,
                descendants,
                fields,
                ..ended.summary(row)
            },
        );
    }
    if is_final {
        return ended.call.was_read();
    }
    takes_share && add_unsettled(ended, position, parent, is_awaited, books.nodes, slowest)
}

#[inline(never)]
fn add_unsettled(
    ended: &Ended,
    position: u8,
    parent: &mut Call,
    is_awaited: bool,
    nodes: &mut Nodes,
    slowest: &Slowest,
) -> bool {
    let (Range { start, end }, has_begun) = (ended.call.awaited(), parent.has_begun());
    // As much of the parent's awaited part as is certain.
    let mut awaited = parent.awaited();
    if is_awaited {
        awaited.end = u64::MAX;
    }
    let (Some(row), Some(parent)) = (ended.call.row, parent.details.as_deref_mut()) else {
        return false;
    };
    if !has_begun || end <= awaited.start {
        return false;
    }
    if !parent.children.has_room() {
        parent.descendants.merge();
        (parent.children).condense(awaited.clone(), |child| keep_share(child, slowest));
    }
    parent.children.add(Child {
        start,
        end,
        share: 0,
        row,
        kept_as: ended.is_kept.then_some(ended.id),
        position,
        is_many: false,
    });
    let children = &parent.children;
    let is_final = children.open == 0 && end <= awaited.end && children.end() <= awaited.end;
    if is_final {
        settle(parent, awaited, nodes, slowest);
    }
    is_final
}

fn settle(parent: &mut Details, awaited: Range<u64>, nodes: &mut Nodes, slowest: &Slowest) {
    parent.children.settle(awaited, |child| {
        let node = nodes.id(child.row);
        nodes[node].counters.split.critical += Nanos::from(child.share);
        (parent.descendants).grant(child.position, child.row, child.share);
        keep_share(child, slowest);
    });
}

fn keep_share(child: &Child, slowest: &Slowest) {
    if let Some(id) = child.kept_as {
        slowest.set_critical(child.row, id, child.start, child.share);
    }
}
