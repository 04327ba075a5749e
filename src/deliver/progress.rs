//! How far a report has come, for threads that wait for it.

use std::time::Duration;

use super::{pulse::Pulse, watched::Watched};

const READING_PATIENCE: Duration = Duration::from_secs(10);
const RENDERING_PATIENCE: Duration = Duration::from_secs(60);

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

#[derive(Default)]
pub(super) struct Progress(Watched<Stage>);

impl Progress {
    pub(super) fn has_begun(&self) -> bool {
        *self.0.lock() != Stage::NotBegun
    }

    /// True for the one caller that is to make the report.
    pub(super) fn begin(&self) -> bool {
        self.advance(Stage::NotBegun, Stage::Reading)
    }

    pub(super) fn reach(&self, next: Stage) {
        self.0.change(|stage| *stage = next);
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

    /// Waits until no report is under way, or returns the stage in which it is stuck. Writing may
    /// take as long as the `stream` moves.
    pub(super) fn wait(&self, stream: &Pulse) -> Result<(), Stage> {
        loop {
            let stage = *self.0.lock();
            let ends_within = |patience| self.leaves_within(stage, patience);
            let has_ended = match stage {
                Stage::NotBegun | Stage::Done => return Ok(()),
                Stage::Stuck => return Err(Stage::Stuck),
                Stage::Reading => ends_within(READING_PATIENCE),
                Stage::Rendering => ends_within(RENDERING_PATIENCE),
                Stage::Writing => stream.wait(ends_within),
            };
            if !has_ended && self.advance(stage, Stage::Stuck) {
                return Err(stage);
            }
        }
    }

    /// Waits for the report to begin, and returns whether it did in time.
    pub(super) fn begins_within(&self, patience: Duration) -> bool {
        self.leaves_within(Stage::NotBegun, patience)
    }

    fn leaves_within(&self, stage: Stage, patience: Duration) -> bool {
        *self.0.wait(patience, |&current| current != stage) != stage
    }

    fn advance(&self, from: Stage, to: Stage) -> bool {
        self.0.change(|stage| {
            let is_there = *stage == from;
            if is_there {
                *stage = to;
            }
            is_there
        })
    }
}
