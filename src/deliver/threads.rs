//! Starts every thread of ours.
//!
//! The standard library takes a global lock as a thread starts and as it ends, and a child that was
//! forked just then could start none. So we wait for a start, and where we can for an end.

use std::{
    io::{self, ErrorKind},
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use super::watched::Watched;
use crate::{allocator::Uncounted, os};

/// The standard library's default, whatever `RUST_MIN_STACK` says.
const STACK_BYTES: usize = 2 << 20;

/// No thread starts while a library is being loaded, so a constructor must not wait for ever.
const SERVICE_START: Duration = Duration::from_millis(250);
const HELPER_START: Duration = Duration::from_secs(3);

/// Starts a thread that runs for as long as it has work.
pub(super) fn start_service(
    name: &str,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    Unclaimed::new(body).offer_to_thread(name, SERVICE_START)
}

/// A thread for one job. It has its thread-locals and a whole stack, holds no lock, and can be
/// left behind if it blocks.
pub(super) struct Helper(Option<JoinHandle<()>>);

impl Helper {
    /// Where no thread starts, the job is done on this one.
    pub(super) fn start(name: &str, job: impl FnOnce() + Send + 'static) -> Self {
        let _ours = Uncounted::begin();
        let job = Unclaimed::new(job);
        let thread = job.offer_to_thread(name, HELPER_START).ok();
        Self(if job.claim_and_run() { None } else { thread })
    }

    /// For a helper whose job is known to be done.
    pub(super) fn see_off(self) {
        // Only Unix forks, and on Windows a thread can't end while a library is being unloaded.
        if let Some(thread) = self.0.filter(|_| cfg!(unix)) {
            let _ours = Uncounted::begin();
            let _ = thread.join();
        }
    }
}

/// Work for whichever thread takes it first.
struct Unclaimed<F>(Arc<Watched<Option<F>>>);

impl<F: FnOnce() + Send + 'static> Unclaimed<F> {
    fn new(work: F) -> Self {
        let slot = Watched::default();
        *slot.lock() = Some(work);
        Self(Arc::new(slot))
    }

    fn claim_and_run(&self) -> bool {
        self.0.change(Option::take).map(|work| work()).is_some()
    }

    /// The thread takes no signal: not one that the program waits for on a thread of its own, and
    /// not the SIGPIPE or SIGXFSZ of a failed write, which would end the program.
    fn offer_to_thread(&self, name: &str, patience: Duration) -> io::Result<JoinHandle<()>> {
        if !os::HAS_THREADS {
            return Err(ErrorKind::Unsupported.into());
        }
        os::stay_loaded();
        let theirs = Self(Arc::clone(&self.0));
        let body = move || {
            let _ours = Uncounted::begin();
            theirs.claim_and_run();
        };
        let builder = (thread::Builder::new().name(name.to_owned())).stack_size(STACK_BYTES);
        let thread = os::with_signals_blocked(|| builder.spawn(body))?;
        drop(self.0.wait(patience, Option::is_none));
        Ok(thread)
    }
}
