//! Splits each call's latency between the children that it waited for and itself.

use std::ops::Range;

use super::Slowest;
use crate::{
    profile::Nanos,
    record::{
        span::{Call, Calls, Child, Details, SharedFields, SpanId, SpareDetails},
        thread::{NodeId, Nodes},
    },
};

/// Where shares are written down.
pub(crate) struct Books<'a> {
    pub(crate) nodes: &'a mut Nodes,
    pub(crate) slowest: &'a Slowest,
    /// Whether calls remember their descendants.
    pub(crate) has_trees: bool,
}

/// A call that has ended, on its way to its parent.
#[derive(Clone)]
pub(crate) struct Ended {
    pub(crate) calls: Calls,
    pub(crate) node: NodeId,
    pub(crate) awaited: Range<u64>,
    pub(crate) takes_share: bool,
    /// Its span, if it is among its row's slowest calls.
    pub(crate) kept_as: Option<SpanId>,
}

impl Books<'_> {
    /// Settles the last children of a call that has ended. What they leave is its own.
    #[inline(always)]
    pub(crate) fn split(&mut self, ended: &Ended, details: Option<&mut Details>) {
        let mut shares = 0;
        if let Some(details) = details {
            if !details.children.are_settled() {
                self.settle(details, ended.awaited.clone());
            }
            shares = details.children.settled;
        }
        // Two threads' clocks can disagree a little, and the parts must still add up.
        let own = (ended.awaited.end.saturating_sub(ended.awaited.start)).saturating_sub(shares);
        let split = &mut self.nodes[ended.node].counters.split;
        split.awaited += Nanos::from(own + shares);
        split.own_latency += Nanos::from(own);
        split.own_waiting += Nanos::from(own.saturating_sub(ended.calls.self_time));
    }

    /// Whether the call may be among its row's slowest.
    #[inline(always)]
    pub(crate) fn is_slow(&self, ended: &Ended) -> bool {
        ended.calls.latency >= self.nodes[ended.node].slowest_from
    }

    #[inline(always)]
    pub(crate) fn keep(
        &mut self,
        id: SpanId,
        ended: &mut Ended,
        details: Option<&Details>,
        lineage: Vec<SharedFields>,
    ) {
        let (is_kept, bar) = self.slowest.offer(id, ended.calls, details, lineage);
        ended.kept_as = is_kept.then_some(id);
        self.nodes[ended.node].slowest_from = bar;
    }

    /// Hands a call to its parent, with its `own` details. Returns whether that settled others too.
    #[inline(always)]
    pub(crate) fn hand_over(
        &mut self,
        mut ended: Ended,
        own: Option<&mut Details>,
        parent: &mut Call,
        spare: &mut SpareDetails,
        is_paused: bool,
    ) -> bool {
        if ended.calls.count == 0 && !own.as_deref().is_some_and(Details::has_calls) {
            return false;
        }
        let (has_begun, mut awaited) = (parent.has_begun(), parent.awaited());
        // An entry that began during a pause may never count.
        if parent.is_being_awaited() && !is_paused {
            awaited.end = u64::MAX;
        }
        let family = spare.of(parent);
        let children = &mut family.children;
        children.open = children.open.saturating_sub(ended.calls.count as u32);

        let mut is_unsettled = ended.takes_share && has_begun && ended.awaited.end > awaited.start;
        let is_alone = children.open == 0 && children.are_settled();
        if is_unsettled && is_alone && ended.awaited.end <= awaited.end {
            // No child can come that overlaps it, so the walk is bound to take it whole.
            let share = ended.awaited.end - ended.awaited.start.max(awaited.start);
            (is_unsettled, ended.calls.critical) = (false, share);
            children.settled += share;
            self.nodes[ended.node].counters.split.critical += Nanos::from(share);
            if let Some(id) = ended.kept_as {
                (self.slowest).set_critical(ended.calls.row, id, ended.calls.start, share);
            }
        }
        let mut position = 0;
        if self.has_trees {
            let own = own.map(|own| (&mut own.descendants, &own.fields));
            position = family.descendants.add(ended.calls, own);
        }
        let child = Child {
            start: ended.awaited.start,
            end: ended.awaited.end,
            share: 0,
            row: ended.calls.row,
            kept_as: ended.kept_as,
            position,
            is_many: false,
        };
        is_unsettled && self.add_unsettled(child, family, awaited)
    }

    /// `awaited` is as much of the parent's awaited part as is certain.
    #[inline(never)]
    fn add_unsettled(&mut self, child: Child, parent: &mut Details, awaited: Range<u64>) -> bool {
        if !parent.children.make_room() {
            parent.descendants.merge();
            (parent.children).condense(awaited.clone(), |child| keep_share(self.slowest, child));
        }
        parent.children.add(child);
        let is_final = parent.children.open == 0
            && child.end <= awaited.end
            && parent.children.end() <= awaited.end;
        if is_final {
            self.settle(parent, awaited);
        }
        is_final
    }

    #[inline(never)]
    fn settle(&mut self, parent: &mut Details, awaited: Range<u64>) {
        parent.children.settle(awaited, |child| {
            let node = self.nodes.id(child.row);
            self.nodes[node].counters.split.critical += Nanos::from(child.share);
            (parent.descendants).grant(child.position, child.row, child.share);
            keep_share(self.slowest, child);
        });
    }
}

fn keep_share(slowest: &Slowest, child: &Child) {
    if let Some(id) = child.kept_as {
        slowest.set_critical(child.row, id, child.start, child.share);
    }
}
