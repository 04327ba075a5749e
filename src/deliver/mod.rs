//! Gets the report out exactly once, however the program ends.

mod callsites;
mod exit;
mod files;
#[cfg(unix)]
mod interrupt;
mod limits;
mod lines;
mod output;
mod periodic;
mod progress;
#[cfg(all(unix, feature = "signals"))]
mod signals;
mod silence;
mod stage;
mod stream;
mod threads;
mod unmatched;
mod waitable;

#[cfg(feature = "tower")]
pub(crate) use threads::start_service;

use std::{
    fmt::Display,
    io,
    sync::{
        Arc, Once,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst},
    },
};

#[cfg(all(unix, feature = "signals"))]
pub use signals::Signals;

pub(crate) use self::{
    files::OutputFile, output::Output, silence::Obstacle, unmatched::NamedThings,
};
use self::{
    files::{Saved, Snapshot},
    output::warning_line,
    progress::Progress,
    stage::{ReportState, Stage},
    threads::JobThread,
};
use crate::{
    Profile, ReportOptions,
    allocator::Uncounted,
    os,
    record::{Moment, Recorder},
};

pub(crate) struct Reporter {
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) off: bool,
    pub(crate) named: NamedThings,
    output: Output,
    options: ReportOptions,
    files: Vec<Arc<OutputFile>>,
    snapshots: AtomicU64,
    final_report: ReportState,
    /// Several threads can find that the final report is lost, and one of them says so.
    loss_warning: Once,
    /// The latest report that a signal asked for.
    interim_report: ReportState,
    /// The signals that are yet to be answered.
    #[cfg(all(unix, feature = "signals"))]
    interim_requests: AtomicU64,
    /// Whether the subscriber is gone, or the process is ending. A handle keeps the reporter longer.
    has_ended: AtomicBool,
    /// Whether SIGINT and SIGTERM are caught for its sake.
    #[cfg(unix)]
    is_listening: AtomicBool,
    pid: Option<u32>,
}

/// Why a report is made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Finish,
    Drop,
    Exit,
    /// The program goes on.
    #[cfg(all(unix, feature = "signals"))]
    Interim,
}

impl Occasion {
    fn is_signal(self) -> bool {
        match self {
            #[cfg(unix)]
            Self::Exit => interrupt::was_interrupted(),
            #[cfg(all(unix, feature = "signals"))]
            Self::Interim => true,
            _ => false,
        }
    }
}

impl Reporter {
    pub(crate) fn new(
        recorder: Arc<Recorder>,
        off: bool,
        named: NamedThings,
        output: Output,
        options: ReportOptions,
        files: Vec<Arc<OutputFile>>,
    ) -> Arc<Self> {
        let reporter = Arc::new(Self {
            recorder,
            off,
            named,
            output,
            options,
            files,
            snapshots: AtomicU64::new(0),
            final_report: ReportState::default(),
            loss_warning: Once::new(),
            interim_report: ReportState::default(),
            #[cfg(all(unix, feature = "signals"))]
            interim_requests: AtomicU64::new(0),
            has_ended: AtomicBool::new(false),
            #[cfg(unix)]
            is_listening: AtomicBool::new(false),
            pid: os::pid(),
        });
        if !off {
            exit::report_at_exit(&reporter);
        }
        reporter
    }

    pub(crate) fn finish(&self) -> io::Result<()> {
        let Some(moment) = self.claim_final_report() else {
            return Ok(());
        };
        let outcome = self.report(moment, Occasion::Finish, &self.final_report);
        #[cfg(unix)]
        self.stop_listening();
        outcome
    }

    pub(crate) fn finish_on_drop(self: &Arc<Self>) {
        self.has_ended.store(true, SeqCst);
        match self.claim_final_report() {
            // A drop is often the program's end, and can run under `tracing`'s own lock, where a
            // writer that logs would deadlock. But only on Unix can our thread get past this thread's
            // stderr lock.
            Some(moment) if cfg!(unix) || self.output.is_custom() => {
                let thread = self.start_final_report(moment, Occasion::Drop);
                if self.wait_for_final_report() {
                    thread.join();
                }
            }
            Some(moment) => drop(self.report(moment, Occasion::Drop, &self.final_report)),
            None if self.may_report() => self.output.flush_lines(),
            None => {}
        }
        #[cfg(unix)]
        self.stop_listening();
    }

    /// The process is about to end: waits for the report, whoever began it, but not for ever.
    fn finish_before_exit(self: &Arc<Self>) {
        self.has_ended.store(true, SeqCst);
        if !self.may_report() {
            return;
        }
        match self.claim_final_report() {
            Some(moment) => {
                self.recorder.set_ending(true);
                self.start_final_report(moment, Occasion::Exit);
            }
            None => _ = self.interim_report.wait(self.output.progress()),
        }
        if self.wait_for_final_report() {
            self.output.flush_lines();
        }
        self.recorder.set_ending(false);
    }

    /// Returns false, and says so once, if the report is stuck.
    fn wait_for_final_report(&self) -> bool {
        let Err(stage) = self.final_report.wait(self.output.progress()) else {
            return true;
        };
        let cause = match stage {
            Stage::Snapshot => "a thread does not leave the recorder",
            Stage::Layout => "laying it out does not finish",
            Stage::Files => "the file system does not answer",
            Stage::Text if self.output.is_custom() => "the writer blocks",
            // Stderr is stuck, so there is nowhere to say it.
            _ => return false,
        };
        self.report_final_loss(&cause);
        false
    }

    /// A second caller waits for the first, so that the process does not end before it is said.
    fn report_final_loss(&self, cause: &impl Display) {
        self.loss_warning.call_once(|| Output::report_loss(cause));
    }

    /// For a span in a forked child. The program's writer may be locked there, so it is not told.
    #[cold]
    pub(crate) fn note_span_after_fork(&self) {
        static TOLD_AFTER_FORKS: AtomicU32 = AtomicU32::new(0);
        if !self.output.is_custom()
            && !self.options.is_quiet()
            && TOLD_AFTER_FORKS.swap(os::forks(), SeqCst) != os::forks()
        {
            Output::warn_without_thread(
                &"a forked process records nothing. To time it, set up tracing after the fork",
            );
        }
    }

    /// False when off, and in a forked child, where any of our locks may be held for good.
    fn may_report(&self) -> bool {
        !self.off && self.pid == os::pid() && !self.recorder.is_inherited()
    }

    fn claim_final_report(&self) -> Option<Moment> {
        if !self.may_report() || self.final_report.has_begun() {
            return None;
        }
        let moment = self.recorder.moment()?;
        self.final_report.begin().then_some(moment)
    }

    /// The final report comes last, unless the one before it is stuck.
    fn start_final_report(self: &Arc<Self>, moment: Moment, occasion: Occasion) -> JobThread {
        let _ = self.interim_report.wait(self.output.progress());
        let reporter = Arc::clone(self);
        JobThread::start("timetree-report", move || {
            let _ = reporter.report(moment, occasion, &reporter.final_report);
        })
    }

    /// Does all that it can, and returns the first error.
    fn report(&self, moment: Moment, occasion: Occasion, state: &ReportState) -> io::Result<()> {
        let _ours = Uncounted::begin();
        let _done = state.done_on_drop();
        let (mut text, mut saved) = (String::new(), Ok(()));
        if !self.options.is_quiet() || !self.files.is_empty() {
            state.progress.count_cpu_during(|| {
                let snapshot = self.snapshot(moment);
                state.set_stage(Stage::Layout);
                let profile = &snapshot.profile;
                text = self.text(profile);
                let unmatched = self.named.warnings(profile, &self.recorder, occasion);
                text.extend(unmatched.iter().map(warning_line));
                state.set_stage(Stage::Files);
                saved = self.save(&snapshot, occasion, &state.progress, &mut text);
            });
        }
        // A writer of the program's may need a lock that a waiting thread holds.
        if occasion == Occasion::Exit && self.output.is_custom() {
            self.recorder.set_ending(false);
        }
        state.set_stage(Stage::Text);
        let written = self.output.write_report(text);
        if let Err(error) = &written
            && self.output.is_custom()
        {
            match occasion {
                // The caller gets the error.
                Occasion::Finish => {}
                Occasion::Drop | Occasion::Exit => self.report_final_loss(error),
                #[cfg(all(unix, feature = "signals"))]
                Occasion::Interim => Output::report_loss(error),
            }
        }
        saved.and(written)
    }

    fn snapshot(&self, moment: Moment) -> Snapshot {
        Snapshot {
            number: self.snapshots.fetch_add(1, SeqCst),
            profile: self.recorder.snapshot_at(moment),
        }
    }

    /// Adds its warnings to `text`, and returns the first error.
    fn save(
        &self,
        snapshot: &Snapshot,
        occasion: Occasion,
        report: &Progress,
        text: &mut String,
    ) -> io::Result<()> {
        let (mut outcome, mut left_alone) = (Ok(()), Vec::new());
        for file in &self.files {
            match file.save_for(occasion, snapshot, report) {
                Saved::Yes => {}
                Saved::LeftAlone => left_alone.push(file.path().display().to_string()),
                Saved::Failed { error, is_new } => {
                    if is_new {
                        *text += &warning_line(&error);
                    }
                    outcome = outcome.and(Err(error));
                }
            }
        }
        if !left_alone.is_empty() {
            *text += &warning_line(&format_args!(
                "the empty profile does not replace {}",
                left_alone.join(" or ")
            ));
        }
        outcome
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
