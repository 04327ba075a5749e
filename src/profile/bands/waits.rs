//! Why the calls of a band waited, in whichever row they did.

use std::time::Duration;

use crate::profile::{Cause, Nanos, Row, duration};

/// What a cohort's calls lost to one cause, on their critical paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CohortWait {
    pub(crate) cause: Cause,
    /// A row's index.
    pub(crate) by: Option<usize>,
    pub(crate) time: u64,
}

impl CohortWait {
    pub(crate) fn key(&self) -> (Cause, Option<usize>) {
        (self.cause, self.by)
    }

    /// Adds it to its like in a short list. A new one needs room: fewer than `most` others.
    #[inline]
    pub(crate) fn add_to(self, waits: &mut Vec<Self>, most: usize) {
        match waits.iter().position(|known| known.key() == self.key()) {
            Some(at) => waits[at].time = waits[at].time.saturating_add(self.time),
            None if waits.len() < most => waits.push(self),
            None => {}
        }
    }

    /// Leaves one for each key, in order.
    pub(super) fn unite(waits: &mut Vec<Self>) {
        waits.sort_unstable_by_key(Self::key);
        waits.dedup_by(|next, kept| {
            let is_same = next.key() == kept.key();
            if is_same {
                kept.time = kept.time.saturating_add(next.time);
            }
            is_same
        });
    }
}

/// The time that the calls of a [`Band`](crate::Band) lost to one cause.
#[derive(Clone, Copy, Debug)]
pub struct BandWait<'a> {
    pub(crate) cause: Cause,
    pub(crate) by: Option<Row<'a>>,
    pub(crate) time: Nanos,
}

impl<'a> BandWait<'a> {
    /// What kind of wait it is.
    #[must_use]
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The row that made the calls wait, as in [`Wait::by`](crate::Wait::by).
    #[must_use]
    pub fn by(&self) -> Option<Row<'a>> {
        self.by
    }

    /// The sum over the band's calls.
    #[must_use]
    pub fn time(&self) -> Duration {
        duration(self.time)
    }
}
