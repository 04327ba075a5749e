//! The report of a program that ends by SIGINT or SIGTERM, as a server does.

use std::{
    mem, process,
    sync::{Mutex, atomic::Ordering::SeqCst},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::{Reporter, exit, threads, waitable::lock};
use crate::{
    allocator::Uncounted,
    os::{self, PerProcess, signals},
};

/// Programs set their own handlers as they start, and some refuse to replace one.
const START_UP: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Listener {
    thread: Option<JoinHandle<()>>,
    /// How many still have a report to give.
    reporters: usize,
    takes_signals_at: Option<Instant>,
}

static LISTENER: PerProcess<Mutex<Listener>> = PerProcess::new(Mutex::default);

impl Reporter {
    /// The default. It leaves alone a process that the signals would not end, and one that is not ours.
    pub(crate) fn report_on_interrupt(&self) {
        if process::id() != 1 && os::is_main_program() && self.listen(Some(START_UP)) {
            self.is_listening.store(true, SeqCst);
        }
    }

    /// For a program that has asked: at once, in any process, and for good.
    #[cfg(feature = "signals")]
    pub(crate) fn always_report_on_interrupt(&self) {
        if self.listen(None) {
            signals::take();
        }
    }

    /// With no report left to give, the signals are as they were, and the thread ends.
    pub(super) fn stop_listening(&self) {
        if !self.may_report() || !self.is_listening.swap(false, SeqCst) {
            return;
        }
        let _ours = Uncounted::begin();
        let mut listener = lock(LISTENER.get());
        listener.reporters -= 1;
        if listener.reporters == 0
            && let Some(handle) = mem::take(&mut *listener).thread
        {
            signals::give_back();
            signals::set_listener(None);
            drop(listener);
            handle.thread().unpark();
            if !was_interrupted() {
                let _ = handle.join();
            }
        }
    }

    /// Returns whether the thread runs. A new one takes the signals after `delay`, if there is one.
    fn listen(&self, delay: Option<Duration>) -> bool {
        let mut listener = lock(LISTENER.get());
        if listener.thread.is_none() {
            let handle = match threads::start_service("timetree-signals", wait_for_signal) {
                Ok(handle) => handle,
                Err(error) => {
                    drop(listener);
                    let warning = format!("there will be no report on SIGINT or SIGTERM: {error}");
                    self.output.warn(&warning);
                    return false;
                }
            };
            signals::set_listener(Some(handle.thread().clone()));
            listener.thread = Some(handle);
            listener.takes_signals_at = delay.map(|delay| Instant::now() + delay);
        }
        listener.reporters += 1;
        true
    }
}

pub(super) fn was_interrupted() -> bool {
    signals::caught().is_some()
}

/// The program runs on during the report, and may come to an end that it would not have reached.
pub(super) fn die_if_interrupted() {
    if let Some(signal) = signals::caught() {
        signals::die_of(signal);
    }
}

fn wait_for_signal() {
    while !was_interrupted() {
        let mut listener = lock(LISTENER.get());
        let current = listener.thread.as_ref().map(|handle| handle.thread().id());
        if current != Some(thread::current().id()) {
            break;
        }
        let now = Instant::now();
        if listener.takes_signals_at.take_if(|at| *at <= now).is_some() {
            signals::take();
        }
        let wakes_at = listener.takes_signals_at;
        drop(listener);
        match wakes_at {
            Some(at) => thread::park_timeout(at - now),
            None => thread::park(),
        }
    }
    if was_interrupted() {
        exit::finish_all();
    }
}
