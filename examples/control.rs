//! CPU time, allocations, slow calls, and the handle's controls, in a small batch job.
//!
//! ```sh
//! cargo run --release --example control
//! TIMETREE=view=groups,view=categories,blocked_trace cargo run --release --example control
//! ```

use std::{
    alloc::System,
    collections::BTreeSet,
    thread,
    time::{Duration, Instant},
};

use tracing::instrument;
use tracing_timetree::{CountingAllocator, Handle, blocked};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::new(System);

fn main() {
    let timing = tracing_timetree::builder()
        .with_cpu(true)
        .with_slow(Duration::from_millis(10))
        .with_slow_field("size")
        .with_env()
        .init();

    // The warm-up is forgotten.
    job(&timing, 1_000);
    timing.reset();

    for size in [10_000, 100_000, 1_000_000] {
        let distinct = job(&timing, size);
        // Talking to the user is no part of the job, nor of Total.
        timing.pause();
        println!("{distinct} distinct values among {size}");
        timing.resume();
    }

    let flat = timing.snapshot().flat();
    if let Some(costliest) = flat.rows().next() {
        println!(
            "most Self: {}, {:?}",
            costliest.name(),
            costliest.self_time()
        );
    }
}

#[instrument(skip(timing))]
fn job(timing: &Handle, size: u64) -> usize {
    let mut values = generate(size);
    sort(&mut values);

    // A check that production would not run should not count as the job's own time.
    let start = Instant::now();
    let distinct = values.iter().collect::<BTreeSet<_>>().len();
    timing.exclude(start.elapsed());

    // A device that has no spans, but says how long it took.
    let device = thread::spawn(move || {
        let start = Instant::now();
        std::hint::black_box(
            values
                .iter()
                .fold(0u64, |hash, &value| hash.rotate_left(5) ^ value),
        );
        start.elapsed()
    });
    timing.record("checksum", blocked(|| device.join().unwrap()));
    distinct
}

#[instrument]
fn generate(size: u64) -> Vec<u64> {
    (0..size)
        .map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 46)
        .collect()
}

#[instrument(skip_all, fields(size = values.len()))]
fn sort(values: &mut [u64]) {
    values.sort();
}
