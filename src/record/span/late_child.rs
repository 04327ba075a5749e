//! A child that closes while its parent is not entered was dropped with it, or has kept it open.

use super::{Call, SpareDetails, WAIT_NANOS};

/// The last child to close while its parent was not entered.
#[derive(Clone, Copy, Default)]
pub(crate) struct LateChild {
    pub(crate) closed_at: u64,
    pub(crate) was_awaited_and_cancelled: bool,
}

impl Call {
    pub(crate) fn late_child(&self) -> Option<LateChild> {
        let details = self.details.as_ref().filter(|_| self.has_late_child)?;
        Some(details.late_child)
    }

    /// For a child that closes while this call is not entered.
    #[inline(never)]
    pub(crate) fn add_late_child(&mut self, child: &Self, spare: &mut SpareDetails) {
        let closed_at = match child.late_child() {
            _ if !child.has_begun() => u64::MAX,
            Some(grandchild) => grandchild.closed_at.max(child.last_exit),
            None => child.last_exit,
        };
        let was_awaited_and_cancelled = child.is_cancelled && child.has_attached_entry;
        self.note_late_close(closed_at, was_awaited_and_cancelled, spare);
    }

    pub(crate) fn note_late_close(
        &mut self,
        closed_at: u64,
        was_awaited_and_cancelled: bool,
        spare: &mut SpareDetails,
    ) {
        // Of several children that are dropped with it, some may not show that they were cancelled.
        let along_with_cancelled = self.late_child().is_some_and(|other| {
            other.was_awaited_and_cancelled && closed_at.abs_diff(other.closed_at) < WAIT_NANOS
        });
        self.has_late_child = true;
        spare.of(&mut self.details).late_child = LateChild {
            closed_at,
            was_awaited_and_cancelled: was_awaited_and_cancelled || along_with_cancelled,
        };
    }
}
