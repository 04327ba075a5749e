//! Tells work that is slow from work that is stuck.
//!
//! Work has moved when a write returns, when stderr's reader takes bytes, or when our thread uses the
//! CPU. Only Linux shows that CPU use. Elsewhere a step that computes gets the whole `BUSY_LIMIT`.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use super::{
    limits::{BUSY_LIMIT, IDLE_LIMIT, SHORT_WAIT},
    waitable::lock,
};
use crate::os::ThreadClock;

/// A wait counts ticks, not time. So a process that was suspended does not give up as it wakes.
const TICK: Duration = Duration::from_millis(50);

/// The progress of one report, stream or file.
#[derive(Default)]
pub(super) struct Progress {
    steps: AtomicU64,
    worker: Mutex<Worker>,
    /// Reads how many bytes the stream's reader has yet to take.
    backlog: Option<fn() -> Option<u64>>,
    /// The number of steps when a wait last gave up.
    given_up_at: Mutex<Option<u64>>,
}

/// The thread whose use of the CPU counts as progress.
#[derive(Clone, Copy, Default)]
enum Worker {
    #[default]
    None,
    WithClock(ThreadClock),
    /// The system has no clock for it, so it is assumed to be working.
    WithoutClock,
}

impl Progress {
    pub(super) fn with_backlog(backlog: fn() -> Option<u64>) -> Self {
        Self {
            backlog: Some(backlog),
            ..Self::default()
        }
    }

    pub(super) fn step(&self) {
        self.steps.fetch_add(1, Relaxed);
    }

    /// For `work` that can take long without a step. A blocked write uses the CPU too, each time
    /// that its reader makes room.
    pub(super) fn count_cpu_during<T>(&self, work: impl FnOnce() -> T) -> T {
        let clock = ThreadClock::of_this_thread();
        *lock(&self.worker) = clock.map_or(Worker::WithoutClock, Worker::WithClock);
        let result = work();
        *lock(&self.worker) = Worker::None;
        result
    }

    /// Asks `is_done_within` again and again. Returns false if the work is stuck.
    pub(super) fn wait(&self, mut is_done_within: impl FnMut(Duration) -> bool) -> bool {
        let (mut last_output, mut last_cpu) = (None, None);
        let (mut without_output, mut idle) = (Duration::ZERO, Duration::ZERO);
        while !is_done_within(TICK) {
            // The worker may be waiting for a core, or for a lock whose holder is. So on a busy
            // machine a tick lasts until the other threads have had a turn.
            thread::yield_now();
            let steps = self.steps.load(Relaxed);
            let output = Some((steps, self.backlog.and_then(|read| read())));
            if output != last_output {
                (without_output, idle) = (Duration::ZERO, Duration::ZERO);
            }
            last_output = output;
            if self.has_used_cpu(&mut last_cpu) {
                idle = Duration::ZERO;
            }
            without_output += TICK;
            idle += TICK;

            // Several reports can share one stuck stream, and must not each take the whole limit.
            let mut given_up_at = lock(&self.given_up_at);
            let is_still_stuck = *given_up_at == Some(steps) && without_output >= SHORT_WAIT;
            if is_still_stuck || idle >= IDLE_LIMIT || without_output >= BUSY_LIMIT {
                *given_up_at = Some(steps);
                return false;
            }
        }
        true
    }

    /// Compares the worker's CPU time with `last`, and stores it there.
    fn has_used_cpu(&self, last: &mut Option<u64>) -> bool {
        match *lock(&self.worker) {
            Worker::None => false,
            Worker::WithClock(clock) => {
                let now = clock.read();
                std::mem::replace(last, now) != now
            }
            Worker::WithoutClock => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Longer than any limit.
    const WORK: Duration = Duration::from_secs(70);

    /// Scripted time: calls `each_tick` with the time so far. Returns when the wait gave up, if it
    /// did before the work was done.
    fn gives_up_after(progress: &Progress, each_tick: impl Fn(Duration)) -> Option<Duration> {
        let mut now = Duration::ZERO;
        let is_done = progress.wait(|tick| {
            now += tick;
            each_tick(now);
            now == WORK
        });
        (!is_done).then_some(now)
    }

    #[test]
    fn work_that_does_not_move_gets_3_s_and_then_250_ms_until_it_moves() {
        let progress = Progress::default();
        let wait = || gives_up_after(&progress, |_| ()).unwrap().as_millis();
        assert_eq!([wait(), wait(), wait()], [3_000, 250, 250]);
        progress.step();
        assert_eq!(wait(), 3_000);
    }

    #[test]
    fn slow_steps_are_waited_for_to_the_end() {
        let progress = Progress::default();
        let step_every_2_s = |now: Duration| {
            if now.as_millis().is_multiple_of(2_000) {
                progress.step();
            }
        };
        assert_eq!(gives_up_after(&progress, step_every_2_s), None);
    }

    #[test]
    fn a_slow_reader_is_waited_for_to_the_end() {
        static UNREAD: AtomicU64 = AtomicU64::new(0);
        let progress = Progress::with_backlog(|| Some(UNREAD.load(Relaxed)));
        let read_a_byte_every_2_s = |now| UNREAD.store((WORK - now).as_secs() / 2, Relaxed);
        assert_eq!(gives_up_after(&progress, read_a_byte_every_2_s), None);
    }

    #[test]
    fn a_thread_that_only_uses_the_cpu_gets_60_s() {
        let progress = Progress::default();
        let use_the_cpu = |_| {
            let read = || ThreadClock::of_this_thread().and_then(ThreadClock::read);
            let before = read();
            while before.is_some() && read() == before {}
        };
        let waited = progress.count_cpu_during(|| gives_up_after(&progress, use_the_cpu));
        assert_eq!(waited, Some(Duration::from_secs(60)));
    }
}
