//! Many threads at once, on the real clock. `TIMETREE_STRESS=100` runs a hundred times longer.

use std::{
    panic,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use proptest::{prelude::ProptestConfig, test_runner::RngSeed};
use tracing::{Dispatch, Span, dispatcher::with_default, info_span};
use tracing_timetree::{Handle, Profile, blocked, builder};

use crate::common::*;

pub fn scale() -> u32 {
    std::env::var("TIMETREE_STRESS").map_or(1, |scale| scale.parse().expect("a whole number"))
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases: cases * scale(),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// What must hold in any snapshot, taken at any moment. Returns the calls of all rows.
fn check(profile: &Profile) -> u64 {
    for row in profile.rows() {
        assert_eq!(row.latency().count(), row.calls(), "{row:?}");
        assert!(row.self_time() <= row.time(), "{row:?}");
        assert!(row.entries() >= row.calls(), "{row:?}");
        assert_eq!(row.entry_time().sum(), row.time(), "{row:?}");
        assert_eq!(
            row.threads().map(|share| share.time()).sum::<Duration>(),
            row.time()
        );
    }
    profile.rows().map(|row| row.calls()).sum()
}

/// Makes spans in every way that a program can, and returns how many calls that was.
fn churn(mut seed: u64, root: &Span, passed: &Mutex<Vec<Span>>) -> u64 {
    let mut calls = 0;
    for _ in 0..200 {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        let _outer = info_span!(parent: root, "outer", n = (seed >> 40) % 4).entered();
        calls += 2;
        match (seed >> 33) % 5 {
            0 => root.in_scope(|| drop(info_span!("inner").entered())),
            1 => blocked(|| ()),
            2 => {
                // Skips the panic hook, which would only print.
                let unwind =
                    || info_span!("panics").in_scope(|| panic::resume_unwind(Box::new(())));
                assert!(panic::catch_unwind(unwind).is_err());
            }
            3 => {
                let task = info_span!("task").entered().exit();
                passed.lock().unwrap().push(task);
            }
            _ => {
                let task = passed.lock().unwrap().pop();
                drop(task.map(Span::entered));
                calls -= 1;
            }
        }
    }
    calls
}

/// Runs waves of 64 threads while `meddle` runs over and over on two more. Returns the calls made.
fn under_load(dispatch: &Dispatch, meddle: impl Fn(&mut u64) + Sync) -> u64 {
    let done = AtomicBool::new(false);
    with_default(dispatch, || {
        let (root, passed) = (info_span!("root").entered().exit(), Mutex::default());
        let (root, passed) = (&root, &passed);
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    let mut state = 0;
                    while !done.load(SeqCst) {
                        meddle(&mut state);
                    }
                });
            }
            let wave = |wave: u32| {
                let worker = |n| {
                    scope.spawn(move || {
                        with_default(dispatch, || churn(u64::from(wave * 64 + n), root, passed))
                    })
                };
                let workers: Vec<_> = (0..64).map(worker).collect();
                workers
                    .into_iter()
                    .map(|worker| worker.join())
                    .collect::<Vec<_>>()
            };
            let calls: Vec<_> = (0..2 * scale()).flat_map(wave).collect();
            done.store(true, SeqCst);
            1 + calls.into_iter().map(Result::unwrap).sum::<u64>()
        })
    })
}

fn on_both_with_real_clock(test: impl Fn(&Dispatch, &Handle)) {
    for front in [Front::Layer, Front::Subscriber] {
        for settings in ["quiet", "quiet,field=n,capture=n,outcome=n,adopt"] {
            let (dispatch, handle) = front.build(builder().with_settings(settings).unwrap());
            test(&dispatch, &handle);
        }
    }
}

#[test]
fn not_one_call_is_lost_while_threads_start_end_and_are_read() {
    on_both_with_real_clock(|dispatch, handle| {
        let calls = under_load(dispatch, |seen| {
            let calls = check(&handle.snapshot());
            assert!(calls >= std::mem::replace(seen, calls));
        });
        let profile = handle.snapshot();
        assert_eq!(check(&profile), calls);
        assert!(profile.rows().all(|row| row.running() == 0));
        assert!(!profile.to_string().contains("guard"), "{profile}");
        // Once the threads are still, nothing of a call's latency is missing or counted twice.
        for row in profile.rows().filter(|row| row.name() == "outer") {
            let shares = row.children().filter_map(|child| child.critical());
            let parts = shares.sum::<Duration>() + row.own_latency().unwrap();
            assert_eq!(parts, row.latency().sum());
            assert_eq!(row.slowest().next().unwrap().latency(), row.latency().max());
        }
        let panics = profile.rows().filter(|row| row.name() == "panics");
        assert!(panics.into_iter().all(|row| row.errors() == row.calls()));
    });
}

#[test]
fn pauses_and_resets_under_load_keep_every_snapshot_consistent() {
    on_both_with_real_clock(|dispatch, handle| {
        let calls = under_load(dispatch, |turn| {
            *turn += 1;
            [
                Handle::pause,
                Handle::reset,
                Handle::resume,
                Handle::reset,
                Handle::resume,
            ][*turn as usize % 5](handle);
            check(&handle.snapshot());
        });
        assert!(check(&handle.snapshot()) <= calls);

        handle.resume();
        handle.reset();
        with_default(dispatch, || drop(info_span!("after").entered()));
        assert_eq!(paths(&handle.snapshot()), ["after"]);
    });
}
