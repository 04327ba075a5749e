//! The part of a call that its parent awaited.
//!
//! That is all of it, unless the span was entered both within its parent and elsewhere, as when a task
//! runs on in it. Then only the attached entries count.

use std::ops::Range;

use super::{Call, Details, Entries, Gap, SpareDetails, WAIT_NANOS};
use crate::record::row::Awaiting;

#[derive(Clone, Copy, Default)]
pub(super) struct AttachedEntries {
    last_exit: u64,
    running: u16,
    /// Its thread's `exits` at `last_exit`.
    exits: u32,
    /// Whether the latest came right after the one before it.
    ends_with_pair: bool,
    /// Whether the latest was the drop of a future that had finished.
    has_returned: bool,
    /// Whether `timed` has told of the end, so that no later entry moves it.
    is_final: bool,
    /// Whether it was attached until then.
    was_attached: bool,
}

impl Call {
    /// From the first entry to the last exit of an attached entry, or of any if there is none.
    #[inline(always)]
    pub(crate) fn awaited(&self) -> Range<u64> {
        let end = if self.has_mixed_entries() {
            self.attached_entries().last_exit
        } else {
            self.last_exit
        };
        self.first_entry..end
    }

    /// Whether an entry is running whose exit will be in the awaited part.
    #[inline]
    pub(crate) fn is_being_awaited(&self) -> bool {
        if self.has_mixed_entries() {
            self.attached_entries().running > 0
        } else {
            self.is_entered() && self.has_begun()
        }
    }

    /// Whether its parent is the one that runs it.
    #[inline]
    pub(crate) fn is_attached(&self) -> bool {
        if self.has_mixed_entries() {
            return self.attached_entries().was_attached;
        }
        self.has_attached_entry
    }

    /// Whether its future has finished in its parent, and its span has been entered elsewhere too.
    #[inline]
    pub(crate) fn has_returned(&self) -> bool {
        self.has_mixed_entries() && self.attached_entries().has_returned
    }

    /// For a future that `timed` has seen end.
    pub(crate) fn end_exactly(&mut self, now: u64, was_dropped: bool, spare: &mut SpareDetails) {
        if self.has_mixed_entries() && self.attached_entries().is_final {
            return;
        }
        let (was_attached, last_exit) = (self.is_attached(), self.last_exit);
        // If it has just been left, that was its end.
        let is_later = self.is_entered() || now.saturating_sub(last_exit) >= WAIT_NANOS;
        if is_later {
            self.last_exit = last_exit.max(now);
        }
        self.entries = Entries::Mixed;
        (self.was_dropped, self.is_cancelled) = (was_dropped, was_dropped && !self.has_failed);
        self.is_unusual |= was_dropped;
        spare.of(&mut self.details).attached = AttachedEntries {
            last_exit: self.last_exit,
            has_returned: true,
            is_final: true,
            was_attached,
            ..AttachedEntries::default()
        };
        if !self.is_entered() {
            self.waited += self.last_exit - last_exit;
        }
    }

    /// For a snapshot's copy. The entry goes on, so however short it is so far, it is no drop.
    pub(crate) fn cut_entry(&mut self, now: u64, self_time: u64, is_detached: bool) {
        self.end_entry(now, 0, self_time, is_detached);
        if let Some(details) = &mut self.details {
            details.attached.has_returned &= is_detached || details.attached.is_final;
        }
    }

    #[cold]
    #[inline(never)]
    fn attached_entries(&self) -> AttachedEntries {
        let details = self.details.as_ref();
        details.map_or_else(Default::default, |details| details.attached)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn end_mixed_entry(&mut self, now: u64, is_detached: bool) {
        let may_be_drop = self.last_entry_may_be_drop();
        if let Some(Details { attached, .. }) = self.details.as_deref_mut()
            && !attached.is_final
            && !is_detached
        {
            attached.last_exit = attached.last_exit.max(now);
            attached.running = attached.running.saturating_sub(1);
            attached.exits = self.exits;
            attached.has_returned = attached.ends_with_pair && may_be_drop;
        }
    }

    /// Comes before an entry is added that is not of the one kind that all others are.
    pub(super) fn mix_entries(
        &mut self,
        is_attached: bool,
        exits: u32,
        awaiting: &Awaiting,
        spare: &mut SpareDetails,
    ) {
        if self.has_mixed_entries() && self.attached_entries().is_final {
            return;
        }
        // A synchronous span can be entered twice in a row too.
        let is_future = self.history.has_waited || awaiting.has_futures();
        let had_attached = self.has_attached_entry;
        if !self.has_mixed_entries() && (had_attached || self.is_entered()) {
            self.entries = Entries::Mixed;
            let ends_with_pair = is_future && had_attached && self.history.last_is(Gap::Empty);
            let has_returned =
                ends_with_pair && !self.is_entered() && self.last_entry_may_be_drop();
            spare.of(&mut self.details).attached = AttachedEntries {
                last_exit: self.last_exit,
                running: if had_attached { self.threads_inside } else { 0 },
                exits: self.exits,
                ends_with_pair,
                has_returned,
                ..AttachedEntries::default()
            };
        }
        if self.has_mixed_entries() && is_attached {
            let attached = &mut spare.of(&mut self.details).attached;
            attached.running = attached.running.saturating_add(1);
            attached.ends_with_pair = is_future && exits == attached.exits;
            attached.has_returned = false;
        }
        self.has_attached_entry = true;
        if !self.has_mixed_entries() {
            self.entries = Entries::Attached;
        }
    }
}
