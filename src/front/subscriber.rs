use std::{fmt, num::NonZeroU64};

use tracing_core::{
    Event, Interest, LevelFilter, Metadata, Subscriber,
    span::{Attributes, Current, Id, Record},
};
use tracing_subscriber::{Registry, layer::Filter};

use super::Parts;
use crate::{
    Handle,
    record::{Span, SpanId},
};

/// The id of a span that could not be recorded. No open span has it.
const UNRECORDED: NonZeroU64 = NonZeroU64::MAX;

/// A [`Subscriber`] that times spans and does nothing else, from
/// [`Builder::subscriber`](crate::Builder::subscriber). [`init`](crate::init) installs one.
///
/// It gives the same figures as [`TimingLayer`](crate::TimingLayer) at a fraction of the cost, as it
/// needs no `Registry`. Events, and spans that the filter rejects, are disabled at their callsites.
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

    #[inline(always)]
    fn span(&self, id: &Id) -> Option<Span<'_>> {
        self.parts
            .recorder
            .span(SpanId::from_bits(id.into_non_zero_u64()))
    }
}

impl Subscriber for TimingSubscriber {
    fn register_callsite(&self, site: &'static Metadata<'static>) -> Interest {
        if self.enabled(site) {
            Interest::always()
        } else {
            Interest::never()
        }
    }

    fn enabled(&self, site: &Metadata<'_>) -> bool {
        site.is_span() && !self.parts.off && self.parts.passes_filter(site)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        if self.parts.off {
            return Some(LevelFilter::OFF);
        }
        Filter::<Registry>::max_level_hint(self.parts.filter.as_ref()?)
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let Parts {
            recorder, fields, ..
        } = &self.parts;
        let opened = recorder.on_hot_path(
            #[inline(always)]
            move |thread| {
                let parent = if attributes.is_contextual() {
                    thread.current_span()
                } else {
                    attributes.parent().and_then(|parent| self.span(parent))
                };
                // A child keeps its parent open, as on the `Registry`.
                let parent = parent.filter(|parent| parent.retain());
                thread.open(attributes.metadata(), parent.map(Span::id))
            },
        );
        if let Some(span) = opened.filter(|_| fields.are_wanted()) {
            fields.capture(recorder, span, |visitor| attributes.record(visitor));
        }
        Id::from_non_zero_u64(opened.map_or(UNRECORDED, |span| span.id().to_bits()))
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        let Parts {
            recorder, fields, ..
        } = &self.parts;
        if fields.are_wanted()
            && let Some(span) = self.span(id)
        {
            fields.capture(recorder, span, |visitor| values.record(visitor));
        }
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}

    fn enter(&self, id: &Id) {
        self.parts.recorder.enter(
            #[inline(always)]
            move || self.span(id),
        );
    }

    fn exit(&self, id: &Id) {
        self.parts.recorder.exit(
            #[inline(always)]
            move || self.span(id),
        );
    }

    fn clone_span(&self, id: &Id) -> Id {
        if self.span(id).is_some_and(Span::retain) {
            id.clone()
        } else {
            Id::from_non_zero_u64(UNRECORDED)
        }
    }

    fn try_close(&self, id: Id) -> bool {
        let recorder = &*self.parts.recorder;
        let mut closing = self.span(&id).filter(|span| span.release());
        let is_closed = closing.is_some();
        // A loop, so that a long chain of parents needs no stack.
        while let Some(span) = closing {
            let parent = span.parent();
            recorder.notify(recorder.on_hot_path(
                #[inline(always)]
                move |thread| thread.close(span),
            ));
            closing =
                (parent.and_then(|parent| recorder.span(parent))).filter(|span| span.release());
        }
        is_closed
    }

    fn current_span(&self) -> Current {
        let recorder = &*self.parts.recorder;
        let current = recorder.on_hot_path(|thread| thread.current_span());
        current.map_or_else(Current::none, |span| {
            Current::new(Id::from_non_zero_u64(span.id().to_bits()), span.site())
        })
    }
}

impl fmt::Debug for TimingSubscriber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimingSubscriber").finish_non_exhaustive()
    }
}
