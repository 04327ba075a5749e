//! Finds code outside all spans that blocks tokio's threads, by how long an empty task has to wait.
//!
//! A thread of ours spawns those tasks while requests are in flight. A timer of tokio's would panic in a
//! runtime that has none, and would move the clock of one that is paused.

use std::{
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread::{self, Thread},
    time::Duration,
};

use tokio::runtime::Handle;

use crate::sync::Mutex;

const INTERVAL: Duration = Duration::from_millis(5);

/// Starts a thread for the job.
pub(crate) type StartThread = fn(Box<dyn FnOnce() + Send>) -> Option<Thread>;

/// The recorder, as the probe needs it.
pub(super) trait Probed: Send + Sync + 'static {
    fn probe(&self) -> &Probe;
    /// Returns false if the last task has not run yet.
    fn begin_probe(&self) -> bool;
    /// On the thread that runs the task.
    fn run_probe(&self);
    fn end_probe(&self);
}

#[derive(Default)]
pub(super) struct Probe {
    in_flight: AtomicUsize,
    is_running: AtomicBool,
    /// What the thread is to watch next. It does not keep a runtime that has no requests.
    next: Mutex<Option<Handle>>,
    thread: OnceLock<Option<Thread>>,
}

impl Probe {
    pub(super) fn add_request<P: Probed>(owner: &Arc<P>, start: StartThread) {
        let probe = owner.probe();
        probe.in_flight.fetch_add(1, SeqCst);
        if probe.is_running.load(SeqCst) {
            return;
        }
        let Ok(runtime) = Handle::try_current() else {
            return;
        };
        if probe.is_running.swap(true, SeqCst) {
            return;
        }
        *probe.next.lock() = Some(runtime);
        let owner = Arc::downgrade(owner);
        match probe
            .thread
            .get_or_init(|| start(Box::new(move || serve(&owner))))
        {
            Some(thread) => thread.unpark(),
            None => *probe.next.lock() = None,
        }
    }

    pub(super) fn remove_request(&self) {
        self.in_flight.fetch_sub(1, SeqCst);
    }

    /// Returns whether it has stopped.
    fn stop_if_idle(&self) -> bool {
        if self.in_flight.load(SeqCst) > 0 {
            return false;
        }
        self.is_running.store(false, SeqCst);
        // A request that came just now has found it running.
        self.in_flight.load(SeqCst) == 0 || self.is_running.swap(true, SeqCst)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        if let Some(Some(thread)) = self.thread.get() {
            thread.unpark();
        }
    }
}

fn serve<P: Probed>(owner: &Weak<P>) {
    while let Some(owner) = owner.upgrade() {
        let next = owner.probe().next.lock().take();
        if let Some(runtime) = next {
            watch(&owner, &runtime);
        }
        drop(owner);
        thread::park();
    }
}

fn watch<P: Probed>(owner: &Arc<P>, runtime: &Handle) {
    loop {
        thread::sleep(INTERVAL);
        if owner.probe().stop_if_idle() {
            return owner.end_probe();
        }
        if owner.begin_probe() {
            let pending = Pending(Arc::clone(owner));
            runtime.spawn(async move { pending.run() });
        }
    }
}

/// A runtime that shuts down drops its tasks without running them.
struct Pending<P: Probed>(Arc<P>);

impl<P: Probed> Pending<P> {
    fn run(self) {
        self.0.run_probe();
    }
}

impl<P: Probed> Drop for Pending<P> {
    fn drop(&mut self) {
        self.0.end_probe();
    }
}
