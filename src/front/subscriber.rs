use std::{fmt, num::NonZeroU64};

use tracing_core::{
    Event, Interest, LevelFilter, Metadata, Subscriber,
    span::{Attributes, Current, Id, Record},
};
use tracing_subscriber::{Registry, layer::Filter};

use super::{Parts, filter::tells_of_failure};
use crate::{
    Handle,
    record::{Parent, SpanId, ThisThread},
};

/// The id of a span that could not be recorded. No open span has it.
const UNRECORDED: NonZeroU64 = NonZeroU64::MAX;

/// A [`Subscriber`] that times spans and does nothing else, from
/// [`Builder::subscriber`](crate::Builder::subscriber). [`init`](crate::init) installs one.
///
/// It gives the same figures as [`TimingLayer`](crate::TimingLayer) at a fraction of the cost, as it
/// needs no `Registry`. Spans that the filter rejects, and all but ERROR events, are disabled at
/// their callsites.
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
}

impl TimingSubscriber {
    /// A handle on this subscriber's recording. Take it before the subscriber is installed.
    pub fn handle(&self) -> Handle {
        self.parts.handle()
    }

    pub(crate) fn new(parts: Parts) -> Self {
        Self { parts }
    }
}

impl Subscriber for TimingSubscriber {
    fn register_callsite(&self, site: &'static Metadata<'static>) -> Interest {
        self.parts.register(site);
        if self.enabled(site) {
            Interest::always()
        } else {
            Interest::never()
        }
    }

    fn enabled(&self, site: &Metadata<'_>) -> bool {
        !self.parts.off
            && (tells_of_failure(site) || site.is_span() && self.parts.passes_filter(site))
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        if self.parts.off {
            return Some(LevelFilter::OFF);
        }
        Filter::<Registry>::max_level_hint(self.parts.filter.as_ref()?)
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let parent = match attributes.is_contextual() {
            true => Parent::Current,
            false => Parent::Given(attributes.parent().map(ours)),
        };
        let site = attributes.metadata();
        let opened = (self.parts).open(
            attributes,
            #[inline(always)]
            move |mut this, fields| this.open(None, site, parent, fields),
        );
        Id::from_non_zero_u64(opened.map_or(UNRECORDED, SpanId::to_bits))
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        self.parts.record(ours(id), values);
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, event: &Event<'_>) {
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
        self.parts.recorder.enter(ours(id));
    }

    fn exit(&self, id: &Id) {
        self.parts.recorder.exit(ours(id));
    }

    fn clone_span(&self, id: &Id) -> Id {
        let recorder = &*self.parts.recorder;
        let span = recorder.span(ours(id));
        match ThisThread::with(recorder, move |mut this| this.retain(span?)) {
            Some(()) => id.clone(),
            None => Id::from_non_zero_u64(UNRECORDED),
        }
    }

    fn try_close(&self, id: Id) -> bool {
        self.parts.recorder.release(ours(&id))
    }

    fn current_span(&self) -> Current {
        let current = ThisThread::with(&self.parts.recorder, |mut this| this.current());
        current.map_or_else(Current::none, |(id, site)| {
            Current::new(Id::from_non_zero_u64(id.to_bits()), site)
        })
    }
}

#[inline(always)]
fn ours(id: &Id) -> SpanId {
    SpanId::from_bits(id.into_non_zero_u64())
}

impl fmt::Debug for TimingSubscriber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimingSubscriber").finish_non_exhaustive()
    }
}
