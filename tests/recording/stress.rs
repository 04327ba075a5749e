//! Many threads at once, on the real clock. These run with `--ignored`, and `TIMETREE_STRESS=100` runs a
//! hundred times longer.

use std::{
    collections::BTreeMap,
    panic,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};
use tracing::{Dispatch, Span, dispatcher::with_default, field::Empty, info_span};
use tracing_timetree::{Handle, Profile, blocked, builder};

use crate::common::*;

const SEEDS: [u64; 5] = [1, 2, 3, 4, 5];

pub fn scale() -> u32 {
    std::env::var("TIMETREE_STRESS").map_or(1, |scale| scale.parse().expect("a whole number"))
}

/// A property test whose `cases` are shared among the fixed seeds.
pub fn check_seeded<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    for seed in SEEDS {
        let mut runner = TestRunner::new(Config {
            cases: (cases * scale()).div_ceil(SEEDS.len() as u32),
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            ..Config::default()
        });
        let outcome = runner.run(&inputs, |input| {
            test(input);
            Ok(())
        });
        if let Err(failure) = outcome {
            panic!("with seed {seed}: {failure}");
        }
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

#[derive(Debug, Default, PartialEq)]
struct Counts {
    calls: u64,
    entries: u64,
    errors: u64,
}

/// What threads did, or what a profile says that they did.
#[derive(Debug, Default, PartialEq)]
struct Tally {
    /// By the row's path.
    rows: BTreeMap<String, Counts>,
    /// The calls, by the row's name and the outcome's line.
    outcomes: BTreeMap<(String, String), u64>,
}

impl Tally {
    fn of(profile: &Profile) -> Self {
        let mut tally = Self::default();
        for row in profile.rows() {
            tally.add(&path_of(row), row.calls(), row.entries(), row.errors());
        }
        // Only the table shows outcomes, on the lines after their row's.
        let options = "rows=all,columns=calls".parse().unwrap();
        let table = profile.display(&options).to_string();
        let mut row = "";
        for line in table.lines() {
            let cells: Vec<&str> = line.split('|').map(str::trim).collect();
            if cells[0].starts_with("(status=") {
                let calls = cells[1].replace(',', "").parse().unwrap();
                tally.add_outcome(row, cells[0], calls);
            } else {
                row = cells[0].split(' ').next().unwrap();
            }
        }
        tally
    }

    fn add(&mut self, path: &str, calls: u64, entries: u64, errors: u64) {
        let counts = self.rows.entry(path.to_owned()).or_default();
        counts.calls += calls;
        counts.entries += entries;
        counts.errors += errors;
    }

    fn add_outcome(&mut self, row: &str, outcome: &str, calls: u64) {
        let key = (row.to_owned(), outcome.to_owned());
        *self.outcomes.entry(key).or_default() += calls;
    }

    fn merge(&mut self, other: Self) {
        for (path, counts) in other.rows {
            self.add(&path, counts.calls, counts.entries, counts.errors);
        }
        for ((row, outcome), calls) in other.outcomes {
            self.add_outcome(&row, &outcome, calls);
        }
    }
}

/// A recording, and the threads that keep it busy.
struct Load {
    dispatch: Dispatch,
    handle: Handle,
    reads_fields: bool,
    /// The spans named `outer` that are about to be entered, and those that have been exited.
    begun: AtomicU64,
    ended: AtomicU64,
    is_done: AtomicBool,
}

impl Load {
    fn on_each_setup(test: impl Fn(&Self)) {
        for front in [Front::Layer, Front::Subscriber] {
            for (settings, reads_fields) in [
                ("quiet", false),
                ("quiet,field=n,capture=n,outcome=status,adopt", true),
            ] {
                let (dispatch, handle) = front.build(builder().with_settings(settings).unwrap());
                test(&Self {
                    dispatch,
                    handle,
                    reads_fields,
                    begun: AtomicU64::new(0),
                    ended: AtomicU64::new(0),
                    is_done: AtomicBool::new(false),
                });
            }
        }
    }

    /// Runs waves of 64 threads, while each of `others` runs on a thread of its own.
    fn run_beside(&self, others: [&(dyn Fn() + Sync); 2]) -> Tally {
        let root = with_default(&self.dispatch, || info_span!("root").entered().exit());
        let mut tally = Tally::default();
        tally.add("root", 1, 1, 0);
        let tasks = Mutex::default();
        let churn = |seed| with_default(&self.dispatch, || self.churn(seed, &root, &tasks));
        thread::scope(|scope| {
            for other in others {
                scope.spawn(move || with_default(&self.dispatch, other));
            }
            let mut results = Vec::new();
            for wave in 0..u64::from(2 * scale()) {
                let seeds = wave * 64..(wave + 1) * 64;
                let workers: Vec<_> = seeds.map(|seed| scope.spawn(move || churn(seed))).collect();
                results.extend(workers.into_iter().map(|worker| worker.join()));
            }
            // Before any panic, or the other threads would never end.
            self.is_done.store(true, SeqCst);
            for result in results {
                tally.merge(result.unwrap());
            }
        });
        with_default(&self.dispatch, || drop((tasks, root)));
        tally
    }

    /// Calls `turn` at least once, and then until the waves are over.
    fn repeat(&self, mut turn: impl FnMut()) {
        turn();
        while !self.is_done.load(SeqCst) {
            turn();
        }
    }

    /// Makes spans in every way that a program can. `tasks` pass between threads, with their paths.
    fn churn(&self, seed: u64, root: &Span, tasks: &Mutex<Vec<(Span, String)>>) -> Tally {
        let (mut random, mut tally) = (fastrand::Rng::with_seed(seed), Tally::default());
        for _ in 0..200 {
            let (n, action) = (random.u8(0..4), random.u8(0..5));
            let mut name = "outer".to_owned();
            if self.reads_fields {
                name = format!("outer{{n={n}}}");
                tally.add_outcome(&name, &format!("(status={action})"), 1);
            }
            let path = format!("root/{name}");
            tally.add(&path, 1, 1, 0);

            self.begun.fetch_add(1, SeqCst);
            let outer = info_span!(parent: root, "outer", n, status = Empty).entered();
            match action {
                0 => {
                    root.in_scope(|| drop(info_span!("inner").entered()));
                    tally.add("root", 0, 1, 0);
                    tally.add("root/inner", 1, 1, 0);
                }
                1 => {
                    blocked(|| ());
                    tally.add(&format!("{path}/(blocked)"), 1, 1, 0);
                }
                2 => {
                    // Skips the panic hook, which would only print.
                    let unwind =
                        || info_span!("panics").in_scope(|| panic::resume_unwind(Box::new(())));
                    assert!(panic::catch_unwind(unwind).is_err());
                    tally.add(&format!("{path}/panics"), 1, 1, 1);
                }
                3 => {
                    let (task, path) = (info_span!("task").entered().exit(), path + "/task");
                    tally.add(&path, 1, 1, 0);
                    tasks.lock().unwrap().push((task, path));
                }
                _ => {
                    let passed = tasks.lock().unwrap().pop();
                    if let Some((task, path)) = passed {
                        drop(task.entered());
                        tally.add(&path, 0, 1, 0);
                    }
                }
            }
            outer.record("status", action);
            drop(outer);
            self.ended.fetch_add(1, SeqCst);
        }
        tally
    }
}

#[test]
#[ignore = "a long trial, which .ci/run runs"]
fn trial_not_one_call_is_lost_while_threads_start_end_and_are_read() {
    Load::on_each_setup(|load| {
        let read = || {
            let mut seen = 0;
            load.repeat(|| {
                let calls = check(&load.handle.snapshot());
                assert!(calls >= seen);
                seen = calls;
            });
        };
        let done = load.run_beside([&read, &read]);
        let profile = load.handle.snapshot();
        check(&profile);
        assert_eq!(Tally::of(&profile), done);
        let sizes = if load.reads_fields { (18, 20) } else { (6, 0) };
        assert_eq!((done.rows.len(), done.outcomes.len()), sizes);
        assert!(profile.rows().all(|row| row.running() == 0));
        assert!(!profile.to_string().contains("guard"), "{profile}");
        // Once the threads are still, nothing of a call's latency is missing or counted twice.
        for row in profile.rows().filter(|row| row.name() == "outer") {
            let shares = row.children().filter_map(|child| child.critical());
            let parts = shares.sum::<Duration>() + row.own_latency().unwrap();
            assert_eq!(parts, row.latency().sum());
            assert_eq!(row.slowest().next().unwrap().latency(), row.latency().max());
        }
    });
}

fn calls_of(profile: &Profile, name: &str) -> u64 {
    let rows = profile.rows().filter(|row| row.name() == name);
    rows.map(|row| row.calls()).sum()
}

fn make_calls(count: u64) {
    for _ in 0..count {
        drop(info_span!("own").entered());
    }
}

/// Resets, lets the load run for a while, and pauses. Then it resets within the pause, and resumes.
fn reset_and_pause(load: &Load) {
    let handle = &load.handle;
    let ended_before_reset = load.ended.load(SeqCst);
    handle.reset();
    let begun_after_reset = load.begun.load(SeqCst);
    make_calls(3);
    while load.ended.load(SeqCst) < begun_after_reset + 500 && !load.is_done.load(SeqCst) {
        thread::yield_now();
    }
    let ended_before_pause = load.ended.load(SeqCst);
    handle.pause();
    let begun_after_pause = load.begun.load(SeqCst);
    let first = handle.snapshot();
    make_calls(5);
    thread::yield_now();
    let second = handle.snapshot();

    assert_eq!(calls_of(&second, "own"), 3);
    // Only a call that was under way at the reset or at the pause may count or not.
    let surely = ended_before_pause.saturating_sub(begun_after_reset);
    let possibly = begun_after_pause - ended_before_reset;
    let calls = calls_of(&second, "outer");
    assert!(
        (surely..=possibly).contains(&calls),
        "{calls} is not in {surely}..={possibly}"
    );
    let times = |profile: &Profile| {
        check(profile);
        let rows = profile.rows().map(|row| (path_of(row), row.time()));
        (profile.total(), rows.collect::<BTreeMap<_, _>>())
    };
    assert_eq!(times(&first), times(&second), "time passed in a pause");

    handle.reset();
    make_calls(7);
    let (total, rows) = times(&handle.snapshot());
    assert!(
        total.is_zero() && rows.values().all(Duration::is_zero),
        "{total:?}, {rows:?}"
    );
    handle.resume();
    make_calls(2);
    assert_eq!(calls_of(&handle.snapshot(), "own"), 2);
}

#[test]
#[ignore = "a long trial, which .ci/run runs"]
fn trial_pauses_and_resets_under_load_count_only_what_lies_between_them() {
    Load::on_each_setup(|load| {
        let control = || load.repeat(|| reset_and_pause(load));
        let read = || load.repeat(|| _ = check(&load.handle.snapshot()));
        load.run_beside([&control, &read]);
        assert!(load.handle.snapshot().rows().all(|row| row.running() == 0));

        // Nothing of all that is left to disturb the next interval.
        load.handle.reset();
        let done = with_default(&load.dispatch, || {
            let root = info_span!("root").entered().exit();
            let mut done = load.churn(0, &root, &Mutex::default());
            done.add("root", 1, 1, 0);
            done
        });
        assert_eq!(Tally::of(&load.handle.snapshot()), done);
    });
}
