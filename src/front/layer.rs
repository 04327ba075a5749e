use std::{
    fmt,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use tracing_core::{
    LevelFilter, Subscriber,
    span::{Attributes, Id, Record},
};
use tracing_subscriber::{Layer, layer::Context, registry::LookupSpan};

use super::{Parts, id_map::IdMap};
use crate::{
    Handle,
    record::{Span, SpanId, ThisThread},
};

/// A [`Layer`] that times spans, from [`layer`](crate::layer) or
/// [`Builder::layer`](crate::Builder::layer).
///
/// It prints its report once: on [`Handle::finish`], when it is dropped, or when the process exits.
/// It never changes what other layers see. Beside a logger, give it a filter, or it enables every
/// span and event of the program:
///
/// ```
/// use tracing_subscriber::{filter::{LevelFilter, filter_fn}, fmt, prelude::*};
///
/// tracing_subscriber::registry()
///     .with(fmt::layer().with_filter(LevelFilter::INFO))
///     .with(tracing_timetree::layer().with_filter(filter_fn(|meta| meta.is_span())))
///     .init();
/// ```
pub struct TimingLayer {
    parts: Parts,
    slots: Box<IdMap>,
    /// While we time every span that is entered, our current span is the `Registry`'s. Asking the
    /// `Registry` would cost a fifth as much again as all that we do for a span.
    sees_every_span: AtomicBool,
    /// Keeps `sees_every_span` off for good: we are asked for a hint again at every reload.
    has_missed_a_span: AtomicBool,
}

impl TimingLayer {
    /// A handle on this layer's recording. Take it before the layer goes into a subscriber.
    pub fn handle(&self) -> Handle {
        self.parts.handle()
    }

    pub(crate) fn new(parts: Parts) -> Self {
        Self {
            parts,
            slots: Box::default(),
            sees_every_span: AtomicBool::new(false),
            has_missed_a_span: AtomicBool::new(false),
        }
    }

    /// `None` for a span that we do not time, or that began before we were switched on.
    #[inline(always)]
    fn span(&self, id: &Id) -> Option<Span<'_>> {
        self.parts.recorder.span_in(self.slots.get(id.into_u64())?)
    }

    /// The nearest ancestor of a new span that we time.
    #[inline(always)]
    fn parent<S>(
        &self,
        thread: &ThisThread,
        attributes: &Attributes<'_>,
        id: &Id,
        context: &Context<'_, S>,
    ) -> Option<SpanId>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        let is_ours = attributes.is_contextual() && self.sees_every_span.load(Relaxed);
        let current = if is_ours { thread.current_id() } else { None };
        current.or_else(|| {
            self.parent_in_registry(attributes, id, context)
                .map(Span::id)
        })
    }

    #[inline(never)]
    fn parent_in_registry<S>(
        &self,
        attributes: &Attributes<'_>,
        id: &Id,
        context: &Context<'_, S>,
    ) -> Option<Span<'_>>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        let parent = if attributes.is_contextual() {
            self.span(context.current_span().id()?)
        } else {
            self.span(attributes.parent()?)
        };
        parent
            .or_else(|| (context.span_scope(id)?.skip(1)).find_map(|above| self.span(&above.id())))
    }

    #[inline(never)]
    fn open<S>(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>)
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        let Parts {
            recorder, fields, ..
        } = &self.parts;
        if !self.parts.passes_filter(attributes.metadata()) {
            return;
        }
        let context = &context;
        let opened = recorder.on_hot_path(
            #[inline(always)]
            move |thread| {
                let parent = self.parent(thread, attributes, id, context);
                let span = thread.open(attributes.metadata(), parent)?;
                if let Some(missed) =
                    (self.slots).insert(id.into_u64(), span.slot(), || recorder.slots_in_use())
                {
                    self.close_missed(thread, missed);
                }
                Some(span)
            },
        );
        if let Some(span) = opened.filter(|_| fields.are_wanted()) {
            fields.capture(recorder, span, |visitor| attributes.record(visitor));
        }
    }

    #[cold]
    fn close_missed(&self, thread: &mut ThisThread, slot: u32) {
        if let Some(span) = self.parts.recorder.span_in(slot) {
            thread.close(span);
        }
    }

    #[inline(never)]
    fn enter(&self, id: &Id) {
        self.parts.recorder.enter(
            #[inline(always)]
            move || {
                let span = self.span(id);
                if span.is_none() && self.sees_every_span.load(Relaxed) {
                    self.has_missed_a_span.store(true, Relaxed);
                    self.sees_every_span.store(false, Relaxed);
                }
                span
            },
        );
    }

    #[inline(never)]
    fn exit(&self, id: &Id) {
        self.parts.recorder.exit(
            #[inline(always)]
            move || self.span(id),
        );
    }

    #[inline(never)]
    fn close(&self, id: &Id) {
        let recorder = &*self.parts.recorder;
        recorder.notify(recorder.on_hot_path(
            #[inline(always)]
            move |thread| thread.close(recorder.span_in(self.slots.remove(id.into_u64())?)?),
        ));
    }
}

impl<S> Layer<S> for TimingLayer
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    /// We give no hint: one could silence another layer. But a per-layer filter answers this in its
    /// layer's place, so being asked shows that none hides spans from us.
    fn max_level_hint(&self) -> Option<LevelFilter> {
        let misses_spans = self.parts.filter.is_some() || self.has_missed_a_span.load(Relaxed);
        self.sees_every_span.store(!misses_spans, Relaxed);
        None
    }

    #[inline]
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if !self.parts.off {
            self.open(attributes, id, context);
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, S>) {
        let Parts {
            recorder,
            fields,
            off,
            ..
        } = &self.parts;
        if !off
            && fields.are_wanted()
            && let Some(span) = recorder.on_this_thread(|_| self.span(id))
        {
            fields.capture(recorder, span, |visitor| values.record(visitor));
        }
    }

    #[inline]
    fn on_enter(&self, id: &Id, _: Context<'_, S>) {
        if !self.parts.off {
            self.enter(id);
        }
    }

    #[inline]
    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        if !self.parts.off {
            self.exit(id);
        }
    }

    #[inline]
    fn on_close(&self, id: Id, _: Context<'_, S>) {
        if !self.parts.off {
            self.close(&id);
        }
    }
}

impl fmt::Debug for TimingLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimingLayer").finish_non_exhaustive()
    }
}
