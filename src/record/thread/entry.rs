//! How an entry begins and ends on a thread.

use std::{sync::atomic::Ordering::Relaxed, thread::panicking};

use super::{
    Nodes, Tables, Thread,
    placing::{is_placed_for_good, place},
    stack::Frame,
};
use crate::{
    profile::Nanos,
    record::{
        row::RowId,
        span::{Bookmark, Call, Span, SpanId},
    },
    sync::Owner,
};

/// What an entry begins on top of.
#[derive(Clone, Copy)]
struct Beneath {
    /// Likely to be the parent.
    span: Option<Bookmark>,
    /// Where a span with no row is placed.
    row: Option<RowId>,
    is_plain: bool,
}

impl Thread {
    /// The usual enters, of a span at hand that is not running: right within its parent's plain entry,
    /// or outside all spans, as a task is polled. Returns whether it was one.
    #[inline(always)]
    pub(crate) fn enter_plainly(&mut self, tables: &Tables, span: Span, now: u64) -> bool {
        if let Some(&Frame { span: top, row, .. }) = self.stack.advance_within_plain_entry(now) {
            let is_within = |call: &Call| call.parent == Some(top.id) && !call.is_entered();
            let beneath = Beneath {
                span: Some(top),
                row,
                is_plain: true,
            };
            return self.begin_entry(tables, span, now, beneath, |call| {
                is_within(call).then_some(false)
            });
        }
        let is_detached = |call: &Call| {
            let is_placed = call.parent.is_none() || is_placed_for_good(call, tables);
            (is_placed && !call.is_entered()).then_some(call.parent.is_some())
        };
        let beneath = Beneath {
            span: None,
            row: None,
            is_plain: true,
        };
        self.stack.advance_outside_entries(now)
            && self.begin_entry(tables, span, now, beneath, is_detached)
    }

    /// Begins an entry at `now`, the stack's last event, if the span is at hand and `is_detached` has
    /// an answer. Returns whether it did.
    #[inline(always)]
    fn begin_entry(
        &mut self,
        tables: &Tables,
        span: Span,
        now: u64,
        beneath: Beneath,
        is_detached: impl FnOnce(&Call) -> Option<bool>,
    ) -> bool {
        let Some(mut call) = span.call(&mut self.owner) else {
            return false;
        };
        let Some(is_detached) = is_detached(&call) else {
            return false;
        };
        let row = match call.row {
            Some(row) => row,
            None => {
                let (cache, spare) = (&mut self.cache, &mut self.spare_details);
                place(&mut call, beneath.row, tables, cache, spare, &self.stack)
            }
        };
        let mut frame = Frame::new(span, call.site, now, tables.reloads.load(Relaxed));
        (frame.row, frame.is_plain, frame.is_detached) = (Some(row), beneath.is_plain, is_detached);
        self.stack.push(frame, &tables.spans);

        let counters = &mut self.nodes.of(row).counters;
        if is_detached {
            counters.detached = true;
        }
        if call.has_begun() {
            let waited = call.begin_later_entry(now, is_detached, &mut self.spare_details);
            counters.waiting += Nanos::from(waited);
            return true;
        }
        call.begin(now, is_detached);
        counters.begin_call(now);
        let parent = call.parent.filter(|_| tables.explains);
        drop(call);
        if let Some(parent) = parent.and_then(|id| tables.spans.find(id, beneath.span))
            && let Some(mut parent) = parent.call(&mut self.owner)
        {
            self.spare_details.of(&mut parent.details).children.open += 1;
        }
        true
    }

    /// Takes an enter of any kind at the stack's last event. Returns a span that no longer has this
    /// one's hold on it, for the caller to release.
    pub(crate) fn enter(&mut self, tables: &Tables, span: Span, is_paused: bool) -> Option<SpanId> {
        let mut call = span.call(&mut self.owner)?;
        if call.is_entered() && self.stack.enter_again(span.id) {
            return None;
        }
        if is_paused {
            call.add_thread();
            let frame = Frame::new(
                span,
                call.site,
                self.stack.last,
                tables.reloads.load(Relaxed),
            );
            self.stack.push(frame, &tables.spans);
            return None;
        }
        let beneath = self.stack.innermost().copied();
        let is_within_parent = call.parent == beneath.map(|frame| frame.span.id);
        drop(call);
        let (is_detached, released) = match is_within_parent {
            true => (false, None),
            false => self.place_elsewhere(tables, span)?,
        };
        let beneath = Beneath {
            span: None,
            row: beneath.and_then(|frame| frame.row),
            is_plain: !self.stack.measures_usage(),
        };
        self.begin_entry(tables, span, self.stack.last, beneath, |_| {
            Some(is_detached)
        });
        released
    }

    /// The usual exit: of the plain entry on top. Returns whether it was one, and leaves its span in `left`.
    #[inline(always)]
    pub(crate) fn exit_plainly(
        &mut self,
        tables: &Tables,
        span: SpanId,
        now: u64,
        left: &mut Option<Bookmark>,
    ) -> bool {
        if panicking() {
            return false;
        }
        match self.stack.advance_within_plain_entry(now) {
            Some(&top) if top.span.id == span && top.reentries == 0 => {
                self.stack.frames.pop();
                *left = Some(top.span);
                end_entry(
                    &top,
                    now,
                    now - top.start,
                    tables,
                    &mut self.owner,
                    &mut self.nodes,
                );
                true
            }
            _ => false,
        }
    }

    /// Takes an exit of any kind at the stack's last event. Returns whether the thread was inside.
    pub(crate) fn exit(&mut self, tables: &Tables, span: SpanId) -> bool {
        let Some(position) = self.stack.position(span) else {
            return false;
        };
        let frame = &self.stack.frames[position];
        if frame.reentries == 0 && !frame.is_over {
            if panicking()
                && !frame.began_unwinding
                && let Some(mut call) = tables.spans.at(frame.span).call(&mut self.owner)
            {
                call.set_failed(true);
            }
            self.end_entry(tables, position);
        }
        self.stack.leave(position)
    }

    fn end_entry(&mut self, tables: &Tables, position: usize) {
        let Self {
            stack,
            owner,
            nodes,
            ..
        } = self;
        let time = (stack.frames[position].row).map_or(0, |row| {
            stack.leave_circumstances(position, row, &mut nodes.of(row).counters)
        });
        end_entry(
            &stack.frames[position],
            stack.last,
            time,
            tables,
            owner,
            nodes,
        );
    }

    /// Ends an entry for which this thread has seen no exit.
    #[cold]
    pub(crate) fn end_stray(&mut self, tables: &Tables, position: usize, now: u64) {
        let frame = &self.stack.frames[position];
        if frame.is_over {
            return;
        }
        self.extras.stray_entries += u64::from(frame.row.is_some());
        self.stack.advance(now);
        self.end_entry(tables, position);
        let frame = &mut self.stack.frames[position];
        frame.stop_counting();
        frame.is_over = true;
    }
}

/// Tells the call and the row that an entry ends at `now`, and adds `time` to Time.
#[inline(always)]
fn end_entry(
    frame: &Frame,
    now: u64,
    time: u64,
    tables: &Tables,
    owner: &mut Owner,
    nodes: &mut Nodes,
) {
    let call = tables.spans.at(frame.span).call(owner);
    let Some(row) = frame.row else {
        return call.into_iter().for_each(|mut call| {
            call.remove_thread();
            call.sign();
        });
    };
    if let Some(mut call) = call {
        call.end_entry(now, frame.self_time, frame.is_detached);
        call.sign();
    }
    let node = nodes.of(row);
    frame.add_to(&mut node.counters, time);
    let spill = node.samples.add_entry_time(now - frame.start);
    nodes.take_spill(spill, row, &tables.histograms);
}
