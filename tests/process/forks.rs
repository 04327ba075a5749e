//! A forked process leaves its parent's recording alone.

use std::{process, sync::mpsc};

use tracing::info_span;

use crate::{
    case::Case,
    child::{WORK, reports_work, rows_in},
    program::*,
    sys,
};

cases! {
    a_fork_that_returns_prints_and_saves_nothing,
    a_fork_cannot_hang_on_a_lock_that_was_held,
    a_fork_reports_a_recording_of_its_own,
}

fn a_fork_that_returns_prints_and_saves_nothing() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install_from(builder().with_output_file("{pid}.json"));
        let _work = info_span!("work").entered();
        pass_millis(10);
        if let Some(forked) = sys::fork() {
            assert!(forked.wait().success());
            assert_eq!(std::fs::read_dir(".").unwrap().count(), 0);
        } else {
            assert!(!installed.handle.is_recording());
            work();
            installed.handle.finish().unwrap();
        }
    };
    Case::new(ALL, program, reports_work)
}

fn a_fork_cannot_hang_on_a_lock_that_was_held() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        work();
        // A snapshot holds every lock that there is, so most of the forks come while it does.
        let handle = installed.handle.clone();
        let (started, start) = mpsc::channel();
        spawn(move || {
            started.send(()).unwrap();
            loop {
                handle.snapshot();
            }
        });
        start.recv().unwrap();
        for _ in 0..40 {
            let Some(forked) = sys::fork() else {
                work();
                installed.handle.reset();
                assert_eq!(installed.handle.snapshot().rows().count(), 0);
                process::exit(3);
            };
            assert_eq!(forked.wait().code(), Some(3));
        }
    };
    Case::new(ALL, program, reports_work)
}

fn a_fork_reports_a_recording_of_its_own() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        let Some(forked) = sys::fork() else {
            let _own = Setup::ScopedSubscriber.install();
            let _forked = info_span!("forked").entered();
            pass_millis(5);
            process::exit(3);
        };
        assert_eq!(forked.wait().code(), Some(3));
    };
    Case::new(ALL, program, |launch| {
        let stderr = launch.run().with_code(0).stderr();
        assert_eq!(rows_in(&stderr), ["forked * | 5.000 ms | 1", WORK]);
    })
}
