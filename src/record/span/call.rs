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
    /// The span's clones and children, where the `Registry` does not count them for us.
    pub(crate) references: u32,
    /// The shown number of the thread that it last ran on, or zero.
    pub(crate) thread: u16,
    /// Whether or not their entries count.
    pub(crate) threads_inside: u16,
    /// How many ancestors it holds open, directly or not, as far as a byte counts.
    pub(crate) depth: u8,
    /// Whether an entry has counted, since the last reset.
    pub(crate) has_begun: bool,
    pub(crate) has_failed: bool,
    /// Whether it is one of its parent's `references`.
    pub(crate) holds_parent: bool,
    /// Whether nothing keeps its parent open for it, so that the parent's id may be used again.
    pub(crate) has_loose_parent: bool,
    /// Whether a snapshot has counted it as open.
    pub(crate) was_read: bool,
    pub(super) is_being_shared: bool,
    /// Whether an entry began while the parent, if any, was entered on that thread.
    pub(super) has_attached_entry: bool,
    /// Whether a detached entry came after or beside an attached one.
    pub(super) has_mixed_entries: bool,
}

impl Call {
    #[inline]
    pub(crate) fn new(site: Site, parent: Option<SpanId>) -> Self {
        Self {
            site,
            parent,
            row: None,
            first_entry: 0,
            last_exit: 0,
            self_time: 0,
            details: None,
            references: 1,
            thread: 0,
            threads_inside: 0,
            depth: 0,
            has_begun: false,
            has_failed: false,
            holds_parent: false,
            has_loose_parent: false,
            was_read: false,
            is_being_shared: false,
            has_attached_entry: false,
            has_mixed_entries: false,
        }
    }

    #[inline]
    pub(crate) fn hold(&mut self, parent: &mut Self) {
        parent.references = parent.references.wrapping_add(1);
        self.depth = parent.depth.saturating_add(1);
        self.holds_parent = true;
    }

    /// Returns whether it dropped one. Only a close may drop the last.
    #[inline]
    pub(crate) fn drop_reference_unless_last(&mut self) -> bool {
        let has_more = self.references > 1;
        if has_more {
            self.references -= 1;
        }
        has_more
    }

    /// Returns the parent if it had a reference to it, which the caller must release.
    pub(crate) fn stop_holding_parent(&mut self) -> Option<SpanId> {
        self.has_loose_parent = true;
        self.parent
            .filter(|_| std::mem::take(&mut self.holds_parent))
    }

    #[inline]
    pub(crate) fn is_entered(&self) -> bool {
        self.threads_inside > 0
    }

    #[inline]
    pub(crate) fn latency(&self) -> u64 {
        self.last_exit - self.first_entry
    }

    #[inline]
    pub(crate) fn add_thread(&mut self) {
        self.threads_inside = self.threads_inside.wrapping_add(1);
    }

    #[inline]
    pub(crate) fn remove_thread(&mut self) {
        self.threads_inside = self.threads_inside.wrapping_sub(1);
    }

    /// From the first entry to the last exit of an attached entry, or of any if there is none.
    #[inline(always)]
    pub(crate) fn awaited(&self) -> Range<u64> {
        let end = if self.has_mixed_entries {
            self.attached_entries().last_exit
        } else {
            self.last_exit
        };
        self.first_entry..end
    }

    /// Whether an entry is running whose exit will be in the awaited part.
    #[inline]
    pub(crate) fn is_being_awaited(&self) -> bool {
        if self.has_mixed_entries {
            self.attached_entries().running > 0
        } else {
            self.is_entered() && self.has_begun
        }
    }

    /// The sum of its children's final shares.
    #[inline]
    pub(crate) fn settled(&self) -> u64 {
        let details = self.details.as_ref();
        details.map_or(0, |details| details.children.settled)
    }

    /// False for a span that only has the id of a parent that has closed.
    #[inline]
    pub(crate) fn may_be_child_of(&self, parent: &Self) -> bool {
        parent.first_entry <= self.latest_start_of_parent()
    }

    /// A loose parent was running when this call began, so one that began later is another.
    #[inline]
    pub(crate) fn latest_start_of_parent(&self) -> u64 {
        if self.has_loose_parent && self.has_begun {
            self.first_entry
        } else {
            u64::MAX
        }
    }

    /// The first entry.
    #[inline]
    pub(crate) fn begin(&mut self, now: u64, is_detached: bool) {
        self.add_thread();
        self.has_begun = true;
        self.has_attached_entry = !is_detached;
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
        if is_attached != self.has_attached_entry || self.has_mixed_entries {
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
        if self.has_mixed_entries
            && !is_detached
            && let Some(details) = &mut self.details
        {
            let attached = &mut details.attached;
            attached.last_exit = attached.last_exit.max(now);
            attached.running = attached.running.saturating_sub(1);
        }
    }

    /// As a kept tree has it, with no share yet. It has begun.
    #[inline(always)]
    pub(crate) fn summary(&self, row: RowId, state: CallState) -> Calls {
        Calls {
            start: self.first_entry,
            end: self.last_exit,
            latency: self.latency(),
            self_time: self.self_time,
            critical: 0,
            count: 1,
            failures: self.has_failed.into(),
            row,
            thread: self.thread,
            state,
            descendants: 0,
            fields: 0,
        }
    }

    /// Lets the call begin anew at its next entry.
    pub(crate) fn forget(&mut self) {
        (self.has_begun, self.has_mixed_entries, self.has_failed) = (false, false, false);
        (self.first_entry, self.last_exit, self.self_time) = (0, 0, 0);
        if let Some(details) = &mut self.details {
            details.forget_children();
        }
    }

    #[cold]
    #[inline(never)]
    fn attached_entries(&self) -> AttachedEntries {
        let details = self.details.as_ref();
        details.map_or_else(Default::default, |details| details.attached)
    }

    /// Comes before an entry is added that is not of the one kind that all others are.
    #[cold]
    #[inline(never)]
    fn mix_entries(&mut self, is_attached: bool, spare: &mut SpareDetails) {
        let had_attached = self.has_attached_entry;
        if !self.has_mixed_entries && (had_attached || self.is_entered()) {
            self.has_mixed_entries = true;
            spare.of(&mut self.details).attached = AttachedEntries {
                last_exit: self.last_exit,
                running: if had_attached { self.threads_inside } else { 0 },
            };
        }
        if self.has_mixed_entries {
            let running = &mut spare.of(&mut self.details).attached.running;
            *running = running.saturating_add(is_attached.into());
        }
        self.has_attached_entry = true;
    }
}

impl Default for Call {
    fn default() -> Self {
        Self::new(&site::UNNAMED, None)
    }
}
