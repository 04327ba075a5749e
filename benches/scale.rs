//! Peak memory and time as spans, threads and rows grow. Memory is read from `/proc`, so on Linux.

mod common;

use std::{
    fs,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use tracing::{Span, info_span};
use tracing_timetree::Handle;

const MB: f64 = 1e6;

fn main() {
    match common::own_case() {
        Some(case) => println!("{} {}", measure(&case).as_secs_f64(), peak_rss()),
        None => report(),
    }
}

fn report() {
    println!("| Load | Layer | Subscriber |\n|---|--:|--:|");
    let line = |title: &str, load: &str, describe: &dyn Fn(f64, f64) -> String| {
        let [layer, subscriber] = ["layer", "subscriber"].map(|front| {
            let figures = common::run_case(&format!("{front} {load}"));
            describe(figures[0], figures[1])
        });
        println!("| {title} | {layer} | {subscriber} |");
    };
    let time_and_memory =
        |seconds: f64, bytes: f64| format!("{seconds:.2} s, {:.1} MB", bytes / MB);
    let millis = |seconds: f64, _| format!("{:.1} ms", seconds * 1e3);
    line(
        "2 million spans in one row",
        "spans 2000000",
        &time_and_memory,
    );
    line(
        "20 million spans in one row",
        "spans 20000000",
        &time_and_memory,
    );
    line(
        "20,000 short-lived threads",
        "threads 20000",
        &time_and_memory,
    );
    line(
        "10,000 rows on each of 16 live threads, 100 calls each",
        "rows 16",
        &time_and_memory,
    );
    line(
        "A snapshot and its table, 20,000 rows of 100 calls",
        "table 100",
        &millis,
    );
    line("The same with 1,000 calls in each", "table 1000", &millis);
    line(
        "A snapshot with a million spans open",
        "snapshot 1000000",
        &millis,
    );
    line("Building", "build 0", &millis);

    println!(
        "\n| Spans open at once | `Registry` | Layer, beyond that | Subscriber |\n|---|--:|--:|--:|"
    );
    for count in [10_000, 100_000, 1_000_000, 1_100_000] {
        let [registry, layer, subscriber] = ["registry", "layer", "subscriber"].map(|front| {
            let [idle, busy] =
                [1, count].map(|open| common::run_case(&format!("{front} open {open}")));
            let handles = (count * size_of::<Span>()) as f64;
            (
                busy[0] * 1e9 / count as f64,
                (busy[1] - idle[1] - handles) / count as f64,
            )
        });
        let cells = [
            registry,
            (layer.0 - registry.0, layer.1 - registry.1),
            subscriber,
        ]
        .map(|(nanos, bytes)| format!("{nanos:.0} ns, {bytes:.0} B"));
        println!("| {count} | {} |", cells.join(" | "));
    }
}

fn measure(case: &str) -> Duration {
    let [front, load, count] = case.split(' ').collect::<Vec<_>>()[..] else {
        panic!("expected a front end, a load and a count");
    };
    let count: u64 = count.parse().unwrap();
    let mut start = Instant::now();
    let settings = if matches!(load, "rows" | "table") {
        "field=n"
    } else {
        ""
    };
    let handle = common::install(front, settings);
    let expect_calls = |calls: u64| assert_eq!(handle.as_ref().map_or(calls, count_calls), calls);
    match load {
        "build" => {}
        "spans" => {
            (0..count).for_each(|_| common::empty_span());
            expect_calls(count);
        }
        "threads" => {
            (0..count).for_each(|_| thread::spawn(common::empty_span).join().unwrap());
            expect_calls(count);
        }
        "rows" => {
            let barrier = Barrier::new(count as usize);
            let work = || {
                (0..100).for_each(|_| fill_rows(100));
                if barrier.wait().is_leader() {
                    expect_calls(count * 100 * 10_000);
                }
                barrier.wait();
            };
            thread::scope(|scope| (0..count).for_each(|_| drop(scope.spawn(work))));
        }
        "table" => {
            (0..count).for_each(|_| fill_rows(200));
            start = Instant::now();
            let profile = handle.as_ref().unwrap().snapshot();
            assert!(profile.rows().len() == 20_000 && profile.to_string().contains("more)"));
        }
        "open" => drop(open_spans(count)),
        "snapshot" => {
            let _open = std::mem::ManuallyDrop::new(open_spans(count));
            start = Instant::now();
            expect_calls(count);
        }
        other => panic!("no load named {other}"),
    }
    start.elapsed()
}

/// One call in each of 100 rows per group.
fn fill_rows(groups: u32) {
    for n in 0..groups {
        let _group = info_span!("group", n).entered();
        (1..100).for_each(|n| drop(info_span!("item", n).entered()));
    }
}

fn open_spans(count: u64) -> Vec<Span> {
    (0..count)
        .map(|_| info_span!("connection").entered().exit())
        .collect()
}

fn count_calls(handle: &Handle) -> u64 {
    handle.snapshot().rows().map(|row| row.calls()).sum()
}

fn peak_rss() -> u64 {
    let status = fs::read_to_string("/proc/self/status").expect("Linux's /proc");
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    line.split_whitespace()
        .next()
        .unwrap()
        .parse::<u64>()
        .unwrap()
        * 1024
}
