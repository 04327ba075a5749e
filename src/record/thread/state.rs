//! All that one thread records, and how an entry begins and ends there.

use std::mem;

use smallvec::SmallVec;

use super::{
    Stack,
    nodes::{Node, Nodes},
};
use crate::{
    profile::{Nanos, ThreadName, limit},
    record::{
        row::{Histograms, RowCache, RowId, SharedTree},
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
    pub(crate) fn enter(
        &mut self,
        tables: &Tables,
        span: Span,
        is_paused: bool,
        reloads: u32,
    ) -> Option<SpanId> {
        let mut call = span.call(&mut self.owner)?;
        if call.is_entered()
            && let Some(position) = self.stack.entry_of(span.id)
        {
            let reentries = &mut self.stack.frames[position].reentries;
            *reentries = reentries.saturating_add(1);
            return None;
        }
        let position = self.stack.push(span.id, reloads, &tables.spans);
        if is_paused {
            call.add_thread();
            return None;
        }
        drop(call);
        self.start(tables, span, position)
    }

    /// Lets the entry at `position` count. Returns as [`Thread::enter`] does.
    #[inline(always)]
    pub(crate) fn start(&mut self, tables: &Tables, span: Span, position: usize) -> Option<SpanId> {
        let beneath = self.stack.entries_below(position).next();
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
            None => place(
                &mut call,
                row_beneath,
                tables,
                &mut self.cache,
                &mut self.spare_details,
            ),
        };

        let now = self.stack.last;
        let id = self.nodes.id(row);
        let node = &mut self.nodes[id];
        let waited = call.begin_entry(now, is_detached, &mut self.spare_details);
        let parent = call.parent.filter(|_| tables.explains);
        drop(call);
        node.counters.detached |= is_detached;
        node.begin_entry(now);
        match waited {
            Some(waited) => node.counters.waiting += Nanos::from(waited),
            None => {
                node.counters.begin_call(now);
                if let Some(mut parent) =
                    parent.and_then(|id| tables.spans.call(id, &mut self.owner))
                {
                    self.spare_details.of(&mut parent).children.open += 1;
                }
            }
        }
        self.stack.start(position, row, id, is_detached);
        released
    }

    /// Ends the entry at `position` at the time of the stack's last event. Its frame stays.
    #[inline(always)]
    pub(crate) fn end(&mut self, tables: &Tables, span: Option<Span>, position: usize) {
        let counted = self.stack.end(position, &mut self.nodes);
        if let Some(mut call) = span.and_then(|span| span.call(&mut self.owner)) {
            let frame = &self.stack.frames[position];
            match counted {
                Some(_) => call.end_entry(self.stack.last, frame.self_time, frame.is_detached),
                None => call.remove_thread(),
            }
            call.sign();
        }
        if let Some((node, length)) = counted {
            (self.nodes).add_entry_time(node, length, &tables.histograms);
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
        let span = tables.spans.get(frame.span);
        self.stack.advance(now);
        self.end(tables, span, position);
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
            ended.map(|(node, length)| (nodes[node].row, length))
        });
        let lengths = lengths.collect();
        (nodes.into_iter(), lengths)
    }

    /// Drops all that was counted. The open entries wait to be started again.
    pub(crate) fn clear(&mut self) {
        self.stack.stop_counting();
        (self.nodes, self.cache, self.extras) = Default::default();
    }

    /// Gives a span its row when its parent is not the innermost entry below `position`. Returns
    /// whether the entry is detached, and a span to release.
    #[inline(never)]
    fn place_elsewhere(
        &mut self,
        tables: &Tables,
        span: Span,
        position: usize,
    ) -> Option<(bool, Option<SpanId>)> {
        if tables.nests_by_stack {
            return self.place_on_stack(tables, span, position);
        }
        let mut call = span.call(&mut self.owner)?;
        let is_new = call.row.is_none();
        // One that closed before the span had a row is no parent at all.
        let parent = call
            .parent
            .filter(|&id| !is_new || tables.spans.is_open(id));
        call.parent = parent;
        let is_inside = |parent| (self.stack.entries_below(position)).any(|f| f.span == parent);
        let is_detached = parent.is_some_and(|parent| !is_inside(parent));
        // In a chain of tasks that each spawn the next, the last would keep all others open.
        let lets_go = is_detached && call.depth == u8::MAX && call.holds_parent();
        if lets_go {
            call.set_holds_parent(false);
            call.set_loose_parent(true);
        }
        drop(call);
        if is_new {
            self.place_with_ancestors(tables, span);
        }
        Some((is_detached, parent.filter(|_| lets_go)))
    }

    /// Settles the rows of a span and of any ancestors that were never entered.
    fn place_with_ancestors(&mut self, tables: &Tables, span: Span) {
        let mut unplaced = SmallVec::<[Span; 8]>::new();
        let (mut next, mut row) = (Some(span), None);
        while let Some(span) = next.take() {
            if let Some(call) = span.call(&mut self.owner) {
                row = call.row;
                if row.is_none() {
                    unplaced.push(span);
                    next = call.parent.and_then(|parent| tables.spans.get(parent));
                }
            }
        }
        for span in unplaced.iter().rev() {
            if let Some(mut call) = span.call(&mut self.owner) {
                let (cache, spare) = (&mut self.cache, &mut self.spare_details);
                row = (call.row).or_else(|| Some(place(&mut call, row, tables, cache, spare)));
            }
        }
    }

    /// Under `nest=stack`, the span that a call first runs in becomes its parent.
    fn place_on_stack(
        &mut self,
        tables: &Tables,
        span: Span,
        position: usize,
    ) -> Option<(bool, Option<SpanId>)> {
        let mut call = span.call(&mut self.owner)?;
        let mut outer = self.stack.entries_below(position);
        if let Some(row) = call.row {
            let above = self.cache.parent_of(&tables.rows, row);
            let has_parent = above.is_some() && !row.is_overflowed();
            return Some((has_parent && !outer.any(|frame| frame.row() == above), None));
        }
        let beneath = outer.next().map(|frame| frame.span);
        let released = mem::replace(&mut call.parent, beneath).filter(|_| call.holds_parent());
        call.set_holds_parent(false);
        call.set_loose_parent(true);
        let is_shared = call.is_shared();
        drop(call);
        if let Some(parent) = beneath
            .and_then(|id| tables.spans.get(id))
            .filter(|_| is_shared)
        {
            tables.spans.share(parent, &mut self.owner);
        }
        Some((false, released))
    }
}

/// Settles the row of `call` under `parent`.
#[inline(always)]
fn place(
    call: &mut Call,
    parent: Option<RowId>,
    tables: &Tables,
    cache: &mut RowCache,
    spare: &mut SpareDetails,
) -> RowId {
    let row = match call.details {
        None => cache.row(&tables.rows, parent, call.site),
        Some(_) => place_by_labels(call, parent, tables, cache, spare),
    };
    call.row = Some(row);
    row
}

#[inline(never)]
fn place_by_labels(
    call: &mut Call,
    parent: Option<RowId>,
    tables: &Tables,
    cache: &mut RowCache,
    spare: &mut SpareDetails,
) -> RowId {
    let site = call.site;
    let fields = &mut spare.of(call).fields;
    let row = cache.labelled_row(&tables.rows, parent, site, |index| fields.label(index));
    fields.drop_if_only_labels();
    spare.recycle_unless_fields(call);
    row
}
