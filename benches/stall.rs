//! The longest that a busy thread waits in one span while another takes snapshots. Needs Linux.
//!
//! There are more threads than cores, so the time that a thread stood in the run queue is taken off.

mod common;

use std::{
    fs::File,
    io::{Read, Seek},
    sync::{
        Barrier,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use tracing::info_span;

const SNAPSHOTS: u32 = 3;

fn main() {
    if let Some(case) = common::own_case() {
        return println!("{}", measure(&case).as_secs_f64() * 1e3);
    }
    println!("| Threads | Rows | Longest stall | With no snapshot |\n|--:|--:|--:|--:|");
    for (threads, rows) in [(16, 2), (64, 19_000)] {
        let cases = [true, false].map(|snapshots| format!("{threads} {rows} {snapshots}"));
        let best = common::best_of_rounds(&cases, 2);
        println!(
            "| {threads} | {rows} | {:.2} ms | {:.2} ms |",
            best[0], best[1]
        );
    }
}

fn measure(case: &str) -> Duration {
    let [threads, rows, snapshots] = case.split(' ').collect::<Vec<_>>()[..] else {
        panic!("expected threads, rows and whether to take snapshots");
    };
    let (threads, rows): (usize, u32) = (threads.parse().unwrap(), rows.parse().unwrap());
    let handle = common::install("subscriber", "field=n").unwrap();
    let (ready, done) = (Barrier::new(threads + 1), AtomicBool::new(false));
    let work = || {
        let mut all_rows = (0..rows / 2).cycle();
        (all_rows.by_ref().take(rows as usize)).for_each(call);
        ready.wait();
        let (mut watch, mut longest) = (Stopwatch::new(), Duration::ZERO);
        while !done.load(Relaxed) {
            longest = longest.max(watch.time(|| all_rows.next().map(call)));
            // Or the snapshot would get a thirtieth of a core, and take a minute.
            thread::sleep(Duration::from_micros(100) * threads as u32);
        }
        longest
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        ready.wait();
        for _ in 0..SNAPSHOTS {
            thread::sleep(Duration::from_millis(200));
            assert!(snapshots == "false" || handle.snapshot().rows().len() >= 2);
        }
        done.store(true, Relaxed);
        (workers.into_iter().map(|w| w.join().unwrap()).max()).unwrap()
    })
}

/// Two rows for each `n`, near enough.
fn call(n: u32) {
    let _group = info_span!("group", n = n / 500).entered();
    info_span!("item", n = n % 500).in_scope(|| drop(info_span!("leaf").entered()));
}

struct Stopwatch(File);

impl Stopwatch {
    fn new() -> Self {
        Self(File::open("/proc/thread-self/schedstat").expect("Linux's /proc"))
    }

    fn time<T>(&mut self, step: impl FnOnce() -> T) -> Duration {
        let (queued, start) = (self.queued(), Instant::now());
        step();
        start.elapsed().saturating_sub(self.queued() - queued)
    }

    fn queued(&mut self) -> Duration {
        let mut text = [0; 80];
        self.0.rewind().unwrap();
        let length = self.0.read(&mut text).unwrap();
        let nanos = str::from_utf8(&text[..length]).unwrap().split(' ').nth(1);
        Duration::from_nanos(nanos.unwrap().parse().unwrap())
    }
}
