//! The cost of one empty span inside another, under each front end and setting, against the bare `Registry`.

mod common;

use std::io;

use tracing_subscriber::{
    filter::{LevelFilter, filter_fn},
    fmt,
    prelude::*,
};

const ROUNDS: usize = 15;

/// A front end and its settings.
const SPAN_CASES: [&str; 9] = [
    "registry",
    "layer",
    "subscriber",
    "layer off",
    "layer clock=os",
    "layer slow=1s",
    "layer field=file",
    "layer cpu",
    "subscriber field=file",
];

/// What stands beside an INFO logger.
const LOGGER_CASES: [&str; 4] = ["nothing", "unfiltered", "spans only", "INFO spans only"];

fn main() {
    match common::own_case() {
        Some(case) => println!("{}", measure(&case)),
        None => report(),
    }
}

fn report() {
    let best = common::best_of_rounds(&SPAN_CASES.map(String::from), ROUNDS);
    println!("| Front end and settings | ns per span | Against the `Registry` |\n|---|--:|--:|");
    for (case, nanos) in SPAN_CASES.iter().zip(&best) {
        println!("| {case} | {nanos:.0} | {:.2}× |", nanos / best[0]);
    }

    println!(
        "\n| Beside an INFO logger | INFO span, ns | TRACE span, ns | `trace!` event, ns |\n|---|--:|--:|--:|"
    );
    for case in LOGGER_CASES {
        let cases = ["info", "trace", "event"].map(|load| format!("logger {load} {case}"));
        let best = common::best_of_rounds(&cases, ROUNDS / 3);
        println!(
            "| {case} | {:.0} | {:.0} | {:.0} |",
            best[0], best[1], best[2]
        );
    }
}

fn measure(case: &str) -> f64 {
    let (front, rest) = case.split_once(' ').unwrap_or((case, ""));
    if front == "logger" {
        return measure_beside_logger(rest);
    }
    let handle = common::install(front, rest);
    let _root = tracing::info_span!("root").entered();
    let mut spans = 1;
    let nanos = common::best_nanos(2_000, || {
        spans += 1;
        common::empty_span();
    });
    if let Some(handle) = handle.filter(|handle| handle.is_recording()) {
        assert_eq!(
            handle.snapshot().rows().map(|row| row.calls()).sum::<u64>(),
            spans
        );
    }
    nanos
}

fn measure_beside_logger(case: &str) -> f64 {
    let logger = fmt::layer()
        .with_writer(io::sink)
        .with_filter(LevelFilter::INFO);
    let logging = tracing_subscriber::registry().with(logger);
    let timing = || tracing_timetree::builder().with_writer(io::sink).layer();
    let (load, beside) = case.split_once(' ').unwrap();
    match beside {
        "nothing" => logging.init(),
        "unfiltered" => logging.with(timing()).init(),
        "spans only" => logging
            .with(timing().with_filter(filter_fn(|meta| meta.is_span())))
            .init(),
        _ => {
            let filter = filter_fn(|meta| meta.is_span() && *meta.level() <= LevelFilter::INFO);
            logging.with(timing().with_filter(filter)).init();
        }
    }
    let step: fn() = match load {
        "info" => common::empty_span,
        "trace" => || drop(tracing::trace_span!("detail").entered()),
        _ => || tracing::trace!(state = format!("{:?}", std::hint::black_box([1, 2, 3]))),
    };
    common::best_nanos(2_000, step)
}
