//! Estimates our own cost per span, on a recorder that nobody else sees.

use std::time::Instant;

use super::{
    callbacks::Parent,
    recorder::{Config, Recorder},
    row::site,
    this_thread::ThisThread,
};

/// The best of a few short rounds is steady, and all of them take well under a millisecond.
const ROUNDS: u32 = 6;
const SPANS_PER_ROUND: u32 = 32;

impl Recorder {
    /// Under the user's clock there is no estimate: its nanoseconds need not be ours.
    pub(crate) fn estimate_overhead(&self) {
        let Some(clock) = self.clock.twin() else {
            return;
        };
        let config = Config {
            slow: self.config.slow.map(|_| u64::MAX),
            slow_latency: self.config.slow_latency.map(|_| u64::MAX),
            ..self.config.clone()
        };
        let scratch = Recorder::new(config, clock, Box::new(drop));
        let round = |_| {
            let start = Instant::now();
            for _ in 0..SPANS_PER_ROUND {
                scratch.run_empty_span();
            }
            start.elapsed() / SPANS_PER_ROUND
        };
        if let Some(best) = (0..ROUNDS).map(round).min() {
            let _ = self.overhead.set(best.as_nanos() as u64);
        }
    }

    fn run_empty_span(&self) {
        let open = |mut this: ThisThread| this.open(None, &site::UNNAMED, Parent::Current, None);
        if let Some(Some(id)) = ThisThread::with(self, open) {
            self.enter_or(id, || _ = self.enter(id));
            self.exit_or(id, || self.exit(id));
            self.release(id);
        }
    }
}
