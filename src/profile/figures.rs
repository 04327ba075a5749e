//! Everything that is known about one row, and how rows add up.

use super::{Distribution, Location, Nanos, Outcomes, Share, Split, Usage, Waits};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Figures {
    pub(crate) location: Option<Location>,
    /// How many levels above stands a row of the same callsite, or 0 for none. Locations tell where
    /// this is `None`. It belongs to the row's path, so adding rows leaves it alone.
    pub(crate) repeats: Option<usize>,
    /// Nanoseconds from the start of the profile to the row's first entry. It orders siblings.
    pub(crate) first_entry: Option<u64>,
    pub(crate) detached: bool,
    /// Set only in a folded or flat profile.
    pub(crate) recursive: bool,

    pub(crate) calls: u64,
    pub(crate) running: u64,
    pub(crate) time: Nanos,
    pub(crate) self_time: Nanos,
    /// The part of `self_time` in running entries, which `Handle::exclude` can still take away.
    pub(crate) running_self_time: Nanos,
    /// The part of `time` in detached entries.
    pub(crate) detached_time: Nanos,
    /// The row comes from a file that has only the mark, so all of `time` stands for that part.
    pub(crate) detached_time_is_unknown: bool,
    pub(crate) waiting: Nanos,
    pub(crate) split: Split,
    pub(crate) latency: Distribution,
    pub(crate) entry_time: Distribution,
    /// The latencies of the calls that failed. They are in `latency` too.
    pub(crate) failed: Distribution,
    /// Likewise for the calls that were dropped in the middle of a wait. None of them is in `failed`.
    pub(crate) cancelled: Distribution,
    pub(crate) outcomes: Outcomes,
    pub(crate) waits: Waits,

    pub(crate) usage: Usage,
    pub(crate) self_usage: Usage,
    pub(crate) peak_bytes: u64,

    /// In ascending order of thread.
    pub(crate) shares: Vec<Share>,
}

impl Figures {
    pub(crate) fn entries(&self) -> u64 {
        self.entry_time.count()
    }

    pub(crate) fn elapsed(&self) -> Nanos {
        self.time.saturating_add(self.waiting)
    }

    /// The calls that failed or were cancelled.
    pub(crate) fn bad_ends(&self) -> u64 {
        self.failed.count().saturating_add(self.cancelled.count())
    }

    /// Whether nothing happened in the row itself.
    pub(crate) fn is_idle(&self) -> bool {
        let counts = [self.calls, self.running, self.entries()];
        counts == [0; 3] && self.elapsed() == 0 && self.split == Split::default()
    }

    /// The latencies of all calls, the entry times, and the latencies by how calls ended.
    pub(crate) fn distributions(&self) -> impl Iterator<Item = &Distribution> {
        [
            &self.latency,
            &self.entry_time,
            &self.failed,
            &self.cancelled,
        ]
        .into_iter()
        .chain(self.outcomes.values())
    }

    /// Adds a row whose time lies apart from ours.
    pub(crate) fn add(&mut self, other: &Self) {
        self.add_nested(other);
        self.add_inclusive(other);
    }

    /// Adds a row whose time lies within ours: all but the figures that include descendants.
    pub(crate) fn add_nested(&mut self, other: &Self) {
        // The least of the two, so that the order of a merge makes no difference.
        self.location = least(self.location.take(), other.location.clone());
        self.first_entry = least(self.first_entry, other.first_entry);
        self.recursive |= other.recursive;
        self.add_counts(other);
        self.latency.add(&other.latency);
        self.entry_time.add(&other.entry_time);
        self.failed.add(&other.failed);
        self.cancelled.add(&other.cancelled);
        self.add_waits(other);
        for (outcome, latency) in &other.outcomes {
            (self.outcomes.entry(outcome.clone()).or_default()).add(latency);
        }
        for theirs in &other.shares {
            let ours = self.share_mut(theirs.thread);
            ours.calls = ours.calls.saturating_add(theirs.calls);
            ours.self_time = ours.self_time.saturating_add(theirs.self_time);
        }
    }

    /// The cheap part of [`Figures::add_nested`]: no distributions and no threads.
    pub(crate) fn add_counts(&mut self, other: &Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.running = self.running.saturating_add(other.running);
        self.self_time = self.self_time.saturating_add(other.self_time);
        self.running_self_time = (self.running_self_time).saturating_add(other.running_self_time);
        self.split = self.split.plus(other.split.own());
        self.self_usage = self.self_usage.plus(other.self_usage);
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
    }

    /// Adds just the figures that include descendants.
    pub(crate) fn add_inclusive(&mut self, other: &Self) {
        self.detached |= other.detached;
        self.detached_time_is_unknown |= other.detached_time_is_unknown;
        self.split = self.split.plus(other.split.inclusive());
        self.waiting = self.waiting.saturating_add(other.waiting);
        self.usage = self.usage.plus(other.usage);
        self.time = self.time.saturating_add(other.time);
        self.detached_time = self.detached_time.saturating_add(other.detached_time);
        for theirs in &other.shares {
            let ours = self.share_mut(theirs.thread);
            ours.time = ours.time.saturating_add(theirs.time);
        }
    }

    /// Takes away just the figures that include descendants.
    pub(crate) fn subtract_inclusive(&mut self, other: &Self) {
        self.split = self.split.minus(other.split.inclusive());
        self.waiting = self.waiting.saturating_sub(other.waiting);
        self.usage = self.usage.minus(other.usage);
        self.time = self.time.saturating_sub(other.time);
        self.detached_time = self.detached_time.saturating_sub(other.detached_time);
        for theirs in &other.shares {
            if let Ok(index) = self.find_share(theirs.thread) {
                self.shares[index].time = self.shares[index].time.saturating_sub(theirs.time);
            }
        }
    }

    /// Adds the row's own part of the figures that include descendants.
    pub(crate) fn add_self_of(&mut self, other: &Self) {
        self.time = self.time.saturating_add(other.self_time);
        self.usage = self.usage.plus(other.self_usage);
        for theirs in &other.shares {
            let ours = self.share_mut(theirs.thread);
            ours.time = ours.time.saturating_add(theirs.self_time);
        }
    }

    /// Sets the figures that include descendants to the row's own part of them.
    pub(crate) fn drop_descendants(&mut self) {
        self.time = self.self_time;
        self.usage = self.self_usage;
        for share in &mut self.shares {
            share.time = share.self_time;
        }
    }

    /// Restores Self ≤ Time, which a transform can break when exits came out of order.
    pub(crate) fn raise_time_to_self(&mut self) {
        self.time = self.time.max(self.self_time);
        self.usage = self.usage.at_least(self.self_usage);
        for share in &mut self.shares {
            share.time = share.time.max(share.self_time);
        }
    }

    pub(crate) fn share_of(&self, thread: usize) -> Option<&Share> {
        Some(&self.shares[self.find_share(thread).ok()?])
    }

    pub(crate) fn share_mut(&mut self, thread: usize) -> &mut Share {
        let index = self.find_share(thread).unwrap_or_else(|index| {
            let share = Share {
                thread,
                ..Share::default()
            };
            self.shares.insert(index, share);
            index
        });
        &mut self.shares[index]
    }

    fn find_share(&self, thread: usize) -> Result<usize, usize> {
        match self.shares.last() {
            // Threads are mostly added in order, and a search through hundreds misses the cache.
            Some(last) if last.thread < thread => Err(self.shares.len()),
            _ => (self.shares).binary_search_by_key(&thread, |share| share.thread),
        }
    }
}

/// The lesser of two values, of which either may be unknown.
pub(super) fn least<T: Ord>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.into_iter().chain(b).min()
}
