//! Gives a call its row, at its first entry or that of a descendant.

use smallvec::SmallVec;

use super::{ShortChildren, Stack, Tables, Thread};
use crate::{
    profile::Nanos,
    record::{
        row::{Place, RowCache, RowId},
        span::{Call, Route, Span, SpanId, SpareDetails},
    },
};

#[derive(Default)]
pub(super) struct Placed {
    /// Whether the entry is.
    pub(super) is_detached: bool,
    /// A span to which the call has given up its reference.
    pub(super) released: Option<SpanId>,
}

impl Thread {
    /// For the entry of a span whose parent is not the innermost entry.
    pub(super) fn place_elsewhere(&mut self, tables: &Tables, span: Span) -> Placed {
        if tables.nests_by_stack {
            return self.place_on_stack(tables, span);
        }
        let mut placed = Placed::default();
        let Some(mut call) = span.call(&mut self.owner) else {
            return placed;
        };
        let is_new = call.row.is_none();
        forget_closed_parent(&mut call, tables);
        placed.is_detached = call
            .parent
            .is_some_and(|id| self.stack.entry_of(id).is_none());
        if placed.is_detached && ends_long_chain(&call) {
            placed.released = call.stop_holding_parent();
        }
        drop(call);
        if is_new {
            self.place_with_ancestors(tables, span);
        }
        placed
    }

    /// Takes the parts of `newer`. A call that has a row moves to that of its route, unless it has had a
    /// child, whose row would stay behind.
    pub(crate) fn update_route(&mut self, tables: &Tables, span: Span, newer: &mut Route) {
        let Some(call) = &mut span.call(&mut self.owner) else {
            return;
        };
        let call = &mut **call;
        let details = self.spare_details.of(&mut call.details);
        let route = details.route.get_or_insert_default();
        route.update(newer);
        let (Some(old), Some(route)) = (call.row, route.label()) else {
            return;
        };
        let frame = self.stack.entry_of(span.id);
        let is_running_elsewhere = call.threads_inside > u16::from(frame.is_some());
        let new = self.cache.routed_row(&tables.rows, old, call.site, route);
        if new == old || new.is_overflowed() || is_running_elsewhere || !details.children.are_none()
        {
            return;
        }
        call.row = Some(new);
        if let Some(row) = frame.and_then(|at| self.stack.frames[at].row.as_mut()) {
            *row = new;
        }
        if call.has_begun() {
            let counters = &mut self.nodes.of(old).counters;
            let moved = counters.take_call(Nanos::from(call.self_time), call.first_entry);
            self.nodes.of(new).counters.add(&moved);
        }
    }

    /// Settles the rows of a span and of any ancestors that were never entered.
    fn place_with_ancestors(&mut self, tables: &Tables, span: Span) {
        let mut unplaced = SmallVec::<[Span; 8]>::new();
        let (mut next, mut row) = (Some(span), None);
        while row.is_none()
            && let Some(span) = next
            && let Some(mut call) = span.call(&mut self.owner)
        {
            forget_closed_parent(&mut call, tables);
            row = call.row;
            unplaced.extend(row.is_none().then_some(span));
            next = call.parent.and_then(|parent| tables.spans.get(parent));
        }
        for span in unplaced.iter().rev() {
            if let Some(mut call) = span.call(&mut self.owner) {
                if call.row.is_none() {
                    let (cache, spare) = (&mut self.cache, &mut self.spare_details);
                    place(&mut call, row, tables, cache, spare, &self.stack);
                }
                row = call.row;
            }
        }
    }

    /// Under `nest=stack`, the span that a call first runs in becomes its parent.
    fn place_on_stack(&mut self, tables: &Tables, span: Span) -> Placed {
        let mut placed = Placed::default();
        let Some(mut call) = span.call(&mut self.owner) else {
            return placed;
        };
        let mut outer = self.stack.entries();
        if let Some(row) = call.row {
            let above = self.cache.parent_of(&tables.rows, row);
            let has_parent = above.is_some() && !row.is_overflowed();
            placed.is_detached = has_parent && !outer.any(|frame| frame.row == above);
            return placed;
        }
        placed.released = call.stop_holding_parent();
        call.parent = outer.next().map(|frame| frame.span.id);
        let parent_to_share = call.parent.filter(|_| call.is_shared());
        drop(call);
        if let Some(parent) = parent_to_share.and_then(|id| tables.spans.get(id)) {
            tables.spans.share(parent, &mut self.owner);
        }
        placed
    }
}

/// One that closed before the call had a row is no parent at all.
fn forget_closed_parent(call: &mut Call, tables: &Tables) {
    if call.row.is_none() {
        call.parent.take_if(|&mut id| !tables.spans.is_open(id));
    }
}

/// Whether the call can do without [`Thread::place_elsewhere`].
#[inline]
pub(super) fn is_placed_for_good(call: &Call, gathered: &ShortChildren, tables: &Tables) -> bool {
    let is_known = call.row.is_some() || gathered.row_of(call.parent).is_some();
    is_known && !tables.nests_by_stack && !ends_long_chain(call)
}

/// In a chain of tasks that each spawn the next, the last would keep all others open.
#[inline]
fn ends_long_chain(call: &Call) -> bool {
    call.depth == u8::MAX && call.holds_parent
}

/// Settles the row of `call` under `parent`.
#[inline(always)]
pub(super) fn place(
    call: &mut Call,
    parent: Option<RowId>,
    tables: &Tables,
    cache: &mut RowCache,
    spare: &mut SpareDetails,
    stack: &Stack,
) -> RowId {
    let place = Place {
        parent,
        site: call.site,
    };
    let row = match &mut call.details {
        None => cache.row(&tables.rows, place, stack),
        Some(details) => {
            let mut row =
                cache.labelled_row(&tables.rows, place, stack, |at| details.fields.label(at));
            if let Some(route) = details.route.as_deref().and_then(Route::label) {
                row = cache.routed_row(&tables.rows, row, place.site, route);
            }
            details.fields.drop_if_only_labels();
            spare.recycle_unless_fields(&mut call.details);
            row
        }
    };
    call.row = Some(row);
    row
}
