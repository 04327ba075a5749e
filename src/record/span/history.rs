//! The gaps between a call's entries. They are all that shows how a future ended.

/// A shorter gap is taken for the time from one step to the next, and not for a wait.
pub(crate) const WAIT_NANOS: u64 = 1_000_000;

/// Middleware polls a service right after calling it. A longer first gap is a short await.
const PAIR_NANOS: u64 = 200_000;

/// What lay between an exit and the next enter of the same span.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gap {
    /// Nothing but calls that ended. So it is between a future's last poll and its drop.
    Empty = 1,
    /// Another span ran, and has not ended.
    Interrupted = 2,
    Wait = 3,
}

const GAP_BITS: u32 = 2;
const GAP_MASK: u8 = (1 << GAP_BITS) - 1;

#[derive(Clone, Copy, Default)]
pub(crate) struct History {
    /// The last four, the latest in the lowest bits.
    gaps: u8,
    /// Whether a short first entry had an empty gap after it, as when middleware enters its span to
    /// call a service, and again to poll it.
    pub(crate) began_with_pair: bool,
    pub(crate) has_waited: bool,
    /// Whether no other span was left open on the thread in the last long gap.
    pub(crate) waited_alone: bool,
}

impl History {
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        nanos: u64,
        was_interrupted: bool,
        has_only_begun: impl FnOnce() -> bool,
    ) {
        let gap = if nanos >= WAIT_NANOS {
            (self.has_waited, self.waited_alone) = (true, !was_interrupted);
            Gap::Wait
        } else if was_interrupted {
            Gap::Interrupted
        } else {
            if self.gaps == 0 {
                self.began_with_pair = nanos < PAIR_NANOS && has_only_begun();
            }
            Gap::Empty
        };
        self.gaps = self.gaps << GAP_BITS | gap as u8;
    }

    #[inline]
    pub(crate) fn has_gaps(self) -> bool {
        self.gaps != 0
    }

    pub(crate) fn has_one_gap(self) -> bool {
        self.has_gaps() && self.gaps <= GAP_MASK
    }

    #[inline]
    pub(crate) fn last_is(self, gap: Gap) -> bool {
        self.gaps & GAP_MASK == gap as u8
    }

    #[inline]
    pub(crate) fn last_but_one_is(self, gap: Gap) -> bool {
        self.gaps >> GAP_BITS & GAP_MASK == gap as u8
    }
}
