use std::{
    any::TypeId,
    fmt,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use tracing_core::{
    Dispatch, Event, Interest, LevelFilter, Metadata, Subscriber,
    span::{Attributes, Id, Record},
};
use tracing_subscriber::{
    Layer,
    layer::Context,
    registry::{self, LookupSpan},
};

use super::{
    Parts,
    conventions::sqlx,
    foreign_ids::ForeignIds,
    neighbours::{self, Neighbours},
    references,
    sites::{LEVELS, is_question, tells_of_failure},
};
use crate::{
    Handle,
    deliver::Obstacle,
    record::{CurrentSpan, Parent, Span, SpanId, ThisThread},
    sync::AtomicChoice,
};

/// We look for a chain of tasks once a thread has so many spans open, at so many links from its end.
const SPANS_OF_CHAIN: u32 = 4_096;
const OPEN_LINKS: usize = 32;

/// A [`Layer`] that times spans, from [`layer`](crate::layer) or
/// [`Builder::layer`](crate::Builder::layer).
///
/// It prints its report once: on [`Handle::finish`], when it is dropped, or when the process exits.
/// It times spans that a logger's own filter leaves out, and switches on no event below ERROR but
/// sqlx's.
pub struct TimingLayer {
    parts: Parts,
    pub(super) neighbours: Neighbours,
    /// From [`filter`](crate::filter).
    level: AtomicChoice<LevelFilter>,
    /// Whether there are spans that it does not want.
    is_selective: AtomicBool,
    foreign_ids: ForeignIds,
    /// While we time every span that is entered, our current span is the `Registry`'s. Asking the
    /// `Registry` would cost a third as much again as all that we do for a span.
    sees_every_span: AtomicBool,
    /// Keeps `sees_every_span` off for good: we are asked for a hint again at every reload.
    has_missed_a_span: AtomicBool,
    may_have_missed_closes: AtomicBool,
    /// Whether a filter may hide all queries but the slow ones, whose row would then mislead.
    may_miss_queries: AtomicBool,
}

/// What the layer can be added to.
trait Host: Subscriber + for<'a> LookupSpan<'a> {
    /// Our id of a span, if the `Registry` issued its own.
    #[inline]
    fn direct_id(id: &Id) -> Option<SpanId> {
        SpanId::of_registry(id.into_non_zero_u64()).filter(|_| Self::is_registry())
    }

    /// As [`Host::direct_id`], but in place of `None` it may give an id that names no span.
    #[inline]
    fn likely_id(id: &Id) -> Option<SpanId> {
        SpanId::like_registry(id.into_non_zero_u64()).filter(|_| Self::is_registry())
    }

    #[inline]
    fn is_registry() -> bool {
        TypeId::of::<<Self as LookupSpan<'static>>::Data>()
            == TypeId::of::<registry::Data<'static>>()
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Host for S {}

impl TimingLayer {
    /// A handle on this layer's recording. Take it before the layer goes into a subscriber.
    pub fn handle(&self) -> Handle {
        self.parts.handle()
    }

    pub(crate) fn new(parts: Parts) -> Self {
        // The layer may be switched on inside spans that it has not seen.
        parts.recorder.suspect_reload();
        Self {
            is_selective: AtomicBool::new(parts.off || parts.filter.is_some()),
            parts,
            neighbours: Neighbours::new(),
            level: AtomicChoice::new(&LEVELS, LevelFilter::TRACE),
            foreign_ids: ForeignIds::default(),
            sees_every_span: AtomicBool::new(false),
            has_missed_a_span: AtomicBool::new(false),
            may_have_missed_closes: AtomicBool::new(false),
            may_miss_queries: AtomicBool::new(true),
        }
    }

    pub(super) fn set_level(&self, level: LevelFilter) {
        self.level.set(level);
        self.is_selective
            .fetch_or(level < LevelFilter::TRACE, Relaxed);
    }

    /// A question such as `enabled!` is for the other layers to answer, unless it is sqlx's.
    fn wants(&self, site: &Metadata<'_>) -> bool {
        if self.is_query(site) {
            return *site.level() <= self.level.get();
        }
        let is_ours = (site.is_span() || tells_of_failure(site)) && !is_question(site);
        is_ours && *site.level() <= self.level.get() && self.parts.wants(site)
    }

    #[inline]
    fn is_query(&self, site: &Metadata<'_>) -> bool {
        self.parts.is_query(site) && self.level.get() >= LevelFilter::DEBUG
    }

    fn note_obstacle(&self, obstacle: Option<Obstacle>) {
        if !self.parts.recorder.is_inherited() {
            self.parts.reporter.named.set_obstacle(obstacle);
        }
    }

    #[inline]
    fn id<S: Host>(&self, id: &Id) -> Option<SpanId> {
        S::direct_id(id).or_else(|| self.foreign_id(id, ForeignIds::get))
    }

    /// The map has a lock, so it is used only inside the recorder.
    #[cold]
    fn foreign_id(&self, id: &Id, find: fn(&ForeignIds, &Id) -> Option<SpanId>) -> Option<SpanId> {
        ThisThread::with(&self.parts.recorder, |_| find(&self.foreign_ids, id)).flatten()
    }

    /// `None` for a span that we do not time, or that began before we were switched on.
    #[inline]
    fn span<S: Host>(&self, id: &Id) -> Option<Span<'_>> {
        self.parts.recorder.span(self.id::<S>(id)?)
    }

    /// As [`TimingLayer::span`], from inside the recorder.
    fn timed<S: Host>(&self, id: &Id) -> Option<SpanId> {
        let id = S::direct_id(id).or_else(|| self.foreign_ids.get(id))?;
        Some(self.parts.recorder.span(id)?.id)
    }

    #[inline(always)]
    fn open<S: Host>(&self, attributes: &Attributes<'_>, id: &Id, context: &Context<'_, S>) {
        let site = attributes.metadata();
        if self.is_selective.load(Relaxed) && !self.wants(site) {
            return;
        }
        if !S::direct_id(id).is_some_and(|id| id.is_among_first(SPANS_OF_CHAIN)) {
            self.close_old_link(id, context);
        }
        self.parts.open(
            attributes,
            #[inline(always)]
            move |mut this, fields| {
                let knows_parent = attributes.is_contextual() && self.sees_every_span.load(Relaxed);
                let parent = if knows_parent && !this.doubts_stack() {
                    Parent::Current
                } else {
                    Parent::Given(self.ask_for_parent(this.reborrow(), attributes, id, context))
                };
                let direct = S::direct_id(id);
                let opened = this.open(direct, site, parent, fields)?;
                if direct.is_none()
                    && let Some(missed) = self.foreign_ids.insert(id, opened)
                {
                    this.reborrow().close_missed(missed);
                }
                Some(opened)
            },
        );
    }

    /// Where each task spawns the next inside its span, the `Registry` closes none. We close our call of a
    /// link once that and the next have ended.
    #[cold]
    fn close_old_link<S: Host>(&self, newest: &Id, context: &Context<'_, S>) {
        let upwards = context.span_scope(newest).into_iter().flatten();
        let mut links = upwards.skip(OPEN_LINKS).map(|link| link.id());
        if let (Some(next), Some(old)) = (links.next(), links.next())
            && self.has_ended::<S>(&old)
            && self.has_ended::<S>(&next)
        {
            self.close::<S>(&old);
        }
    }

    /// For a span that is known to have an open child.
    fn has_ended<S: Host>(&self, id: &Id) -> bool {
        let Some(span) = self.span::<S>(id) else {
            return false;
        };
        let has_begun = ThisThread::with(&self.parts.recorder, |mut this| this.has_begun(span));
        let dispatch = self.neighbours.dispatch();
        has_begun == Some(true)
            && dispatch.is_some_and(|it| references::has_only_one_child(&it, id))
    }

    /// The nearest ancestor of a new span that we time.
    #[inline(never)]
    fn ask_for_parent<S: Host>(
        &self,
        mut this: ThisThread,
        attributes: &Attributes<'_>,
        id: &Id,
        context: &Context<'_, S>,
    ) -> Option<SpanId> {
        if this.doubts_stack() {
            self.catch_up(&mut this, context);
        }
        let parent = if attributes.is_contextual() {
            self.timed::<S>(context.current_span().id()?)
        } else {
            self.timed::<S>(attributes.parent()?)
        };
        parent.or_else(|| {
            let mut ancestors = context.span_scope(id)?.skip(1);
            ancestors.find_map(|above| self.timed::<S>(&above.id()))
        })
    }

    /// Ends the entries whose exits or closes came while the layer was reloaded out.
    #[cold]
    fn catch_up<S: Host>(&self, this: &mut ThisThread, context: &Context<'_, S>) {
        this.check_stack(match context.current_span().id() {
            Some(id) => self
                .timed::<S>(id)
                .map_or(CurrentSpan::NotTimed, CurrentSpan::Timed),
            None => CurrentSpan::None,
        });
        if self.may_have_missed_closes.swap(false, Relaxed) {
            for span in this.entered_spans() {
                let id = Id::from_non_zero_u64(span.to_bits());
                if S::direct_id(&id) == Some(span) && !context.exists(&id) {
                    this.close_missed(span);
                }
            }
        }
    }

    #[inline(never)]
    fn add_query<S: Host>(&self, event: &Event<'_>, context: &Context<'_, S>) {
        if self.may_miss_queries.load(Relaxed) {
            if sqlx::is_slow_query(event.metadata()) {
                return;
            }
            self.may_miss_queries.store(false, Relaxed);
        }
        self.parts.add_query(event, |_| {
            let mut upwards = context.event_scope(event)?;
            upwards.find_map(|above| self.timed::<S>(&above.id()))
        });
    }

    #[cold]
    #[inline(never)]
    fn enter<S: Host>(&self, id: &Id) {
        if self.parts.off {
            return;
        }
        let is_timed = self
            .id::<S>(id)
            .is_some_and(|id| self.parts.recorder.enter(id));
        if !is_timed && self.sees_every_span.load(Relaxed) {
            self.has_missed_a_span.store(true, Relaxed);
            self.sees_every_span.store(false, Relaxed);
        }
    }

    #[cold]
    #[inline(never)]
    fn exit<S: Host>(&self, id: &Id) {
        if !self.parts.off
            && let Some(id) = self.id::<S>(id)
        {
            self.parts.recorder.exit(id);
        }
    }

    #[inline(always)]
    fn close<S: Host>(&self, id: &Id) {
        if let Some(id) = S::direct_id(id).or_else(|| self.foreign_id(id, ForeignIds::remove)) {
            self.parts.recorder.release(id);
        }
    }
}

impl<S> Layer<S> for TimingLayer
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    fn on_layer(&mut self, beneath: &mut S) {
        self.neighbours.on_layer(beneath);
        self.note_obstacle(Some(Obstacle::NotInstalled));
    }

    fn on_register_dispatch(&self, dispatch: &Dispatch) {
        self.neighbours.on_register_dispatch(dispatch);
        let dispatch = dispatch.downgrade();
        let has_only_children = move |span, descendants: &[SpanId]| {
            let dispatch = dispatch.upgrade();
            dispatch.is_some_and(|it| references::has_only_children(&it, span, descendants))
        };
        self.parts
            .recorder
            .ask_registry_with(Box::new(has_only_children));
        // Until we are asked for a hint.
        self.note_obstacle(Some(Obstacle::PerLayerFilter));
    }

    /// Every callsite is registered again after a reload, which is all that we hear of one.
    fn register_callsite(&self, site: &'static Metadata<'static>) -> Interest {
        if !neighbours::is_probe(site) {
            if !self.parts.register(site) {
                self.neighbours.on_new_callsite();
            } else if site.is_span() {
                self.may_have_missed_closes.store(true, Relaxed);
                self.parts.recorder.suspect_reload();
            }
        }
        self.neighbours.interest::<S>(site, self.wants(site))
    }

    /// A per-layer filter answers this in its layer's place, so being asked shows that none hides
    /// spans from us.
    fn max_level_hint(&self) -> Option<LevelFilter> {
        let misses_spans = self.has_missed_a_span.load(Relaxed);
        self.sees_every_span.store(!misses_spans, Relaxed);

        let level = self.level.get();
        let wanted = level.min(self.parts.highest_level());
        let (hint, obstacle) = self.neighbours.level_hint::<S>(wanted);
        self.may_miss_queries.store(obstacle.is_some(), Relaxed);
        if level < LevelFilter::TRACE {
            self.note_obstacle(Some(Obstacle::OurFilter(level)));
        } else {
            self.note_obstacle(obstacle);
        }
        hint
    }

    #[inline]
    fn enabled(&self, site: &Metadata<'_>, _: Context<'_, S>) -> bool {
        let may_lock = !self.parts.recorder.is_inherited();
        self.neighbours.enabled(site, || self.wants(site), may_lock)
    }

    #[inline]
    fn event_enabled(&self, event: &Event<'_>, _: Context<'_, S>) -> bool {
        self.neighbours.before_event(event);
        true
    }

    #[inline(always)]
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        self.open(attributes, id, &context);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, _: Context<'_, S>) {
        if !self.parts.off
            && let Some(id) = self.id::<S>(id)
        {
            self.parts.record(id, values);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        if self.is_query(event.metadata()) {
            self.add_query(event, &context);
        } else if !self.parts.off && tells_of_failure(event.metadata()) {
            // Not the nearest span that we time: a hidden child's error may have been dealt with.
            let current = context.current_span();
            let id = event
                .parent()
                .or(current.id().filter(|_| event.is_contextual()));
            if let Some(span) = id.and_then(|id| self.span::<S>(id)) {
                self.parts.fail(span);
            }
        }
    }

    #[inline(always)]
    fn on_enter(&self, id: &Id, _: Context<'_, S>) {
        let in_any_case = || self.enter::<S>(id);
        match S::likely_id(id) {
            Some(likely) => self.parts.recorder.enter_or(likely, in_any_case),
            None => in_any_case(),
        }
    }

    #[inline(always)]
    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        let in_any_case = || self.exit::<S>(id);
        match S::likely_id(id) {
            Some(likely) => self.parts.recorder.exit_or(likely, in_any_case),
            None => in_any_case(),
        }
    }

    #[inline(always)]
    fn on_close(&self, id: Id, _: Context<'_, S>) {
        if !self.parts.off {
            self.close::<S>(&id);
        }
    }

    #[allow(unsafe_code)]
    unsafe fn downcast_raw(&self, id: TypeId) -> Option<*const ()> {
        if id == TypeId::of::<Self>() {
            return Some(std::ptr::from_ref(self).cast());
        }
        self.neighbours.downcast(id)
    }
}

impl fmt::Debug for TimingLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TimingLayer").finish_non_exhaustive()
    }
}
