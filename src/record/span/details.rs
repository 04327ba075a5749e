//! What only some calls need. It comes from a pool, so that a span allocates nothing.

use std::sync::Arc;

use super::{
    Blame, CallWaits, Children, Descendants, Fields, Route, SharedFields,
    attached::AttachedEntries, budget::Budget, late_child::LateChild,
};
use crate::sync::Pool;

/// After a burst of open spans, all but this many are given back to the system.
const MOST_SPARE: usize = 1_024;

#[derive(Clone, Default)]
pub(crate) struct Details {
    pub(crate) fields: Fields,
    /// Once a kept descendant needs them.
    shared_fields: Option<SharedFields>,
    /// Once a call has had one, it stays for its buffers.
    pub(crate) route: Option<Box<Route>>,
    /// Likewise.
    pub(crate) waits: Option<Box<CallWaits>>,
    pub(crate) children: Children,
    pub(crate) descendants: Descendants,
    /// Only in a call that has both attached and detached entries.
    pub(super) attached: AttachedEntries,
    /// When the last child that it polled was cancelled.
    pub(crate) child_cancelled_at: Option<u64>,
    /// Only while the call `has_late_child`.
    pub(super) late_child: LateChild,
}

impl Details {
    pub(crate) fn update_fields(&mut self, newer: &mut Fields) {
        self.fields.update(newer);
        if let Some(shared) = &self.shared_fields {
            shared.set(&self.fields);
        }
    }

    pub(crate) fn share_fields(&mut self) -> SharedFields {
        let share = || SharedFields::of(&self.fields);
        self.shared_fields.get_or_insert_with(share).clone()
    }

    /// The cause of most of the own waiting of a call that has ended.
    #[inline]
    pub(crate) fn blame(&self) -> Option<Blame> {
        self.waits.as_ref()?.main
    }

    /// How much of the own waiting [`Details::blame`] is for, where `u16::MAX` is all.
    #[inline]
    pub(crate) fn blamed_share(&self) -> u16 {
        self.waits.as_ref().map_or(0, |waits| waits.main_share)
    }

    /// Whether any call has closed beneath this one.
    pub(crate) fn has_calls(&self) -> bool {
        self.descendants.len() > 0
    }

    #[inline(always)]
    pub(super) fn forget_children(&mut self) {
        self.children.clear();
        self.descendants.clear();
        self.child_cancelled_at = None;
        if let Some(waits) = &mut self.waits {
            waits.clear();
        }
    }
}

/// One thread's end of the pool.
pub(crate) struct SpareDetails {
    #[allow(clippy::vec_box, reason = "calls take the boxes")]
    local: Vec<Box<Details>>,
    pool: Arc<Pool<Box<Details>>>,
    budget: Budget,
}

impl SpareDetails {
    pub(crate) fn new() -> Self {
        Self {
            local: Vec::new(),
            pool: Pool::new(MOST_SPARE).into(),
            budget: Budget::new(),
        }
    }

    /// Another thread's end of the same pool.
    pub(crate) fn for_new_thread(&self) -> Self {
        Self {
            local: Vec::new(),
            pool: Arc::clone(&self.pool),
            budget: self.budget.new_account(),
        }
    }

    /// A call's details. It gets empty ones if it has none.
    #[inline(always)]
    pub(crate) fn of<'a>(&mut self, held: &'a mut Option<Box<Details>>) -> &'a mut Details {
        match held {
            Some(details) => details,
            none => none.insert(self.local.pop().unwrap_or_else(|| self.make())),
        }
    }

    #[inline(never)]
    pub(crate) fn recycle(&mut self, held: &mut Option<Box<Details>>) {
        let Some(mut details) = held.take() else {
            return;
        };
        details.fields.clear();
        details.shared_fields = None;
        if let Some(route) = &mut details.route {
            route.clear();
        }
        details.forget_children();
        self.pool.give(&mut self.local, details);
    }

    /// For a call that is just getting its row, and so has no children yet.
    #[inline]
    pub(crate) fn recycle_unless_fields(&mut self, held: &mut Option<Box<Details>>) {
        let is_empty = |it: &mut Box<Details>| {
            it.fields.is_empty() && it.route.as_deref().is_none_or(Route::is_empty)
        };
        if let Some(details) = held.take_if(is_empty) {
            self.pool.give(&mut self.local, details);
        }
    }

    #[cold]
    fn make(&mut self) -> Box<Details> {
        self.pool.take(&mut self.local).unwrap_or_else(|| {
            Box::new(Details {
                children: Children::new(self.budget.new_account()),
                descendants: Descendants::new(self.budget.new_account()),
                ..Details::default()
            })
        })
    }
}
