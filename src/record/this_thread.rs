//! What the front ends and the handle ask of the recorder, on the calling thread.

use super::{
    FieldUse, Notice, Recorder, Site, Span, SpanId, local::Local, meter::Reading, site,
    span_table::BATCH, timeline::Timeline,
};
use crate::profile::RowKind;

/// A recorder together with the calling thread's part of it, from [`Recorder::on_this_thread`].
pub(crate) struct ThisThread<'a, 'r> {
    pub(super) recorder: &'r Recorder,
    pub(super) local: &'a mut Local,
}

impl Recorder {
    /// Enters the span that `find` gives, and makes it the current one unless this thread was
    /// already inside. `find` runs inside the recorder, so it may take a lock.
    #[inline(always)]
    pub(crate) fn enter<'r>(&'r self, find: impl FnOnce() -> Option<Span<'r>> + Copy) {
        self.on_hot_path(
            #[inline(always)]
            move |thread| {
                let span = find()?;
                let is_first = thread.begin_entry(span);
                thread.local.current_spans.push(self, span.id(), is_first);
                Some(())
            },
        );
    }

    #[inline(always)]
    pub(crate) fn exit<'r>(&'r self, find: impl FnOnce() -> Option<Span<'r>> + Copy) {
        self.on_hot_path(
            #[inline(always)]
            move |thread| {
                let Some(span) = find() else {
                    thread.local.current_spans.remove_closed(self);
                    return None;
                };
                thread.local.current_spans.remove(span.id());
                thread.end_entry(span);
                Some(())
            },
        );
    }
}

impl<'r> ThisThread<'_, 'r> {
    #[inline(always)]
    pub(crate) fn open(&mut self, site: Site, parent: Option<SpanId>) -> Option<Span<'r>> {
        let free_slots = &mut self.local.free_slots;
        let slot = free_slots
            .pop()
            .or_else(|| self.recorder.spans.lend(free_slots))?;
        let span = self.recorder.span_in(slot)?;
        span.open(site, parent);
        Some(span)
    }

    pub(crate) fn set_field(&mut self, span: Span, field: FieldUse, text: &str) {
        if let Some(mut annex) = self.recorder.annex(span) {
            annex.set(field, text, self.recorder.config.label_fields.len());
        }
    }

    /// The span that `tracing` would take as a new span's parent, if we have seen every enter.
    #[inline(always)]
    pub(crate) fn current_span(&self) -> Option<Span<'r>> {
        self.recorder.span(self.current_id()?)
    }

    /// As [`ThisThread::current_span`], but the span may have closed. As a parent, that is none.
    #[inline(always)]
    pub(crate) fn current_id(&self) -> Option<SpanId> {
        self.local.current_spans.innermost()
    }

    /// Returns a notice for [`Recorder::notify`], which must wait until this borrow has ended.
    #[inline(always)]
    pub(crate) fn close(&mut self, span: Span) -> Option<Box<Notice>> {
        if span.timing().is_entered() {
            self.end_stray_entries(span, usize::MAX);
        }
        let notice = (self.recorder.config.slow).and_then(|slow| self.notice_if_slow(span, slow));
        // Closed spans are counted a batch at a time, which saves a lock for each.
        span.mark_closed();
        self.local.closed_slots.push(span.slot());
        if self.local.closed_slots.len() >= BATCH {
            self.local.reclaim_slots(self.recorder);
        }
        notice
    }

    pub(crate) fn in_span(&self) -> bool {
        !self.local.timeline.lock().frames.is_empty()
    }

    pub(crate) fn record(&mut self, name: &str, nanos: u64) {
        let recorder = self.recorder;
        self.on_timeline(|timeline, now| timeline.record(recorder, name, nanos, now));
    }

    pub(crate) fn exclude(&mut self, nanos: u64) {
        let recorder = self.recorder;
        self.on_timeline(|timeline, now| timeline.exclude(recorder, nanos, now));
    }

    /// Enters a `(blocked)` child of the innermost span, unless there is none or it is one itself.
    pub(crate) fn begin_blocked(&mut self) -> Option<SpanId> {
        let innermost = self.local.timeline.lock().frames.last()?.span;
        if site::kind(self.recorder.span(innermost)?.site()) == RowKind::Blocked {
            return None;
        }
        let wait = self.open(&site::BLOCKED, Some(innermost))?;
        self.begin_entry(wait);
        Some(wait.id())
    }

    pub(crate) fn end_blocked(&mut self, wait: SpanId) -> Option<Box<Notice>> {
        let wait = self.recorder.span(wait)?;
        self.end_entry(wait);
        let call = (wait.timing().call()).filter(|_| self.recorder.config.blocked_trace);
        self.close(wait);
        call.map(|call| {
            Box::new(Notice::Blocked {
                nanos: call.latency(),
            })
        })
    }

    /// Returns false if this thread was already inside the span.
    #[inline(always)]
    fn begin_entry(&mut self, span: Span) -> bool {
        let recorder = self.recorder;
        if span.timing().is_entered() {
            recorder.retire_ended_threads();
        }
        self.on_timeline(
            #[inline(always)]
            |timeline, now| {
                timeline.enter_by_shortcut(recorder, span, now).is_some()
                    || timeline.enter(recorder, span, now)
            },
        )
    }

    #[inline(always)]
    fn end_entry(&mut self, span: Span) {
        let recorder = self.recorder;
        let was_inside = self.on_timeline(
            #[inline(always)]
            |timeline, now| {
                timeline.exit_by_shortcut(recorder, span, now).is_some()
                    || timeline.exit(recorder, span, now)
            },
        );
        if !was_inside && span.timing().is_entered() {
            self.end_stray_entries(span, 1);
        }
    }

    /// Reads the clock, which may be the user's, before it takes the lock.
    #[inline(always)]
    fn on_timeline<T>(&mut self, action: impl FnOnce(&mut Timeline, u64) -> T) -> T {
        let recorder = self.recorder;
        let now = recorder.clock.now();
        let mut timeline = self.local.timeline.lock();
        if recorder.metered {
            read_meter(recorder, &mut timeline, &mut self.local.peak_bytes);
        }
        action(&mut timeline, now)
    }

    /// Ends up to `most` of the span's entries, oldest first, on whichever threads they are.
    #[cold]
    fn end_stray_entries(&mut self, span: Span, most: usize) {
        let (recorder, id) = (self.recorder, span.id());
        let now = self.on_timeline(|_, now| now);
        let mut roster = recorder.roster.lock();
        roster.retire_ended(recorder, None);
        let mut holders: Vec<_> = (roster.threads())
            .filter_map(|(_, _, holder)| {
                let timeline = holder.visit();
                Some((timeline.frames[timeline.position(id)?].start, holder))
            })
            .collect();
        holders.sort_by_key(|&(start, _)| start);
        for (_, holder) in holders.into_iter().take(most) {
            let mut timeline = holder.visit();
            if let Some(position) = timeline.position(id) {
                timeline.advance_meter(recorder, None);
                timeline.end_stray(recorder, position, now);
            }
        }
    }

    #[inline(never)]
    fn notice_if_slow(&self, span: Span, threshold: u64) -> Option<Box<Notice>> {
        if self.recorder.annex(span)?.self_time < threshold
            || site::kind(span.site()) != RowKind::Span
        {
            return None;
        }
        // Keeps a reset from replacing the rows meanwhile.
        let _timeline = self.local.timeline.lock();
        let row = span.timing().call().and(span.row())?;
        let annex = self.recorder.annex(span)?;
        let subject = annex.slow_subject.get().map(str::to_owned).or_else(|| {
            let rows = self.recorder.rows.lock();
            let values: Vec<&str> = rows
                .get(row)
                .key
                .labels
                .values()
                .map(|(_, value)| value)
                .collect();
            (!values.is_empty()).then(|| values.join(", "))
        });
        Some(Box::new(Notice::SlowCall {
            name: span.site().name(),
            subject,
            self_time: annex.self_time,
        }))
    }
}

#[cold]
fn read_meter(recorder: &Recorder, timeline: &mut Timeline, peak_bytes: &mut i64) {
    timeline.advance_meter(recorder, Some(Reading::take(recorder.measured, peak_bytes)));
}
