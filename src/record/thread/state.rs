//! All that one thread records, and how an entry begins and ends there.

use std::{
    mem,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use super::{
    Stack,
    nodes::{Node, NodeId, Nodes},
    placing::place,
    stack::{Entry, Frame},
};
use crate::{
    profile::{Nanos, ThreadName, limit},
    record::{
        clock::Now,
        row::{Histograms, RowCache, RowId, Series, SharedTree},
        span::{Call, SharedFields, Span, SpanId, SpanTable, SpareDetails},
    },
    sync::Owner,
};

/// What all threads share.
pub(crate) struct Tables {
    pub(crate) spans: SpanTable,
    pub(crate) rows: SharedTree,
    pub(crate) histograms: Histograms,
    /// The setting `nest=stack`.
    pub(crate) nests_by_stack: bool,
    /// The setting `explain`.
    pub(crate) explains: bool,
    /// How often the layer may have been taken out of its subscriber and put back.
    pub(crate) reloads: AtomicU32,
}

/// It lies behind a lock, which also guards the calls that belong to `owner`.
pub(crate) struct Thread {
    pub(crate) owner: Owner,
    /// `None` while no thread has this place in the list.
    pub(crate) name: Option<ThreadName>,
    pub(crate) stack: Stack,
    pub(crate) nodes: Nodes,
    pub(crate) cache: RowCache,
    pub(crate) spare_details: SpareDetails,
    pub(crate) extras: Extras,
}

/// What a thread counts beside its rows.
#[derive(Default)]
pub(crate) struct Extras {
    /// The part of its Self that was measured elsewhere and given to `Handle::record`.
    pub(crate) recorded: Nanos,
    pub(crate) stray_entries: u64,
    /// The calls that closed after the present snapshot had read them, with their first entries.
    pub(crate) closed_after_reading: Vec<(SpanId, u64)>,
    /// The calls that settled children meanwhile, with their first entries and settled sums.
    pub(crate) settled_after_reading: Vec<(SpanId, u64, u64)>,
}

/// What a thread has counted since the last harvest.
pub(crate) struct Harvest {
    pub(crate) nodes: Nodes,
    pub(crate) extras: Extras,
}

impl Thread {
    /// Begins an entry at the time of the stack's last event. Returns a span that no longer has
    /// this one's hold on it, for the caller to release.
    #[inline(always)]
    pub(crate) fn enter(&mut self, tables: &Tables, span: Span, now: Now) -> Option<SpanId> {
        let beneath = self.stack.innermost();
        let (beneath, row_beneath) = beneath.map_or((None, None), |f| (Some(f.span), f.row()));
        let mut call = span.call(&mut self.owner)?;
        let (mut is_detached, mut released) = (false, None);
        if now.is_paused || call.is_entered() || call.parent != beneath {
            drop(call);
            (is_detached, released) = self.prepare(tables, span, now.is_paused)?;
            call = span.call(&mut self.owner)?;
        }
        let row = match call.row {
            Some(row) => row,
            None => {
                let (cache, spare) = (&mut self.cache, &mut self.spare_details);
                place(&mut call, row_beneath, tables, cache, spare, &self.stack)
            }
        };

        let (id, site) = (self.nodes.id(row), call.site);
        let node = &mut self.nodes[id];
        node.begin_entry(now.time, is_detached);
        if call.has_begun() {
            let waited = call.begin_later_entry(now.time, is_detached, &mut self.spare_details);
            node.counters.waiting += Nanos::from(waited);
            drop(call);
        } else {
            call.begin(now.time, is_detached);
            node.counters.begin_call(now.time);
            let parent = call.parent;
            drop(call);
            if tables.explains
                && let Some(parent) = parent
                && let Some(mut parent) = tables.spans.call(parent, &mut self.owner)
            {
                self.spare_details.of(&mut parent).children.open += 1;
            }
        }
        let frame = Frame {
            counts_in: Some((row, id)),
            is_detached,
            ..Frame::new(span.id, site, now.time, tables.reloads.load(Relaxed))
        };
        self.stack.push(frame, &tables.spans);
        released
    }

    /// For all but a plain entry within the span's parent. `None` if the entry does not count, and
    /// otherwise as [`Thread::place_elsewhere`].
    #[cold]
    #[inline(never)]
    fn prepare(
        &mut self,
        tables: &Tables,
        span: Span,
        is_paused: bool,
    ) -> Option<(bool, Option<SpanId>)> {
        let mut call = span.call(&mut self.owner)?;
        if call.is_entered() && self.stack.enter_again(span.id) {
            return None;
        }
        if is_paused {
            call.add_thread();
            let reloads = tables.reloads.load(Relaxed);
            let frame = Frame::new(span.id, call.site, self.stack.last, reloads);
            self.stack.push(frame, &tables.spans);
            return None;
        }
        if call.parent == self.stack.innermost().map(|frame| frame.span) {
            return Some((false, None));
        }
        drop(call);
        self.place_elsewhere(tables, span)
    }

    /// Takes the entries that do not count out of their calls.
    pub(crate) fn leave_waiting_entries(&mut self, tables: &Tables) {
        for frame in self.stack.entries().filter(|f| f.counts_in.is_none()) {
            if let Some(mut call) = tables.spans.call(frame.span, &mut self.owner) {
                call.remove_thread();
            }
        }
    }

    /// Enters them anew, so that they count from `now`. Returns spans to release.
    pub(crate) fn start_waiting_entries(&mut self, tables: &Tables, now: u64) -> Vec<SpanId> {
        let (time, is_paused, mut released) = (self.stack.advance(now), false, Vec::new());
        for old in mem::take(&mut self.stack.frames) {
            if old.is_over || old.counts_in.is_some() {
                self.stack.frames.push(old);
                continue;
            }
            let span = tables.spans.get_or_grow(old.span);
            released.extend(self.enter(tables, span, Now { time, is_paused }));
            if let Some(new) = self.stack.innermost().filter(|new| new.span == old.span) {
                (new.is_ours, new.began_unwinding) = (old.is_ours, old.began_unwinding);
                (new.reentries, new.reloads) = (old.reentries, old.reloads);
            }
        }
        released
    }

    /// Leaves a span at `now`, the stack's last event. Returns whether the thread was inside it.
    #[inline(always)]
    pub(crate) fn exit(&mut self, tables: &Tables, span: Span, now: u64) -> bool {
        let Some((position, frame)) = self.stack.find(span.id) else {
            return false;
        };
        if frame.reentries > 0 || frame.is_over {
            return self.stack.leave(position);
        }
        if std::thread::panicking() && !frame.began_unwinding {
            (span.call(&mut self.owner).iter_mut()).for_each(|call| call.set_failed(true));
        }
        let entry = frame.end(now, &mut self.nodes);
        let full = end_entry(entry, span, now, position, &mut self.stack, &mut self.owner);
        self.nodes.empty_batch_if(full, &tables.histograms);
        self.stack.remove(position);
        true
    }

    /// The captured values of a call's ancestors, the outermost first.
    pub(crate) fn lineage(&mut self, tables: &Tables, child: &Call) -> Vec<SharedFields> {
        let (mut next, mut latest_start) = (child.parent, child.latest_start_of_parent());
        let mut lineage = Vec::new();
        // A chain of tasks can be of any length.
        for _ in 0..limit::DEPTH {
            let call = next.and_then(|id| tables.spans.call(id, &mut self.owner));
            let Some(mut call) = call.filter(|call| call.first_entry <= latest_start) else {
                break;
            };
            if !call.site.fields().is_empty() {
                lineage.push(self.spare_details.of(&mut call).share_fields());
            }
            (next, latest_start) = (call.parent, call.latest_start_of_parent());
        }
        lineage.reverse();
        lineage
    }

    /// Ends an entry for which this thread has seen no exit.
    #[cold]
    pub(crate) fn end_stray(&mut self, tables: &Tables, position: usize, now: u64) {
        let frame = &self.stack.frames[position];
        if frame.is_over {
            return;
        }
        self.extras.stray_entries += u64::from(frame.counts_in.is_some());
        let span = tables.spans.get_or_grow(frame.span);
        let now = self.stack.advance(now);
        let entry = self.stack.frames[position].end(now, &mut self.nodes);
        let full = end_entry(entry, span, now, position, &mut self.stack, &mut self.owner);
        self.nodes.empty_batch_if(full, &tables.histograms);
        let frame = &mut self.stack.frames[position];
        (frame.counts_in, frame.is_over) = (None, true);
    }

    /// Takes what was counted. The thread waits only for as many new nodes as it has open entries.
    pub(crate) fn harvest(&mut self) -> Harvest {
        let nodes = mem::take(&mut self.nodes);
        for (_, id) in (self.stack.frames.iter_mut()).filter_map(|f| f.counts_in.as_mut()) {
            *id = self.nodes.carry_over(&nodes[*id]);
        }
        let extras = mem::take(&mut self.extras);
        Harvest { nodes, extras }
    }

    /// What the open entries would add if they ended with the stack's last event: their nodes, and
    /// each one's row and length. It must follow a harvest.
    pub(crate) fn running(&self) -> (impl Iterator<Item = Node> + use<>, Vec<(RowId, u64)>) {
        let (mut stack, mut nodes) = (self.stack.clone(), self.nodes.clone());
        let lengths = (0..stack.frames.len()).rev().filter_map(|position| {
            let mut ended = stack.frames[position].end(stack.last, &mut nodes);
            (ended.iter_mut()).for_each(|entry| stack.end_usage(position, entry));
            stack.remove(position);
            ended.map(|entry| (entry.node.row, entry.length))
        });
        let lengths = lengths.collect();
        (nodes.into_iter(), lengths)
    }

    /// Drops all that was counted. The open entries wait to be started again.
    pub(crate) fn clear(&mut self) {
        self.stack.stop_counting();
        (self.nodes, self.cache, self.extras) = Default::default();
    }
}

/// Tells the call and the samples that the frame at `position` has ended. Returns a full batch.
#[inline(always)]
fn end_entry(
    entry: Option<Entry>,
    span: Span,
    now: u64,
    position: usize,
    stack: &mut Stack,
    owner: &mut Owner,
) -> Option<(NodeId, Series)> {
    if let Some(mut call) = span.call(owner) {
        match &entry {
            Some(entry) => call.end_entry(now, entry.self_time, entry.is_detached),
            None => call.remove_thread(),
        }
        call.sign();
    }
    let mut entry = entry?;
    stack.end_usage(position, &mut entry);
    Some((entry.id, entry.node.samples.add_entry_time(entry.length)?))
}
