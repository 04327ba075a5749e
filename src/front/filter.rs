//! Choosing the layer's level with `with_filter`.

use std::{
    any::{Any, TypeId},
    ops::{Deref, DerefMut},
};

use tracing_core::{
    Dispatch, Event, Interest, LevelFilter, Metadata, Subscriber,
    span::{Attributes, Id, Record},
};
use tracing_subscriber::{
    Layer,
    filter::Filtered,
    layer::{Context, Filter},
    registry::LookupSpan,
};

use super::{TimingLayer, conventions::sqlx::is_of_sqlx, sites::tells_of_failure};

/// The most verbose level of the spans to time, from [`filter`](crate::filter).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TimingFilter {
    pub(crate) level: LevelFilter,
}

impl TimingFilter {
    #[inline]
    fn passes(self, site: &Metadata<'_>) -> bool {
        let is_query = self.level >= LevelFilter::DEBUG && is_of_sqlx(site);
        *site.level() <= self.level && (site.is_span() || tells_of_failure(site) || is_query)
    }
}

/// For a layer inside an `Option` or a `Box`, where [`TimingLayer::with_filter`] is out of reach.
impl<S> Filter<S> for TimingFilter {
    #[inline]
    fn enabled(&self, site: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        self.passes(site)
    }

    /// Our "no" to `enabled!` stays in a thread-local of `tracing-subscriber`, and would hide the
    /// next span from the layer unless we are asked again.
    fn callsite_enabled(&self, site: &'static Metadata<'static>) -> Interest {
        if self.passes(site) {
            Interest::sometimes()
        } else {
            Interest::never()
        }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level)
    }
}

/// A [`TimingLayer`] with a filter, from [`TimingLayer::with_filter`].
///
/// It dereferences to [`Filtered`], so that a `reload` handle can change the filter.
#[derive(Debug)]
pub struct FilteredLayer<F, S>(Filtered<TimingLayer, F, S>);

impl TimingLayer {
    /// As [`Layer::with_filter`], except that the layer applies a [`filter`](crate::filter) of ours by
    /// itself. That costs nothing extra, and leaves the log as it is in every subscriber.
    pub fn with_filter<F: Filter<S>, S>(self, filter: F) -> FilteredLayer<F, S> {
        FilteredLayer(Filtered::new(self, filter))
    }
}

impl<F, S> Deref for FilteredLayer<F, S> {
    type Target = Filtered<TimingLayer, F, S>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<F, S> DerefMut for FilteredLayer<F, S> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<F, S> FilteredLayer<F, S>
where
    F: Filter<S> + 'static,
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    #[inline(always)]
    fn own_filter(&self) -> Option<&TimingFilter> {
        (self.0.filter() as &dyn Any).downcast_ref()
    }

    /// The choice depends on `F` alone, so it is made at compile time.
    #[inline(always)]
    fn layer(&self) -> &dyn Layer<S> {
        match self.own_filter() {
            Some(_) => self.0.inner(),
            None => &self.0,
        }
    }

    fn pass_on_level(&self) {
        if let Some(filter) = self.own_filter() {
            self.0.inner().set_level(filter.level);
        }
    }
}

impl<F, S> Layer<S> for FilteredLayer<F, S>
where
    F: Filter<S> + 'static,
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    fn on_layer(&mut self, subscriber: &mut S) {
        self.pass_on_level();
        match self.own_filter() {
            Some(_) => self.0.inner_mut().on_layer(subscriber),
            None => self.0.on_layer(subscriber),
        }
    }

    /// It is asked after every reload.
    fn max_level_hint(&self) -> Option<LevelFilter> {
        self.pass_on_level();
        self.layer().max_level_hint()
    }

    fn on_register_dispatch(&self, dispatch: &Dispatch) {
        self.layer().on_register_dispatch(dispatch);
    }

    fn register_callsite(&self, site: &'static Metadata<'static>) -> Interest {
        self.layer().register_callsite(site)
    }

    fn enabled(&self, site: &Metadata<'_>, context: Context<'_, S>) -> bool {
        self.layer().enabled(site, context)
    }

    fn event_enabled(&self, event: &Event<'_>, context: Context<'_, S>) -> bool {
        self.layer().event_enabled(event, context)
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        self.layer().on_event(event, context);
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        self.layer().on_new_span(attributes, id, context);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        self.layer().on_record(id, values, context);
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        self.layer().on_enter(id, context);
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        self.layer().on_exit(id, context);
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        self.layer().on_close(id, context);
    }

    #[allow(unsafe_code)]
    unsafe fn downcast_raw(&self, id: TypeId) -> Option<*const ()> {
        if id == TypeId::of::<Self>() {
            return Some(std::ptr::from_ref(self).cast());
        }
        // SAFETY: the caller's duties are the same for both layers.
        unsafe { self.layer().downcast_raw(id) }
    }
}
