//! One thread's open entries. Time comes in as an argument.
//!
//! Guards that are held across awaits make the stack deep, and leave it in any order. So no step
//! searches or shifts all of it.

use std::{mem, sync::atomic::Ordering::Relaxed, thread::panicking};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Counters, Tables,
    nesting::Nesting,
    usage::{Reading, ThreadUsage},
};
use crate::{
    profile::{Measured, Nanos},
    record::{
        row::{Enclosing, RowId, Site},
        span::{Call, Span, SpanHint, SpanId, SpanTable},
    },
};

/// So many frames are searched. Those above them are in an index.
const SEARCHED: usize = 32;
/// A longer time between two events may be that of a clock which is paused or has stepped back.
const LONGEST_USUAL_NANOS: u64 = 2_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameState {
    /// It is under way and counts, is among the `SEARCHED` frames, and its exit needs nothing but the time.
    Usual,
    /// It is under way.
    Unusual,
    /// The entry was ended from elsewhere. To `tracing` the thread is still inside the span.
    Ended,
    /// It only keeps the frames above it in their positions.
    Removed,
}

/// An enter that has had no exit on this thread.
///
/// The fields that begin at zero stand together, so that few stores make a frame.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Frame {
    pub(crate) span: SpanHint,
    pub(crate) site: Site,
    pub(crate) start: u64,
    /// `None` while the entry does not count: it began during the present pause, or has ended.
    pub(crate) row: Option<RowId>,
    /// How often the layer may have been reloaded before the enter.
    pub(crate) reloads: u32,
    pub(crate) self_time: u64,
    /// Further enters of the same span on this thread. They are ignored, with their exits.
    pub(crate) reentries: u32,
    /// Unless it is under way: how many frames right beneath it are known not to be either.
    inactive_beneath: u32,
    pub(crate) state: FrameState,
    /// A `(blocked)` wait, which `tracing` does not know of.
    pub(crate) is_blocked: bool,
    /// An executor runs inside it. What that wakes is not the span's doing.
    pub(crate) runs_executor: bool,
    /// It began in a destructor during a panic, which is then not the span's failure.
    pub(crate) began_unwinding: bool,
    /// It began while the span's parent was not entered on this thread.
    pub(crate) is_detached: bool,
}

impl Frame {
    #[inline(always)]
    pub(super) fn new(
        span: Span,
        call: &Call,
        now: u64,
        is_detached: bool,
        tables: &Tables,
    ) -> Self {
        Self {
            span: span.hint(),
            site: call.site,
            row: call.row,
            start: now,
            self_time: 0,
            state: FrameState::Usual,
            is_detached,
            is_blocked: false,
            runs_executor: false,
            began_unwinding: false,
            reentries: 0,
            reloads: tables.reloads.load(Relaxed),
            inactive_beneath: 0,
        }
    }

    /// Adds the entry to its row's counters, with `time` for Time.
    #[inline]
    pub(super) fn add_to(&self, counters: &mut Counters, time: u64) {
        counters.time += Nanos::from(time);
        counters.self_time += Nanos::from(self.self_time);
        if self.is_detached {
            counters.detached = true;
            counters.detached_time += Nanos::from(time);
        }
    }

    #[inline]
    pub(crate) fn is_under_way(&self) -> bool {
        matches!(self.state, FrameState::Usual | FrameState::Unusual)
    }

    #[inline]
    fn is_usual(&self) -> bool {
        self.state == FrameState::Usual
    }

    pub(super) fn make_unusual(&mut self) {
        if self.is_usual() {
            self.state = FrameState::Unusual;
        }
    }

    /// Whether the span closed with no exit here.
    pub(crate) fn is_gone(&self, spans: &SpanTable) -> bool {
        !self.is_under_way() && !spans.is_open(self.span.id)
    }
}

/// What an exit has left.
pub(crate) enum Left {
    Entry(Frame),
    Reentry,
    /// No entry of the span was under way on this thread.
    Nothing,
}

#[derive(Clone, Default)]
pub(crate) struct Stack {
    /// The most recently entered is last.
    pub(crate) frames: Vec<Frame>,
    /// The time of the last event. Self is charged up to here.
    pub(crate) last: u64,
    /// Such a thread enters its caller's span to run a query. Those entries do not count: the query does.
    pub(crate) is_sqlx_worker: bool,
    /// A frame beneath this position needs no index and no usage.
    usual_depth: usize,
    /// The positions of each span's frames from `SEARCHED` on, in order.
    index: FxHashMap<SpanId, SmallVec<[usize; 1]>>,
    nesting: Nesting,
    usage: Option<Box<ThreadUsage>>,
}

impl Stack {
    pub(super) fn of_this_thread(measured: Measured, name: Option<&str>) -> Self {
        let is_sqlx_worker = name.is_some_and(|name| name.starts_with("sqlx-sqlite-worker"));
        let measures_usage = measured.cpu || measured.memory;
        let usage = || Box::new(ThreadUsage::of_this_thread(measured));
        Self {
            is_sqlx_worker,
            usual_depth: if measures_usage || is_sqlx_worker {
                0
            } else {
                SEARCHED
            },
            usage: measures_usage.then(usage),
            ..Self::default()
        }
    }

    /// The entries that are under way, the innermost first.
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Frame> {
        self.frames
            .iter()
            .rev()
            .filter(|frame| frame.is_under_way())
    }

    #[inline]
    pub(crate) fn innermost(&mut self) -> Option<&mut Frame> {
        if self.frames.last()?.is_under_way() {
            return self.frames.last_mut();
        }
        self.search_innermost()
    }

    #[cold]
    fn search_innermost(&mut self) -> Option<&mut Frame> {
        self.pop_removed();
        let top = self.frames.len().checked_sub(1)?;
        let mut end = top + 1;
        while end > 0 && !self.frames[end - 1].is_under_way() {
            end -= 1 + self.frames[end - 1].inactive_beneath as usize;
        }
        if end <= top {
            self.frames[top].inactive_beneath = (top - end) as u32;
        }
        self.frames[..end].last_mut()
    }

    /// The span that the `Registry` would take as a new span's parent. It may have closed.
    #[inline]
    pub(crate) fn current(&mut self) -> Option<SpanId> {
        let top = self.frames.last()?;
        if top.is_usual() && !top.is_blocked {
            return Some(top.span.id);
        }
        self.search_current()
    }

    /// As [`SpanTable::get`], and quicker for the span on top.
    #[inline(always)]
    pub(crate) fn find<'t>(&self, id: SpanId, tables: &'t Tables) -> Option<Span<'t>> {
        let top = self.frames.last().map(|top| top.span);
        #[allow(unsafe_code)]
        // SAFETY: a thread belongs to one recorder, which gives it no other tables and spans than its own.
        unsafe {
            tables.spans.find(id, top)
        }
    }

    /// Where the span's latest frame is.
    pub(crate) fn position(&self, span: SpanId) -> Option<usize> {
        if let Some(positions) = self.index.get(&span) {
            return positions.last().copied();
        }
        let is_it = |frame: &Frame| frame.span.id == span && frame.state != FrameState::Removed;
        self.frames.iter().take(SEARCHED).rposition(is_it)
    }

    /// Where the span's entry is, if one is under way.
    pub(crate) fn entry_of(&self, span: SpanId) -> Option<usize> {
        let position = self.position(span)?;
        self.frames[position].is_under_way().then_some(position)
    }

    /// Returns whether the span's entry is under way here, which then takes the enter for its own.
    pub(super) fn enter_again(&mut self, span: SpanId) -> bool {
        let Some(position) = self.entry_of(span) else {
            return false;
        };
        let frame = &mut self.frames[position];
        frame.reentries = frame.reentries.saturating_add(1);
        frame.make_unusual();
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

    /// As [`Stack::advance`], if a usual entry can begin `now`: there is no entry, or a usual one is on top.
    /// Returns that one's span.
    #[inline(always)]
    pub(super) fn try_usual_advance(&mut self, now: u64) -> Option<Option<SpanId>> {
        let passed = self.usual_time_until(now)?;
        if self.frames.len() >= self.usual_depth {
            return None;
        }
        let span = match self.frames.last_mut() {
            Some(top) if top.is_usual() => {
                top.self_time += passed;
                Some(top.span.id)
            }
            Some(_) => return None,
            None => None,
        };
        self.last = now;
        Some(span)
    }

    /// As [`Stack::advance`] and [`Stack::leave`], if the span's entry is on top and is a usual one.
    #[inline(always)]
    pub(super) fn try_usual_leave(&mut self, span: SpanId, now: u64) -> Option<Frame> {
        let passed = self.usual_time_until(now)?;
        let is_it = |top: &mut Frame| top.span.id == span && top.is_usual();
        let mut frame = self.frames.pop_if(is_it)?;
        frame.self_time += passed;
        self.last = now;
        Some(frame)
    }

    /// `None` in a pause, or after a step back of the clock.
    #[inline(always)]
    fn usual_time_until(&self, now: u64) -> Option<u64> {
        Some(now.wrapping_sub(self.last)).filter(|&passed| passed < LONGEST_USUAL_NANOS)
    }

    pub(crate) fn measures_usage(&self) -> bool {
        self.usage.is_some()
    }

    /// Charges usage up to `reading`, or as far as another thread can tell.
    pub(crate) fn advance_usage(&mut self, reading: Option<Reading>, is_paused: bool) {
        if let Some(usage) = &mut self.usage {
            let reading = reading.unwrap_or_else(|| usage.read_from_outside());
            usage.advance(reading, is_paused);
        }
    }

    /// The frame is made right where it goes, which saves a copy. After [`Stack::try_usual_advance`] nothing
    /// more is needed. Otherwise [`Stack::check_top`] must follow.
    #[inline(always)]
    pub(super) fn begin_entry(&mut self, frame: impl FnOnce() -> Frame, spans: &SpanTable) {
        while self.frames.len() == self.frames.capacity() {
            self.compact(spans);
        }
        let frame = frame();
        self.frames.push(frame);
        if frame.row.is_none_or(RowId::is_overflowed) {
            self.make_top_unusual();
        }
    }

    pub(super) fn check_top(&mut self) {
        let is_taken_as_usual = self.frames.last().is_some_and(Frame::is_usual);
        if is_taken_as_usual && (self.frames.len() > self.usual_depth || panicking()) {
            self.make_top_unusual();
        }
    }

    /// Takes an entry out of the nesting and the usage, of which `counters` gets its part. Returns what
    /// it adds to Time up to the last event.
    pub(super) fn end_nesting_and_usage(
        &mut self,
        frame: &Frame,
        row: RowId,
        counters: &mut Counters,
    ) -> u64 {
        let since = if row.is_overflowed() {
            self.nesting.end_entry(row)
        } else {
            Some(frame.start)
        };
        if let Some(usage) = &mut self.usage {
            let of_row = counters.usage.get_or_insert_default();
            usage.end_entry(frame.span.id, since.is_some(), of_row);
        }
        since.map_or(0, |since| self.last - since)
    }

    /// Takes back the span's latest enter, and its frame with the first.
    pub(crate) fn leave(&mut self, span: SpanId) -> Left {
        let Some(position) = self.position(span) else {
            return Left::Nothing;
        };
        let frame = &mut self.frames[position];
        let was_under_way = frame.is_under_way();
        let left = if frame.reentries > 0 {
            frame.reentries -= 1;
            Left::Reentry
        } else {
            Left::Entry(self.remove(position))
        };
        if was_under_way { left } else { Left::Nothing }
    }

    /// For an entry that is ended from elsewhere. Returns its frame as it was.
    pub(super) fn mark_ended(&mut self, position: usize) -> Frame {
        self.deactivate(position, FrameState::Ended)
    }

    pub(crate) fn remove(&mut self, position: usize) -> Frame {
        let frame = self.deactivate(position, FrameState::Removed);
        if position >= SEARCHED
            && let Some(positions) = self.index.get_mut(&frame.span.id)
        {
            positions.retain(|other| *other != position);
            if positions.is_empty() {
                self.index.remove(&frame.span.id);
            }
        }
        self.pop_removed();
        frame
    }

    /// For a reset: no entry counts until it is started again.
    pub(super) fn stop_counting(&mut self) {
        for frame in &mut self.frames {
            frame.row = None;
            frame.make_unusual();
        }
        self.nesting = Nesting::default();
        if let Some(usage) = &mut self.usage {
            usage.forget_entries();
        }
    }

    /// Empties the stack, so that the frames can be [put back](Self::put_back) one by one.
    pub(super) fn take_frames(&mut self) -> Vec<Frame> {
        self.index.clear();
        let mut frames = mem::take(&mut self.frames);
        frames.retain(|frame| frame.state != FrameState::Removed);
        frames
    }

    pub(super) fn put_back(&mut self, frame: Frame) {
        self.frames.push(Frame {
            inactive_beneath: 0,
            ..frame
        });
        let position = self.frames.len() - 1;
        if position >= SEARCHED {
            self.index.entry(frame.span.id).or_default().push(position);
        }
    }

    /// A guard that moved to another thread leaves its frame here for good. Once such spans have
    /// closed, one of them hides those beneath it as well as many do, so the rest can go.
    #[cold]
    #[inline(never)]
    pub(crate) fn compact(&mut self, spans: &SpanTable) {
        let mut frames = self.take_frames();
        frames.dedup_by(|above, beneath| above.is_gone(spans) && beneath.is_gone(spans));
        // With as much room again, the pushes until the next time pay for this one.
        self.frames.reserve(2 * frames.len().max(4));
        for frame in frames {
            self.put_back(frame);
        }
    }

    #[cold]
    #[inline(never)]
    fn make_top_unusual(&mut self) {
        let Some(mut frame) = self.frames.pop() else {
            return;
        };
        frame.began_unwinding = panicking();
        frame.make_unusual();
        self.put_back(frame);
        let Some(row) = frame.row else { return };
        if row.is_overflowed() {
            self.nesting.begin_entry(row, frame.start);
        }
        if let Some(usage) = &mut self.usage {
            usage.begin_entry(frame.span.id);
        }
    }

    #[cold]
    #[inline(never)]
    fn search_current(&mut self) -> Option<SpanId> {
        self.pop_removed();
        let is_span = |frame: &&Frame| !frame.is_blocked && frame.state != FrameState::Removed;
        Some(self.frames.iter().rfind(is_span)?.span.id)
    }

    /// Returns the frame as it was.
    fn deactivate(&mut self, position: usize, state: FrameState) -> Frame {
        let frame = &mut self.frames[position];
        let before = *frame;
        (frame.row, frame.state) = (None, state);
        before
    }

    fn pop_removed(&mut self) {
        let is_removed = |top: &mut Frame| top.state == FrameState::Removed;
        while self.frames.pop_if(is_removed).is_some() {}
    }
}

impl Enclosing for Stack {
    fn site_in(&self, row: RowId) -> Option<Site> {
        Some(self.entries().find(|frame| frame.row == Some(row))?.site)
    }
}
