//! One call: where its span stands, and when it ran.

use super::{Details, SpanId};
use crate::record::row::{RowId, Site, site};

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

    /// Returns how long the call has waited since its last exit, or `None` at its first entry.
    #[inline(always)]
    pub(crate) fn begin_entry(&mut self, now: u64) -> Option<u64> {
        let was_running = self.is_entered();
        self.add_thread();
        if !self.has_begun() {
            self.set_begun(true);
            (self.first_entry, self.last_exit) = (now, now);
            None
        } else if was_running {
            // Of two threads that race for the first entry, the earlier one may come second.
            self.first_entry = self.first_entry.min(now);
            Some(0)
        } else {
            Some(now.saturating_sub(self.last_exit))
        }
    }

    #[inline(always)]
    pub(crate) fn end_entry(&mut self, now: u64, self_time: u64) {
        self.remove_thread();
        self.last_exit = self.last_exit.max(now);
        self.self_time = self.self_time.wrapping_add(self_time);
    }

    /// Lets the call begin anew at its next entry.
    pub(crate) fn forget(&mut self) {
        self.set_begun(false);
        self.self_time = 0;
    }
}

impl Default for Call {
    fn default() -> Self {
        Self::new(&site::UNNAMED, None)
    }
}
