//! The two ways in from `tracing`, over one recorder.

mod fields;
mod filter;
mod foreign_ids;
mod layer;
mod short_text;
mod subscriber;

use std::sync::Arc;

pub(crate) use fields::WantedFields;
pub use filter::TimingFilter;
pub use layer::TimingLayer;
pub use subscriber::TimingSubscriber;
use tracing_core::{
    Metadata,
    field::Visit,
    span::{Attributes, Record},
};
use tracing_subscriber::filter::Targets;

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
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) reporter: Arc<Reporter>,
}

impl Parts {
    #[inline]
    fn passes_filter(&self, site: &Metadata<'_>) -> bool {
        (self.filter.as_ref()).is_none_or(|filter| filter.would_enable(site.target(), site.level()))
    }

    /// Returns whether it is that of a span, and was known.
    fn register(&self, site: Site) -> bool {
        let callsites = &self.reporter.named.callsites;
        site.is_span() && !self.off && !self.recorder.is_inherited() && callsites.add(site)
    }

    /// Runs `open` on this thread, with the values of any fields that are wanted.
    #[inline(always)]
    fn open(
        &self,
        attributes: &Attributes<'_>,
        open: impl Fn(ThisThread, Option<&mut Fields>) -> Option<SpanId>,
    ) -> Option<SpanId> {
        // By reference, or all that it captures would be copied for the cold paths at every call.
        let open = &open;
        if self.fields.may_be_in(attributes.metadata()) {
            return self.open_with_fields(attributes, open);
        }
        ThisThread::with(
            &self.recorder,
            #[inline(always)]
            move |this| open(this, None),
        )
    }

    #[inline(never)]
    fn open_with_fields(
        &self,
        attributes: &Attributes<'_>,
        open: &impl Fn(ThisThread, Option<&mut Fields>) -> Option<SpanId>,
    ) -> Option<SpanId> {
        let visit = |visitor: &mut dyn Visit| attributes.record(visitor);
        self.fields.format(attributes.metadata(), visit, |fields| {
            ThisThread::with(
                &self.recorder,
                #[inline(always)]
                move |this| open(this, Some(fields)),
            )
        })
    }

    fn record(&self, id: SpanId, values: &Record<'_>) -> Option<()> {
        let span = self.recorder.span(id).filter(|_| self.fields.are_any())?;
        let site = ThisThread::with(&self.recorder, |mut this| this.site(span))?;
        let visit = |visitor: &mut dyn Visit| values.record(visitor);
        self.fields.format(site, visit, |fields| {
            let fields = Some(fields).filter(|fields| !fields.is_empty())?;
            ThisThread::with(&self.recorder, |mut this| this.set_fields(span, fields))
        })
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
