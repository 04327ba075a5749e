//! Finds code outside all spans that blocks tokio's threads, by how long an empty task has to wait.
//!
//! A thread of ours spawns those tasks while requests are in flight. A timer of tokio's would panic in a
//! runtime that has none, and would move the clock of one that is paused.

use std::{
    fmt,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread::{self, Thread},
    time::Duration,
};

use tokio::runtime::Handle;

use crate::{deliver::start_service, record::Recorder, sync::Mutex};

const INTERVAL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Probe {
    in_flight: AtomicUsize,
    is_running: AtomicBool,
    /// What the thread is to watch next. It does not keep a runtime that has no requests.
    next: Mutex<Option<(Handle, Weak<Recorder>)>>,
    thread: OnceLock<Option<Thread>>,
}

/// Counts a request until it is dropped.
pub(super) struct InFlight(Arc<Probe>);

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.in_flight.fetch_sub(1, SeqCst);
    }
}

impl Probe {
    pub(super) fn watch(self: &Arc<Self>, recorder: &Arc<Recorder>) -> Option<InFlight> {
        if !recorder.can_be_probed() {
            return None;
        }
        self.in_flight.fetch_add(1, SeqCst);
        if !self.is_running.load(SeqCst) {
            self.start(recorder);
        }
        Some(InFlight(Arc::clone(self)))
    }

    #[cold]
    fn start(self: &Arc<Self>, recorder: &Arc<Recorder>) {
        let Ok(runtime) = Handle::try_current() else {
            return;
        };
        if self.is_running.swap(true, SeqCst) {
            return;
        }
        *self.next.lock() = Some((runtime, Arc::downgrade(recorder)));
        let thread = self.thread.get_or_init(|| {
            let probe = Arc::downgrade(self);
            let thread = start_service("timetree-probe", move || serve(&probe));
            Some(thread.ok()?.thread().clone())
        });
        match thread {
            Some(thread) => thread.unpark(),
            None => *self.next.lock() = None,
        }
    }

    fn run(&self, runtime: &Handle, recorder: &Weak<Recorder>) {
        loop {
            thread::sleep(INTERVAL);
            let Some(recorder) = recorder.upgrade() else {
                return self.is_running.store(false, SeqCst);
            };
            if self.in_flight.load(SeqCst) == 0 {
                recorder.end_probe();
                self.is_running.store(false, SeqCst);
                // A request that came just now has found us running.
                if self.in_flight.load(SeqCst) == 0 || self.is_running.swap(true, SeqCst) {
                    return;
                }
            }
            if recorder.begin_probe() {
                let pending = Pending(recorder);
                runtime.spawn(async move { pending.run() });
            }
        }
    }
}

fn serve(probe: &Weak<Probe>) {
    while let Some(probe) = probe.upgrade() {
        let next = probe.next.lock().take();
        if let Some((runtime, recorder)) = next {
            probe.run(&runtime, &recorder);
        }
        drop(probe);
        thread::park();
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        if let Some(Some(thread)) = self.thread.get() {
            thread.unpark();
        }
    }
}

/// A runtime that shuts down drops its tasks without running them.
struct Pending(Arc<Recorder>);

impl Pending {
    fn run(self) {
        self.0.run_probe();
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.end_probe();
    }
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Probe").finish_non_exhaustive()
    }
}
