use std::{fmt, num::NonZeroU64};

use tracing_core::{
    Event, Interest, LevelFilter, Metadata, Subscriber,
    span::{Attributes, Current, Id, Record},
};

use super::{Parts, sites::tells_of_failure, to_log};
use crate::{
    Handle,
    record::{Parent, SpanId, ThisThread},
};

/// The id of a span that could not be recorded.
const UNRECORDED: NonZeroU64 = SpanId::NONE.to_bits();

/// A [`Subscriber`] that times spans and does nothing else, from
/// [`Builder::subscriber`](crate::Builder::subscriber). [`init`](crate::init) installs one.
///
/// It gives the same figures as [`TimingLayer`](crate::TimingLayer) at a fraction of the cost, as it
/// needs no `Registry`. Spans that the filter rejects, and all events but ERRORs and sqlx's, are disabled at
/// their callsites, unless `tracing` would have passed them on to a logger of the `log` crate.
/// A disabled span does not exist, so a span that names it as its explicit parent is top-level.
///
/// ```
/// let subscriber = tracing_timetree::builder().subscriber();
/// tracing::subscriber::with_default(subscriber, || {
///     tracing::info_span!("work").in_scope(|| { /* … */ });
/// }); // The subscriber is dropped here, and prints its report.
/// ```
pub struct TimingSubscriber {
    parts: Parts,
    writes_to_log: bool,
}

impl TimingSubscriber {
    /// A handle on this subscriber's recording. Take it before the subscriber is installed.
    pub fn handle(&self) -> Handle {
        self.parts.handle()
    }

    pub(crate) fn new(parts: Parts) -> Self {
        Self {
            parts,
            writes_to_log: to_log::is_done_by_tracing(),
        }
    }
}

impl Subscriber for TimingSubscriber {
    fn register_callsite(&self, site: &'static Metadata<'static>) -> Interest {
        self.parts.register(site);
        if self.parts.wants(site) {
            Interest::always()
        } else if self.writes_to_log {
            // `log`'s level can change at any time.
            Interest::sometimes()
        } else {
            Interest::never()
        }
    }

    fn enabled(&self, site: &Metadata<'_>) -> bool {
        self.parts.wants(site) || (self.writes_to_log && to_log::is_enabled(site))
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        (!self.writes_to_log).then(|| self.parts.highest_level())
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let site = attributes.metadata();
        if self.writes_to_log {
            if to_log::is_within_level(site) {
                to_log::span_values(site, &Record::new(attributes.values()));
            }
            if self.parts.off || !self.parts.passes_filter(site) {
                return Id::from_non_zero_u64(UNRECORDED);
            }
        }
        let parent = if attributes.is_contextual() {
            Parent::Current
        } else {
            Parent::Given(attributes.parent().map(ours))
        };
        let opened = self.parts.open(
            attributes,
            #[inline(always)]
            move |mut this, fields| this.open(None, site, parent, fields),
        );
        Id::from_non_zero_u64(opened.map_or(UNRECORDED, SpanId::to_bits))
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        if self.writes_to_log
            && log::max_level() > log::LevelFilter::Off
            && let Some(site) = self.parts.site_of(ours(id))
        {
            to_log::span_values(site, values);
        }
        self.parts.record(ours(id), values);
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, event: &Event<'_>) {
        if self.writes_to_log {
            to_log::event(event);
        }
        if self.parts.is_query(event.metadata()) {
            return self.parts.add_query(event, |this| match event.parent() {
                Some(parent) => Some(ours(parent)),
                None => Some(this.current().filter(|_| event.is_contextual())?.0),
            });
        }
        if !tells_of_failure(event.metadata()) {
            return;
        }
        let current = || self.current_span().id().cloned();
        let id = (event.parent().cloned()).or_else(|| event.is_contextual().then(current)?);
        if let Some(span) = id.and_then(|id| self.parts.recorder.span(ours(&id))) {
            self.parts.fail(span);
        }
    }

    fn enter(&self, id: &Id) {
        let (recorder, id) = (&*self.parts.recorder, ours(id));
        recorder.enter_or(id, || _ = recorder.enter(id));
    }

    fn exit(&self, id: &Id) {
        let (recorder, id) = (&*self.parts.recorder, ours(id));
        recorder.exit_or(id, || recorder.exit(id));
    }

    fn clone_span(&self, id: &Id) -> Id {
        let recorder = &*self.parts.recorder;
        let span = recorder.span(ours(id));
        let retain = |mut this: ThisThread| span.is_some_and(|span| this.retain(span));
        if ThisThread::with(recorder, retain) == Some(true) {
            id.clone()
        } else {
            Id::from_non_zero_u64(UNRECORDED)
        }
    }

    fn try_close(&self, id: Id) -> bool {
        self.parts.recorder.release(ours(&id))
    }

    fn current_span(&self) -> Current {
        let current = ThisThread::with(&self.parts.recorder, |mut this| this.current());
        current.flatten().map_or_else(Current::none, |(id, site)| {
            Current::new(Id::from_non_zero_u64(id.to_bits()), site)
        })
    }
}

#[inline]
fn ours(id: &Id) -> SpanId {
    SpanId::from_bits(id.into_non_zero_u64())
}

impl fmt::Debug for TimingSubscriber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimingSubscriber").finish_non_exhaustive()
    }
}
