//! One thread's open entries and counters. Time comes in as an argument.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    Recorder, Span, SpanId,
    meter::{Meter, Reading},
    placement::Placement,
    rows::RowId,
    samples::Series,
    shortcut::KnownPaths,
    site,
    tally::{Tallies, TallyId},
    timing::Entry,
};
use crate::profile::{Nanos, RowKey, RowKind};

/// An open entry.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub(super) span: SpanId,
    /// `None` while the entry does not count: it began during the present pause.
    pub(super) row: Option<RowId>,
    pub(super) tally: TallyId,
    /// Further enters of the same span on this thread. They are ignored, with their exits.
    pub(super) reentries: u32,
    /// Whether its exit may take the shortcut.
    pub(super) is_plain: bool,
    pub(super) start: u64,
    pub(super) self_time: u64,
}

#[derive(Default)]
pub(super) struct Timeline {
    /// The most recently entered is last.
    pub(super) frames: Vec<Frame>,
    /// The time of the last event. Self is charged up to here.
    pub(super) last: u64,
    /// The time of the last reset. A thread that waited for it comes with an older reading.
    pub(super) epoch: u64,
    pub(super) tallies: Tallies,
    pub(super) meter: Option<Box<Meter>>,
    pub(super) known_paths: KnownPaths,
    placement: Placement,
}

impl Timeline {
    pub(super) fn for_this_thread(recorder: &Recorder) -> Self {
        Self {
            meter: (recorder.metered).then(|| Box::new(Meter::for_this_thread(recorder.measured))),
            ..Self::default()
        }
    }

    /// Returns false if this thread was already inside the span.
    #[inline(never)]
    pub(super) fn enter(&mut self, recorder: &Recorder, span: Span, now: u64) -> bool {
        let id = span.id();
        if span.timing().is_entered()
            && let Some(position) = self.position(id)
        {
            let frame = &mut self.frames[position];
            frame.reentries = frame.reentries.saturating_add(1);
            return false;
        }
        let start = self.advance(now.max(self.epoch));
        let (row, tally) = if recorder.paused.load(Relaxed) {
            span.timing().lock().add_thread();
            (None, TallyId::default())
        } else {
            let (row, tally) = self.begin(recorder, span, start, self.frames.len());
            (Some(row), tally)
        };
        let is_plain = recorder.has_plain_entries
            && row.is_some()
            && self.tallies.get(tally).nesting.is_none();
        self.frames.push(Frame {
            span: id,
            row,
            tally,
            reentries: 0,
            is_plain,
            start,
            self_time: 0,
        });
        if let Some(meter) = &mut self.meter {
            meter.begin_entry();
        }
        true
    }

    /// Returns false if this thread is not inside the span.
    #[inline(never)]
    pub(super) fn exit(&mut self, recorder: &Recorder, span: Span, now: u64) -> bool {
        let Some(position) = self.position(span.id()) else {
            return false;
        };
        match &mut self.frames[position].reentries {
            0 => self.end(recorder, position, Some(span), now),
            reentries => *reentries -= 1,
        }
        true
    }

    /// Ends an entry for which this thread has seen no exit.
    #[cold]
    pub(super) fn end_stray(&mut self, recorder: &Recorder, position: usize, now: u64) {
        let frame = self.frames[position];
        if frame.row.is_some() {
            recorder.stray_entries.fetch_add(1, Relaxed);
        }
        self.end(recorder, position, recorder.span(frame.span), now);
    }

    #[inline]
    pub(super) fn position(&self, span: SpanId) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.span == span)
    }

    /// Charges usage up to `reading`, or as far as another thread can tell.
    pub(super) fn advance_meter(&mut self, recorder: &Recorder, reading: Option<Reading>) {
        if let Some(meter) = &mut self.meter {
            let reading = reading.unwrap_or_else(|| meter.read_from_outside());
            meter.advance(reading, recorder.paused.load(Relaxed));
        }
    }

    /// Counts a closed span's call, and clears its slot for the next.
    #[inline(always)]
    pub(super) fn reclaim(&mut self, recorder: &Recorder, span: Span) {
        if let (Some(row), Some(call)) = (span.row(), span.timing().call()) {
            let series = if call.repeated {
                Series::Latency
            } else {
                Series::Both
            };
            let tally = self.tallies.id(recorder, row);
            self.tallies.sample(recorder, tally, series, call.latency());
        }
        span.timing().forget_call();
        span.set_row(None);
    }

    /// Adds a call that was timed elsewhere under the innermost span.
    pub(super) fn record(&mut self, recorder: &Recorder, name: &str, nanos: u64, now: u64) {
        if recorder.paused.load(Relaxed) {
            return;
        }
        let parent = self.frames.last().and_then(|frame| frame.row);
        let key = RowKey::new(RowKind::Span, name, "");
        let row = recorder.rows.lock().place(parent, key, None);
        let tally = self.add_call(recorder, row, nanos, now);
        let counters = &mut self.tallies.get(tally).counters;
        counters.recorded += Nanos::from(nanos);
        counters.detached = true;
    }

    /// Moves up to `nanos` of the innermost entry's Self into an `(excluded)` child.
    pub(super) fn exclude(&mut self, recorder: &Recorder, nanos: u64, now: u64) {
        let now = self.advance(now);
        let Some(frame) = self.frames.last_mut() else {
            return;
        };
        let moved = nanos.min(frame.self_time);
        if moved > 0 && frame.row.is_some() && !recorder.paused.load(Relaxed) {
            frame.self_time -= moved;
            let row = self
                .placement
                .plain_row(recorder, frame.row, &site::EXCLUDED);
            self.add_call(recorder, row, moved, now);
        }
    }

    /// Drops all that was counted. The open entries wait for [`Timeline::begin_waiting_entries`].
    pub(super) fn clear(&mut self) {
        self.tallies = Tallies::default();
        self.known_paths = KnownPaths::default();
        self.placement = Placement::default();
        for frame in &mut self.frames {
            (frame.row, frame.is_plain) = (None, false);
        }
        if let Some(meter) = &mut self.meter {
            meter.restart_entries();
        }
    }

    /// Lets the entries that did not count so far count from `now`. Their spans must no longer
    /// count this thread as inside.
    pub(super) fn begin_waiting_entries(&mut self, recorder: &Recorder, now: u64) {
        let start = self.advance(now);
        for position in 0..self.frames.len() {
            let frame = self.frames[position];
            if let (None, Some(span)) = (frame.row, recorder.span(frame.span)) {
                let (row, tally) = self.begin(recorder, span, start, position);
                self.frames[position] = Frame {
                    row: Some(row),
                    tally,
                    start,
                    self_time: 0,
                    ..frame
                };
            }
        }
    }

    /// Charges Self up to `now`. Inside a span, time never steps back.
    #[inline]
    fn advance(&mut self, mut now: u64) -> u64 {
        if let Some(innermost) = self.frames.last_mut() {
            now = now.max(self.last);
            innermost.self_time += now - self.last;
        }
        self.last = now;
        now
    }

    /// Counts the start of an entry that has `depth` frames beneath it.
    #[inline(always)]
    fn begin(
        &mut self,
        recorder: &Recorder,
        span: Span,
        now: u64,
        depth: usize,
    ) -> (RowId, TallyId) {
        let outer = &self.frames[..depth];
        let beneath = outer.last().map(|frame| (frame.span, frame.row));
        let by_stack = recorder.config.nest_by_stack;
        let (parent_row, mut detached) = match (span.parent(), beneath) {
            (parent, Some((id, row))) if parent == Some(id) || by_stack => (row, false),
            (Some(parent), _) if !by_stack => {
                distant_parent(recorder, &mut self.placement, outer, parent)
            }
            _ => (None, false),
        };
        let is_new = span.row().is_none();
        let row = match span.row() {
            Some(row) => row,
            None => self.placement.row_for(recorder, parent_row, span),
        };

        let mut timing = span.timing().lock();
        let row = span.settle(row);
        let entry = timing.enter(now);
        drop(timing);

        let id = self.tallies.id(recorder, row);
        let tally = self.tallies.get(id);
        if by_stack && tally.nesting.is_none() && tally.parent_row.is_some() {
            detached = !outer
                .iter()
                .rev()
                .any(|frame| frame.row == tally.parent_row);
        }
        let is_direct =
            span.parent() == beneath.map(|(id, _)| id) && tally.parent_row == parent_row;
        if recorder.has_plain_entries && is_new && is_direct && tally.nesting.is_none() {
            self.known_paths.learn(parent_row, span, row, id);
        }
        tally.counters.detached |= detached;
        tally.begin_entry(now);
        match entry {
            Entry::First => tally.counters.calls += 1,
            Entry::Later {
                waited,
                held_sample,
            } => {
                tally.counters.waiting += Nanos::from(waited);
                if let Some(sample) = held_sample {
                    self.tallies.sample(recorder, id, Series::EntryTime, sample);
                }
            }
        }
        (row, id)
    }

    #[inline]
    fn end(&mut self, recorder: &Recorder, position: usize, span: Option<Span>, now: u64) {
        let now = self.advance(now);
        let frame = self.frames[position];
        if position + 1 == self.frames.len() {
            self.frames.pop();
        } else {
            self.frames.remove(position);
        }
        let counts = frame.row.is_some();
        let outermost =
            counts && (self.tallies.get(frame.tally)).end_entry(frame.start, now, frame.self_time);
        if self.meter.is_some() {
            self.charge(position, counts.then_some(frame.tally), outermost);
        }
        let Some(span) = span else { return };
        if !counts {
            return span.timing().lock().remove_thread();
        }
        if recorder.config.slow.is_some()
            && let Some(mut annex) = recorder.annex(span)
        {
            annex.self_time = annex.self_time.saturating_add(frame.self_time);
        }
        let is_sample = span.timing().lock().exit(now);
        if is_sample {
            let time = now.saturating_sub(frame.start);
            (self.tallies).sample(recorder, frame.tally, Series::EntryTime, time);
        }
    }

    #[inline(never)]
    fn charge(&mut self, position: usize, tally: Option<TallyId>, outermost: bool) {
        let charge = self.meter.as_mut().map(|meter| meter.end_entry(position));
        if let (Some(charge), Some(tally)) = (charge, tally) {
            let total = self
                .tallies
                .get(tally)
                .counters
                .charge
                .get_or_insert_default();
            total.add(&if outermost { charge } else { charge.nested() });
        }
    }

    fn add_call(&mut self, recorder: &Recorder, row: RowId, nanos: u64, now: u64) -> TallyId {
        let id = self.tallies.id(recorder, row);
        let counters = &mut self.tallies.get(id).counters;
        counters.first_entry = counters.first_entry.min(now);
        counters.calls += 1;
        counters.time += Nanos::from(nanos);
        counters.self_time += Nanos::from(nanos);
        self.tallies.sample(recorder, id, Series::Both, nanos);
        id
    }
}

/// The row of a parent that is not the innermost of the `outer` frames, and whether it is in none.
#[inline(never)]
fn distant_parent(
    recorder: &Recorder,
    placement: &mut Placement,
    outer: &[Frame],
    parent: SpanId,
) -> (Option<RowId>, bool) {
    let Some(span) = recorder.span(parent) else {
        return (None, false);
    };
    let attached =
        span.timing().is_entered() && outer.iter().rev().any(|frame| frame.span == parent);
    let row = span
        .row()
        .or_else(|| placement.settle_with_ancestors(recorder, span));
    (row, !attached)
}
