//! A snapshot's copies of the open calls, which it splits as if they ended now.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::{
    observe::{Ended, Slowest, critical_path},
    row::RowId,
    span::{Call, SharedFields, SpanId, SpanTable, SpareDetails},
    thread::{Extras, Nodes, RowWaits},
};
use crate::profile::{CallState, limit};

/// A span that has a row and has not closed.
pub(super) struct OpenCall {
    pub(super) id: SpanId,
    pub(super) call: Call,
    pub(super) row: RowId,
    /// An index among the open calls.
    pub(super) parent: Option<usize>,
    pub(super) state: CallState,
}

/// An entry that was under way when its thread was visited.
pub(super) struct RunningEntry {
    pub(super) now: u64,
    pub(super) self_time: u64,
    pub(super) is_detached: bool,
    pub(super) thread: u16,
}

pub(super) type Unentered = FxHashMap<SpanId, Vec<SpanId>>;

/// Gathers the open calls while the threads go on.
#[derive(Default)]
pub(super) struct Reader {
    calls: Vec<OpenCall>,
    /// Spans that have not been entered, by the parent that they keep open.
    unentered: Unentered,
    /// Those that were read again with their threads.
    running: Vec<(OpenCall, RunningEntry)>,
    /// By id and first entry: the settled sum since, or `None` for a call that has closed.
    changed: FxHashMap<(SpanId, u64), Option<u64>>,
}

impl Reader {
    /// It reads while a thread is held, so it should not have to grow then.
    pub(super) fn with_room_for(calls: usize) -> Self {
        Self {
            calls: Vec::with_capacity(calls + calls / 8 + 64),
            ..Self::default()
        }
    }

    /// A later reading of a call replaces an earlier one.
    pub(super) fn read(&mut self, id: SpanId, call: &mut Call, entry: Option<RunningEntry>) {
        let Some(row) = call.row else {
            if let Some(parent) = call.parent.filter(|_| !call.has_loose_parent) {
                self.unentered.entry(parent).or_default().push(id);
            }
            return;
        };
        (call.was_read, call.is_unusual) = (true, true);
        let open = OpenCall {
            id,
            call: call.clone(),
            row,
            parent: None,
            state: CallState::Waiting,
        };
        match entry {
            Some(entry) => self.running.push((open, entry)),
            None => self.calls.push(open),
        }
    }

    /// What happened to a call after it was read is among its thread's counters.
    pub(super) fn note_changes(&mut self, extras: &Extras) {
        for &call in &extras.closed_after_reading {
            self.changed.insert(call, None);
        }
        for &(id, first_entry, settled) in &extras.settled_after_reading {
            let known = self.changed.entry((id, first_entry)).or_insert(Some(0));
            *known = known.map(|known| known.max(settled));
        }
    }

    /// The calls, with their running entries ended.
    pub(super) fn finish(mut self, spans: &SpanTable) -> (Vec<OpenCall>, Unentered) {
        self.end_running_entries();
        self.calls.retain_mut(|open| {
            let change = self.changed.get(&(open.id, open.call.first_entry));
            if let (Some(&Some(settled)), Some(details)) = (change, &mut open.call.details) {
                details.children.catch_up(settled);
            }
            change != Some(&None)
        });

        let parents = indices_of(
            self.calls.iter().filter_map(|open| open.call.parent),
            &self.calls,
        );
        for index in 0..self.calls.len() {
            let child = &self.calls[index].call;
            let parent = child.parent.and_then(|id| parents[&id]);
            // A running parent was read a second time, and may have had this child by then.
            let is_gone = |parent: &OpenCall| {
                parent.state == CallState::Running && !spans.is_open(self.calls[index].id)
            };
            let is_parent =
                |parent: &OpenCall| child.may_be_child_of(&parent.call) && !is_gone(parent);
            self.calls[index].parent = parent.filter(|&at| is_parent(&self.calls[at]));
        }
        (self.calls, self.unentered)
    }

    fn end_running_entries(&mut self) {
        let mut known = indices_of(self.running.iter().map(|(open, _)| open.id), &self.calls);
        let mut entries = Vec::new();
        for (open, entry) in self.running.drain(..) {
            let is_same =
                |earlier: &Call| !earlier.has_begun() || open.call.first_entry <= earlier.last_exit;
            let earlier = known[&open.id].filter(|&at| is_same(&self.calls[at].call));
            let index = earlier.unwrap_or(self.calls.len());
            known.insert(open.id, Some(index));
            match self.calls.get_mut(index) {
                Some(earlier) => *earlier = open,
                None => self.calls.push(open),
            }
            entries.push((index, entry));
        }
        for (index, entry) in entries {
            let open = &mut self.calls[index];
            let call = &mut open.call;
            call.cut_entry(entry.now, entry.self_time, entry.is_detached);
            (open.state, call.thread) = (CallState::Running, entry.thread);
        }
    }
}

/// Where the last call with each of the `wanted` ids is. They are often few among a great many.
fn indices_of(
    wanted: impl Iterator<Item = SpanId>,
    calls: &[OpenCall],
) -> FxHashMap<SpanId, Option<usize>> {
    let mut indices = FxHashMap::default();
    for id in wanted {
        indices.insert(id, None);
    }
    for (index, open) in calls.iter().enumerate() {
        if let Some(known) = indices.get_mut(&open.id) {
            *known = Some(index);
        }
    }
    indices
}

/// The captured values of a call and its ancestors, the outermost first.
pub(super) fn inherited_fields(calls: &mut [OpenCall], index: Option<usize>) -> Vec<SharedFields> {
    let upwards = successors(index, |&index| calls[index].parent).take(limit::DEPTH);
    let upwards: Vec<usize> = upwards.collect();
    let mut share = |&index: &usize| Some(calls[index].call.details.as_mut()?.share_fields());
    upwards.iter().rev().filter_map(&mut share).collect()
}

/// Ends the calls, children first, as the recording would. Returns what that adds to the rows.
///
/// `has_ended` is told of each call that is over although its span is open.
pub(super) fn end_all(
    mut calls: Vec<OpenCall>,
    slowest: &Slowest,
    has_captures: bool,
    mut has_ended: impl FnMut(&Call, RowId),
) -> Nodes {
    let mut open_children = vec![0; calls.len()];
    for parent in calls.iter().filter_map(|open| open.parent) {
        open_children[parent] += 1;
    }
    let mut ready: Vec<usize> = (0..calls.len())
        .filter(|&at| open_children[at] == 0)
        .collect();
    let (mut nodes, mut spare) = (Nodes::default(), SpareDetails::new());
    while let Some(index) = ready.pop() {
        let open = &mut calls[index];
        let (row, parent) = (open.row, open.parent);
        let mut call = std::mem::take(&mut open.call);
        let mut ended = Ended::new(open.id, &mut call);
        ended.state = open.state;
        if ended.call.has_begun() {
            let shares = critical_path::settle_children(ended.call, &mut nodes, slowest);
            critical_path::add_own(ended.call, shares, &mut nodes.of(row).counters.split);
            RowWaits::count(&mut nodes.of(row).counters.waits, ended.call);
            if ended.state == CallState::Closed {
                has_ended(ended.call, row);
            }
            if ended.call.latency() >= nodes.of(row).slowest_from {
                let inherited = inherited_fields(&mut calls, parent.filter(|_| has_captures));
                nodes.of(row).slowest_from = slowest.offer(&mut ended, row, inherited);
            }
        }
        let Some(parent) = parent else { continue };
        let above = &mut calls[parent].call;
        if ended.call.has_begun() {
            spare.of(&mut above.details);
            // As in a pause, any entries that the parent still has are those that do not count.
            critical_path::add_unsettled(ended, above, true, &mut nodes, slowest);
        } else {
            critical_path::list_unentered(ended, above, &mut spare, slowest);
        }
        open_children[parent] -= 1;
        ready.extend((open_children[parent] == 0).then_some(parent));
    }
    nodes
}
