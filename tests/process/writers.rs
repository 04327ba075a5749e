//! Whatever stderr or the program's writer does, the program ends, and with its own exit code.

use std::{
    io::{self, ErrorKind},
    net::Shutdown,
    os::{fd::OwnedFd, unix::net::UnixStream},
    process,
    sync::{Mutex, mpsc},
    thread,
};

use tracing::info_span;
use tracing_subscriber::{fmt, prelude::*};
use tracing_timetree::Builder;

use crate::{
    case::Case,
    child::{Launch, WORK, assert_one_report, reports_work},
    program::*,
    sys,
};

cases! {
    exit_with_the_stderr_lock,
    another_thread_keeps_the_stderr_lock,
    exit_with_the_writers_mutex,
    a_writer_that_blocks,
    a_writer_that_spins,
    a_writer_that_fails,
    a_writer_that_exits,
    a_writer_that_panics,
    finish_returns_a_writers_panic,
    a_writer_that_opens_a_span,
    a_slow_line_whose_writer_is_a_slow_call,
    a_writer_that_logs,
    closed_stderr,
    closed_stderr_where_sigpipe_is_fatal,
    finish_returns_the_error_of_a_closed_stderr,
}

/// Writes to stdout, but calls `first` first.
fn writer_that(first: fn()) -> Builder {
    builder().with_writer(move || {
        first();
        io::stdout()
    })
}

fn work_with(setup: Setup, builder: Builder) {
    let _installed = setup.install_from(builder);
    work();
}

fn reports_work_to_the_writer(launch: Launch) {
    let traces = launch.run().with_code(0);
    assert_one_report(&traces.stdout(), &[WORK]);
    assert_eq!(traces.reports(), 0);
}

fn exit_with_the_stderr_lock() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        let _lock = io::stderr().lock();
        process::exit(0);
    };
    Case::new(ALL, program, reports_work)
}

fn another_thread_keeps_the_stderr_lock() -> Case {
    let program = |setup| {
        let (locked, lock) = mpsc::channel();
        thread::spawn(move || {
            let _lock = io::stderr().lock();
            locked.send(()).unwrap();
            block_for_ever()
        });
        lock.recv().unwrap();
        work_and_return(setup);
    };
    Case::new(EXIT_AND_DROP, program, reports_work)
}

/// The program ends well, the file is saved, and one line on stderr gives the `cause` of the loss.
fn loses_only_the_text(launch: Launch, cause: &str) {
    #[cfg(feature = "json")]
    let launch = launch.env("TIMETREE_OUT", "run.json");
    let traces = launch.run().with_code(0);
    assert_eq!((traces.stdout().as_str(), traces.reports()), ("", 0));
    assert_eq!(traces.warnings(), [format!("the report is lost: {cause}")]);
    #[cfg(feature = "json")]
    assert_eq!(traces.saved_calls("run.json", "work"), Some(1));
}

fn loses_the_text_to_a_blocked_writer(launch: Launch) {
    loses_only_the_text(launch, "the writer blocks");
}

fn exit_with_the_writers_mutex() -> Case {
    static TURN: Mutex<()> = Mutex::new(());
    let program = |setup: Setup| {
        let _installed = setup.install_from(writer_that(|| drop(TURN.lock())));
        work();
        let _turn = TURN.lock();
        process::exit(0);
    };
    Case::new(EXIT_AND_DROP, program, loses_the_text_to_a_blocked_writer)
}

fn a_writer_that_blocks() -> Case {
    let program = |setup| work_with(setup, writer_that(|| block_for_ever()));
    Case::new(EXIT_AND_DROP, program, loses_the_text_to_a_blocked_writer)
}

fn a_writer_that_spins() -> Case {
    fn spin() {
        loop {
            thread::yield_now();
        }
    }
    let program = |setup| work_with(setup, writer_that(spin));
    Case::new(ONCE, program, loses_the_text_to_a_blocked_writer)
}

fn a_writer_that_fails() -> Case {
    struct Failing;
    impl io::Write for Failing {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::Error::other("the log is closed"))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let program = |setup| work_with(setup, builder().with_writer(|| Failing));
    Case::new(EXIT_AND_DROP, program, |launch| {
        loses_only_the_text(launch, "the log is closed");
    })
}

fn a_writer_that_exits() -> Case {
    let program = |setup| work_with(setup, writer_that(|| process::exit(0)));
    Case::new(EXIT_AND_DROP, program, loses_the_text_to_a_blocked_writer)
}

fn a_writer_that_panics() -> Case {
    let program = |setup| work_with(setup, writer_that(|| panic!("the writer's own")));
    Case::new(ALL, program, |launch| {
        loses_only_the_text(launch, "the writer panicked");
    })
}

fn finish_returns_a_writers_panic() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install_from(writer_that(|| panic!("the writer's own")));
        work();
        println!("{}", installed.handle.finish().unwrap_err());
    };
    Case::new(ONCE, program, |launch| {
        assert_eq!(launch.run().with_code(0).stdout(), "the writer panicked\n");
    })
}

fn a_writer_that_opens_a_span() -> Case {
    let program = |setup| {
        let builder = writer_that(|| info_span!("write").in_scope(|| pass_millis(50)));
        // The writer's span is a slow call, whose line would go to the writer again.
        work_with(setup, builder.with_settings("slow=20ms").unwrap());
    };
    // Our threads see no scoped subscriber.
    Case::new(GLOBAL, program, reports_work_to_the_writer)
}

fn a_slow_line_whose_writer_is_a_slow_call() -> Case {
    let program = |setup| {
        let builder = writer_that(|| info_span!("write").in_scope(|| pass_millis(50)));
        work_with(setup, builder.with_settings("slow=1ms,quiet").unwrap());
    };
    Case::new(GLOBAL, program, |launch| {
        assert_eq!(launch.run().with_code(0).stdout(), "work took 10ms\n");
    })
}

fn a_writer_that_logs() -> Case {
    let program = |setup| {
        let logger = || fmt::layer().with_writer(io::stderr);
        let logged = || tracing_subscriber::registry().with(logger());
        let timing = writer_that(|| tracing::info!("from the writer")).layer();
        if let Setup::GlobalLayer = setup {
            logged().with(timing).init();
            work();
        } else {
            logged().init();
            tracing::subscriber::with_default(tracing_subscriber::registry().with(timing), work);
        }
    };
    let setups = &[Setup::GlobalLayer, Setup::ScopedLayer];
    Case::new(setups, program, |launch| {
        let traces = launch.run().with_code(0);
        assert_one_report(&traces.stdout(), &[WORK]);
        assert_eq!(traces.stderr().matches("from the writer").count(), 1);
    })
}

fn with_closed_stderr(launch: Launch) -> Launch {
    // Not a pipe: another test's child could hold its reading end open for a moment.
    let (ours, theirs) = UnixStream::pair().unwrap();
    ours.shutdown(Shutdown::Both).unwrap();
    launch.stderr(OwnedFd::from(theirs))
}

pub fn ends_well_with_closed_stderr(launch: Launch) {
    with_closed_stderr(launch).run().with_code(0);
}

fn closed_stderr() -> Case {
    Case::new(ALL, work_and_return, ends_well_with_closed_stderr)
}

fn closed_stderr_where_sigpipe_is_fatal() -> Case {
    let program = |setup| {
        sys::restore_default(libc::SIGPIPE);
        work_and_return(setup);
    };
    Case::new(EXIT_AND_DROP, program, ends_well_with_closed_stderr)
}

fn finish_returns_the_error_of_a_closed_stderr() -> Case {
    let program = |setup: Setup| {
        let Installed { handle, .. } = &setup.install();
        work();
        assert_eq!(handle.finish().unwrap_err().kind(), ErrorKind::BrokenPipe);
        assert_eq!(handle.snapshot().get(&["work"]).unwrap().calls(), 1);
    };
    Case::new(GLOBAL, program, ends_well_with_closed_stderr)
}
