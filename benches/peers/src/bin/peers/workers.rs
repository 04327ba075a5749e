//! Runs a load's passes on several threads at once, and times them.

use std::ops::Range;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use crate::case::{Case, WARM_UP_PASSES};

/// The name of [`timed_passes`], as a pattern for callgrind.
pub const TIMED_FUNCTION: &str = "*workers::timed_passes*";

/// Runs a worker's whole life inside its root span.
pub type InRoot = fn(&mut dyn FnMut());

/// The time from the first worker's start to the last one's end.
///
/// The clock stops before the root closes. Some peers print their report at that point, and no
/// contender is charged for its report.
pub fn run(case: Case, in_root: InRoot, pass: impl Fn() + Sync) -> Duration {
    let together = Barrier::new(case.threads.get() as usize);
    let work = || {
        let mut interval = None;
        in_root(&mut || {
            (0..WARM_UP_PASSES).for_each(|_| pass());
            together.wait();
            interval = Some(timed_passes(case.timed_passes(), &pass));
            // A fast worker's report must not compete with a slow worker's passes.
            together.wait();
        });
        interval.expect("the root ran its body")
    };

    let whole = thread::scope(|scope| {
        let workers: Vec<_> = (0..case.threads.get()).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            // Unlike the end of the scope, `join` waits for thread-local destructors.
            .map(|worker| worker.join().expect("a worker panicked"))
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .expect("there is at least one worker")
    });
    whole.end - whole.start
}

// Never inlined, so that callgrind can count this function alone.
#[inline(never)]
fn timed_passes(passes: u64, pass: &dyn Fn()) -> Range<Instant> {
    let start = Instant::now();
    (0..passes).for_each(|_| pass());
    start..Instant::now()
}
