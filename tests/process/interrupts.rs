//! SIGINT and SIGTERM under the default settings. `tests/hosts` has programs with handlers of their own.

use std::{io, os::unix::process::ExitStatusExt, process, thread};

use libc::{SIGINT, SIGTERM};
use tracing::info_span;
use tracing_timetree::Builder;

use crate::{
    case::Case,
    child::{Child, Launch, WORK, reports_work},
    program::*,
    sys,
};

cases! {
    each_signal_gives_the_report_and_kills,
    #[cfg(feature = "json")]
    the_files_are_saved,
    a_second_signal_kills_at_once,
    a_program_that_exits_during_the_report_still_dies_of_the_signal,
    an_ignored_signal_stays_ignored,
    the_settings_decline,
    the_signals_are_given_back_with_the_last_report,
    a_fork_has_the_signals_as_they_were,
    a_run_without_spans_says_so,
    #[cfg(target_os = "linux")]
    the_first_process_of_a_container_is_left_alone,
}

const SO_FAR: &[&str] = &["serve * | 10.00 ms | 1", WORK];

fn serve_with(setup: Setup, builder: Builder) {
    let _installed = setup.install_from(builder);
    let _serve = info_span!("serve").entered();
    work();
    sys::await_handler(SIGTERM);
    stop_at("ready");
}

fn serve(setup: Setup) {
    serve_with(setup, builder());
}

fn start_and_send(signal: i32, launch: Launch) -> Child {
    let child = launch.start();
    child.reach("ready");
    child.signal(signal);
    child
}

fn each_signal_gives_the_report_and_kills() -> Case {
    Case::new(ALL, serve, |launch| {
        for signal in [SIGINT, SIGTERM] {
            let ended = start_and_send(signal, launch.again()).wait();
            ended.by_signal(signal).assert_one_report(SO_FAR);
        }
    })
}

#[cfg(feature = "json")]
fn the_files_are_saved() -> Case {
    Case::new(ONCE, serve, |launch| {
        let child = start_and_send(SIGINT, launch.env("TIMETREE_OUT", "run.json"));
        let traces = child.wait().by_signal(SIGINT);
        assert_eq!(traces.saved_calls("run.json", "serve"), Some(1));
    })
}

fn a_second_signal_kills_at_once() -> Case {
    let program = |setup| {
        let writer = || -> io::Sink {
            println!("writing");
            block_for_ever()
        };
        serve_with(setup, builder().with_writer(writer));
    };
    Case::new(ONCE, program, |launch| {
        let child = start_and_send(SIGTERM, launch);
        child.reach("writing");
        child.signal(SIGINT);
        assert_eq!(child.wait().by_signal(SIGINT).stderr(), "");
    })
}

fn a_program_that_exits_during_the_report_still_dies_of_the_signal() -> Case {
    let program = |setup| {
        let writer = || {
            thread::spawn(|| process::exit(1));
            outlast_start_up();
            io::stderr()
        };
        serve_with(setup, builder().with_writer(writer));
    };
    Case::new(ONCE, program, |launch| {
        let ended = start_and_send(SIGINT, launch).wait();
        ended.by_signal(SIGINT).assert_one_report(SO_FAR);
    })
}

fn an_ignored_signal_stays_ignored() -> Case {
    let program = |setup| {
        sys::ignore(SIGINT);
        serve(setup);
    };
    Case::new(ONCE, program, |launch| {
        let child = start_and_send(SIGINT, launch);
        child.signal(SIGTERM);
        child.wait().by_signal(SIGTERM).assert_one_report(SO_FAR);
    })
}

fn assert_no_handlers() {
    assert!(!sys::has_handler(SIGINT) && !sys::has_handler(SIGTERM));
}

fn the_settings_decline() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        outlast_start_up();
        assert_no_handlers();
        stop_at("ready");
    };
    Case::new(ONCE, program, |launch| {
        for settings in ["signals=off", "off"] {
            let child = start_and_send(SIGINT, launch.again().env("TIMETREE", settings));
            assert_eq!(child.wait().by_signal(SIGINT).stderr(), "");
        }
    })
}

fn the_signals_are_given_back_with_the_last_report() -> Case {
    let program = |setup: Setup| {
        drop(setup.install());
        outlast_start_up();
        assert_no_handlers();

        let (other, _dispatch) = setup.build(builder().with_settings("quiet").unwrap());
        let installed = setup.install();
        work();
        sys::await_handler(SIGTERM);
        drop(installed);
        assert!(sys::has_handler(SIGINT));
        other.finish().unwrap();
        assert_no_handlers();
    };
    Case::new(SCOPED, program, reports_work)
}

fn a_fork_has_the_signals_as_they_were() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        sys::await_handler(SIGTERM);
        let Some(forked) = sys::fork() else {
            assert_no_handlers();
            sys::send(process::id(), SIGTERM);
            block_for_ever()
        };
        assert_eq!(forked.wait().signal(), Some(SIGTERM));
    };
    Case::new(ONCE, program, reports_work)
}

fn a_run_without_spans_says_so() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        sys::await_handler(SIGTERM);
        stop_at("ready");
    };
    Case::new(GLOBAL, program, |launch| {
        let traces = start_and_send(SIGINT, launch).wait().by_signal(SIGINT);
        traces.assert_one_warning(&["the program made none", "#[instrument]", "TraceLayer"]);
    })
}

#[cfg(target_os = "linux")]
fn the_first_process_of_a_container_is_left_alone() -> Case {
    let program = |setup: Setup| {
        sys::number_children_from_one();
        let Some(forked) = sys::fork() else {
            assert_eq!(process::id(), 1);
            let _installed = setup.install();
            outlast_start_up();
            assert_no_handlers();
            sys::raise(SIGTERM);
            return work();
        };
        assert_eq!(forked.wait().code(), Some(0));
    };
    // Not every system lets a user make a namespace.
    Case::new(ONCE, program, reports_work).ignored()
}
