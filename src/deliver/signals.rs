//! Reports on SIGUSR1, while the program goes on.
//!
//! A handler can't be taken back without leaving its signal ignored, so one thread serves the whole
//! process for good, whatever becomes of the subscribers.

use std::{
    io,
    sync::{Arc, Mutex, Weak, atomic::Ordering::SeqCst, mpsc},
};

use signal_hook::{consts::SIGUSR1, iterator};

use super::{
    Occasion, Reporter,
    stage::Stage,
    threads::{self, JobThread},
    waitable::lock,
};
use crate::os::PerProcess;

/// The signals to handle, for [`Builder::with_signals`](crate::Builder::with_signals).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Signals {
    /// SIGUSR1 prints a report and saves the files, and the program carries on.
    ///
    /// The handler lasts as long as the process. Once the subscriber is gone, SIGUSR1 does nothing.
    Usr1,
    /// As `Usr1`. Also, the final report on SIGINT and SIGTERM is given where by default it is not:
    /// during start-up, in a shared library, and in process 1, which then exits. A handler of the
    /// program's own still decides alone.
    Usr1IntTerm,
}

/// `None` until the thread is there.
static REPORTERS: PerProcess<Mutex<Option<Vec<Weak<Reporter>>>>> = PerProcess::new(Mutex::default);

impl Reporter {
    pub(crate) fn report_on_usr1(self: &Arc<Self>) {
        let mut reporters = lock(REPORTERS.get());
        if reporters.is_none()
            && let Err(error) = start_listener()
        {
            self.output.warn(&format!("cannot handle SIGUSR1: {error}"));
            return;
        }
        let reporters = reporters.get_or_insert_default();
        reporters.retain(|reporter| reporter.strong_count() > 0);
        reporters.push(Arc::downgrade(self));
    }

    /// Does not wait, so that the listener hears the next signal whatever becomes of the report.
    fn request_report(self: &Arc<Self>) {
        if self.may_report() && self.interim_requests.fetch_add(1, SeqCst) == 0 {
            let reporter = Arc::clone(self);
            self.interim_report.set_stage(Stage::Snapshot);
            let is_wanted = !self.has_ended.load(SeqCst);
            JobThread::start("timetree-report", move || {
                reporter.answer_requests(is_wanted)
            });
        }
    }

    /// All the requests that come during one report are answered by one more.
    fn answer_requests(&self, mut is_wanted: bool) {
        let state = &self.interim_report;
        loop {
            let answered = self.interim_requests.load(SeqCst);
            if is_wanted && let Some(moment) = self.recorder.moment() {
                let _ = self.report(moment, Occasion::Interim, state);
            } else {
                state.set_stage(Stage::Done);
            }
            if self.interim_requests.fetch_sub(answered, SeqCst) == answered {
                return;
            }
            // In this order, so that an ending either sees this report or is seen here.
            state.set_stage(Stage::Snapshot);
            is_wanted = !self.has_ended.load(SeqCst);
        }
    }
}

fn start_listener() -> io::Result<()> {
    // No handler is installed until the thread that serves it is sure to run.
    let (sender, receiver) = mpsc::channel::<iterator::Signals>();
    threads::start_service("timetree-usr1", move || {
        if let Ok(incoming) = receiver.recv() {
            listen(incoming);
        }
    })?;
    let incoming = iterator::Signals::new([SIGUSR1])?;
    sender
        .send(incoming)
        .map_err(|_| io::ErrorKind::BrokenPipe.into())
}

fn listen(mut incoming: iterator::Signals) {
    for _ in incoming.forever() {
        let reporters = lock(REPORTERS.get()).clone();
        for reporter in reporters.iter().flatten().filter_map(Weak::upgrade) {
            reporter.request_report();
        }
    }
}
