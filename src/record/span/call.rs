//! One call: where its span stands, and when it ran.

use super::{
    CallWaits, Calls, Details, Gap, SpanId, SpareDetails, Status, WAIT_NANOS, history::History,
};
use crate::{
    profile::CallState,
    record::row::{Awaiting, RowId, Site, site},
};

/// Dropping a future is taken to need less than this.
const LONGEST_DROP_NANOS: u64 = 200_000;

/// What kind of entries a call has had, of those that count since the last reset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entries {
    /// They began while its parent, if any, was entered on that thread.
    Attached,
    Detached,
    /// A detached one came after or beside an attached one.
    Mixed,
    None,
}

impl Entries {
    #[inline(always)]
    pub(crate) fn of(is_detached: bool) -> Self {
        if is_detached {
            Self::Detached
        } else {
            Self::Attached
        }
    }
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) site: Site,
    pub(crate) parent: Option<SpanId>,
    /// Settled when the span or a descendant is first entered.
    pub(crate) row: Option<RowId>,
    pub(crate) first_entry: u64,
    /// Once the call has ended, this is its end.
    pub(crate) last_exit: u64,
    /// The start of the latest entry and the exit before it, if there was one.
    pub(crate) last_entry: u64,
    pub(crate) previous_exit: u64,
    /// Its thread's `exits` at `last_exit`.
    pub(crate) exits: u32,
    pub(crate) history: History,
    /// Of the entries that have ended.
    pub(crate) self_time: u64,
    /// The gaps between its entries, and any before the first and after the last. Its row gets them at its end.
    pub(crate) waited: u64,
    pub(crate) details: Option<Box<Details>>,
    /// The span's clones and children, where the `Registry` does not count them for us.
    pub(crate) references: u32,
    /// The shown number of the thread that it last ran on, or zero.
    pub(crate) thread: u16,
    /// Whether or not their entries count.
    pub(crate) threads_inside: u16,
    /// How many ancestors it holds open, directly or not, as far as a byte counts.
    pub(crate) depth: u8,
    pub(crate) entries: Entries,
    pub(crate) has_failed: bool,
    pub(crate) status: Status,
    pub(crate) is_cancelled: bool,
    /// Whether it ended by a drop that did not follow its own last poll. It may have finished earlier.
    pub(crate) was_dropped: bool,
    /// Whether a snapshot has found that only its children keep it open.
    pub(crate) is_abandoned: bool,
    /// Whether a snapshot has made its copy last until now, since it still waits.
    pub(crate) is_pending: bool,
    pub(crate) has_late_child: bool,
    /// Whether threads may have children of it that it has not been told of.
    pub(crate) has_gathered_children: bool,
    /// Whether it began without telling its parent, in order to be gathered.
    pub(crate) may_be_gathered: bool,
    /// Whether it is one of its parent's `references`.
    pub(crate) holds_parent: bool,
    /// Whether nothing keeps its parent open for it, so that the parent's id may be used again.
    pub(crate) has_loose_parent: bool,
    /// Whether a snapshot has counted it as open.
    pub(crate) was_read: bool,
    /// Whether its end needs more than a sample: it has a status or waits, has failed, is cancelled, was read
    /// or is a request.
    pub(crate) is_unusual: bool,
    /// Whether it has no span, and became known only at its end.
    pub(crate) is_reported: bool,
    /// Whether `timed` polls it.
    pub(crate) is_timed: bool,
    pub(super) is_being_shared: bool,
    /// Whether an entry began while the parent, if any, was entered on that thread.
    pub(crate) has_attached_entry: bool,
}

impl Call {
    #[inline]
    pub(crate) fn new(site: Site) -> Self {
        Self {
            site,
            parent: None,
            row: None,
            first_entry: 0,
            last_exit: 0,
            last_entry: 0,
            previous_exit: 0,
            exits: 0,
            history: History::default(),
            self_time: 0,
            waited: 0,
            details: None,
            references: 1,
            thread: 0,
            threads_inside: 0,
            depth: 0,
            entries: Entries::None,
            has_failed: false,
            status: Status::default(),
            is_cancelled: false,
            was_dropped: false,
            is_abandoned: false,
            is_pending: false,
            has_late_child: false,
            has_gathered_children: false,
            may_be_gathered: false,
            holds_parent: false,
            has_loose_parent: false,
            was_read: false,
            is_unusual: false,
            is_reported: false,
            is_timed: false,
            is_being_shared: false,
            has_attached_entry: false,
        }
    }

    /// For a new child that keeps it open. Returns that child's depth.
    #[inline]
    pub(crate) fn add_holder(&mut self) -> u8 {
        self.references = self.references.wrapping_add(1);
        self.depth.saturating_add(1)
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

    #[inline(always)]
    pub(crate) fn has_begun(&self) -> bool {
        self.entries != Entries::None
    }

    #[inline(always)]
    pub(crate) fn has_mixed_entries(&self) -> bool {
        self.entries == Entries::Mixed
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

    /// Whether it has ended, and only a child or a task keeps its span open.
    pub(crate) fn has_ended_while_open(&self) -> bool {
        self.is_abandoned || self.has_returned()
    }

    /// Whether it ended as a future does, and not as a span that was only kept.
    #[inline]
    pub(crate) fn ended_with_drop(&self) -> bool {
        let follows_at_once = self.history.has_gaps() && !self.history.last_is(Gap::Wait);
        follows_at_once || self.is_cancelled || self.is_reported || self.has_returned()
    }

    #[inline]
    pub(crate) fn last_entry_may_be_drop(&self) -> bool {
        self.last_exit.saturating_sub(self.last_entry) < LONGEST_DROP_NANOS
    }

    /// For a call that was awaited until `end`.
    pub(crate) fn end_at(&mut self, end: u64) {
        self.waited += end.saturating_sub(self.last_exit);
        self.last_exit = self.last_exit.max(end);
        if self.has_mixed_entries() {
            self.entries = Entries::of(!self.has_attached_entry);
        }
    }

    #[inline(always)]
    pub(crate) fn waits(&mut self, spare: &mut SpareDetails) -> &mut CallWaits {
        self.is_unusual = true;
        spare.of(&mut self.details).waits.get_or_insert_default()
    }

    /// For a panic or an ERROR event. A status goes before both.
    pub(crate) fn fail(&mut self) {
        self.has_failed = self.status.has_failed().unwrap_or(true);
        self.is_unusual = true;
    }

    pub(crate) fn set_status(&mut self, status: Status) {
        self.status.update(status);
        self.status.doubt_ok(self.site);
        self.has_failed = self.status.has_failed().unwrap_or(self.has_failed);
        self.is_unusual |= status != Status::default();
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
        if self.has_loose_parent && self.has_begun() {
            self.first_entry
        } else {
            u64::MAX
        }
    }

    /// The first entry.
    #[inline]
    pub(crate) fn begin(&mut self, now: u64, is_detached: bool) {
        self.add_thread();
        self.entries = Entries::of(is_detached);
        self.has_attached_entry = !is_detached;
        (self.first_entry, self.last_exit) = (now, now);
    }

    /// For an entry like all its others. Returns how long the call has waited since its last exit.
    /// `exits` is the thread's count.
    #[inline(always)]
    pub(crate) fn begin_later_entry(&mut self, now: u64, exits: u32) -> u64 {
        self.begin_entry_after(now.saturating_sub(self.last_exit), now, exits)
    }

    /// As [`Call::begin_later_entry`], for any other.
    #[cold]
    #[inline(never)]
    pub(crate) fn begin_other_entry(
        &mut self,
        now: u64,
        exits: u32,
        is_attached: bool,
        awaiting: &Awaiting,
        spare: &mut SpareDetails,
    ) -> u64 {
        self.mix_entries(is_attached, exits, awaiting, spare);
        if self.has_returned() {
            return self.begin_entry_after(0, now, exits);
        }
        self.begin_later_entry(now, exits)
    }

    #[inline(always)]
    fn begin_entry_after(&mut self, mut waited: u64, now: u64, exits: u32) -> u64 {
        let was_entered = self.is_entered();
        if was_entered {
            // Of two threads that race for the first entry, the earlier one may come second.
            self.first_entry = self.first_entry.min(now);
            waited = 0;
        }
        let has_only_begun = || self.last_exit - self.first_entry < WAIT_NANOS && !was_entered;
        self.history
            .add(waited, exits != self.exits, has_only_begun);
        self.add_thread();
        self.waited = self.waited.wrapping_add(waited);
        (self.previous_exit, self.last_entry) = (self.last_exit, now);
        waited
    }

    /// `exits` is the thread's count, with this one.
    #[inline(always)]
    pub(crate) fn end_entry(&mut self, now: u64, exits: u32, self_time: u64, is_detached: bool) {
        self.remove_thread();
        (self.last_exit, self.exits) = (self.last_exit.max(now), exits);
        self.self_time = self.self_time.wrapping_add(self_time);
        if self.has_mixed_entries() {
            self.end_mixed_entry(now, is_detached);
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
            cancellations: self.is_cancelled.into(),
            row,
            thread: self.thread,
            state,
            cause: None,
            by: None,
            blamed_share: 0,
            descendants: 0,
            fields: 0,
        }
    }

    /// Lets the call begin anew at its next entry.
    pub(crate) fn forget(&mut self) {
        (self.entries, self.has_failed) = (Entries::None, false);
        (self.first_entry, self.last_exit) = (0, 0);
        (self.self_time, self.waited) = (0, 0);
        (self.history, self.has_late_child) = Default::default();
        (self.has_gathered_children, self.may_be_gathered) = (false, false);
        if let Some(details) = &mut self.details {
            details.forget_children();
        }
    }
}

impl Default for Call {
    fn default() -> Self {
        Self::new(&site::UNNAMED)
    }
}
