//! The layer acts as a per-layer filter for callsites, without the cost of one for each span.
//!
//! A subscriber knows such a filter by a private type to which it downcasts. A callsite is disabled
//! if all such filters refuse it and there is no unfiltered layer.

#![allow(unsafe_code)]

use std::{
    any::TypeId,
    cell::Cell,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use tracing_core::{Interest, Metadata, Subscriber, subscriber::NoSubscriber};
use tracing_subscriber::{
    Layer, Registry,
    filter::Filtered,
    layer::{Context, Filter, Identity},
    registry::LookupSpan,
};

use crate::record::Site;

/// The subscriber asks for the marker once as we are added, and once for each layer that follows.
const OWN_QUESTION: u32 = 1;
/// To the next layer, the bare `Registry` would have counted as filtered too. Later layers must not
/// be told so: a global filter between us and them would lose its level.
const QUESTIONS_ON_REGISTRY: u32 = 2;

pub(super) struct FilterRole {
    /// A real filtered layer, which has a marker to point to.
    example: Filtered<Identity, Fixed, Registry>,
    marker: Option<TypeId>,
    /// How often we say that we have the marker.
    answers: u32,
    questions: AtomicU32,
    /// `and_then` asks before we are added to a subscriber.
    is_in_tree: bool,
}

impl FilterRole {
    pub(super) fn new() -> Self {
        Self {
            example: filtered(Interest::never()),
            marker: marker(),
            answers: 0,
            questions: AtomicU32::new(0),
            is_in_tree: false,
        }
    }

    /// `beneath` must support per-layer filters. `fmt().finish()` would panic.
    pub(super) fn take<S: Subscriber + for<'a> LookupSpan<'a>>(&mut self, beneath: &mut S) {
        beneath.register_filter();
        self.is_in_tree = std::mem::take(self.questions.get_mut()) > 0;
        self.answers = if is_registry::<S>() {
            QUESTIONS_ON_REGISTRY
        } else {
            u32::MAX
        };
    }

    pub(super) fn downcast(&self, id: TypeId) -> Option<*const ()> {
        if Some(id) != self.marker || self.questions.fetch_add(1, Relaxed) >= self.answers {
            return None;
        }
        // SAFETY: the caller has asked for this type, and `example` lives as long as we do.
        unsafe { self.example.downcast_raw(id) }
    }

    pub(super) fn is_played_in(&self, subscriber: &dyn Subscriber) -> bool {
        // SAFETY: the pointer is not used.
        (self.marker).is_some_and(|marker| unsafe { subscriber.downcast_raw(marker) }.is_some())
    }

    /// False under `reload` and under a filter of the program's, which do not pass the question on.
    pub(super) fn is_known_to_subscriber(&self) -> bool {
        self.answers > 0 && self.questions.load(Relaxed) > 0
    }

    /// In a `Vec`, that may have hidden the filters of our siblings too.
    pub(super) fn was_denied(&self) -> bool {
        self.questions.load(Relaxed) > self.answers
    }

    pub(super) fn has_no_layer_above(&self) -> bool {
        self.questions.load(Relaxed) == OWN_QUESTION
    }

    /// Any other layer's hint, and any hint within `and_then`, can disable what a logger wants.
    pub(super) fn may_give_hint(&self) -> bool {
        self.is_known_to_subscriber() && !self.is_in_tree
    }

    /// Adds to the sum of the per-layer filters' interests in the callsite that is being registered.
    pub(super) fn add_interest(&self, site: Site, interest: Option<Interest>) {
        if let Some(interest) = interest
            && self.is_known_to_subscriber()
        {
            filtered(interest).register_callsite(site);
        }
    }
}

pub(super) fn is_registry<S: 'static>() -> bool {
    TypeId::of::<S>() == TypeId::of::<Registry>()
}

/// The type that a subscriber asks a new layer for.
fn marker() -> Option<TypeId> {
    thread_local! {
        static ASKED: Cell<Option<TypeId>> = const { Cell::new(None) };
    }
    struct Listener;
    impl Layer<NoSubscriber> for Listener {
        unsafe fn downcast_raw(&self, id: TypeId) -> Option<*const ()> {
            // SAFETY: the pointer is not used.
            if unsafe { filtered(Interest::never()).downcast_raw(id) }.is_some() {
                ASKED.set(Some(id));
            }
            None
        }
    }
    let _ = Listener.with_subscriber(NoSubscriber::new());
    ASKED.get()
}

fn filtered(interest: Interest) -> Filtered<Identity, Fixed, Registry> {
    Filtered::new(Identity::new(), Fixed(interest))
}

struct Fixed(Interest);

impl Filter<Registry> for Fixed {
    fn enabled(&self, _: &Metadata<'_>, _: &Context<'_, Registry>) -> bool {
        !self.0.is_never()
    }

    fn callsite_enabled(&self, _: Site) -> Interest {
        self.0.clone()
    }
}
