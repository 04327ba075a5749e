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
        Some(case) => {
            let seconds = measure(&case).as_secs_f64();
            let figure = if case.contains("burst") {
                "VmRSS:"
            } else {
                "VmHWM:"
            };
            println!("{seconds} {}", memory(figure));
        }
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
        "2 million children of one root",
        "spans 2000000",
        &time_and_memory,
    );
    line(
        "20 million children of one root",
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
        "260 ended threads with 19,000 rows each",
        "ended 260",
        &time_and_memory,
    );
    line(
        "20,000 rows with five calls of 256 each to keep",
        "kept 5",
        &time_and_memory,
    );
    line(
        "100,000 children open at once",
        "joined 100000",
        &time_and_memory,
    );
    line(
        "A chain of a million tasks",
        "chain 1000000",
        &time_and_memory,
    );
    line(
        "What stays after a million open spans with `field`",
        "burst 1000000",
        &|_, bytes| format!("{:.1} MB", bytes / MB),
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
    line(
        "A snapshot after they have all closed",
        "after 1000000",
        &millis,
    );
    line("20,000 guards held across awaits", "guards 20000", &millis);
    line("200,000 of them", "guards 200000", &millis);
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
    let settings = if matches!(load, "rows" | "table" | "ended" | "kept" | "burst") {
        "field=n"
    } else {
        ""
    };
    let handle = common::install(front, settings);
    let expect_calls = |calls: u64| assert_eq!(handle.as_ref().map_or(calls, count_calls), calls);
    match load {
        "build" => {}
        "spans" => {
            info_span!("root").in_scope(|| (0..count).for_each(|_| common::empty_span()));
            expect_calls(count + 1);
        }
        "ended" => {
            (0..count).for_each(|_| thread::spawn(|| fill_rows(190)).join().unwrap());
            expect_calls(count * 19_000);
        }
        "kept" => {
            for n in (0..count).flat_map(|_| 0..9_900) {
                let _group = info_span!("group", n = n / 100).entered();
                let _request = info_span!("request", n = n % 100).entered();
                (0..255).for_each(|_| drop(info_span!("step").entered()));
            }
            expect_calls(count * 9_900 * 257);
        }
        "joined" => {
            let _root = info_span!("root").entered();
            (open_spans(count).into_iter()).for_each(|span| drop(span.entered()));
            expect_calls(count + 1);
        }
        "chain" => {
            let next = |task: Span, _| task.in_scope(|| info_span!("round"));
            // The `Registry` would close the whole chain by recursion.
            std::mem::forget((0..count).fold(info_span!("round"), next));
        }
        "burst" => {
            let open = |n| info_span!("connection", n = n % 10).entered().exit();
            drop((0..count).map(open).collect::<Vec<_>>());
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
        "after" => {
            drop(open_spans(count));
            drop(handle.as_ref().map(Handle::snapshot));
            drop(open_spans(count));
            start = Instant::now();
            expect_calls(2 * count);
        }
        "guards" => {
            // One thread polls each task in turn, so the first to enter is the first to leave.
            let enter = |_| info_span!(parent: None, "task").entered();
            drop((0..count).map(enter).collect::<Vec<_>>());
            expect_calls(count);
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

fn memory(figure: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").expect("Linux's /proc");
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(figure))
        .unwrap();
    line.split_whitespace()
        .next()
        .unwrap()
        .parse::<u64>()
        .unwrap()
        * 1024
}
