//! The buffers in which `observe::bands` works, kept so that a request allocates nothing.

use crate::{
    profile::{Cohort, scaled},
    record::span::Calls,
};

#[derive(Default)]
pub(crate) struct BandScratch {
    pub(crate) visits: Vec<Visit>,
    pub(crate) cohort: Cohort,
}

/// A request, a call beneath it, or several of one row.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    /// Where it is among the request's descendants.
    pub(crate) position: usize,
    latency: u64,
    /// How much of the request's latency was spent here and beneath.
    share: u64,
    /// What the children have left of `share`.
    pub(crate) own: u64,
}

impl Visit {
    pub(crate) fn of_request(latency: u64) -> Self {
        Self {
            position: 0,
            latency,
            share: latency,
            own: latency,
        }
    }

    pub(crate) fn with_no_share(position: usize) -> Self {
        Self {
            position,
            ..Self::of_request(0)
        }
    }

    /// Returns the visit of the child at `position`.
    #[inline(always)]
    pub(crate) fn give_share(&mut self, child: &Calls, position: usize) -> Self {
        let share = self.awaited_part(child.critical).min(self.own);
        self.own -= share;
        Self {
            position,
            latency: child.latency,
            share,
            own: share,
        }
    }

    /// As much of `time`, which lies within the visited calls, as the request waited for.
    #[inline(always)]
    pub(crate) fn awaited_part(self, time: u64) -> u64 {
        if self.share >= self.latency {
            return time;
        }
        scaled(time.into(), self.share.into(), self.latency.into()) as u64
    }
}
