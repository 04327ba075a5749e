//! One thread's open entries, and the arithmetic of an exit. Time comes in as an argument.

use super::{
    nodes::{Node, NodeId, Nodes},
    usage::{EntryUsage, Reading, ThreadUsage},
};
use crate::{
    profile::{Measured, Nanos, Usage},
    record::{
        row::{Enclosing, RowId, Site},
        span::{SpanId, SpanTable},
    },
};

/// An enter that has had no exit on this thread.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub(crate) span: SpanId,
    pub(crate) site: Site,
    /// `None` while the entry does not count: it began during the present pause, or is over.
    pub(crate) counts_in: Option<(RowId, NodeId)>,
    pub(crate) start: u64,
    pub(crate) self_time: u64,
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
    pub(super) usage: Option<Box<EntryUsage>>,
}

impl Frame {
    /// One that does not count.
    #[inline(always)]
    pub(super) fn new(span: SpanId, site: Site, now: u64, reloads: u32) -> Self {
        Self {
            span,
            site,
            counts_in: None,
            start: now,
            self_time: 0,
            is_detached: false,
            is_over: false,
            is_ours: false,
            began_unwinding: std::thread::panicking(),
            reentries: 0,
            reloads,
            usage: None,
        }
    }

    #[inline(always)]
    pub(crate) fn row(&self) -> Option<RowId> {
        Some(self.counts_in?.0)
    }

    /// Adds the entry, up to `now`, to its row's counters. `None` if it does not count.
    #[inline(always)]
    pub(super) fn end<'a>(&self, now: u64, nodes: &'a mut Nodes) -> Option<Entry<'a>> {
        let (_, id) = self.counts_in?;
        let node = &mut nodes[id];
        let counted_from = node.end_entry(self.start);
        let time = Nanos::from(counted_from.map_or(0, |from| now - from));
        node.counters.time += time;
        node.counters.self_time += Nanos::from(self.self_time);
        if self.is_detached {
            node.counters.detached_time += time;
        }
        Some(Entry {
            id,
            node,
            length: now - self.start,
            self_time: self.self_time,
            is_detached: self.is_detached,
            is_outermost: counted_from.is_some(),
        })
    }

    /// Whether the span closed with no exit here.
    pub(crate) fn is_gone(&self, spans: &SpanTable) -> bool {
        self.is_over && !spans.is_open(self.span)
    }
}

/// One that has just ended.
pub(super) struct Entry<'a> {
    pub(super) id: NodeId,
    pub(super) node: &'a mut Node,
    pub(super) length: u64,
    pub(super) self_time: u64,
    pub(super) is_detached: bool,
    /// It does not lie within another entry of its row.
    is_outermost: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Stack {
    /// The most recently entered is last.
    pub(crate) frames: Vec<Frame>,
    /// The time of the last event. Self is charged up to here.
    pub(crate) last: u64,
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

    #[inline(always)]
    pub(crate) fn innermost(&mut self) -> Option<&mut Frame> {
        Some(last_where(&mut self.frames, |frame| !frame.is_over)?.1)
    }

    /// The span that the `Registry` would take as a new span's parent. It may have closed.
    #[inline(always)]
    pub(crate) fn current(&mut self) -> Option<SpanId> {
        Some(last_where(&mut self.frames, |frame| !frame.is_ours)?.1.span)
    }

    /// The span's latest frame, with its position.
    #[inline(always)]
    pub(super) fn find(&mut self, span: SpanId) -> Option<(usize, &mut Frame)> {
        last_where(&mut self.frames, move |frame| frame.span == span)
    }

    pub(crate) fn position(&self, span: SpanId) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.span == span)
    }

    /// Where the span's entry is, if one is under way.
    pub(crate) fn entry_of(&self, span: SpanId) -> Option<usize> {
        self.position(span).filter(|&at| !self.frames[at].is_over)
    }

    /// Returns whether the span's entry is under way here, which then takes the enter for its own.
    #[cold]
    pub(super) fn enter_again(&mut self, span: SpanId) -> bool {
        let frame = self.entry_of(span).map(|at| &mut self.frames[at]);
        (frame.map(|frame| frame.reentries = frame.reentries.saturating_add(1))).is_some()
    }

    /// Charges Self up to `now`. A thread's time never steps back.
    #[inline(always)]
    pub(crate) fn advance(&mut self, now: u64) -> u64 {
        let now = now.max(self.last);
        let passed = now - std::mem::replace(&mut self.last, now);
        if let Some(innermost) = self.innermost() {
            innermost.self_time += passed;
        }
        now
    }

    #[inline(always)]
    pub(crate) fn measures_usage(&self) -> bool {
        self.usage.is_some()
    }

    /// Charges usage up to `reading`, or as far as another thread can tell.
    #[inline(never)]
    pub(crate) fn advance_usage(&mut self, reading: Option<Reading>, is_paused: bool) {
        if let Some(usage) = &mut self.usage {
            let innermost = (self.frames.iter_mut().rev()).find_map(|f| f.usage.as_deref_mut());
            let reading = reading.unwrap_or_else(|| usage.read_from_outside());
            usage.advance(reading, innermost.filter(|_| !is_paused));
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, frame: Frame, spans: &SpanTable) {
        while self.frames.len() == self.frames.capacity() {
            self.make_room(spans);
        }
        self.frames.push(frame);
        if self.measures_usage() {
            self.begin_usage();
        }
    }

    /// For an exit that ends no entry: of a span that was entered again, or whose entry is over.
    /// Returns whether the entry is under way.
    #[cold]
    pub(crate) fn leave(&mut self, position: usize) -> bool {
        let is_inside = !self.frames[position].is_over;
        match &mut self.frames[position].reentries {
            0 => self.remove(position),
            reentries => *reentries -= 1,
        }
        is_inside
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, position: usize) {
        if position + 1 == self.frames.len() {
            self.frames.truncate(position);
        } else {
            self.remove_out_of_order(position);
        }
    }

    /// For a reset: no entry counts until it is started again.
    pub(super) fn stop_counting(&mut self) {
        for frame in &mut self.frames {
            (frame.counts_in, frame.usage) = (None, None);
        }
    }

    #[cold]
    fn remove_out_of_order(&mut self, position: usize) {
        self.frames.remove(position);
    }

    #[cold]
    #[inline(never)]
    fn begin_usage(&mut self) {
        let frame = self.frames.last_mut().filter(|f| f.counts_in.is_some());
        if let (Some(usage), Some(frame)) = (&mut self.usage, frame) {
            frame.usage = Some(usage.begin_entry());
        }
    }

    /// Follows [`Frame::end`] of the frame at `position`.
    #[inline(always)]
    pub(super) fn end_usage(&mut self, position: usize, entry: &mut Entry) {
        if self.measures_usage() {
            self.add_usage(position, entry.node, entry.is_outermost);
        }
    }

    #[cold]
    #[inline(never)]
    fn add_usage(&mut self, position: usize, node: &mut Node, is_outermost: bool) {
        let (outer, [frame, inner @ ..]) = self.frames.split_at_mut(position) else {
            return;
        };
        let (Some(usage), Some(entry)) = (&mut self.usage, frame.usage.take()) else {
            return;
        };
        if let Some(outer) = outer.iter_mut().rev().find_map(|f| f.usage.as_deref_mut()) {
            outer.peak_bytes = outer.peak_bytes.max(entry.peak_bytes);
        }
        let inner_peaks = inner
            .iter()
            .filter_map(|f| Some(f.usage.as_ref()?.peak_bytes));
        let mut used = usage.end_entry(entry, inner_peaks.max());
        if !is_outermost {
            used.inclusive = Usage::default();
        }
        node.counters.usage.get_or_insert_default().add(&used);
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
        Some(self.entries().find(|frame| frame.row() == Some(row))?.site)
    }
}

/// It is nearly always the top one, and setting up a loop costs more than testing that.
#[inline(always)]
fn last_where(
    frames: &mut [Frame],
    is_wanted: impl Fn(&Frame) -> bool,
) -> Option<(usize, &mut Frame)> {
    #[cold]
    #[inline(never)]
    fn search(
        frames: &mut [Frame],
        is_wanted: impl Fn(&Frame) -> bool,
    ) -> Option<(usize, &mut Frame)> {
        (frames.iter_mut().enumerate()).rfind(|(_, frame)| is_wanted(frame))
    }
    let top = frames.len().checked_sub(1)?;
    match is_wanted(&frames[top]) {
        true => Some((top, &mut frames[top])),
        false => search(frames, is_wanted),
    }
}
