//! The two ways in from `tracing`, over one recorder.

mod conventions;
mod fields;
mod filter;
mod foreign_ids;
mod layer;
mod neighbours;
mod references;
mod short_text;
mod sites;
mod subscriber;
mod to_log;

use std::sync::Arc;

pub(crate) use conventions::Conventions;
pub(crate) use fields::WantedFields;
pub use filter::{FilteredLayer, TimingFilter};
pub use layer::TimingLayer;
pub use subscriber::TimingSubscriber;
use tracing_core::{
    Event, Level, LevelFilter, Metadata,
    field::Visit,
    span::{Attributes, Record},
};
use tracing_subscriber::{Registry, filter::Targets, layer::Filter};

use self::conventions::sqlx;
use crate::{
    Handle,
    deliver::Reporter,
    record::{Fields, Recorder, Site, Span, SpanId, ThisThread},
};

/// What either front end is made of. Its drop prints the report.
pub(crate) struct Parts {
    pub(crate) off: bool,
    pub(crate) filter: Option<Targets>,
    pub(crate) fields: WantedFields,
    pub(crate) conventions: Conventions,
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) reporter: Arc<Reporter>,
}

impl Parts {
    #[inline]
    fn passes_filter(&self, site: &Metadata<'_>) -> bool {
        let filter = self.filter.as_ref();
        filter.is_none_or(|filter| filter.would_enable(site.target(), site.level()))
    }

    /// Whether we have a use for it: a span to time, an event that fails one, or a query.
    fn wants(&self, site: &Metadata<'_>) -> bool {
        let is_timed = site.is_span() && self.passes_filter(site);
        !self.off && (is_timed || sites::tells_of_failure(site)) || self.is_query(site)
    }

    /// sqlx reports a slow query at WARN. Where DEBUG is left out, a row of only those would mislead.
    #[inline]
    fn is_query(&self, site: &Metadata<'_>) -> bool {
        let passes = |filter: &Targets| filter.would_enable(site.target(), &Level::DEBUG);
        sqlx::is_of_sqlx(site)
            && !self.off
            && self.conventions.is_on()
            && self.filter.as_ref().is_none_or(passes)
    }

    fn highest_level(&self) -> LevelFilter {
        if self.off {
            return LevelFilter::OFF;
        }
        let chosen = self
            .filter
            .as_ref()
            .and_then(Filter::<Registry>::max_level_hint);
        chosen.unwrap_or(LevelFilter::TRACE)
    }

    /// Returns whether the callsite was known.
    fn register(&self, site: Site) -> bool {
        self.conventions.register(site);
        !self.recorder.is_inherited() && self.reporter.named.callsites.add(site)
    }

    /// Runs `open` on this thread, with the values of any fields that are wanted.
    #[inline(always)]
    fn open(
        &self,
        attributes: &Attributes<'_>,
        open: impl FnOnce(ThisThread, Option<&mut Fields>) -> Option<SpanId>,
    ) -> Option<SpanId> {
        let opened = if self.fields.may_be_in(attributes.metadata()) {
            #[allow(
                clippy::redundant_closure,
                reason = "or the captures go on the stack at every call"
            )]
            self.open_with_fields(attributes, move |this, fields| open(this, fields))
        } else {
            ThisThread::with(
                &self.recorder,
                #[inline(always)]
                move |this| open(this, None),
            )
        };
        if opened.is_none() && self.recorder.is_inherited() {
            self.reporter.note_span_after_fork();
        }
        let id = opened.flatten()?;
        if self.conventions.may_be_in(attributes.metadata()) {
            self.read_conventions(id, &Record::new(attributes.values()));
        }
        Some(id)
    }

    #[inline(never)]
    fn open_with_fields(
        &self,
        attributes: &Attributes<'_>,
        open: impl FnOnce(ThisThread, Option<&mut Fields>) -> Option<SpanId>,
    ) -> Option<Option<SpanId>> {
        let visit = |visitor: &mut dyn Visit| attributes.record(visitor);
        let mut fields = self.fields.format(attributes.metadata(), visit);
        ThisThread::with(&self.recorder, |this| open(this, fields.values()))
    }

    fn site_of(&self, id: SpanId) -> Option<Site> {
        let span = self.recorder.span(id)?;
        ThisThread::with(&self.recorder, |mut this| this.site(span)).flatten()
    }

    #[inline(never)]
    fn read_conventions(&self, id: SpanId, values: &Record<'_>) {
        let Some(span) = self.recorder.span(id) else {
            return;
        };
        conventions::read(
            |visitor| values.record(visitor),
            |route, status| {
                ThisThread::with(&self.recorder, |mut this| {
                    this.describe(span, route, status)
                });
            },
        );
    }

    #[inline(never)]
    fn add_query(&self, event: &Event<'_>, parent: impl FnOnce(&mut ThisThread) -> Option<SpanId>) {
        sqlx::read(event, |reported, nanos| {
            self.recorder
                .add_reported(reported, nanos, parent, sqlx::covers_query);
        });
    }

    fn record(&self, id: SpanId, values: &Record<'_>) {
        if self.conventions.are_in_use() {
            self.read_conventions(id, values);
        }
        if !self.fields.are_any() {
            return;
        }
        let (Some(span), Some(site)) = (self.recorder.span(id), self.site_of(id)) else {
            return;
        };
        let visit = |visitor: &mut dyn Visit| values.record(visitor);
        if let Some(fields) = self.fields.format(site, visit).values() {
            ThisThread::with(&self.recorder, |mut this| this.set_fields(span, fields));
        }
    }

    fn fail(&self, span: Span) {
        ThisThread::with(&self.recorder, move |mut this| this.fail(span));
    }

    fn handle(&self) -> Handle {
        Handle::new(Arc::clone(&self.reporter))
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        self.reporter.finish_on_drop();
    }
}
