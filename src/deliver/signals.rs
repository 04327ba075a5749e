//! Reports on Unix signals, for programs that end by one.
//!
//! A handler can't be taken back without leaving its signal ignored, so one thread serves the whole
//! process for good, whatever becomes of the subscribers.

use std::{
    io,
    sync::{Arc, Weak, atomic::Ordering::Relaxed, mpsc},
};

use parking_lot::Mutex;
use signal_hook::{
    consts::{SIGINT, SIGTERM, SIGUSR1},
    iterator,
};

use super::{Occasion, Reporter, exit, progress::Progress, spawn};
use crate::os;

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
    pid: Option<u32>,
    signals: iterator::Handle,
    handles_endings: bool,
    reporters: Vec<Weak<Reporter>>,
}

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

impl Reporter {
    pub(crate) fn handle_signals(self: &Arc<Self>, signals: Signals) {
        if let Err(error) = self.try_handle_signals(signals) {
            self.output.warn(&format!("cannot handle signals: {error}"));
        }
    }

    fn try_handle_signals(self: &Arc<Self>, signals: Signals) -> io::Result<()> {
        let mut listener = LISTENER.lock();
        let listener = match &mut *listener {
            Some(listener) if listener.pid == self.pid => listener,
            inherited_or_none => inherited_or_none.insert(Listener::start(self.pid)?),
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

    fn report_so_far(self: &Arc<Self>) {
        let is_wanted = self.is_in_charge() && !self.is_dropped.load(Relaxed);
        if let Some(moment) = self.recorder.moment().filter(|_| is_wanted) {
            let progress = Progress::default();
            progress.begin();
            self.report_on_helper(moment, Occasion::Interim, progress.clone());
            progress.wait();
        }
    }
}

impl Listener {
    fn start(pid: Option<u32>) -> io::Result<Self> {
        // No handler is installed until the thread that serves it is sure to run.
        let (sender, receiver) = mpsc::channel::<iterator::Signals>();
        spawn("timetree-signals", move || receiver.iter().for_each(listen))?;
        let incoming = iterator::Signals::new([SIGUSR1])?;
        let signals = incoming.handle();
        sender
            .send(incoming)
            .map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            pid,
            signals,
            handles_endings: false,
            reporters: Vec::new(),
        })
    }
}

fn listen(mut incoming: iterator::Signals) {
    for signal in incoming.forever() {
        if signal == SIGUSR1 {
            let reporters = (LISTENER.lock().as_ref()).map(|listener| listener.reporters.clone());
            for reporter in reporters.iter().flatten().filter_map(Weak::upgrade) {
                reporter.report_so_far();
            }
        } else {
            os::signals::stop_hearing();
            exit::finish_all();
            os::signals::die_of(signal);
        }
    }
}
