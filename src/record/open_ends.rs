//! Where the calls that a snapshot finds open have got to. Some have ended: only a child or a task that
//! they began keeps their span open.

use rustc_hash::FxHashMap;

use super::{
    call_end::{self, Seen},
    control::Moment,
    open_calls::{OpenCall, Unentered},
    recorder::Recorder,
    span::{Call, Ids, SpanId},
};
use crate::profile::CallState;

impl Recorder {
    /// Gives each call its end so far, and the state `Closed` if that is final.
    pub(super) fn end_open_calls(
        &self,
        calls: &mut [OpenCall],
        unentered: &Unentered,
        moment: Moment,
        now: u64,
    ) {
        self.mark_abandoned(calls, unentered, moment);
        for open in &mut *calls {
            if open.call.has_ended_while_open() {
                open.state = CallState::Closed;
            }
        }
        for first in 0..calls.len() {
            // A parent that polls a waiting child waits too.
            let (mut next, mut has_waiting_child) = (Some(first), false);
            while let Some(index) = next
                && calls[index].call.has_begun()
            {
                let open = &mut calls[index];
                let seen = match open.state {
                    CallState::Waiting => Seen::Waiting {
                        now,
                        has_waiting_child,
                    },
                    _ => Seen::Otherwise,
                };
                let is_polled_by_parent = open.call.is_attached();
                let last_exit = open.call.last_exit;
                call_end::decide(&mut open.call, open.row, seen, &self.tables.awaiting);
                let still_waits = open.call.last_exit > last_exit;
                next = open.parent.filter(|_| still_waits && is_polled_by_parent);
                has_waiting_child = true;
            }
        }
    }

    /// Marks, here and in the recorder, the calls whose spans the program has dropped.
    fn mark_abandoned(&self, calls: &mut [OpenCall], unentered: &Unentered, moment: Moment) {
        let mut children = children_of_waiting(calls, unentered);
        // The `Registry` may close a span meanwhile, so it is asked with no lock held.
        let registry = self.has_only_children.get();
        if let Some(has_only_children) = registry {
            children.retain(|&parent, children| has_only_children(calls[parent].id, children));
        }
        if children.is_empty() {
            return;
        }

        let spans = &self.tables.spans;
        let indices: FxHashMap<SpanId, usize> =
            children.keys().map(|&at| (calls[at].id, at)).collect();
        let mut mark = |id: SpanId, call: &mut Call| {
            let (copy, children) = (&mut calls[indices[&id]].call, &children[&indices[&id]]);
            let holders = children.iter().filter(|&&child| spans.is_open(child));
            let is_abandoned = registry.is_some()
                || (self.config.ids == Ids::Ours && holders.count() == call.references as usize);
            // Its end must be the same in this snapshot and in all later ones.
            if is_abandoned && !call.is_entered() && call.last_exit == copy.last_exit {
                (call.is_abandoned, copy.is_abandoned) = (true, true);
            }
        };
        self.with_archive(moment, |_| {
            let parents = indices.keys().filter_map(|&id| spans.get(id));
            self.threads
                .visit_calls(parents, |span, call| mark(span.id, call));
        });
    }
}

/// The spans that keep each waiting call open, by its index.
fn children_of_waiting(calls: &[OpenCall], unentered: &Unentered) -> FxHashMap<usize, Vec<SpanId>> {
    let is_waiting = |open: &OpenCall| open.state == CallState::Waiting && !open.call.is_abandoned;
    let mut children = FxHashMap::<usize, Vec<SpanId>>::default();
    for (index, open) in calls.iter().enumerate() {
        if let Some(parent) = open.parent
            && is_waiting(&calls[parent])
            && !open.call.has_loose_parent
        {
            children.entry(parent).or_default().push(open.id);
        }
        if let Some(ids) = unentered.get(&open.id).filter(|_| is_waiting(open)) {
            children.entry(index).or_default().extend(ids);
        }
    }
    // A span that was first entered during the snapshot has been read twice.
    for ids in children.values_mut() {
        ids.sort_unstable_by_key(|id| id.to_bits());
        ids.dedup();
    }
    children
}
