//! A report whose thread is only short of CPU is not given up on.

use std::{
    sync::{
        RwLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use libc::{SIGINT, SIGTERM};
use tracing::info_span;

use crate::{
    case::Case,
    child::{Traces, WORK, poll, rows_in},
    program::*,
    sys,
};

cases! {
    main_returns_while_256_threads_record,
    ctrl_c_while_256_threads_record,
}

const THREADS: usize = 256;

/// Each makes one call of `started`, and then calls of `spin` without pause.
fn start_busy_threads() {
    static START: RwLock<()> = RwLock::new(());
    static READY: AtomicUsize = AtomicUsize::new(0);
    // Threads that were already busy would slow the start of the others.
    let start = START.write();
    for _ in 0..THREADS {
        spawn(|| {
            let spin = || info_span!("spin").in_scope(|| ());
            info_span!("started").in_scope(|| ());
            spin();
            READY.fetch_add(1, Relaxed);
            drop(START.read());
            loop {
                spin();
            }
        });
    }
    poll(|| (READY.load(Relaxed) == THREADS).then_some(())).expect("a thread did not start");
    drop(start);
    // Lets most of them lose their core in the middle of a span.
    thread::sleep(Duration::from_millis(500));
}

#[track_caller]
fn assert_whole_report(traces: &Traces) {
    let rows = rows_in(&traces.stderr());
    assert_eq!(traces.warnings(), [""; 0]);
    assert_eq!((traces.reports(), rows.len()), (1, 3), "{rows:?}");
    assert_eq!(rows[..2], [WORK, "started | 0 ns | 256"]);
    assert!(rows[2].starts_with("spin"), "{rows:?}");
}

fn main_returns_while_256_threads_record() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        start_busy_threads();
        println!("ready");
    };
    Case::new(GLOBAL, program, |launch| {
        assert_whole_report(&launch.run().with_code(0));
    })
    .alone()
}

fn ctrl_c_while_256_threads_record() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        sys::await_handler(SIGTERM);
        start_busy_threads();
        stop_at("ready");
    };
    Case::new(GLOBAL, program, |launch| {
        let child = launch.start();
        child.reach("ready");
        child.signal(SIGINT);
        assert_whole_report(&child.wait().by_signal(SIGINT));
    })
    .alone()
}
