//! All that one thread records, and how an entry begins and ends there.

use std::{
    mem,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use super::{
    Stack,
    nodes::{Node, Nodes},
    placing::place,
    stack::Frame,
};
use crate::{
    profile::{Nanos, ThreadName, limit},
    record::{
        row::{Histograms, RowCache, RowId, SharedTree},
        span::{SharedFields, Span, SpanId, SpanTable, SpareDetails},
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
    pub(crate) fn enter(&mut self, tables: &Tables, span: Span, is_paused: bool) -> Option<SpanId> {
        let mut call = span.call(&mut self.owner)?;
        if call.is_entered() && self.stack.enter_again(span.id) {
            return None;
        }
        let frame = Frame::new(
            span.id,
            call.site,
            self.stack.last,
            tables.reloads.load(Relaxed),
        );
        if is_paused {
            call.add_thread();
        }
        drop(call);
        self.stack.push(frame, &tables.spans);
        (!is_paused).then(
            #[inline(always)]
            || self.start(tables, span, self.stack.frames.len() - 1),
        )?
    }

    /// Lets the entry at `position` count. Returns as [`Thread::enter`] does.
    #[inline(always)]
    pub(crate) fn start(&mut self, tables: &Tables, span: Span, position: usize) -> Option<SpanId> {
        let beneath = (self.stack.innermost_below(position)).map(|at| &self.stack.frames[at]);
        let (beneath, row_beneath) = (beneath.map(|f| f.span), beneath.and_then(|f| f.row()));
        let mut call = span.call(&mut self.owner)?;
        let (mut is_detached, mut released) = (false, None);
        if call.parent != beneath {
            drop(call);
            (is_detached, released) = self.place_elsewhere(tables, span, position)?;
            call = span.call(&mut self.owner)?;
        }
        let row = match call.row {
            Some(row) => row,
            None => {
                let (cache, spare) = (&mut self.cache, &mut self.spare_details);
                place(&mut call, row_beneath, tables, cache, spare, &self.stack)
            }
        };

        let now = self.stack.last;
        let id = self.nodes.id(row);
        let node = &mut self.nodes[id];
        node.begin_entry(now, is_detached);
        if call.has_begun() {
            let waited = call.begin_later_entry(now, is_detached, &mut self.spare_details);
            node.counters.waiting += Nanos::from(waited);
            drop(call);
        } else {
            call.begin(now, is_detached);
            node.counters.begin_call(now);
            let parent = call.parent;
            drop(call);
            if tables.explains
                && let Some(parent) = parent
                && let Some(mut parent) = tables.spans.call(parent, &mut self.owner)
            {
                self.spare_details.of(&mut parent).children.open += 1;
            }
        }
        self.stack.start(position, row, id, is_detached);
        released
    }

    /// Leaves a span at the time of the stack's last event. Returns whether the thread was inside it.
    #[inline(always)]
    pub(crate) fn exit(&mut self, tables: &Tables, span: Span) -> bool {
        let Some(position) = self.stack.position(span.id) else {
            return false;
        };
        let frame = &self.stack.frames[position];
        if frame.reentries > 0 || frame.is_over {
            let was_inside = !frame.is_over;
            self.stack.leave(position);
            return was_inside;
        }
        let has_failed = std::thread::panicking() && !frame.began_unwinding;
        self.end(tables, span, position, has_failed);
        self.stack.remove(position);
        true
    }

    /// Ends the entry at `position` at the time of the stack's last event. Its frame stays.
    #[inline(always)]
    fn end(&mut self, tables: &Tables, span: Span, position: usize, has_failed: bool) {
        let now = self.stack.last;
        let Some(entry) = self.stack.end(position, &mut self.nodes) else {
            return (span.call(&mut self.owner).iter_mut()).for_each(|call| call.remove_thread());
        };
        if let Some(mut call) = span.call(&mut self.owner) {
            call.end_entry(now, entry.self_time, entry.is_detached);
            call.sign();
            if has_failed {
                call.set_failed(true);
            }
        }
        if let Some(full) = entry.node.samples.add_entry_time(entry.length) {
            let id = entry.id;
            self.nodes.empty_batch(id, full, &tables.histograms);
        }
    }

    /// The captured values of a span and its ancestors, the outermost first.
    pub(crate) fn lineage(&mut self, tables: &Tables, span: Option<SpanId>) -> Vec<SharedFields> {
        let (mut lineage, mut next) = (Vec::new(), span);
        // A chain of tasks can be of any length.
        for _ in 0..limit::DEPTH {
            let Some(mut call) = next.and_then(|id| tables.spans.call(id, &mut self.owner)) else {
                break;
            };
            if !call.site.fields().is_empty() {
                lineage.push(self.spare_details.of(&mut call).share_fields());
            }
            next = call.parent;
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
        self.stack.advance(now);
        self.end(tables, span, position, false);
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
            let ended = stack.end(position, &mut nodes);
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
