//! How far a report has come, for threads that wait for it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    NotBegun,
    Reading,
    Rendering,
    Writing,
    /// A stage has outlasted its patience. Nobody waits again until the report moves on.
    Stuck,
    Done,
}

impl Stage {
    /// How long the program may be kept waiting. It is short where something else can hold us up.
    fn patience(self) -> Duration {
        Duration::from_secs(match self {
            Self::NotBegun | Self::Stuck | Self::Done => 0,
            Self::Reading => 10,
            Self::Rendering => 60,
            Self::Writing => 3,
        })
    }
}

#[derive(Clone, Default)]
pub(super) struct Progress(Arc<(Mutex<Stage>, Condvar)>);

impl Progress {
    pub(super) fn has_begun(&self) -> bool {
        *self.0.0.lock() != Stage::NotBegun
    }

    /// True for the one caller that is to make the report.
    pub(super) fn begin(&self) -> bool {
        let (stage, changed) = &*self.0;
        let mut stage = stage.lock();
        let is_first = *stage == Stage::NotBegun;
        if is_first {
            *stage = Stage::Reading;
            changed.notify_all();
        }
        is_first
    }

    pub(super) fn reach(&self, next: Stage) {
        let (stage, changed) = &*self.0;
        *stage.lock() = next;
        changed.notify_all();
    }

    /// Spares those who wait their patience if the report panics.
    pub(super) fn done_on_drop(&self) -> impl Drop {
        struct Done<'a>(&'a Progress);
        impl Drop for Done<'_> {
            fn drop(&mut self) {
                self.0.reach(Stage::Done);
            }
        }
        Done(self)
    }

    /// Returns when the report is done, or one stage has outlasted its patience.
    pub(super) fn wait(&self) {
        let (current, changed) = &*self.0;
        let mut current = current.lock();
        while let stage @ (Stage::Reading | Stage::Rendering | Stage::Writing) = *current {
            changed.wait_while_for(&mut current, |current| *current == stage, stage.patience());
            if *current == stage {
                *current = Stage::Stuck;
                changed.notify_all();
            }
        }
    }

    /// Waits for the report to begin, and returns whether it did in time.
    pub(super) fn begins_within(&self, patience: Duration) -> bool {
        let (current, changed) = &*self.0;
        let mut current = current.lock();
        let is_still = |current: &mut Stage| *current == Stage::NotBegun;
        match Instant::now().checked_add(patience) {
            Some(deadline) => _ = changed.wait_while_until(&mut current, is_still, deadline),
            None => changed.wait_while(&mut current, is_still),
        }
        *current != Stage::NotBegun
    }
}
