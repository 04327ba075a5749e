//! Which saved profiles are of one recording, and in what order they were saved.

use crate::{Profile, profile::Nanos};

/// One process's recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Recording {
    /// In nanoseconds since 1970.
    pub(super) started: u64,
    pub(super) pid: u32,
}

/// Equal for the saves that count from one moment.
pub(super) type Origin = (Recording, u64, Option<u64>);

/// Where a profile stands in its recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Save {
    pub(super) recording: Recording,
    resets: u64,
    /// Set after a reset, and in a profile that is itself an interval.
    from: Option<u64>,
    /// Total, and then the calls, which tell saves apart while a scripted clock stands still.
    progress: (Nanos, u128),
}

/// How a save stands to one that is taken to be earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sequence {
    Same,
    /// It holds all of the other, and more.
    Continues,
    /// It holds just what came after a reset, and so nothing of the other.
    FollowsReset,
    Precedes,
    /// One of them is an interval, so that they don't count from the same moment.
    OtherStart,
    OtherRecording,
}

impl Save {
    /// `None` if the profile does not say, as when it is a merge.
    pub(super) fn of(profile: &Profile) -> Option<Self> {
        let run = profile.run();
        // Merged saves of one process still have its id, but no threads.
        if run.threads.is_empty() && !profile.is_empty() {
            return None;
        }
        let calls = profile.rows().map(|row| u128::from(row.calls()));
        Some(Self {
            recording: Recording {
                started: run.process.started?,
                pid: run.process.pid?,
            },
            resets: run.resets,
            from: run.from,
            progress: (run.total, calls.sum()),
        })
    }

    pub(super) fn origin(self) -> Origin {
        (self.recording, self.resets, self.from)
    }

    pub(super) fn progress(self) -> (Nanos, u128) {
        self.progress
    }

    pub(super) fn after(self, earlier: Self) -> Sequence {
        use std::cmp::Ordering::*;
        if self.recording != earlier.recording {
            return Sequence::OtherRecording;
        }
        match (
            self.resets.cmp(&earlier.resets),
            self.progress.cmp(&earlier.progress),
        ) {
            (Greater, _) => Sequence::FollowsReset,
            (Equal, _) if self.from != earlier.from => Sequence::OtherStart,
            (Less, _) | (Equal, Less) => Sequence::Precedes,
            (Equal, Equal) => Sequence::Same,
            (Equal, Greater) => Sequence::Continues,
        }
    }
}
