//! Far more threads than cores, all with spans under one parent. The priorities need Linux.

mod common;

use std::{
    sync::{
        Barrier,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use tracing::{Span, info_span};

const SPANS: u32 = 2_000_000;
const ROUNDS: usize = 5;

fn main() {
    if let Some(case) = common::own_case() {
        return println!("{}", measure(&case).as_secs_f64());
    }
    println!("| Threads | Work in a span | `Registry` | Layer | Subscriber |");
    println!("|--:|--:|--:|--:|--:|");
    for (threads, load, work) in [
        (2, "empty", "none"),
        (96, "empty", "none"),
        (96, "work", "1 µs"),
    ] {
        let cases = ["registry", "layer", "subscriber"].map(|it| format!("{it} {load} {threads}"));
        let best = common::best_of_rounds(&cases, ROUNDS);
        let cell = |seconds: &f64| format!("{seconds:.2} s ({:.2}×)", seconds / best[0]);
        let cells: Vec<_> = best.iter().map(cell).collect();
        println!("| {threads} | {work} | {} |", cells.join(" | "));
    }

    let worst = |case: &str| {
        let rounds = (0..5).map(|_| common::run_case(case)[0]);
        rounds.fold(0.0, f64::max)
    };
    if cfg!(target_os = "linux") {
        let [registry, layer] = ["registry idle 1", "layer idle 1"].map(|it| worst(it) * 1e3);
        println!(
            "\nBeside a thread under SCHED_IDLE on the same core, the longest span takes \
             {layer:.1} ms, and {registry:.1} ms on the bare `Registry`."
        );
    }
}

fn measure(case: &str) -> Duration {
    let [front, load, threads] = case.split(' ').collect::<Vec<_>>()[..] else {
        panic!("expected a front end, a load and a number of threads");
    };
    let threads: u32 = threads.parse().unwrap();
    common::install(front, "");
    let root = info_span!("root").entered();
    let (root, ready) = (&*root, Barrier::new(threads as usize + 1));
    let done = AtomicBool::new(false);
    let work = || {
        ready.wait();
        match load {
            "empty" => (0..SPANS / threads).for_each(|_| job(root)),
            "work" => (0..SPANS / threads).for_each(|_| job_with_work(root)),
            _ => {
                share_first_core(true);
                while !done.load(Relaxed) {
                    job(root);
                }
            }
        }
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let start = Instant::now();
        ready.wait();
        let time = if load == "idle" {
            longest_job_after_a_sleep(root)
        } else {
            workers.into_iter().for_each(|it| it.join().unwrap());
            start.elapsed()
        };
        done.store(true, Relaxed);
        time
    })
}

fn job(root: &Span) {
    info_span!(parent: root, "job").in_scope(|| {});
}

fn job_with_work(root: &Span) {
    let _job = info_span!(parent: root, "job").entered();
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(1) {}
}

/// Each wake takes the core from the idle thread, which may be holding the parent's lock.
fn longest_job_after_a_sleep(root: &Span) -> Duration {
    share_first_core(false);
    let timed_job = |_| {
        thread::sleep(Duration::from_micros(300));
        let start = Instant::now();
        job(root);
        start.elapsed()
    };
    (0..2_000).map(timed_job).max().unwrap()
}

#[allow(unsafe_code, unused_variables)]
fn share_first_core(is_idle: bool) {
    #[cfg(target_os = "linux")]
    // SAFETY: the set and the parameter are plain integers, so valid when zeroed, and are only read.
    unsafe {
        let mut first: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(0, &mut first);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&first), &first), 0);
        if is_idle {
            let priority = std::mem::zeroed();
            assert_eq!(libc::sched_setscheduler(0, libc::SCHED_IDLE, &priority), 0);
        }
    }
}
