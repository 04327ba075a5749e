use std::{fmt, io, sync::Arc, time::Duration};

use crate::{
    Profile,
    deliver::Reporter,
    record::{Recorder, ThisThread},
};

/// Reads and controls a recording, from any thread.
///
/// A handle is cheap to clone. Holding one does not delay the report, and it still works after the
/// subscriber is gone.
///
/// ```
/// let handle = tracing_timetree::init();
/// tracing::info_span!("warm up").in_scope(|| { /* … */ });
/// handle.reset();
/// tracing::info_span!("measure").in_scope(|| { /* … */ });
///
/// let profile = handle.snapshot();
/// assert!(profile.get(&["warm up"]).is_none());
/// assert_eq!(profile.get(&["measure"]).unwrap().calls(), 1);
/// ```
#[derive(Clone)]
pub struct Handle {
    reporter: Arc<Reporter>,
}

impl Handle {
    /// Everything recorded so far, on all threads. Running calls count with their time so far.
    ///
    /// It needs no help from other threads. It takes them one at a time, and holds each only to swap
    /// its counters for fresh ones, so a busy thread's figures can be a moment later than another's.
    pub fn snapshot(&self) -> Profile {
        self.reporter.recorder.snapshot()
    }

    /// Prints the report and saves the output files now, rather than at the end.
    ///
    /// There is one report: a second call writes nothing and returns `Ok`. Recording goes on.
    ///
    /// # Errors
    ///
    /// If a file or the writer fails. The others are still written, and
    /// [`snapshot`](Self::snapshot) still works.
    pub fn finish(&self) -> io::Result<()> {
        self.reporter.finish()
    }

    /// Clears all rows and starts Total anew. A pause stays in force.
    ///
    /// A span that is entered counts from this moment; any other open span, from its next entry.
    pub fn reset(&self) {
        self.reporter.recorder.reset();
    }

    /// Stops the profile's clock. Paused time counts nowhere, Total included, and an entry that
    /// begins and ends within a pause is not counted. Pauses do not nest.
    pub fn pause(&self) {
        self.reporter.recorder.pause();
    }

    /// Ends a pause. Spans that were entered during it count from this moment.
    pub fn resume(&self) {
        self.reporter.recorder.resume();
    }

    /// False during a pause, under the setting `off`, and in a forked child.
    pub fn is_recording(&self) -> bool {
        self.active().is_some_and(|recorder| !recorder.is_paused())
    }

    /// Whether the calling thread is inside a span that this recording times.
    pub fn in_span(&self) -> bool {
        self.on_this_thread(|thread| thread.in_span()) == Some(true)
    }

    /// Adds a finished call that was timed elsewhere, such as on a GPU or in a child process.
    ///
    /// It becomes a detached row under the span that this thread is inside, or else at the top
    /// level. During a pause it is dropped.
    ///
    /// ```
    /// # use std::time::Duration;
    /// let handle = tracing_timetree::init();
    /// tracing::info_span!("frame").in_scope(|| handle.record("gpu", Duration::from_millis(7)));
    ///
    /// let profile = handle.snapshot();
    /// assert_eq!(profile.get(&["frame", "gpu"]).unwrap().time(), Duration::from_millis(7));
    /// ```
    pub fn record(&self, name: &str, time: Duration) {
        self.on_this_thread(|thread| thread.record(name, nanos(time)));
    }

    /// Moves up to `time` of the current span's Self into an `(excluded)` child.
    ///
    /// It takes from the Self gained since the span was last entered on this thread, as earlier
    /// entries are final. CPU time and allocations stay with the span. Outside any span, or during a
    /// pause, it does nothing.
    pub fn exclude(&self, time: Duration) {
        self.on_this_thread(|thread| thread.exclude(nanos(time)));
    }

    pub(crate) fn new(reporter: Arc<Reporter>) -> Self {
        Self { reporter }
    }

    fn active(&self) -> Option<&Recorder> {
        Some(&*self.reporter.recorder)
            .filter(|recorder| !self.reporter.off && !recorder.is_inherited())
    }

    fn on_this_thread<T>(&self, action: impl FnOnce(&mut ThisThread) -> T) -> Option<T> {
        ThisThread::with(self.active()?, |mut thread| action(&mut thread))
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle")
            .field("is_recording", &self.is_recording())
            .finish_non_exhaustive()
    }
}

pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}
