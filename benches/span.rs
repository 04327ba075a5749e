//! The cost of one empty span inside another, under each front end and setting, against the bare `Registry`.

mod common;

use std::{
    future, io,
    pin::pin,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    task::{Context, Poll, Waker},
};

use tracing::Instrument;
use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};
use tracing_timetree::filter;

const ROUNDS: usize = 60;

/// A front end and its settings.
const SPAN_CASES: [&str; 15] = [
    "registry",
    "layer",
    "subscriber",
    "layer off",
    "layer explain=off",
    "layer slowest=0",
    "layer clock=os",
    "layer slow=1s",
    "layer field=file",
    "layer capture=id",
    "layer outcome=id",
    "layer cpu",
    "subscriber explain=off",
    "subscriber slowest=0",
    "subscriber field=file",
];

/// What stands beside an INFO logger.
const LOGGER_CASES: [&str; 4] = ["nothing", "unfiltered", "filter(TRACE)", "filter(INFO)"];

fn main() {
    match common::own_case() {
        Some(case) => println!("{}", measure(&case)),
        None => report(),
    }
}

fn report() {
    let [flat, polled] = ["flat", "polled"].map(|load| {
        let best = common::best_of_rounds(&SPAN_CASES.map(|case| format!("{load} {case}")), ROUNDS);
        let cell = |nanos: &f64| format!("{nanos:.0} ({:.2}×)", nanos / best[0]);
        best.iter().map(cell).collect::<Vec<_>>()
    });
    println!("| Front end and settings | A span | A future polled three times |\n|---|--:|--:|");
    for ((case, flat), polled) in SPAN_CASES.iter().zip(flat).zip(polled) {
        println!("| {case} | {flat} | {polled} |");
    }

    let cases = ["steady", "slower"].map(|clock| format!("scripted {clock}"));
    let best = common::best_of_rounds(&cases, ROUNDS);
    println!(
        "\nOn a scripted clock a span takes {:.0} ns, and {:.0} ns if each is slower than the last.",
        best[0], best[1]
    );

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
    let (kind, rest) = case.split_once(' ').unwrap();
    match kind {
        "logger" => measure_beside_logger(rest),
        "scripted" => measure_on_scripted_clock(rest == "slower"),
        "flat" => measure_in_root(rest, common::empty_span),
        _ => measure_in_root(rest, polled_future),
    }
}

/// With its drop, it is entered four times.
fn polled_future() {
    let mut polls = [Poll::Pending, Poll::Pending, Poll::Ready(())].into_iter();
    let span = tracing::info_span!("task", file = "main.rs", id = 4711);
    let mut task = pin!(future::poll_fn(|_| polls.next().unwrap()).instrument(span));
    let mut context = Context::from_waker(Waker::noop());
    while task.as_mut().poll(&mut context).is_pending() {}
}

fn measure_in_root(case: &str, span: impl Fn()) -> f64 {
    let (front, settings) = case.split_once(' ').unwrap_or((case, ""));
    let handle = common::install(front, settings);
    let _root = tracing::info_span!("root").entered();
    let mut spans = 1;
    let nanos = common::best_nanos(2_000, || {
        spans += 1;
        span();
    });
    if let Some(handle) = handle.filter(|handle| handle.is_recording()) {
        assert_eq!(
            handle.snapshot().rows().map(|row| row.calls()).sum::<u64>(),
            spans
        );
    }
    nanos
}

/// The worst case for the slowest calls is that every call is one.
fn measure_on_scripted_clock(slows_down: bool) -> f64 {
    static NOW: AtomicU64 = AtomicU64::new(0);
    let builder = tracing_timetree::builder().with_writer(io::sink);
    let layer = builder.with_clock(|| NOW.load(Relaxed)).layer();
    tracing_subscriber::registry().with(layer).init();
    let (_root, mut length) = (tracing::info_span!("root").entered(), 1);
    common::best_nanos(2_000, || {
        length += u64::from(slows_down);
        tracing::info_span!("step").in_scope(|| NOW.store(NOW.load(Relaxed) + length, Relaxed));
    })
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
        "filter(TRACE)" => logging
            .with(timing().with_filter(filter(LevelFilter::TRACE)))
            .init(),
        _ => logging
            .with(timing().with_filter(filter(LevelFilter::INFO)))
            .init(),
    }
    let step: fn() = match load {
        "info" => common::empty_span,
        "trace" => || drop(tracing::trace_span!("detail").entered()),
        _ => || tracing::trace!(state = format!("{:?}", std::hint::black_box([1, 2, 3]))),
    };
    common::best_nanos(2_000, step)
}
