//! Reports on Unix signals, for programs that end by one.
//!
//! A handler can't be taken back without leaving its signal ignored, so one thread serves the whole
//! process for good, whatever becomes of the subscribers.

use std::{
    io,
    sync::{Arc, Mutex, Weak, atomic::Ordering::SeqCst, mpsc},
};

use signal_hook::{
    consts::{SIGINT, SIGTERM, SIGUSR1},
    iterator,
};

use super::{
    Occasion, Reporter, exit,
    progress::Stage,
    threads::{self, Helper},
    watched::lock,
};
use crate::os::{self, PerProcess};

/// The signals to handle, for [`Builder::with_signals`](crate::Builder::with_signals).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Signals {
    /// SIGUSR1 prints a report and saves the files, and the program carries on. This is the choice
    /// for a program with a graceful shutdown of its own.
    Usr1,
    /// As `Usr1`. Also, SIGINT and SIGTERM give the final report, and then the process dies of that
    /// signal as it would have. A second one ends it at once.
    Usr1IntTerm,
}

struct Listener {
    signals: iterator::Handle,
    handles_endings: bool,
    reporters: Vec<Weak<Reporter>>,
}

static LISTENER: PerProcess<Mutex<Option<Listener>>> = PerProcess::new(Mutex::default);

impl Reporter {
    pub(crate) fn handle_signals(self: &Arc<Self>, signals: Signals) {
        if let Err(error) = self.try_handle_signals(signals) {
            self.output.warn(&format!("cannot handle signals: {error}"));
        }
    }

    fn try_handle_signals(self: &Arc<Self>, signals: Signals) -> io::Result<()> {
        let mut listener = lock(LISTENER.get());
        let listener = match &mut *listener {
            Some(listener) => listener,
            none => none.insert(Listener::start()?),
        };
        listener
            .reporters
            .retain(|reporter| reporter.strong_count() > 0);
        listener.reporters.push(Arc::downgrade(self));
        if signals == Signals::Usr1IntTerm
            && !std::mem::replace(&mut listener.handles_endings, true)
        {
            // A signal that is ignored, as SIGINT is in a background job, would have ended nothing.
            for signal in [SIGINT, SIGTERM]
                .into_iter()
                .filter(|&s| !os::signals::is_ignored(s))
            {
                // In this order, or the thread could stop hearing before the first signal is through.
                os::signals::die_if_unheard(signal)?;
                listener.signals.add_signal(signal)?;
            }
        }
        Ok(())
    }

    /// Does not wait, so that the listener hears the next signal whatever becomes of the report.
    fn request_report(self: &Arc<Self>) {
        if self.is_in_charge() && self.interim_requests.fetch_add(1, SeqCst) == 0 {
            let reporter = Arc::clone(self);
            self.interim_report.reach(Stage::Reading);
            let is_wanted = !self.has_ended.load(SeqCst);
            Helper::start("timetree-report", move || {
                reporter.answer_requests(is_wanted)
            });
        }
    }

    /// All the requests that come during one report are answered by one more.
    fn answer_requests(&self, mut is_wanted: bool) {
        let progress = &self.interim_report;
        loop {
            let answered = self.interim_requests.load(SeqCst);
            match self.recorder.moment().filter(|_| is_wanted) {
                Some(moment) => drop(self.report(moment, Occasion::Interim, progress)),
                None => progress.reach(Stage::Done),
            }
            if self.interim_requests.fetch_sub(answered, SeqCst) == answered {
                return;
            }
            // In this order, so that an ending either sees this report or is seen here.
            progress.reach(Stage::Reading);
            is_wanted = !self.has_ended.load(SeqCst);
        }
    }
}

impl Listener {
    fn start() -> io::Result<Self> {
        // No handler is installed until the thread that serves it is sure to run.
        let (sender, receiver) = mpsc::channel::<iterator::Signals>();
        threads::start_service("timetree-signals", move || receiver.iter().for_each(listen))?;
        let incoming = iterator::Signals::new([SIGUSR1])?;
        let signals = incoming.handle();
        sender
            .send(incoming)
            .map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            signals,
            handles_endings: false,
            reporters: Vec::new(),
        })
    }
}

fn listen(mut incoming: iterator::Signals) {
    for signal in incoming.forever() {
        if signal == SIGUSR1 {
            let reporters =
                (lock(LISTENER.get()).as_ref()).map(|listener| listener.reporters.clone());
            for reporter in reporters.iter().flatten().filter_map(Weak::upgrade) {
                reporter.request_report();
            }
        } else {
            os::signals::stop_hearing();
            exit::finish_all();
            os::signals::die_of(signal);
        }
    }
}
