//! How far a report has come, for threads that wait for it.

use std::time::Duration;

use super::{progress::Progress, waitable::Waitable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    NotBegun,
    Snapshot,
    Layout,
    Files,
    Text,
    Done,
}

#[derive(Default)]
pub(super) struct ReportState {
    stage: Waitable<Stage>,
    /// Of the stages before the text, whose progress is the stream's.
    pub(super) progress: Progress,
}

impl ReportState {
    pub(super) fn has_begun(&self) -> bool {
        *self.stage.lock() != Stage::NotBegun
    }

    /// True for the one caller that is to make the report.
    pub(super) fn begin(&self) -> bool {
        self.stage.change(|stage| {
            let is_first = *stage == Stage::NotBegun;
            if is_first {
                *stage = Stage::Snapshot;
            }
            is_first
        })
    }

    pub(super) fn set_stage(&self, next: Stage) {
        self.progress.step();
        self.stage.change(|stage| *stage = next);
    }

    /// So that nobody waits for a report that has panicked.
    pub(super) fn done_on_drop(&self) -> impl Drop {
        struct Done<'a>(&'a ReportState);
        impl Drop for Done<'_> {
            fn drop(&mut self) {
                self.0.set_stage(Stage::Done);
            }
        }
        Done(self)
    }

    /// Waits until no report is under way, or returns the stage in which it is stuck.
    pub(super) fn wait(&self, stream: &Progress) -> Result<(), Stage> {
        loop {
            let stage = *self.stage.lock();
            let progress = match stage {
                Stage::NotBegun | Stage::Done => return Ok(()),
                Stage::Snapshot | Stage::Layout | Stage::Files => &self.progress,
                Stage::Text => stream,
            };
            if !progress.wait(|timeout| self.leaves_within(stage, timeout)) {
                return Err(stage);
            }
        }
    }

    /// Waits for the report to begin, and returns whether it did in time.
    pub(super) fn begins_within(&self, timeout: Duration) -> bool {
        self.leaves_within(Stage::NotBegun, timeout)
    }

    fn leaves_within(&self, stage: Stage, timeout: Duration) -> bool {
        *self.stage.wait(timeout, |&current| current != stage) != stage
    }
}
