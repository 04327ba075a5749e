//! Time that the program reports by hand: `blocked`, `Handle::record` and `Handle::exclude`.

use super::{
    callbacks::Parent,
    observe::Notice,
    recorder::Recorder,
    row::{Histograms, Place, RowId, site},
    span::SpanId,
    this_thread::ThisThread,
    thread::{Counters, Thread},
};
use crate::profile::{Nanos, RowKey, RowKind};

impl ThisThread<'_> {
    pub(crate) fn in_span(&self) -> bool {
        self.lock().stack.entries().next().is_some()
    }

    /// Adds a call that was timed elsewhere under the innermost span.
    pub(crate) fn record(&mut self, name: &str, nanos: u64) {
        let Recorder { tables, clock, .. } = self.recorder;
        let mut thread = self.lock_now();
        if clock.is_paused() {
            return;
        }
        let parent = thread.stack.entries().next().and_then(|frame| frame.row);
        let key = RowKey::new(RowKind::Span, name, "");
        let row = tables.rows.lock().place(parent, key, None);
        let counters = add_call(&mut thread, row, nanos, &tables.histograms);
        counters.detached = true;
        counters.detached_time += Nanos::from(nanos);
        thread.extras.recorded += Nanos::from(nanos);
    }

    /// Moves up to `nanos` of the innermost entry's Self into an `(excluded)` child.
    pub(crate) fn exclude(&mut self, nanos: u64) {
        let Recorder { tables, clock, .. } = self.recorder;
        let mut thread = self.lock_now();
        let Some(frame) = thread.stack.innermost() else {
            return;
        };
        let (moved, parent) = (nanos.min(frame.self_time), frame.row);
        if moved > 0 && parent.is_some() && !clock.is_paused() {
            frame.self_time -= moved;
            let Thread { cache, stack, .. } = &mut *thread;
            let place = Place {
                parent,
                site: &site::EXCLUDED,
            };
            let row = cache.row(&tables.rows, place, stack);
            add_call(&mut thread, row, moved, &tables.histograms);
        }
    }

    /// Enters a `(blocked)` child of the innermost span, unless there is none or it is one itself.
    pub(crate) fn begin_blocked(&mut self) -> Option<SpanId> {
        let innermost = *self.lock().stack.innermost()?;
        if innermost.is_blocked {
            return None;
        }
        let parent = Parent::Given(Some(innermost.span.id));
        let wait = self.open(None, &site::BLOCKED, parent, None)?;
        self.enter(self.recorder.span(wait)?);
        let mut thread = self.lock();
        let position = thread.stack.position(wait)?;
        thread.stack.frames[position].is_blocked = true;
        Some(wait)
    }

    /// Leaves the wait, which the caller must then release.
    pub(crate) fn end_blocked(&mut self, wait: SpanId) -> Option<Notice> {
        let recorder = self.recorder;
        self.exit(wait);
        if !recorder.config.blocked_trace {
            return None;
        }
        let mut thread = self.lock();
        let call = recorder.tables.spans.call(wait, &mut thread.owner)?;
        let nanos = call.latency();
        call.has_begun().then_some(Notice::Blocked { nanos })
    }
}

fn add_call<'a>(
    thread: &'a mut Thread,
    row: RowId,
    nanos: u64,
    histograms: &Histograms,
) -> &'a mut Counters {
    let node = thread.nodes.of(row);
    node.add_whole_call(thread.stack.last, nanos, histograms);
    node.samples.add_latency(nanos, row, histograms);
    &mut node.counters
}
