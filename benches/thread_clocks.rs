//! What it costs to read a thread's clocks, for `(asleep)` and `(preempted)`.
//!
//! They are read at the first event after each millisecond. That is too little to show in the time of a
//! whole load, so this times just such events. The same is done under a clock of the user's, where they
//! are never read.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use tracing::{Dispatch, dispatcher, info_span};
use tracing_timetree::Builder;

const BETWEEN_READINGS: Duration = Duration::from_millis(1);
/// In a longer exit, the thread has lost its core.
const LONGEST_EXIT: Duration = Duration::from_micros(200);
const ROUNDS: usize = 20;
const SPANS_PER_ROUND: usize = 100;

fn main() {
    println!("| Each span | Exit, ns | With no reading | Added, of the time between readings |");
    println!("|---|--:|--:|--:|");
    for (name, work) in [("computes", compute as fn()), ("sleeps", sleep)] {
        let [with, without] = mean_exit_nanos(work);
        let share = 100.0 * (with - without) / BETWEEN_READINGS.as_nanos() as f64;
        println!("| {name} | {with:.0} | {without:.0} | {share:.2}% |");
    }
}

/// With readings, and without. The two take turns, so that noise falls on both alike.
fn mean_exit_nanos(work: fn()) -> [f64; 2] {
    let start = Instant::now();
    let builder = || tracing_timetree::builder().with_writer(io::sink);
    let builders: [Builder; 2] = [
        builder().with_settings("clock=os").unwrap(),
        builder().with_clock(move || start.elapsed().as_nanos() as u64),
    ];
    let mut sides = builders.map(|it| (Dispatch::new(it.subscriber()), Vec::new()));
    for _ in 0..ROUNDS {
        for (dispatch, exits) in &mut sides {
            let times = (0..SPANS_PER_ROUND).map(|_| time_exit(work));
            dispatcher::with_default(dispatch, || {
                exits.extend(times.filter(|&time| time < LONGEST_EXIT));
            });
        }
    }
    sides.map(|(_, exits)| exits.iter().sum::<Duration>().as_nanos() as f64 / exits.len() as f64)
}

fn time_exit(work: fn()) -> Duration {
    let span = info_span!("step");
    let entered = span.enter();
    work();
    let start = Instant::now();
    drop(entered);
    start.elapsed()
}

fn compute() {
    let start = Instant::now();
    while start.elapsed() < BETWEEN_READINGS {}
}

fn sleep() {
    thread::sleep(BETWEEN_READINGS);
}
