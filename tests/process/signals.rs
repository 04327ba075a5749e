//! The feature `signals`, with real signals.

use std::{
    io,
    os::unix::process::ExitStatusExt,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use libc::{SIGINT, SIGTERM, SIGUSR1};
use tracing::info_span;
use tracing_timetree::{Builder, Signals};

use crate::{
    case::Case,
    child::{Child, Launch, Traces, WORK, reports_work, rows_in},
    program::*,
    sys,
};

cases! {
    usr1_reports_and_the_program_carries_on,
    usr1_shows_where_a_program_hangs,
    int_and_term_report_once_and_kill,
    #[cfg(feature = "json")]
    signals_save_the_files,
    int_and_term_kill_after_the_subscriber_is_gone,
    int_and_term_kill_after_finish,
    usr1_after_the_subscriber_is_gone_does_nothing,
    usr1_can_be_had_without_the_others,
    usr1_is_harmless_when_off,
    an_ignored_signal_stays_ignored,
    term_kills_despite_a_blocked_writer,
    a_second_signal_kills_at_once,
    stuck_usr1_reports_do_not_hold_up_term,
    stuck_usr1_reports_do_not_hold_up_exit,
    usr1_then_term_gives_both_reports_in_order,
    #[cfg(feature = "json")]
    an_empty_profile_replaces_no_file_on_a_signal,
    term_kills_a_fork_and_not_its_parent,
    #[cfg(target_os = "linux")]
    the_first_process_of_a_container_exits_as_if_killed,
}

fn handling_all() -> Builder {
    builder().with_signals(Signals::Usr1IntTerm)
}

fn start(launch: Launch) -> Child {
    let child = launch.start();
    child.reach("ready");
    child
}

#[track_caller]
fn kill(signal: i32, launch: Launch) -> Traces {
    let child = start(launch);
    child.signal(signal);
    child.wait().by_signal(signal)
}

/// Stops within a span, and does more work if it is resumed.
fn serve(setup: Setup, builder: Builder) {
    let _installed = setup.install_from(builder);
    let _serve = info_span!("serve").entered();
    work();
    stop_at("ready");
    work();
}

fn serve_handling_all(setup: Setup) {
    serve(setup, handling_all());
}

const SO_FAR: &[&str] = &["serve * | 10.00 ms | 1", WORK];
const IN_THE_END: &[&str] = &["serve | 20.00 ms | 1", "work | 20.00 ms | 2"];

fn usr1_reports_and_the_program_carries_on() -> Case {
    Case::new(ALL, serve_handling_all, |launch| {
        let mut child = start(launch);
        for reports in 1..=2 {
            child.signal(SIGUSR1);
            child.until(|traces| traces.reports() == reports);
        }
        child.resume();
        let stderr = child.wait().with_code(0).stderr();
        assert_eq!(rows_in(&stderr), [SO_FAR, SO_FAR, IN_THE_END].concat());
    })
}

fn usr1_shows_where_a_program_hangs() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(handling_all().with_capture("id"));
        let request = info_span!("request", id = 7).entered();
        let query = info_span!("query").entered().exit();
        let _suspended = (request.exit(), query);
        (0..200).for_each(|_| work());
        stop_at("ready");
    };
    Case::new(ALL, program, |launch| {
        let mut child = start(launch);
        child.signal(SIGUSR1);
        child.until(|traces| traces.stderr().contains("Still open"));
        let stderr = child.traces.stderr();
        let block =
            "request (id=7) has been open for 2.000 s\n    waiting in query, open for 2.000 s\n";
        assert!(stderr.ends_with(block), "{stderr}");
        child.resume();
        child.wait().with_code(0);
    })
}

fn int_and_term_report_once_and_kill() -> Case {
    Case::new(ALL, serve_handling_all, |launch| {
        for signal in [SIGINT, SIGTERM] {
            kill(signal, launch.again()).assert_one_report(SO_FAR);
        }
    })
}

#[cfg(feature = "json")]
fn signals_save_the_files() -> Case {
    Case::new(ONCE, serve_handling_all, |launch| {
        let child = start(launch.env("TIMETREE_OUT", "run.json"));
        child.signal(SIGUSR1);
        child.until(|traces| traces.saved_calls("run.json", "serve") == Some(1));
        std::fs::remove_file(child.traces.path("run.json")).unwrap();
        child.signal(SIGTERM);
        let traces = child.wait().by_signal(SIGTERM);
        assert_eq!(traces.saved_calls("run.json", "serve"), Some(1));
    })
}

fn is_killed_with_no_second_report(launch: Launch) {
    for signal in [SIGINT, SIGTERM] {
        kill(signal, launch.again()).assert_one_report(&[WORK]);
    }
}

fn outlive_the_subscriber(setup: Setup) {
    let installed = setup.install_from(handling_all());
    let _kept = installed.handle.clone();
    work();
    drop(installed);
    stop_at("ready");
}

fn int_and_term_kill_after_the_subscriber_is_gone() -> Case {
    Case::new(
        SCOPED,
        outlive_the_subscriber,
        is_killed_with_no_second_report,
    )
}

fn int_and_term_kill_after_finish() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install_from(handling_all());
        work();
        installed.handle.finish().unwrap();
        stop_at("ready");
    };
    Case::new(ONCE, program, is_killed_with_no_second_report)
}

/// Both signals are heard in this order by one thread, and the end waits for the first's report.
fn usr1_then_term(launch: Launch) -> Traces {
    let child = start(launch);
    child.signal(SIGUSR1);
    child.signal(SIGTERM);
    child.wait().by_signal(SIGTERM)
}

fn usr1_after_the_subscriber_is_gone_does_nothing() -> Case {
    Case::new(SCOPED, outlive_the_subscriber, |launch| {
        usr1_then_term(launch).assert_one_report(&[WORK]);
    })
}

fn usr1_can_be_had_without_the_others() -> Case {
    let program = |setup| serve(setup, builder().with_signals(Signals::Usr1));
    Case::new(ONCE, program, |launch| {
        for signal in [SIGINT, SIGTERM] {
            let child = start(launch.again().env("TIMETREE", "signals=off"));
            child.signal(SIGUSR1);
            child.until(|traces| traces.reports() == 1);
            child.signal(signal);
            child.wait().by_signal(signal).assert_one_report(SO_FAR);
        }
    })
}

fn usr1_is_harmless_when_off() -> Case {
    Case::new(ONCE, serve_handling_all, |launch| {
        assert_eq!(usr1_then_term(launch.env("TIMETREE", "off")).stderr(), "");
    })
}

fn an_ignored_signal_stays_ignored() -> Case {
    let program = |setup| {
        sys::ignore(SIGINT);
        serve_handling_all(setup);
    };
    Case::new(ONCE, program, |launch| {
        let child = start(launch);
        child.signal(SIGINT);
        child.signal(SIGTERM);
        child.wait().by_signal(SIGTERM).assert_one_report(SO_FAR);
    })
}

fn serve_with_a_blocked_writer(setup: Setup) {
    let writer = || -> io::Sink {
        println!("writing");
        block_for_ever()
    };
    serve(setup, handling_all().with_writer(writer));
}

fn term_kills_despite_a_blocked_writer() -> Case {
    Case::new(ONCE, serve_with_a_blocked_writer, |launch| {
        let traces = kill(SIGTERM, launch);
        assert_eq!(traces.stdout(), "ready\nwriting\n");
        assert_eq!(traces.warnings(), ["the report is lost: the writer blocks"]);
    })
}

fn a_second_signal_kills_at_once() -> Case {
    Case::new(ONCE, serve_with_a_blocked_writer, |launch| {
        let child = start(launch);
        child.signal(SIGTERM);
        child.reach("writing");
        child.signal(SIGINT);
        child.wait().by_signal(SIGINT);
    })
}

/// Were each subscriber's each report given its own time, the test would run out of its.
fn serve_with_many_subscribers(setup: Setup) {
    let others = [(); 7].map(|()| setup.build(handling_all()));
    for (other, _) in &others {
        other.record("other", Duration::ZERO);
    }
    serve_handling_all(setup);
}

fn with_stuck_reports(launch: Launch, end: fn(Child) -> Traces) {
    let (_unread, pipe) = sys::full_pipe();
    let child = start(launch.stderr(pipe));
    for _ in 0..20 {
        child.signal(SIGUSR1);
        thread::sleep(Duration::from_millis(10));
    }
    end(child);
}

fn stuck_usr1_reports_do_not_hold_up_term() -> Case {
    Case::new(ONCE, serve_with_many_subscribers, |launch| {
        with_stuck_reports(launch, |child| {
            child.signal(SIGTERM);
            child.wait().by_signal(SIGTERM)
        });
    })
}

fn stuck_usr1_reports_do_not_hold_up_exit() -> Case {
    Case::new(ONCE, serve_with_many_subscribers, |launch| {
        with_stuck_reports(launch, |mut child| {
            child.resume();
            child.wait().with_code(0)
        });
    })
}

fn usr1_then_term_gives_both_reports_in_order() -> Case {
    let program = |setup| {
        let writer = || {
            static IS_FIRST: AtomicBool = AtomicBool::new(true);
            if IS_FIRST.swap(false, Relaxed) {
                println!("writing");
                thread::sleep(Duration::from_millis(300));
                eprintln!("first");
            }
            io::stderr()
        };
        serve(setup, handling_all().with_writer(writer));
    };
    Case::new(ONCE, program, |launch| {
        let child = start(launch);
        child.signal(SIGUSR1);
        child.reach("writing");
        child.signal(SIGTERM);
        let stderr = child.wait().by_signal(SIGTERM).stderr();
        assert!(stderr.starts_with("first\n"), "{stderr}");
        assert_eq!(rows_in(&stderr), SO_FAR.repeat(2));
    })
}

#[cfg(feature = "json")]
fn an_empty_profile_replaces_no_file_on_a_signal() -> Case {
    let program = |setup: Setup| {
        std::fs::write("run.json", "a real run").unwrap();
        let _installed = setup.install_from(handling_all());
        stop_at("ready");
    };
    Case::new(ONCE, program, |launch| {
        let child = start(launch.env("TIMETREE_OUT", "run.json"));
        child.signal(SIGUSR1);
        child.until(|traces| traces.warnings().len() == 2);
        child.signal(SIGTERM);
        let traces = child.wait().by_signal(SIGTERM);
        assert_eq!(traces.warnings().len(), 4);
        assert_eq!(traces.text("run.json"), "a real run");
    })
}

fn term_kills_a_fork_and_not_its_parent() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(handling_all());
        work();
        let Some(forked) = sys::fork() else {
            block_for_ever()
        };
        forked.signal(SIGUSR1);
        forked.signal(SIGTERM);
        assert_eq!(forked.wait().signal(), Some(SIGTERM));
    };
    Case::new(ONCE, program, reports_work)
}

#[cfg(target_os = "linux")]
fn the_first_process_of_a_container_exits_as_if_killed() -> Case {
    let program = |setup: Setup| {
        sys::number_children_from_one();
        let Some(forked) = sys::fork() else {
            assert_eq!(std::process::id(), 1);
            let _installed = setup.install_from(handling_all());
            work();
            sys::raise(SIGTERM);
            block_for_ever()
        };
        assert_eq!(forked.wait().code(), Some(128 + SIGTERM));
    };
    // Not every system lets a user make a namespace.
    Case::new(ONCE, program, reports_work).ignored()
}
