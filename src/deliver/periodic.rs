//! The setting `every`: saves the files from a background thread until the final report.

use std::{sync::Arc, time::Duration};

use super::{Reporter, spawn};

impl Reporter {
    pub(crate) fn save_periodically(self: &Arc<Self>, period: Duration) {
        if self.files.is_empty() {
            return (self.output).warn(&"`every` has no file to save: name one in TIMETREE_OUT");
        }
        let reporter = Arc::clone(self);
        let spawned = spawn("timetree-save", move || {
            let mut failing = vec![false; reporter.files.len()];
            while !reporter.final_report.begins_within(period) {
                reporter.save_so_far(&mut failing);
            }
        });
        if let Err(error) = spawned {
            (self.output).warn(&format!("`every` cannot start its thread: {error}"));
        }
    }

    /// A file that keeps failing gives one warning, until it has been saved again.
    fn save_so_far(&self, failing: &mut [bool]) {
        let Some(moment) = self.recorder.moment() else {
            return;
        };
        let saving = self.saving.lock();
        let profile = self.recorder.snapshot_at(moment);
        // This subscriber may yet fail to install, and the files may be another's.
        if profile.is_empty() {
            return;
        }
        let mut new_failures = Vec::new();
        for (file, failing) in self.files.iter().zip(failing) {
            if self.final_report.has_begun() {
                break;
            }
            let failure = file.save(&profile).err();
            let was_failing = std::mem::replace(failing, failure.is_some());
            new_failures.extend(failure.filter(|_| !was_failing));
        }
        drop(saving);
        for failure in new_failures {
            self.output.warn(&format!(
                "{failure}; the last good save stays, and saving goes on"
            ));
        }
    }
}
