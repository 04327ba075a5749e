//! The setting `every`: saves the files from a background thread until the final report.

use std::{sync::Arc, time::Duration};

use super::{Reporter, files::Saved, threads};

impl Reporter {
    pub(crate) fn save_periodically(self: &Arc<Self>, period: Duration) {
        if self.files.is_empty() {
            let warning = "`every` has no file to save: name one in TIMETREE_OUT";
            self.output.warn(&warning);
            return;
        }
        let reporter = Arc::clone(self);
        let started = threads::start_service("timetree-save", move || {
            while !reporter.final_report.begins_within(period) {
                reporter.save_so_far();
            }
        });
        if let Err(error) = started {
            let warning = format!("`every` cannot start its thread: {error}");
            self.output.warn(&warning);
        }
    }

    fn save_so_far(&self) {
        let Some(moment) = self.recorder.moment() else {
            return;
        };
        let snapshot = self.snapshot(moment);
        if snapshot.profile.is_empty() {
            return;
        }
        for file in &self.files {
            if self.final_report.has_begun() {
                return;
            }
            if let Saved::Failed {
                error,
                is_new: true,
            } = file.save(&snapshot)
            {
                self.output.warn(&format!(
                    "{error}; the last good save stays, and saving goes on"
                ));
            }
        }
    }
}
