//! How an entry begins and ends on a thread.
//!
//! `begin_entry` and `end_entry` do the work. `enter` and `exit` prepare for them in any case. The
//! `try_usual` functions do so in far fewer instructions, or decline. They are not for a panic.

use std::thread::panicking;

use super::{
    Polling, ShortChildren, Tables, Thread,
    placing::{is_placed_for_good, place},
    resuming::Resuming,
    stack::{Frame, FrameState, Left, Stack},
};
use crate::{
    profile::limit::LONG_POLL_NANOS,
    record::span::{Call, Entries, Span, SpanId},
};

impl Thread {
    /// For a span that is not running: right within its parent's entry, or outside all spans, as a task
    /// is polled.
    #[inline(always)]
    pub(crate) fn try_usual_enter(&mut self, tables: &Tables, id: SpanId, now: u64) -> bool {
        let Some(span) = self.find(id, tables) else {
            return false;
        };
        self.begin_entry(
            tables,
            span,
            now,
            #[inline(always)]
            |call, stack, gathered| {
                let beneath = stack.try_usual_advance(now)?;
                if call.is_entered() {
                    return None;
                }
                if SpanId::bits_of(call.parent) == SpanId::bits_of(beneath) {
                    return Some(false);
                }
                (beneath.is_none() && is_placed_for_good(call, gathered, tables)).then_some(true)
            },
        )
    }

    /// The slot of a span, which may have closed.
    #[inline(always)]
    pub(crate) fn find<'t>(&self, id: SpanId, tables: &'t Tables) -> Option<Span<'t>> {
        #[allow(unsafe_code)]
        // SAFETY: a thread belongs to one recorder, which gives it no other tables and spans than its own.
        unsafe {
            tables.spans.find(id, self.latest_span)
        }
    }

    /// At the stack's last event. Returns a span to which this one has given up its reference, for the
    /// caller to release.
    pub(crate) fn enter(&mut self, tables: &Tables, span: Span, is_paused: bool) -> Option<SpanId> {
        let now = self.stack.last;
        let mut call = span.call(&mut self.owner)?;
        if call.is_entered() && self.stack.enter_again(span.id) {
            return None;
        }
        if is_paused || self.stack.is_sqlx_worker {
            let mut frame = Frame::new(span, &call, now, false, tables);
            frame.row = None;
            if self.stack.is_sqlx_worker {
                frame.state = FrameState::Ended;
            } else {
                call.add_thread();
            }
            self.stack.begin_entry(|| frame, &tables.spans);
            return None;
        }
        let is_within_parent = call.parent == self.stack.innermost().map(|frame| frame.span.id);
        drop(call);
        let placed = (!is_within_parent).then(|| self.place_elsewhere(tables, span));
        let placed = placed.unwrap_or_default();
        if self.begin_entry(tables, span, now, |_, _, _| Some(placed.is_detached)) {
            self.stack.check_top();
        }
        placed.released
    }

    /// Returns false if the call is another thread's, or `is_detached` has no answer.
    #[inline(always)]
    fn begin_entry(
        &mut self,
        tables: &Tables,
        span: Span,
        now: u64,
        is_detached: impl FnOnce(&Call, &mut Stack, &ShortChildren) -> Option<bool>,
    ) -> bool {
        let Some(mut call) = span.call(&mut self.owner) else {
            return false;
        };
        let Some(is_detached) = is_detached(&call, &mut self.stack, &self.short_children) else {
            return false;
        };
        let is_like_others = call.entries == Entries::of(is_detached);
        if is_like_others || call.has_begun() {
            let waited = if is_like_others {
                call.begin_later_entry(now, self.exits)
            } else {
                let (awaiting, spare) = (&tables.awaiting, &mut self.spare_details);
                call.begin_other_entry(now, self.exits, !is_detached, awaiting, spare)
            };
            let frame = || Frame::new(span, &call, now, is_detached, tables);
            self.stack.begin_entry(frame, &tables.spans);
            if waited >= Polling::least_gap() {
                let resuming = Resuming {
                    stalls: &mut self.stalls,
                    spare: &mut self.spare_details,
                    thread: self.shown_number,
                    exits: self.exits,
                };
                if resuming.explain(&mut call, tables) && self.stack.frames.len() > 1 {
                    drop(call);
                    self.note_executor(tables);
                    return true;
                }
            }
            // Dropped here, it is not joined with the ways that return false.
            drop(call);
            return true;
        }

        let above = if is_detached {
            let row = self.short_children.row_of(call.parent);
            call.may_be_gathered = row.is_some() && !call.has_loose_parent;
            row
        } else {
            self.stack.innermost().and_then(|frame| frame.row)
        };
        let row = match call.row {
            Some(row) => row,
            None => {
                let (cache, spare) = (&mut self.cache, &mut self.spare_details);
                place(&mut call, above, tables, cache, spare, &self.stack)
            }
        };
        call.begin(now, is_detached);
        self.nodes.of(row).counters.begin_call(now);
        let parent = match call.parent {
            Some(id) if tables.explains && !call.may_be_gathered => self.stack.find(id, tables),
            _ => None,
        };
        let frame = || Frame::new(span, &call, now, is_detached, tables);
        self.stack.begin_entry(frame, &tables.spans);
        drop(call);
        if let Some(mut parent) = parent.and_then(|parent| parent.call(&mut self.owner)) {
            let children = &mut self.spare_details.of(&mut parent.details).children;
            children.add_open(is_detached);
            children.latest_start = now;
        }
        true
    }

    /// For the entry on top.
    #[inline(always)]
    pub(crate) fn try_usual_exit(&mut self, tables: &Tables, id: SpanId, now: u64) -> bool {
        let Some(frame) = self.stack.try_usual_leave(id, now) else {
            return false;
        };
        self.latest_span = Some(frame.span);
        #[allow(unsafe_code)]
        // SAFETY: this thread's stack has only spans of its own recorder.
        let span = unsafe { tables.spans.at(frame.span) };
        self.end_entry(tables, span, &frame, now, now - frame.start);
        true
    }

    /// At the stack's last event. Returns whether the thread was inside the span.
    pub(crate) fn exit(&mut self, tables: &Tables, span: Span) -> bool {
        self.latest_span = Some(span.hint());
        let frame = match self.stack.leave(span.id) {
            Left::Entry(frame) => frame,
            Left::Reentry => return true,
            Left::Nothing => return false,
        };
        if panicking()
            && !frame.began_unwinding
            && let Some(mut call) = span.call(&mut self.owner)
        {
            call.fail();
        }
        self.end_any_entry(tables, span, &frame);
        true
    }

    /// Ends an entry for which this thread has seen no exit.
    pub(crate) fn end_without_exit(&mut self, tables: &Tables, position: usize, now: u64) {
        let frame = &self.stack.frames[position];
        if frame.is_under_way()
            && let Some(span) = tables.spans.get(frame.span.id)
        {
            self.extras.stray_entries += u64::from(frame.row.is_some());
            self.stack.advance(now);
            let frame = self.stack.mark_ended(position);
            self.end_any_entry(tables, span, &frame);
        }
    }

    fn end_any_entry(&mut self, tables: &Tables, span: Span, frame: &Frame) {
        let mut time = 0;
        if let Some(row) = frame.row {
            let counters = &mut self.nodes.of(row).counters;
            time = self.stack.end_nesting_and_usage(frame, row, counters);
        }
        self.end_entry(tables, span, frame, self.stack.last, time);
    }

    /// Tells the call and the row, and adds `time` to Time.
    #[inline(always)]
    fn end_entry(&mut self, tables: &Tables, span: Span, frame: &Frame, now: u64, time: u64) {
        let mut call = span.call(&mut self.owner);
        self.exits = self.exits.wrapping_add(1);
        let Some(row) = frame.row else {
            if let Some(call) = &mut call {
                call.thread = self.shown_number;
                call.remove_thread();
            }
            return;
        };
        self.last_row = Some(row);
        if let Some(call) = &mut call {
            call.thread = self.shown_number;
            call.end_entry(now, self.exits, frame.self_time, frame.is_detached);
        }
        drop(call);
        let (node, length) = (self.nodes.of(row), now - frame.start);
        frame.add_to(&mut node.counters, time);
        if length >= LONG_POLL_NANOS {
            self.stalls
                .add_long_entry(frame.start..now, row, &tables.executor);
        }
        node.samples.add_entry_time(length, row, &tables.histograms);
    }
}
