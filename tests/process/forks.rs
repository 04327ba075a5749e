//! A forked process leaves its parent's recording alone.

use std::{process, sync::mpsc, thread, time::Duration};

use tracing::info_span;
use tracing_timetree::Builder;

use crate::{
    case::Case,
    child::{WORK, reports_work, rows_in},
    program::*,
    sys,
};

cases! {
    a_fork_saves_nothing_and_says_why,
    a_fork_cannot_hang_on_a_lock_that_was_held,
    a_fork_reports_a_recording_of_its_own,
    a_forks_threads_are_unharmed_by_ours,
    a_fork_writes_lines_of_its_own_while_ours_are_stuck,
}

fn a_fork_saves_nothing_and_says_why() -> Case {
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
    Case::new(ALL, program, |launch| {
        let traces = launch.run().with_code(0);
        traces.assert_one_report(&[WORK]);
        let warnings = traces.warnings();
        let about_fork = warnings
            .iter()
            .filter(|line| line.contains("after the fork"));
        assert_eq!(about_fork.count(), 1, "{warnings:?}");
    })
}

fn a_fork_cannot_hang_on_a_lock_that_was_held() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        work();
        // A snapshot takes every lock that there is, so many of the forks come while it holds one.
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

/// With every thread that we have for these features.
fn with_all_threads() -> Builder {
    let builder = builder().with_settings("slow=1ms,quiet").unwrap();
    #[cfg(feature = "json")]
    let builder = (builder.with_output_file("{pid}.json")).with_every(Duration::from_secs(3_600));
    #[cfg(feature = "signals")]
    let builder = builder.with_signals(tracing_timetree::Signals::Usr1IntTerm);
    builder
}

/// Has threads wait in every part of `parking_lot`'s global table, on stacks that were our threads'.
fn contend() {
    let locks: Vec<_> = (0..100).map(|_| parking_lot::Mutex::new(())).collect();
    let take_each = || {
        for lock in &locks {
            let _held = lock.lock();
            thread::sleep(Duration::from_micros(100));
        }
    };
    for threads in [2, 4, 32, 64] {
        thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(take_each)));
    }
}

fn a_forks_threads_are_unharmed_by_ours() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(with_all_threads());
        for _ in 0..3 {
            work();
            // Our threads are waiting by then.
            thread::sleep(Duration::from_millis(50));
            let Some(forked) = sys::fork() else {
                contend();
                let _own = Setup::ScopedSubscriber.install_from(with_all_threads());
                info_span!("forked").in_scope(|| pass_millis(5));
                process::exit(3);
            };
            assert_eq!(forked.wait().code(), Some(3));
        }
    };
    Case::new(GLOBAL, program, |launch| {
        let traces = launch.run().with_code(0);
        assert_eq!(
            traces.stderr(),
            "work took 10ms\nforked took 5ms\n".repeat(3)
        );
        #[cfg(feature = "json")]
        assert_eq!(traces.files().len(), 4);
    })
}

fn a_fork_writes_lines_of_its_own_while_ours_are_stuck() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(with_all_threads());
        (0..3).for_each(|_| work());
        let Some(forked) = sys::fork() else {
            sys::send_stderr_to_stdout();
            let _own = Setup::ScopedSubscriber.install_from(with_all_threads());
            info_span!("forked").in_scope(|| pass_millis(5));
            process::exit(3);
        };
        assert_eq!(forked.wait().code(), Some(3));
    };
    Case::new(ONCE, program, |launch| {
        let (_unread, pipe) = sys::full_pipe();
        let stdout = launch.stderr(pipe).run().with_code(0).stdout();
        assert_eq!(stdout, "forked took 5ms\n");
    })
}
