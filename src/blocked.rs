use std::sync::Arc;

use smallvec::SmallVec;

use crate::record::{Recorder, SpanId, ThisThread, recorders_on_this_thread};

/// Runs a wait, such as a join, a channel or a lock, and moves its time out of the current span's
/// Self into a `(blocked)` child.
///
/// It does so in every recording in which this thread is [inside a span](crate::Handle::in_span),
/// and elsewhere only runs the closure. It creates no `tracing` span, so loggers see nothing. The
/// setting `blocked_trace` prints a backtrace for each wait.
///
/// ```
/// let handle = tracing_timetree::init();
/// tracing::info_span!("build").in_scope(|| {
///     let worker = std::thread::spawn(|| { /* … */ });
///     tracing_timetree::blocked(|| worker.join()).unwrap();
/// });
/// assert!(handle.snapshot().get(&["build", "(blocked)"]).is_some());
/// ```
pub fn blocked<T>(wait: impl FnOnce() -> T) -> T {
    let _waits = Waits::begin();
    wait()
}

/// Ends on drop, so that a wait that panics ends too.
struct Waits(SmallVec<[(Arc<Recorder>, SpanId); 2]>);

impl Waits {
    fn begin() -> Self {
        let _ours = crate::allocator::Uncounted::begin();
        let begin = |recorder: Arc<Recorder>| {
            let wait = ThisThread::with(&recorder, |mut this| this.begin_blocked())??;
            Some((recorder, wait))
        };
        Self(
            recorders_on_this_thread()
                .into_iter()
                .filter_map(begin)
                .collect(),
        )
    }
}

impl Drop for Waits {
    fn drop(&mut self) {
        let _ours = crate::allocator::Uncounted::begin();
        for (recorder, wait) in std::mem::take(&mut self.0) {
            let notice = ThisThread::with(&recorder, |mut this| this.end_blocked(wait));
            recorder.release(wait);
            if let Some(notice) = notice.flatten() {
                recorder.notify(notice);
            }
        }
    }
}
