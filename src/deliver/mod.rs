//! Gets the report out exactly once, however the program ends.

mod exit;
mod files;
mod output;
mod periodic;
mod progress;
#[cfg(all(unix, feature = "signals"))]
mod signals;

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
};

use parking_lot::Mutex;
#[cfg(all(unix, feature = "signals"))]
pub use signals::Signals;

use self::progress::{Progress, Stage};
pub(crate) use self::{files::OutputFile, output::Output};
use crate::{
    Profile, ReportOptions,
    allocator::Uncounted,
    os,
    record::{Moment, Recorder},
};

pub(crate) struct Reporter {
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) off: bool,
    output: Arc<Output>,
    options: ReportOptions,
    files: Vec<OutputFile>,
    /// Held from a save's snapshot to its last rename, so that no file goes back in time.
    saving: Mutex<()>,
    final_report: Progress,
    /// Whether the subscriber is gone. A handle keeps the reporter for longer.
    is_dropped: AtomicBool,
    pid: Option<u32>,
}

/// Why a report is made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Final,
    /// As `Final`, but a subscriber that saw nothing, such as one that failed to install, must not
    /// overwrite another's files.
    Drop,
    /// The program goes on.
    #[cfg(all(unix, feature = "signals"))]
    Interim,
}

impl Reporter {
    pub(crate) fn new(
        recorder: Arc<Recorder>,
        off: bool,
        output: Arc<Output>,
        options: ReportOptions,
        files: Vec<OutputFile>,
    ) -> Arc<Self> {
        let reporter = Arc::new(Self {
            recorder,
            off,
            output,
            options,
            files,
            saving: Mutex::new(()),
            final_report: Progress::default(),
            is_dropped: AtomicBool::new(false),
            pid: os::pid(),
        });
        if !off {
            exit::report_at_exit(&reporter);
        }
        reporter
    }

    pub(crate) fn finish(&self) -> io::Result<()> {
        match self.claim_final_report() {
            Some(moment) => self.report(moment, Occasion::Final, &self.final_report),
            None => Ok(()),
        }
    }

    pub(crate) fn finish_on_drop(self: &Arc<Self>) {
        self.is_dropped.store(true, Relaxed);
        let Some(moment) = self.claim_final_report() else {
            return;
        };
        // A drop is often the program's end, and can run under `tracing`'s own lock, where a writer
        // that logs would deadlock. But only on Unix can a helper get past this thread's stderr lock.
        if cfg!(unix) || self.output.is_custom() {
            self.report_on_helper(moment, Occasion::Drop, self.final_report.clone());
            self.final_report.wait();
        } else {
            let _ = self.report(moment, Occasion::Drop, &self.final_report);
        }
    }

    /// The process is about to end: waits for the report, whoever began it, but not for ever.
    fn finish_before_exit(self: &Arc<Self>) {
        if let Some(moment) = self.claim_final_report() {
            self.report_on_helper(moment, Occasion::Final, self.final_report.clone());
        }
        if self.is_in_charge() {
            self.final_report.wait();
        }
    }

    fn is_in_charge(&self) -> bool {
        !self.off && self.pid == os::pid()
    }

    fn claim_final_report(&self) -> Option<Moment> {
        if !self.is_in_charge() || self.final_report.has_begun() {
            return None;
        }
        self.recorder.moment().filter(|_| self.final_report.begin())
    }

    /// A helper thread has its thread-locals, holds no lock, and can be left behind if it blocks.
    fn report_on_helper(self: &Arc<Self>, moment: Moment, occasion: Occasion, progress: Progress) {
        let _ours = Uncounted::begin();
        let (reporter, theirs) = (Arc::clone(self), progress.clone());
        let report = move || drop(reporter.report(moment, occasion, &theirs));
        if spawn("timetree-report", report).is_err() {
            let _ = self.report(moment, occasion, &progress);
        }
    }

    /// Does all that it can, and returns the first error.
    fn report(&self, moment: Moment, occasion: Occasion, progress: &Progress) -> io::Result<()> {
        let _ours = Uncounted::begin();
        let _done = progress.done_on_drop();
        if self.options.is_quiet() && self.files.is_empty() {
            return Ok(());
        }
        let saving = self.saving.lock();
        let profile = self.recorder.snapshot_at(moment);

        progress.reach(Stage::Rendering);
        let saves = !(occasion == Occasion::Drop && profile.is_empty());
        let failures: Vec<io::Error> = (self.files.iter().filter(|_| saves))
            .filter_map(|file| file.save(&profile).err())
            .collect();
        drop(saving);
        let mut text = self.text(&profile);
        text.extend(failures.iter().map(output::warning_line));

        progress.reach(Stage::Writing);
        let written = self.output.write(&text);
        failures.into_iter().next().map_or(written, Err)
    }

    fn text(&self, profile: &Profile) -> String {
        if self.options.is_quiet() {
            String::new()
        } else if self.output.is_custom() {
            profile.display(&self.options).to_string()
        } else {
            profile.display(&self.options.for_stderr()).to_string()
        }
    }
}

/// A thread of ours takes no signal: not one that the program waits for on a thread of its own, and
/// not the SIGPIPE or SIGXFSZ of a failed write, which would end the program.
fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let thread = thread::Builder::new().name(name.to_owned());
    os::with_signals_blocked(|| thread.spawn(body)).map(drop)
}
