//! Tells a stream or a file that is slow from one that is stuck.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::watched::lock;
use crate::os::{self, ThreadClock};

/// Waits are counted in ticks, so that a process that was suspended does not give up on waking.
const TICK: Duration = Duration::from_millis(50);
/// The patience with what was given up on before, and has made no step since.
const SECOND_CHANCE: Duration = Duration::from_millis(500);

/// The signs of life of one stream or file.
pub(super) struct Pulse {
    /// How long nothing may move.
    patience: Duration,
    /// How much the reader has yet to take, if that can be known.
    backlog: fn() -> Option<u64>,
    steps: AtomicU64,
    long_step: Mutex<Option<LongStep>>,
    /// The number of steps at that time.
    given_up_at: Mutex<Option<u64>>,
}

/// One call that can take long. It is alive while its thread keeps using the CPU, as a write does
/// whenever the reader has made room. Where that can't be seen, it is taken to be alive.
#[derive(Clone, Copy)]
struct LongStep {
    thread: Option<ThreadClock>,
    began: Instant,
    /// A call that spins uses the CPU too.
    limit: Duration,
}

impl LongStep {
    fn effort(self) -> Option<u64> {
        let age = Some(self.began.elapsed()).filter(|&age| age < self.limit)?;
        (self.thread).map_or(Some(age.as_nanos() as u64), ThreadClock::read)
    }
}

impl Pulse {
    pub(super) fn new(patience: Duration, backlog: fn() -> Option<u64>) -> Self {
        Self {
            patience,
            backlog,
            steps: AtomicU64::new(0),
            long_step: Mutex::new(None),
            given_up_at: Mutex::new(None),
        }
    }

    /// Runs `call`, which may show life for up to `limit` before it returns. Its success is a step.
    pub(super) fn step<T, E>(
        &self,
        limit: Duration,
        call: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let is_long = os::HAS_THREADS && !limit.is_zero();
        if is_long {
            *lock(&self.long_step) = Some(LongStep {
                thread: ThreadClock::of_this_thread(),
                began: Instant::now(),
                limit,
            });
        }
        let outcome = call();
        if is_long {
            *lock(&self.long_step) = None;
        }
        self.steps.fetch_add(outcome.is_ok().into(), Relaxed);
        outcome
    }

    /// Asks `is_done_within` again and again, and returns false once nothing moves any more.
    pub(super) fn wait(&self, is_done_within: impl Fn(Duration) -> bool) -> bool {
        let (mut seen, mut idle) = (None, Duration::ZERO);
        while !is_done_within(TICK) {
            let steps = self.steps.load(Relaxed);
            let effort = lock(&self.long_step).and_then(LongStep::effort);
            let signs = Some((steps, effort, (self.backlog)()));
            idle = if signs == seen { idle + TICK } else { TICK };
            seen = signs;

            let mut given_up_at = lock(&self.given_up_at);
            if idle >= self.patience || (idle >= SECOND_CHANCE && *given_up_at == Some(steps)) {
                *given_up_at = Some(steps);
                return false;
            }
        }
        true
    }
}
