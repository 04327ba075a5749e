//! One call: where its span stands, and when it ran.

use std::ops::Range;

use super::{Calls, Details, SpanId, SpareDetails, details::AttachedEntries};
use crate::{
    profile::CallState,
    record::row::{RowId, Site, site},
};

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) site: Site,
    pub(crate) parent: Option<SpanId>,
    /// Settled when the span or a descendant is first entered.
    pub(crate) row: Option<RowId>,
    pub(crate) first_entry: u64,
    pub(crate) last_exit: u64,
    /// Of the entries that have ended.
    pub(crate) self_time: u64,
    pub(crate) details: Option<Box<Details>>,
    /// How many ancestors it holds open, directly or not, as far as a byte counts.
    pub(crate) depth: u8,
    pub(super) threads_inside: u16,
    pub(super) flags: u8,
}

/// Declares a flag's bit, its getter and its setter.
macro_rules! flags {
    ($($(#[$doc:meta])* $bit:literal: $get:ident, $set:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub(crate) fn $get(&self) -> bool {
            self.flags & 1 << $bit != 0
        }

        #[inline(always)]
        pub(crate) fn $set(&mut self, value: bool) {
            self.flags = self.flags & !(1 << $bit) | u8::from(value) << $bit;
        }
    )*};
}

impl Call {
    flags! {
        /// Whether an entry has counted, since the last reset.
        0: has_begun, set_begun;
        /// Whether its close releases a hold on its parent. The `Registry` does that by itself.
        1: holds_parent, set_holds_parent;
        /// Whether a snapshot has counted it as open.
        2: was_read, set_read;
        3: is_being_shared, set_being_shared;
        /// Whether an entry began while the parent, if any, was entered on that thread.
        4: has_attached_entry, set_attached_entry;
        /// Whether a detached entry came after or beside an attached one.
        5: has_mixed_entries, set_mixed_entries;
        6: has_failed, set_failed;
        /// Whether nothing keeps its parent open for it, so that the parent's id may be used again.
        7: has_loose_parent, set_loose_parent;
    }

    #[inline(always)]
    pub(crate) fn new(site: Site, parent: Option<SpanId>) -> Self {
        Self {
            site,
            parent,
            row: None,
            first_entry: 0,
            last_exit: 0,
            self_time: 0,
            details: None,
            depth: 0,
            threads_inside: 0,
            flags: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn is_entered(&self) -> bool {
        self.threads_inside > 0
    }

    #[inline(always)]
    pub(crate) fn latency(&self) -> u64 {
        self.last_exit - self.first_entry
    }

    /// A thread is inside the span, whether or not its entry counts.
    #[inline(always)]
    pub(crate) fn add_thread(&mut self) {
        self.threads_inside = self.threads_inside.wrapping_add(1);
    }

    #[inline(always)]
    pub(crate) fn remove_thread(&mut self) {
        self.threads_inside = self.threads_inside.wrapping_sub(1);
    }

    /// From the first entry to the last exit of an attached entry, or of any if there is none.
    #[inline(always)]
    pub(crate) fn awaited(&self) -> Range<u64> {
        let end = match self.has_mixed_entries() {
            true => self.attached_entries().last_exit,
            false => self.last_exit,
        };
        self.first_entry..end
    }

    /// The sum of its children's final shares.
    pub(crate) fn settled(&self) -> u64 {
        (self.details.as_ref()).map_or(0, |details| details.children.settled)
    }

    /// False for a span that only has the id of a parent that has closed.
    #[inline(always)]
    pub(crate) fn may_be_child_of(&self, parent: &Self) -> bool {
        !self.has_loose_parent() || parent.first_entry <= self.latest_start_of_parent()
    }

    /// A loose parent was running when this call began, so one that began later is another.
    #[inline(always)]
    pub(crate) fn latest_start_of_parent(&self) -> u64 {
        match self.has_loose_parent() && self.has_begun() {
            true => self.first_entry,
            false => u64::MAX,
        }
    }

    /// Whether an entry is running whose exit will be in the awaited part.
    #[inline(always)]
    pub(crate) fn is_being_awaited(&self) -> bool {
        match self.has_mixed_entries() {
            true => self.attached_entries().running > 0,
            false => self.is_entered() && self.has_begun(),
        }
    }

    /// The first entry.
    #[inline(always)]
    pub(crate) fn begin(&mut self, now: u64, is_detached: bool) {
        self.add_thread();
        self.set_begun(true);
        self.set_attached_entry(!is_detached);
        (self.first_entry, self.last_exit) = (now, now);
    }

    /// Returns how long the call has waited since its last exit.
    #[inline(always)]
    pub(crate) fn begin_later_entry(
        &mut self,
        now: u64,
        is_detached: bool,
        spare: &mut SpareDetails,
    ) -> u64 {
        let is_attached = !is_detached;
        if is_attached != self.has_attached_entry() || self.has_mixed_entries() {
            self.mix_entries(is_attached, spare);
        }
        let was_running = self.is_entered();
        self.add_thread();
        if was_running {
            // Of two threads that race for the first entry, the earlier one may come second.
            self.first_entry = self.first_entry.min(now);
            return 0;
        }
        now.saturating_sub(self.last_exit)
    }

    #[inline(always)]
    pub(crate) fn end_entry(&mut self, now: u64, self_time: u64, is_detached: bool) {
        self.remove_thread();
        self.last_exit = self.last_exit.max(now);
        self.self_time = self.self_time.wrapping_add(self_time);
        if self.has_mixed_entries()
            && let (false, Some(details)) = (is_detached, &mut self.details)
        {
            let attached = &mut details.attached;
            attached.last_exit = attached.last_exit.max(now);
            attached.running = attached.running.saturating_sub(1);
        }
    }

    /// As a kept tree has it, with no share yet. It has begun.
    #[inline(always)]
    pub(crate) fn summary(&self, row: RowId, thread: u16, state: CallState) -> Calls {
        Calls {
            start: self.first_entry,
            end: self.last_exit,
            latency: self.latency(),
            self_time: self.self_time,
            critical: 0,
            count: 1,
            failures: self.has_failed().into(),
            row,
            thread,
            state,
            descendants: 0,
            fields: 0,
        }
    }

    /// Lets the call begin anew at its next entry.
    pub(crate) fn forget(&mut self) {
        self.set_begun(false);
        self.set_mixed_entries(false);
        self.set_failed(false);
        (self.first_entry, self.last_exit, self.self_time) = (0, 0, 0);
        if let Some(details) = &mut self.details {
            details.forget_children();
        }
    }

    #[cold]
    #[inline(never)]
    fn attached_entries(&self) -> AttachedEntries {
        (self.details.as_ref()).map_or_else(Default::default, |details| details.attached)
    }

    /// Comes before an entry is added that is not of the one kind that all others are.
    #[cold]
    #[inline(never)]
    fn mix_entries(&mut self, is_attached: bool, spare: &mut SpareDetails) {
        let had_attached = self.has_attached_entry();
        if !self.has_mixed_entries() && (had_attached || self.is_entered()) {
            self.set_mixed_entries(true);
            spare.of(&mut self.details).attached = AttachedEntries {
                last_exit: self.last_exit,
                running: if had_attached { self.threads_inside } else { 0 },
            };
        }
        if self.has_mixed_entries() {
            let running = &mut spare.of(&mut self.details).attached.running;
            *running = running.saturating_add(is_attached.into());
        }
        self.set_attached_entry(true);
    }
}

impl Default for Call {
    #[inline(always)]
    fn default() -> Self {
        Self::new(&site::UNNAMED, None)
    }
}
