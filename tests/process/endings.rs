//! Exactly one report, however the program ends.

use std::{
    mem, process,
    sync::{Arc, Barrier, mpsc},
    thread,
};

use tracing::info_span;
use tracing_subscriber::prelude::*;

use crate::{
    case::Case,
    child::{Launch, WORK, reports_work, rows_in},
    program::*,
};

cases! {
    return_from_main,
    the_one_line_of_the_readme,
    panic_in_main,
    exit_outside_any_span,
    exit_inside_spans,
    exit_on_another_thread_inside_spans,
    exit_on_a_thread_that_never_recorded,
    exit_on_many_threads_at_once,
    leaked_span,
    leaked_guard,
    threads_still_recording,
    span_in_a_thread_local_destructor,
    drop_reports_at_once,
    finish_then_exit,
    finish_on_many_threads_while_main_returns,
    failed_try_init,
    two_layers_report_once_each,
    a_short_run_without_spans_prints_nothing,
    abort_prints_nothing,
}

fn return_from_main() -> Case {
    Case::new(ALL, work_and_return, reports_work)
}

fn the_one_line_of_the_readme() -> Case {
    let program = |setup| {
        match setup {
            Setup::GlobalLayer => (tracing_subscriber::registry())
                .with(tracing_timetree::layer())
                .init(),
            _ => drop(tracing_timetree::init()),
        }
        work();
    };
    Case::new(GLOBAL, program, |launch| {
        let traces = launch.run().with_code(0);
        let rows = rows_in(&traces.stderr());
        assert_eq!((traces.reports(), rows.len()), (1, 1));
        assert!(rows[0].starts_with("work"), "{rows:?}");
        assert_eq!((traces.stdout(), traces.files()), (String::new(), vec![]));
    })
}

fn panic_in_main() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        let _outer = info_span!("outer").entered();
        work();
        panic!("the program's own");
    };
    Case::new(ALL, program, |launch| {
        let traces = launch.run().with_code(101);
        traces.assert_one_report(&["outer | 10.00 ms | 1", "(failed) |  | 1", WORK]);
        assert_eq!(traces.stderr().matches("panicked").count(), 1);
    })
}

fn reports_work_and_exits_with_3(launch: Launch) {
    launch.run().with_code(3).assert_one_report(&[WORK]);
}

fn exit_outside_any_span() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        spawn(work).join().unwrap();
        process::exit(3);
    };
    Case::new(ALL, program, reports_work_and_exits_with_3)
}

fn exit_inside_spans() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        let _outer = info_span!("outer").entered();
        work();
        let _inner = info_span!("inner").entered();
        pass_millis(5);
        process::exit(3);
    };
    Case::new(ALL, program, |launch| {
        let rows = ["outer * | 15.00 ms | 1", WORK, "inner * | 5.000 ms | 1"];
        launch.run().with_code(3).assert_one_report(&rows);
    })
}

fn exit_on_another_thread_inside_spans() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        let _main = info_span!("main").entered();
        pass_millis(10);
        let exiting = spawn(|| {
            let _worker = info_span!("worker").entered();
            pass_millis(5);
            process::exit(3);
        });
        exiting.join().unwrap();
    };
    Case::new(ALL, program, |launch| {
        let rows = ["main * | 15.00 ms | 1", "worker * | 5.000 ms | 1"];
        launch.run().with_code(3).assert_one_report(&rows);
    })
}

fn exit_on_a_thread_that_never_recorded() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        thread::spawn(|| process::exit(3)).join().unwrap()
    };
    Case::new(ALL, program, reports_work_and_exits_with_3)
}

/// Runs `body` on this thread and three more, all at once.
fn race(body: impl Fn() + Clone + Send + 'static) {
    let start = Arc::new(Barrier::new(4));
    for _ in 0..3 {
        let (start, body) = (Arc::clone(&start), body.clone());
        thread::spawn(move || {
            start.wait();
            body();
        });
    }
    start.wait();
    body();
}

fn exit_on_many_threads_at_once() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        race(|| process::exit(3));
    };
    Case::new(ALL, program, reports_work_and_exits_with_3)
}

fn leaked_span() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        let span = info_span!("work");
        span.in_scope(|| pass_millis(10));
        mem::forget(span);
        pass_millis(5);
    };
    Case::new(ALL, program, reports_work)
}

fn leaked_guard() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        mem::forget(info_span!("outer").entered());
        work();
    };
    Case::new(ALL, program, |launch| {
        let rows = ["outer * | 10.00 ms | 1", WORK];
        launch.run().with_code(0).assert_one_report(&rows);
    })
}

fn threads_still_recording() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        let (started, starts) = mpsc::channel();
        for _ in 0..3 {
            let started = started.clone();
            spawn(move || {
                let spin = || info_span!("spin").in_scope(thread::yield_now);
                spin();
                started.send(()).unwrap();
                loop {
                    spin();
                    spawn(spin).join().unwrap();
                }
            });
        }
        assert_eq!(starts.iter().take(3).count(), 3);
    };
    Case::new(ALL, program, |launch| {
        let traces = launch.run().with_code(0);
        let rows = rows_in(&traces.stderr());
        assert_eq!((traces.reports(), rows.len()), (1, 2), "{rows:?}");
        assert!(rows[0] == WORK && rows[1].starts_with("spin"), "{rows:?}");
    })
}

fn span_in_a_thread_local_destructor() -> Case {
    struct WorkOnDrop;
    impl Drop for WorkOnDrop {
        fn drop(&mut self) {
            work();
        }
    }
    thread_local!(static LATE: WorkOnDrop = const { WorkOnDrop });
    let program = |setup: Setup| {
        let _installed = setup.install();
        // Registered first, so destroyed after the recorder's own.
        let worker = thread::spawn(|| LATE.with(|_| work()));
        worker.join().unwrap();
    };
    // The `Registry` itself aborts here.
    Case::new(ONCE, program, |launch| {
        let rows = ["work | 20.00 ms | 2"];
        launch.run().with_code(0).assert_one_report(&rows);
    })
}

fn reports_work_before_the_end(launch: Launch) {
    let traces = launch.run().with_code(3);
    traces.assert_one_report(&[WORK]);
    assert!(traces.stderr().ends_with("the end\n"));
}

fn drop_reports_at_once() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        let handle = installed.handle.clone();
        work();
        drop(installed);
        eprintln!("the end");
        handle.finish().unwrap();
        process::exit(3);
    };
    Case::new(SCOPED, program, reports_work_before_the_end)
}

fn finish_then_exit() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        work();
        installed.handle.finish().unwrap();
        eprintln!("the end");
        work();
        installed.handle.finish().unwrap();
        process::exit(3);
    };
    Case::new(ALL, program, reports_work_before_the_end)
}

fn finish_on_many_threads_while_main_returns() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        work();
        let handle = installed.handle.clone();
        race(move || {
            if thread::current().name() != Some("main") {
                handle.finish().unwrap();
            }
        });
    };
    Case::new(ALL, program, reports_work)
}

fn failed_try_init() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        let refusal = tracing_timetree::try_init().unwrap_err();
        assert!(refusal.to_string().contains("already set"));
        let second = tracing_subscriber::registry().with(tracing_timetree::layer());
        second.try_init().unwrap_err();
    };
    Case::new(GLOBAL, program, reports_work)
}

fn two_layers_report_once_each() -> Case {
    let program = |_| {
        let registry = tracing_subscriber::registry().with(builder().layer());
        registry.with(builder().layer()).init();
        let _outer = info_span!("outer").entered();
        work();
        process::exit(3);
    };
    Case::new(&[Setup::GlobalLayer], program, |launch| {
        let traces = launch.run().with_code(3);
        assert_eq!(traces.reports(), 2);
        let rows = ["outer * | 10.00 ms | 1", WORK];
        assert_eq!(rows_in(&traces.stderr()), rows.repeat(2));
    })
}

fn a_short_run_without_spans_prints_nothing() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        tracing::info!("an event");
    };
    Case::new(ALL, program, |launch| {
        assert_eq!(launch.run().with_code(0).stderr(), "");
    })
}

fn abort_prints_nothing() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        process::abort();
    };
    Case::new(ONCE, program, |launch| {
        assert_eq!(launch.run().by_signal(libc::SIGABRT).stderr(), "");
    })
}
