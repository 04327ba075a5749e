//! Starts every thread of ours.
//!
//! The standard library takes a global lock as a thread starts and as it ends, and a child that was
//! forked just then could start none. So we wait for a start, and where we can for an end. No thread
//! starts while a library is being loaded, so the wait for a start has a limit.

use std::{
    io::{self, ErrorKind},
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use super::{
    limits::{IDLE_LIMIT, SHORT_WAIT},
    waitable::Waitable,
};
use crate::{allocator::Uncounted, os};

/// The standard library's default, whatever `RUST_MIN_STACK` says.
const STACK_BYTES: usize = 2 << 20;

/// Starts a thread that runs for as long as it has work.
pub(crate) fn start_service(
    name: &str,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    PendingJob::new(body).spawn(name, SHORT_WAIT)
}

/// A thread for one job. It has its thread-locals and a whole stack, holds no lock, and can be
/// left behind if it blocks.
pub(super) struct JobThread(Option<JoinHandle<()>>);

impl JobThread {
    /// If no thread starts, the job is done on this one.
    pub(super) fn start(name: &str, job: impl FnOnce() + Send + 'static) -> Self {
        let _ours = Uncounted::begin();
        let job = PendingJob::new(job);
        let thread = job.spawn(name, IDLE_LIMIT).ok();
        if let Some(job) = job.take() {
            job();
            return Self(None);
        }
        Self(thread)
    }

    /// Only for a job that is known to be done.
    pub(super) fn join(self) {
        // Only Unix forks, and on Windows a thread can't end while a library is being unloaded.
        if cfg!(unix)
            && let Some(thread) = self.0
        {
            let _ours = Uncounted::begin();
            let _ = thread.join();
        }
    }
}

/// A job for whichever thread takes it first.
struct PendingJob<F>(Arc<Waitable<Option<F>>>);

impl<F: FnOnce() + Send + 'static> PendingJob<F> {
    fn new(job: F) -> Self {
        let slot = Waitable::default();
        *slot.lock() = Some(job);
        Self(Arc::new(slot))
    }

    fn take(&self) -> Option<F> {
        self.0.change(Option::take)
    }

    /// Starts a thread, and waits up to `timeout` for it to take the job.
    ///
    /// The thread takes no signal: not one that the program waits for on a thread of its own, and
    /// not the SIGPIPE or SIGXFSZ of a failed write, which would end the program.
    fn spawn(&self, name: &str, timeout: Duration) -> io::Result<JoinHandle<()>> {
        if !os::HAS_THREADS {
            return Err(ErrorKind::Unsupported.into());
        }
        os::stay_loaded();
        let pending = Self(Arc::clone(&self.0));
        let body = move || {
            let _ours = Uncounted::begin();
            if let Some(job) = pending.take() {
                job();
            }
        };
        let builder = thread::Builder::new()
            .name(name.to_owned())
            .stack_size(STACK_BYTES);
        let thread = os::with_signals_blocked(|| builder.spawn(body))?;
        drop(self.0.wait(timeout, Option::is_none));
        Ok(thread)
    }
}
