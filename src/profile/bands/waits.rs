//! Why the calls of a band waited, in whichever row they did.

use crate::profile::Cause;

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
