//! Gets the layer its spans without changing what the other layers log.
//!
//! `tracing` has one highest level for the whole process. We raise it to see the spans that a logger
//! leaves out, which would also switch on the events of those levels. So we raise it only where we
//! can tell which events the subscriber would have refused without us, and refuse them in its place.

mod filter_role;
mod interruption;
mod log_level;
mod probe;

use std::{
    any::TypeId,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use tracing_core::{
    Dispatch, Event, Interest, LevelFilter, Metadata, Subscriber,
    dispatcher::{self, WeakDispatch},
};
use tracing_subscriber::{layer::Layered, registry::LookupSpan, reload};

pub(super) use self::probe::is_probe;
use self::{
    filter_role::{FilterRole, is_registry},
    log_level::LogLevel,
    probe::LogProbes,
};
use super::{
    FilteredLayer, TimingFilter, TimingLayer,
    sites::{LEVELS, is_log_record, is_question},
};
use crate::{deliver::Obstacle, record::Site, sync::AtomicChoice};

/// Where the layer stands in its subscriber.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    /// We leave the highest level as it is.
    Following,
    /// There is no other layer.
    Alone,
    /// All others are beneath us, so their highest level is known.
    Last,
    /// All others have per-layer filters that judge a callsite once, so they can be asked about one.
    AmongFilters,
    /// Directly under `reload`, above per-layer filters. We answer as the layers beneath do.
    Reloadable,
    /// To the subscriber we are a layer that wants everything.
    Unknown,
}

const POSITIONS: [Position; 6] = [
    Position::Following,
    Position::Alone,
    Position::Last,
    Position::AmongFilters,
    Position::Reloadable,
    Position::Unknown,
];

pub(super) struct Neighbours {
    dispatch: OnceLock<WeakDispatch>,
    role: FilterRole,
    position: AtomicChoice<Position>,
    /// The highest level that the subscriber would have without us, or TRACE if that is not known.
    their_level: AtomicChoice<LevelFilter>,
    /// Whether the other layers are asked about every span up to their level, with or without us.
    judge_every_span: AtomicBool,
    log_level: LogLevel,
    log_probes: LogProbes,
}

impl Neighbours {
    pub(super) fn new() -> Self {
        Self {
            dispatch: OnceLock::new(),
            role: FilterRole::new(),
            position: AtomicChoice::new(&POSITIONS, Position::Following),
            their_level: AtomicChoice::new(&LEVELS, LevelFilter::TRACE),
            judge_every_span: AtomicBool::new(false),
            log_level: LogLevel::default(),
            log_probes: LogProbes::new(),
        }
    }

    pub(super) fn on_layer<S: Subscriber + for<'a> LookupSpan<'a>>(&mut self, beneath: &mut S) {
        if is_registry::<S>() || self.has_per_layer_filters(beneath) {
            self.role.take(beneath);
        }
    }

    pub(super) fn on_register_dispatch(&self, dispatch: &Dispatch) {
        self.dispatch.get_or_init(|| dispatch.downgrade());
        self.log_level.note_installation();
    }

    pub(super) fn downcast(&self, id: TypeId) -> Option<*const ()> {
        self.role.downcast(id)
    }

    /// Finds our position anew. Returns our hint, and what may still keep spans from us.
    pub(super) fn level_hint<S: Subscriber>(
        &self,
        wanted: LevelFilter,
    ) -> (Option<LevelFilter>, Option<Obstacle>) {
        let dispatch = self.find_dispatch::<S>();
        let Some((dispatch, beneath)) = dispatch.as_ref().and_then(with_layers_beneath::<S>) else {
            self.position.set(Position::Unknown);
            return (None, None);
        };
        let ask = |probe| match wanted {
            LevelFilter::OFF => Interest::sometimes(),
            _ => dispatch.register_callsite(probe),
        };
        let has_global_filter = ask(&probe::SPAN).is_never();
        let theirs = ask(&probe::EVENT);
        let may_raise = !has_global_filter && wanted > LevelFilter::OFF;
        let position = self.find_position(dispatch, beneath, &theirs, may_raise);
        let judge_every_span = !theirs.is_never() && position != Position::Unknown;
        self.judge_every_span.store(judge_every_span, Relaxed);

        // ERROR events are on for us in any case: they mark calls as failed.
        let least = wanted.min(LevelFilter::ERROR);
        let their_level = match position {
            Position::Alone => least,
            Position::Last => beneath.max_level_hint().unwrap_or(LevelFilter::TRACE),
            _ => LevelFilter::TRACE,
        };
        self.position.set(position);
        self.their_level.set(their_level.max(least));
        self.log_level.restore();

        let hint = match position {
            Position::Reloadable => beneath.max_level_hint(),
            _ if !self.role.may_give_hint() => None,
            Position::Unknown => None,
            Position::Following => Some(least),
            Position::Alone | Position::Last | Position::AmongFilters => Some(wanted),
        };
        let obstacle = match position {
            _ if has_global_filter => Some(Obstacle::GlobalFilter),
            Position::Following | Position::Reloadable => Some(Obstacle::HighestLevel),
            _ => None,
        };
        (hint, obstacle)
    }

    fn find_position<S: Subscriber>(
        &self,
        dispatch: &Dispatch,
        beneath: &S,
        theirs: &Interest,
        may_raise: bool,
    ) -> Position {
        let is_listed = is_listed::<TimingLayer, S>(dispatch)
            || is_listed::<FilteredLayer<TimingFilter, S>, S>(dispatch);
        if !self.role.is_known_to_subscriber() {
            if is_registry::<S>() {
                return Position::Unknown;
            } else if !self.has_per_layer_filters(beneath) {
                return Position::Following;
            }
            let is_reloadable = is_reloadable::<TimingLayer, S>(dispatch)
                || is_reloadable::<FilteredLayer<TimingFilter, S>, S>(dispatch);
            return if is_reloadable {
                Position::Reloadable
            } else {
                Position::Unknown
            };
        }
        if self.role.was_denied() && !is_listed {
            return Position::Unknown;
        }
        if may_raise {
            if is_listed && self.role.has_no_layer_above() && !is_registry::<S>() {
                return Position::Last;
            }
            if theirs.is_never() {
                return Position::AmongFilters;
            }
            if theirs.is_always() && dispatch.register_callsite(&probe::REFUSED).is_never() {
                return Position::Alone;
            }
        }
        if self.role.may_give_hint() {
            Position::Following
        } else {
            Position::Unknown
        }
    }

    /// Our answer to `register_callsite`.
    pub(super) fn interest<S: Subscriber>(&self, site: Site, is_wanted: bool) -> Interest {
        if let Some(ours) = probe::our_part_in(site) {
            self.role.add_interest(site, ours);
            return Interest::always();
        }
        match self.position.get() {
            // A filter's "no" stays in a thread-local, and would hide the next line from its logger
            // unless the filter is asked again.
            Position::Unknown => {
                self.role.add_interest(site, Some(Interest::sometimes()));
                return Interest::sometimes();
            }
            _ if is_wanted => self.role.add_interest(site, Some(Interest::always())),
            Position::Alone => self.role.add_interest(site, Some(Interest::never())),
            Position::Reloadable => {
                let dispatch = self.dispatch();
                if let Some((_, beneath)) = dispatch.as_ref().and_then(with_layers_beneath::<S>) {
                    return beneath.register_callsite(site);
                }
            }
            Position::Following | Position::Last | Position::AmongFilters => {}
        }
        Interest::always()
    }

    /// The program is running, so `init` has set `log`'s level by now.
    pub(super) fn on_new_callsite(&self) {
        self.log_level.lower_if_bridged(self.their_level.get());
    }

    /// Our answer to `enabled`. `may_lock` is false in a forked child.
    #[inline]
    pub(super) fn enabled(
        &self,
        site: &Metadata<'_>,
        is_wanted: impl FnOnce() -> bool,
        may_lock: bool,
    ) -> bool {
        let their_level = self.their_level.get();
        let is_enabled = if *site.level() > their_level {
            is_wanted()
        } else {
            !(is_log_record(site) && may_lock && self.all_filters_refuse(site))
        };
        if !is_enabled && is_log_record(site) {
            self.log_level.lower(their_level);
        }
        if is_enabled && site.is_event() && !is_log_record(site) && !is_question(site) {
            interruption::note_event(site);
        } else if *site.level() > their_level || !self.judge_every_span.load(Relaxed) {
            interruption::note();
        }
        is_enabled
    }

    /// Has the filters judge an event again, if its arguments made them forget their answers.
    #[inline]
    pub(super) fn before_event(&self, event: &Event<'_>) {
        if interruption::has_happened_to(event.metadata())
            && let Some(dispatch) = self.dispatch()
        {
            dispatch.enabled(event.metadata());
        }
    }

    /// A `log` record has no callsite, so per-layer filters can't disable it by themselves.
    fn all_filters_refuse(&self, record: &Metadata<'_>) -> bool {
        if self.position.get() != Position::AmongFilters || *record.level() == LevelFilter::ERROR {
            return false;
        }
        match (self.dispatch(), self.log_probes.like(record)) {
            (Some(dispatch), Some(site)) => dispatch.register_callsite(site).is_never(),
            _ => false,
        }
    }

    fn has_per_layer_filters(&self, beneath: &dyn Subscriber) -> bool {
        let other_timing = beneath.downcast_ref::<TimingLayer>();
        other_timing.is_some_and(|other| other.neighbours.role.is_known_to_subscriber())
            || self.role.is_played_in(beneath)
    }

    pub(super) fn dispatch(&self) -> Option<Dispatch> {
        self.dispatch.get()?.upgrade()
    }

    /// A layer that `reload` puts in later is not told of its subscriber.
    fn find_dispatch<S: Subscriber>(&self) -> Option<Dispatch> {
        if self.dispatch.get().is_none() {
            let current = dispatcher::get_default(Dispatch::clone);
            if is_reloadable::<TimingLayer, S>(&current)
                || is_reloadable::<FilteredLayer<TimingFilter, S>, S>(&current)
            {
                self.dispatch.get_or_init(|| current.downgrade());
            }
        }
        self.dispatch()
    }
}

fn with_layers_beneath<S: Subscriber>(dispatch: &Dispatch) -> Option<(&Dispatch, &S)> {
    Some((dispatch, dispatch.downcast_ref()?))
}

/// Whether `L` was added to `S` by a `with` of its own. In a box or a `Vec` it may have siblings.
fn is_listed<L: 'static, S: 'static>(dispatch: &Dispatch) -> bool {
    dispatch.is::<Layered<L, S>>() || dispatch.is::<Layered<Option<L>, S>>()
}

fn is_reloadable<L: 'static, S: 'static>(dispatch: &Dispatch) -> bool {
    is_listed::<reload::Layer<L, S>, S>(dispatch)
        || is_listed::<reload::Layer<Option<L>, S>, S>(dispatch)
}
