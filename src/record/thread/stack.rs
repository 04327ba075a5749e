//! One thread's open entries, and the arithmetic of an exit. Time comes in as an argument.

use std::{mem, thread::panicking};

use super::{
    Counters,
    nesting::Nesting,
    usage::{Reading, ThreadUsage},
};
use crate::{
    profile::{Measured, Nanos},
    record::{
        row::{Enclosing, RowId, Site},
        span::{Bookmark, Span, SpanId, SpanTable},
    },
};

/// An enter that has had no exit on this thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(crate) span: Bookmark,
    pub(crate) site: Site,
    /// `None` while the entry does not count: it began during the present pause, or is over.
    pub(crate) row: Option<RowId>,
    pub(crate) start: u64,
    pub(crate) self_time: u64,
    /// It counts, outside `(overflow)` and with no usage to measure.
    pub(super) is_plain: bool,
    /// It began while the span's parent was not entered on this thread.
    pub(crate) is_detached: bool,
    /// The entry was ended from elsewhere. To `tracing` the thread is still inside the span.
    pub(crate) is_over: bool,
    /// A `(blocked)` wait, which `tracing` does not know of.
    pub(crate) is_ours: bool,
    /// It began in a destructor during a panic, which is then not the span's failure.
    pub(crate) began_unwinding: bool,
    /// Further enters of the same span on this thread. They are ignored, with their exits.
    pub(crate) reentries: u32,
    /// How often the layer may have been reloaded before the enter.
    pub(crate) reloads: u32,
}

impl Frame {
    /// One that does not count.
    #[inline(always)]
    pub(super) fn new(span: Span, site: Site, now: u64, reloads: u32) -> Self {
        Self {
            span: span.bookmark(),
            site,
            row: None,
            start: now,
            self_time: 0,
            is_plain: false,
            is_detached: false,
            is_over: false,
            is_ours: false,
            began_unwinding: false,
            reentries: 0,
            reloads,
        }
    }

    /// Adds the entry to its row's counters, with `time` for Time.
    #[inline(always)]
    pub(super) fn add_to(&self, counters: &mut Counters, time: u64) {
        counters.time += Nanos::from(time);
        counters.self_time += Nanos::from(self.self_time);
        if self.is_detached {
            counters.detached_time += Nanos::from(time);
        }
    }

    pub(super) fn stop_counting(&mut self) {
        (self.row, self.is_plain) = (None, false);
    }

    /// Whether the span closed with no exit here.
    pub(crate) fn is_gone(&self, spans: &SpanTable) -> bool {
        self.is_over && !spans.at(self.span).is_open()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Stack {
    /// The most recently entered is last.
    pub(crate) frames: Vec<Frame>,
    /// The time of the last event. Self is charged up to here.
    pub(crate) last: u64,
    nesting: Nesting,
    usage: Option<Box<ThreadUsage>>,
}

impl Stack {
    pub(super) fn of_this_thread(measured: Measured) -> Self {
        let usage = || Box::new(ThreadUsage::of_this_thread(measured));
        Self {
            usage: (measured.cpu || measured.memory).then(usage),
            ..Self::default()
        }
    }

    /// The entries that are under way, the innermost first.
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Frame> {
        (self.frames.iter().rev()).filter(|frame| !frame.is_over)
    }

    pub(crate) fn innermost(&mut self) -> Option<&mut Frame> {
        self.frames.iter_mut().rfind(|frame| !frame.is_over)
    }

    #[inline(always)]
    pub(crate) fn top(&self) -> Option<Bookmark> {
        match &self.frames[..] {
            [.., top] => Some(top.span),
            [] => None,
        }
    }

    /// The span that the `Registry` would take as a new span's parent. It may have closed.
    #[inline(always)]
    pub(crate) fn current(&self) -> Option<Bookmark> {
        // It is nearly always the top one, and setting up a loop costs more than testing that.
        #[cold]
        #[inline(never)]
        fn search(frames: &[Frame]) -> Option<Bookmark> {
            Some(frames.iter().rfind(|frame| !frame.is_ours)?.span)
        }
        match &self.frames[..] {
            [.., top] if top.is_ours => search(&self.frames),
            _ => self.top(),
        }
    }

    /// Where the span's latest frame is.
    pub(crate) fn position(&self, span: SpanId) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.span.id == span)
    }

    /// Where the span's entry is, if one is under way.
    pub(crate) fn entry_of(&self, span: SpanId) -> Option<usize> {
        self.position(span).filter(|&at| !self.frames[at].is_over)
    }

    /// Returns whether the span's entry is under way here, which then takes the enter for its own.
    #[cold]
    pub(super) fn enter_again(&mut self, span: SpanId) -> bool {
        let Some(frame) = self.entry_of(span).map(|at| &mut self.frames[at]) else {
            return false;
        };
        frame.reentries = frame.reentries.saturating_add(1);
        true
    }

    /// Charges Self up to `now`. A thread's time never steps back.
    pub(crate) fn advance(&mut self, now: u64) -> u64 {
        let now = now.max(self.last);
        let passed = now - mem::replace(&mut self.last, now);
        if let Some(innermost) = self.innermost() {
            innermost.self_time += passed;
        }
        now
    }

    /// As [`Stack::advance`], if the entry on top is plain. Returns that entry.
    #[inline(always)]
    pub(super) fn advance_within_plain_entry(&mut self, now: u64) -> Option<&Frame> {
        match &mut self.frames[..] {
            [.., top] if top.is_plain && now >= self.last => {
                top.self_time += now - mem::replace(&mut self.last, now);
                Some(top)
            }
            _ => None,
        }
    }

    /// As [`Stack::advance`], if there is no entry and no usage to measure. Returns whether so.
    #[inline(always)]
    pub(super) fn advance_outside_entries(&mut self, now: u64) -> bool {
        let is_outside = self.frames.is_empty() && self.usage.is_none() && now >= self.last;
        if is_outside {
            self.last = now;
        }
        is_outside
    }

    pub(crate) fn measures_usage(&self) -> bool {
        self.usage.is_some()
    }

    /// Charges usage up to `reading`, or as far as another thread can tell.
    #[inline(never)]
    pub(crate) fn advance_usage(&mut self, reading: Option<Reading>, is_paused: bool) {
        if let Some(usage) = &mut self.usage {
            let reading = reading.unwrap_or_else(|| usage.read_from_outside());
            usage.advance(reading, is_paused);
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, frame: Frame, spans: &SpanTable) {
        while self.frames.len() == self.frames.capacity() {
            self.make_room(spans);
        }
        self.frames.push(frame);
        if !frame.is_plain || frame.row.is_some_and(RowId::is_overflowed) || panicking() {
            self.note_circumstances();
        }
    }

    /// Takes the entry at `position` out of the nesting and the usage, of which `counters` gets its
    /// part. Returns what it adds to Time up to the last event.
    pub(super) fn leave_circumstances(
        &mut self,
        position: usize,
        row: RowId,
        counters: &mut Counters,
    ) -> u64 {
        let frame = &self.frames[position];
        let since = match row.is_overflowed() {
            true => self.nesting.end_entry(row),
            false => Some(frame.start),
        };
        if let Some(usage) = &mut self.usage {
            usage.end_entry(
                frame.span.id,
                since.is_some(),
                counters.usage.get_or_insert_default(),
            );
        }
        since.map_or(0, |since| self.last - since)
    }

    /// Takes back the frame's latest enter, and the frame with its first. Returns whether its entry
    /// was under way.
    #[cold]
    pub(crate) fn leave(&mut self, position: usize) -> bool {
        let is_inside = !self.frames[position].is_over;
        match &mut self.frames[position].reentries {
            0 => _ = self.frames.remove(position),
            reentries => *reentries -= 1,
        }
        is_inside
    }

    /// For a reset: no entry counts until it is started again.
    pub(super) fn stop_counting(&mut self) {
        self.frames.iter_mut().for_each(Frame::stop_counting);
        self.nesting = Nesting::default();
        (self.usage.iter_mut()).for_each(|usage| usage.forget_entries());
    }

    /// What only some entries need, for the one that has just begun.
    #[cold]
    #[inline(never)]
    fn note_circumstances(&mut self) {
        let Some(frame) = self.frames.last_mut() else {
            return;
        };
        (frame.is_plain, frame.began_unwinding) = (false, panicking());
        if let Some(row) = frame.row {
            if row.is_overflowed() {
                self.nesting.begin_entry(row, frame.start);
            }
            (self.usage.iter_mut()).for_each(|usage| usage.begin_entry(frame.span.id));
        }
    }

    /// A guard that moved to another thread leaves its frame here for good. Once such spans have
    /// closed, one of them hides those beneath it as well as many do, so the rest can go.
    #[cold]
    #[inline(never)]
    fn make_room(&mut self, spans: &SpanTable) {
        (self.frames).dedup_by(|above, beneath| above.is_gone(spans) && beneath.is_gone(spans));
        // With as much room again, the pushes until the next time pay for this one.
        self.frames.reserve(self.frames.len().max(8));
    }
}

impl Enclosing for Stack {
    fn site_in(&self, row: RowId) -> Option<Site> {
        Some(self.entries().find(|frame| frame.row == Some(row))?.site)
    }
}
