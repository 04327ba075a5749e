//! The setting `every`: saves the files from a background thread until the final report.

use std::{sync::Arc, time::Duration};

use super::{Reporter, files::Saved, threads};

impl Reporter {
    pub(crate) fn save_periodically(self: &Arc<Self>, period: Duration) {
        if self.files.is_empty() {
            return (self.output).warn(&"`every` has no file to save: name one in TIMETREE_OUT");
        }
        let reporter = Arc::clone(self);
        let started = threads::start_service("timetree-save", move || {
            while !reporter.final_report.begins_within(period) {
                reporter.save_so_far();
            }
        });
        if let Err(error) = started {
            (self.output).warn(&format!("`every` cannot start its thread: {error}"));
        }
    }

    fn save_so_far(&self) {
        let Some(snapshot) = self.recorder.moment().map(|moment| self.snapshot(moment)) else {
            return;
        };
        if snapshot.profile.is_empty() {
            return;
        }
        for file in (self.files.iter()).take_while(|_| !self.final_report.has_begun()) {
            if let Saved::Failed {
                error,
                is_news: true,
            } = file.save(&snapshot)
            {
                self.output.warn(&format!(
                    "{error}; the last good save stays, and saving goes on"
                ));
            }
        }
    }
}
