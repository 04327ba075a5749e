//! What the benchmarks share. A global subscriber is set once, so each case runs in a child process.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::{env, process::Command, time::Instant};

use tracing::Subscriber;
use tracing_subscriber::{Layer, prelude::*};
use tracing_timetree::{Builder, Handle};

const CASE_VARIABLE: &str = "TIMETREE_BENCH_CASE";

/// The case that this process is to run, if it is a child.
pub fn own_case() -> Option<String> {
    env::var(CASE_VARIABLE).ok()
}

/// Runs a case in a child, and returns the numbers that it prints.
pub fn run_case(case: &str) -> Vec<f64> {
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.env(CASE_VARIABLE, case).output().unwrap();
    assert!(
        output.status.success(),
        "{case}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let numbers = String::from_utf8(output.stdout).unwrap();
    numbers
        .split_whitespace()
        .map(|number| number.parse().unwrap())
        .collect()
}

/// The least first number of each case. Cases take turns, so that noise falls on all alike.
pub fn best_of_rounds(cases: &[String], rounds: usize) -> Vec<f64> {
    let mut best = vec![f64::MAX; cases.len()];
    for _ in 0..rounds {
        for (best, case) in best.iter_mut().zip(cases) {
            *best = best.min(run_case(case)[0]);
        }
    }
    best
}

/// Nanoseconds per call of `step`, in the fastest of many short batches.
pub fn best_nanos(batch: u32, mut step: impl FnMut()) -> f64 {
    let time_batch = |_| {
        let start = Instant::now();
        (0..batch).for_each(|_| step());
        start.elapsed().as_nanos() as f64 / f64::from(batch)
    };
    (0..20).map(time_batch).fold(f64::MAX, f64::min)
}

/// Installs `registry`, `layer` or `subscriber`, with these settings.
pub fn install(front: &str, settings: &str) -> Option<Handle> {
    /// Without any layer, the `Registry` never frees a span.
    struct Empty;
    impl<S: Subscriber> Layer<S> for Empty {}

    let builder = || -> Builder {
        tracing_timetree::builder()
            .with_settings(&format!("quiet,{settings}"))
            .unwrap()
    };
    match front {
        "registry" => {
            tracing_subscriber::registry().with(Empty).init();
            None
        }
        "layer" => {
            let layer = builder().layer();
            let handle = layer.handle();
            tracing_subscriber::registry().with(layer).init();
            Some(handle)
        }
        "subscriber" => Some(builder().init()),
        other => panic!("no front end named {other}"),
    }
}

pub fn empty_span() {
    let _span = tracing::info_span!("step", file = "main.rs", id = 4711).entered();
}
