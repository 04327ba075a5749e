//! Gives a call its row, at its first entry or that of a descendant.

use std::mem;

use smallvec::SmallVec;

use super::{Stack, Tables, Thread};
use crate::record::{
    row::{Place, RowCache, RowId},
    span::{Call, Span, SpanId, SpareDetails},
};

impl Thread {
    /// Gives a span its row when its parent is not the innermost entry. Returns
    /// whether the entry is detached, and a span to release.
    pub(super) fn place_elsewhere(
        &mut self,
        tables: &Tables,
        span: Span,
    ) -> Option<(bool, Option<SpanId>)> {
        if tables.nests_by_stack {
            return self.place_on_stack(tables, span);
        }
        let mut call = span.call(&mut self.owner)?;
        let is_new = call.row.is_none();
        // One that closed before the span had a row is no parent at all.
        let parent = call
            .parent
            .filter(|&id| !is_new || tables.spans.is_open(id));
        call.parent = parent;
        let is_inside = |parent| (self.stack.entries()).any(|f| f.span.id == parent);
        let is_detached = parent.is_some_and(|parent| !is_inside(parent));
        let lets_go = is_detached && ends_long_chain(&call);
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
                let stack = &self.stack;
                row =
                    (call.row).or_else(|| Some(place(&mut call, row, tables, cache, spare, stack)));
            }
        }
    }

    /// Under `nest=stack`, the span that a call first runs in becomes its parent.
    fn place_on_stack(&mut self, tables: &Tables, span: Span) -> Option<(bool, Option<SpanId>)> {
        let mut call = span.call(&mut self.owner)?;
        let mut outer = self.stack.entries();
        if let Some(row) = call.row {
            let above = self.cache.parent_of(&tables.rows, row);
            let has_parent = above.is_some() && !row.is_overflowed();
            return Some((has_parent && !outer.any(|frame| frame.row == above), None));
        }
        let beneath = outer.next().map(|frame| frame.span.id);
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

/// Whether [`Thread::place_elsewhere`] would change nothing.
#[inline(always)]
pub(super) fn is_placed_for_good(call: &Call, tables: &Tables) -> bool {
    call.row.is_some() && !tables.nests_by_stack && !ends_long_chain(call)
}

/// In a chain of tasks that each spawn the next, the last would keep all others open.
#[inline(always)]
fn ends_long_chain(call: &Call) -> bool {
    call.depth == u8::MAX && call.holds_parent()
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
            let row = cache.labelled_row(&tables.rows, place, stack, |at| details.fields.label(at));
            details.fields.drop_if_only_labels();
            spare.recycle_unless_fields(&mut call.details);
            row
        }
    };
    call.row = Some(row);
    row
}
