//! `CountingAllocator`, which needs a test binary of its own.

mod common;

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    hint::black_box,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

use common::*;
use tracing::info_span;
use tracing_subscriber::prelude::*;
use tracing_timetree::{CountingAllocator, Memory, Profile, blocked, builder};

#[global_allocator]
static ALLOCATOR: CountingAllocator<Witness> = CountingAllocator::new(Witness);

thread_local! {
    static ALL_ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

/// Sees the recorder's allocations too.
struct Witness;

#[allow(unsafe_code)]
// SAFETY: `System` does the work.
unsafe impl GlobalAlloc for Witness {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALL_ALLOCATIONS.set(ALL_ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.dealloc(block, layout) }
    }
}

fn allocate(bytes: usize) -> Vec<u8> {
    black_box(Vec::with_capacity(bytes))
}

fn memory(profile: &Profile, path: &[&str]) -> Memory {
    row(profile, path).memory().unwrap()
}

#[test]
fn a_row_is_charged_with_its_own_threads_allocations_only() {
    on_both("field=n", |stage| {
        let done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(SeqCst) {
                    allocate(100);
                }
            });
            info_span!("parent").in_scope(|| {
                let _kept = allocate(4_096).leak();
                info_span!("child", n = 1).in_scope(|| drop(allocate(1_024)));
                info_span!("empty").in_scope(|| blocked(|| stage.handle.record("gpu", ms(1))));
            });
            done.store(true, SeqCst);
        });
        let profile = stage.snapshot();
        let (parent, child) = (
            memory(&profile, &["parent"]),
            memory(&profile, &["parent", "child{n=1}"]),
        );
        assert_eq!((parent.self_allocations(), parent.self_bytes()), (1, 4_096));
        assert_eq!(
            (
                parent.allocations(),
                parent.bytes(),
                parent.net_bytes(),
                parent.peak_bytes()
            ),
            (2, 5_120, 4_096, 5_120)
        );
        assert_eq!(
            (child.self_bytes(), child.net_bytes(), child.peak_bytes()),
            (1_024, 0, 1_024)
        );
        let empty = memory(&profile, &["parent", "empty"]);
        assert_eq!(
            (empty.allocations(), empty.net_bytes(), empty.peak_bytes()),
            (0, 0, 0)
        );
    });
}

#[test]
fn growth_frees_and_running_entries_count() {
    on_both("", |stage| {
        let mut buffer = allocate(100);
        info_span!("grow").in_scope(|| buffer.reserve_exact(300));
        info_span!("free").in_scope(|| drop(buffer));
        let _running = info_span!("running").entered();
        drop(allocate(64));

        let profile = stage.snapshot();
        let figures = |name| {
            let memory = memory(&profile, &[name]);
            (
                memory.allocations(),
                memory.bytes(),
                memory.net_bytes(),
                memory.peak_bytes(),
            )
        };
        assert_eq!(
            ["grow", "free", "running"].map(figures),
            [(1, 200, 200, 200), (0, 0, -300, 0), (1, 64, 0, 64)]
        );
    });
}

#[test]
fn allocations_before_a_reset_or_in_a_pause_do_not_count() {
    on_both("", |stage| {
        info_span!("a").in_scope(|| {
            drop(allocate(1_000));
            stage.handle.reset();
            drop(allocate(10));
            stage.handle.pause();
            drop(allocate(5_000));
            stage.handle.resume();
        });
        let memory = memory(&stage.snapshot(), &["a"]);
        assert_eq!((memory.bytes(), memory.peak_bytes()), (10, 10));
    });
}

#[test]
fn two_layers_both_see_the_peak() {
    keep_callsites_enabled();
    let [first, second] = [(); 2].map(|()| builder().with_writer(std::io::sink).layer());
    let handles = [first.handle(), second.handle()];
    let subscriber = tracing_subscriber::registry().with(first).with(second);
    tracing::subscriber::with_default(subscriber, || {
        info_span!("a").in_scope(|| drop(allocate(2_048)))
    });
    assert_eq!(
        handles.map(|handle| memory(&handle.snapshot(), &["a"]).peak_bytes()),
        [2_048; 2]
    );
}

#[test]
fn in_the_steady_state_a_span_allocates_nothing() {
    for settings in [
        "",
        "field=n,slow=9s,slow_latency=1000s,outcome=n",
        "capture=n",
    ] {
        on_both(settings, allocates_nothing_once_warm);
    }
}

/// Each round is slower than all before it, so each is kept.
fn allocates_nothing_once_warm(stage: &Stage) {
    let slower = Cell::new(0);
    let run = |rounds: u32| {
        let before = ALL_ALLOCATIONS.get();
        for n in 0..rounds {
            let task = info_span!("outer").in_scope(|| info_span!("task", n = n % 3));
            stage.spend(&task, 1);
            task.in_scope(|| blocked(|| stage.pass(1)));
            let request = info_span!("request").entered();
            let joined = [(); 3].map(|()| info_span!("joined").entered().exit());
            stage
                .clock
                .advance(ms(1_000) + Duration::from_nanos(slower.replace(slower.get() + 1)));
            drop((joined, request));
        }
        ALL_ALLOCATIONS.get() - before
    };
    assert!(run(3_000) > 0);
    assert_eq!(run(3_000), 0);
}

/// The recipe in `docs/command.md`.
#[cfg(feature = "cli")]
#[test]
fn allocation_counts_make_a_gate_without_noise() {
    let directory = tempfile::tempdir().unwrap();
    for (name, boxes) in [
        ("old.json", 1_000),
        ("same.json", 1_000),
        ("new.json", 1_001),
    ] {
        let profile = common::profile_of("", |_| {
            let _parse = tracing::info_span!("parse").entered();
            (0..boxes).for_each(|n| drop(std::hint::black_box(Box::new(n))));
        });
        profile.save(directory.path().join(name)).unwrap();
    }
    let cases = [
        (
            "diff old.json same.json --metric allocs --fail-over 0% --strict",
            0,
        ),
        (
            "diff old.json new.json --metric allocs --fail-over 0% --strict",
            1,
        ),
        ("check old.json -b parse:allocs=1,000 -b parse:bytes=4kB", 0),
    ];
    for (words, code) in cases {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_timetree"));
        command.current_dir(&directory).args(words.split(' '));
        command.assert().code(code);
    }
}
