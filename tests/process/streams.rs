//! A stream that is not ready neither holds up the program nor loses the report.

use std::{
    io::{self, ErrorKind, PipeReader, Read, Write},
    os::fd::AsFd,
    process,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use tracing::info_span;
use tracing_timetree::Builder;

use crate::{
    case::Case,
    child::{Launch, WORK, assert_one_report, rows_in},
    program::*,
    sys,
};

cases! {
    lines_stand_in_their_place_and_outlive_a_crash,
    a_ready_stream_gets_every_line_of_every_thread,
    a_full_stderr_drops_lines_and_the_report_counts_them,
    a_blocked_writer_drops_lines_and_the_report_counts_them,
    a_slow_writer_does_not_set_the_programs_pace,
    lines_after_finish_are_written_before_exit,
    warnings_and_backtraces_pass_a_full_stderr,
    a_line_does_not_raise_sigpipe,
    stderr_that_nobody_reads,
    a_slow_reader_gets_all_of_a_long_report,
    #[cfg(target_os = "linux")]
    a_reader_that_sips_is_waited_for,
    a_slow_reader_behind_a_writer_gets_all_of_a_long_report,
    nonblocking_stderr_gets_all_of_a_long_report,
    a_writer_that_is_often_not_ready_gets_all_of_a_long_report,
    a_writer_that_is_never_ready_is_given_up,
}

const LINE: &str = "work took 10ms";
/// Their lines are more than the queue holds.
const CALLS: usize = 10_000;

fn announcing() -> Builder {
    builder().with_slow(Duration::from_millis(1))
}

fn lines_stand_in_their_place_and_outlive_a_crash() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(announcing());
        for _ in 0..3 {
            eprintln!("next");
            work();
        }
        process::abort();
    };
    Case::new(GLOBAL, program, |launch| {
        let stderr = launch.run().by_signal(libc::SIGABRT).stderr();
        assert_eq!(stderr, format!("next\n{LINE}\n").repeat(3));
    })
}

fn a_ready_stream_gets_every_line_of_every_thread() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(announcing().with_settings("slow_field=call").unwrap());
        let caller = |thread| {
            spawn(move || {
                for call in 0..CALLS / 4 {
                    info_span!("work", call = format!("{thread}/{call}"))
                        .in_scope(|| pass_millis(10));
                }
            })
        };
        for thread in [0, 1, 2, 3].map(caller) {
            thread.join().unwrap();
        }
    };
    Case::new(ONCE, program, |launch| {
        let stderr = launch.run().with_code(0).stderr();
        for thread in 0..4 {
            let prefix = format!("work of {thread}/");
            let calls = (stderr.lines()).filter_map(|line| line.strip_prefix(&prefix));
            let calls = calls.map(|rest| rest.split_once(" took ").unwrap().0.parse::<usize>());
            assert!(calls.map(Result::unwrap).eq(0..CALLS / 4));
        }
    })
}

/// Every call has its line or is counted, and the report follows the lines.
#[track_caller]
fn assert_lines_add_up(text: &str) {
    assert_one_report(text, &["work | 100.0 s | 10,000"]);
    let (_, count) = text.split_once("timetree: dropped ").expect(text);
    let count = count.split_once(" lines").unwrap().0.replace(',', "");
    let written = text.lines().take_while(|&line| line == LINE).count();
    assert_eq!(written + count.parse::<usize>().unwrap(), CALLS);
    assert_eq!(written, text.matches(LINE).count());
}

fn a_full_stderr_drops_lines_and_the_report_counts_them() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(announcing());
        (0..CALLS).for_each(|_| work());
        stop_at("ran on");
    };
    Case::new(ALL, program, |launch| {
        let (reader, pipe) = sys::full_pipe();
        let mut child = launch.stderr(pipe).start();
        child.reach("ran on");
        child.resume();
        let text = io::read_to_string(reader).unwrap();
        child.wait().with_code(0);
        assert_lines_add_up(text.trim_start());
    })
}

fn a_blocked_writer_drops_lines_and_the_report_counts_them() -> Case {
    static TURN: Mutex<()> = Mutex::new(());
    let program = |setup: Setup| {
        let writer = || (drop(TURN.lock()), io::stdout()).1;
        let _installed = setup.install_from(announcing().with_writer(writer));
        let _turn = TURN.lock();
        (0..CALLS).for_each(|_| work());
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        assert_lines_add_up(&launch.run().with_code(0).stdout());
    })
}

/// At the writer's pace the program would take 200 s.
fn a_slow_writer_does_not_set_the_programs_pace() -> Case {
    let program = |setup: Setup| {
        let writer = || (thread::sleep(Duration::from_millis(20)), io::sink()).1;
        let _installed = setup.install_from(announcing().with_writer(writer));
        (0..CALLS).for_each(|_| work());
        println!("ran on");
    };
    Case::new(ONCE, program, |launch| {
        assert_eq!(launch.run().with_code(0).stdout(), "ran on\n");
    })
}

fn lines_after_finish_are_written_before_exit() -> Case {
    static TURN: Mutex<()> = Mutex::new(());
    let program = |setup: Setup| {
        let writer = || (drop(TURN.lock()), io::stdout()).1;
        let installed = setup.install_from(announcing().with_writer(writer));
        installed.handle.finish().unwrap();
        let _turn = TURN.lock();
        (0..1_000).for_each(|_| work());
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        let stdout = launch.run().with_code(0).stdout();
        assert_eq!(stdout, format!("{LINE}\n").repeat(1_000));
    })
}

fn warnings_and_backtraces_pass_a_full_stderr() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        info_span!("work").in_scope(|| tracing_timetree::blocked(|| pass_millis(10)));
        stop_at("ran on");
    };
    Case::new(ONCE, program, |launch| {
        let (reader, pipe) = sys::full_pipe();
        let launch = launch.env("TIMETREE", "sort=size,blocked_trace");
        let mut child = launch.stderr(pipe).start();
        child.reach("ran on");
        child.resume();
        let text = io::read_to_string(reader).unwrap();
        child.wait().with_code(0);
        let places = ["`sort=size`", "blocked took 10ms", "Timing Results"];
        assert!(places.map(|part| text.find(part).expect(part)).is_sorted());
    })
}

fn a_line_does_not_raise_sigpipe() -> Case {
    let program = |setup: Setup| {
        sys::restore_default(libc::SIGPIPE);
        let _installed = setup.install_from(announcing());
        work();
    };
    Case::new(ONCE, program, crate::writers::ends_well_with_closed_stderr)
}

const MANY_ROWS: usize = 1_000;

/// The report is several times what a pipe holds.
fn report_at_length_from(setup: Setup, builder: Builder) {
    let _installed = setup.install_from(builder.with_settings("rows=all,field=name").unwrap());
    for index in 0..MANY_ROWS {
        info_span!("work", name = format!("{index:x>190}")).in_scope(|| pass_millis(1));
    }
}

fn report_at_length(setup: Setup) {
    report_at_length_from(setup, builder());
}

fn stderr_that_nobody_reads() -> Case {
    Case::new(EXIT_AND_DROP, report_at_length, |launch| {
        let (_unread, pipe) = io::pipe().unwrap();
        launch.stderr(pipe).run().with_code(0);
    })
}

/// Takes `sip` bytes each tenth of a second for 4 s, which is longer than a stuck stream is given,
/// and then the rest.
fn read_slowly(mut reader: PipeReader, sip: u64) -> String {
    let mut text = Vec::new();
    for _ in 0..40 {
        (&mut reader).take(sip).read_to_end(&mut text).unwrap();
        thread::sleep(Duration::from_millis(100));
    }
    reader.read_to_end(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn gives_all_rows_to_a_slow_reader(launch: Launch) {
    let (reader, pipe) = io::pipe().unwrap();
    let child = launch.stderr(pipe).start();
    assert_eq!(rows_in(&read_slowly(reader, 2_048)).len(), MANY_ROWS);
    child.wait().with_code(0);
}

fn a_slow_reader_gets_all_of_a_long_report() -> Case {
    Case::new(
        EXIT_AND_DROP,
        report_at_length,
        gives_all_rows_to_a_slow_reader,
    )
}

/// For seconds it frees no page of the pipe, so the write does not even wake.
#[cfg(target_os = "linux")]
fn a_reader_that_sips_is_waited_for() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        let (reader, pipe) = sys::full_pipe();
        let child = launch.stderr(pipe).start();
        assert_one_report(&read_slowly(reader, 16), &[WORK]);
        child.wait().with_code(0);
    })
}

fn a_slow_reader_behind_a_writer_gets_all_of_a_long_report() -> Case {
    let program = |setup| report_at_length_from(setup, builder().with_writer(io::stderr));
    Case::new(ONCE, program, gives_all_rows_to_a_slow_reader)
}

fn nonblocking_stderr_gets_all_of_a_long_report() -> Case {
    let program = |setup| match setup {
        Setup::GlobalLayer => report_at_length(setup),
        _ => report_at_length_from(setup, builder().with_writer(io::stderr)),
    };
    Case::new(GLOBAL, program, |launch| {
        let (reader, pipe) = io::pipe().unwrap();
        sys::set_nonblocking(pipe.as_fd(), true);
        let child = launch.stderr(pipe).start();
        assert_eq!(rows_in(&read_slowly(reader, 16_384)).len(), MANY_ROWS);
        child.wait().with_code(0);
    })
}

/// Stdout, which refuses `REFUSALS` calls for each one that it takes, and takes only a little.
struct Reluctant<const REFUSALS: usize>;

impl<const REFUSALS: usize> Reluctant<REFUSALS> {
    fn stdout() -> io::Result<io::Stdout> {
        static CALLS: AtomicUsize = AtomicUsize::new(1);
        match CALLS.fetch_add(1, Relaxed) % (REFUSALS + 1) {
            0 => Ok(io::stdout()),
            1 => Err(ErrorKind::Interrupted.into()),
            _ => Err(ErrorKind::WouldBlock.into()),
        }
    }
}

impl<const REFUSALS: usize> Write for Reluctant<REFUSALS> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::stdout()?.write(&bytes[..bytes.len().min(1_000)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::stdout()?.write_all(b"flushed\n")
    }
}

fn a_writer_that_is_often_not_ready_gets_all_of_a_long_report() -> Case {
    let program = |setup| report_at_length_from(setup, builder().with_writer(|| Reluctant::<2>));
    Case::new(EXIT_AND_DROP, program, |launch| {
        let stdout = launch.run().with_code(0).stdout();
        assert_eq!(rows_in(&stdout).len(), MANY_ROWS);
        assert!(stdout.ends_with("\nflushed\n"));
    })
}

fn a_writer_that_is_never_ready_is_given_up() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(announcing().with_writer(|| Reluctant::<1_000_000>));
        work();
    };
    Case::new(ONCE, program, |launch| {
        let traces = launch.run().with_code(0);
        assert_eq!(traces.stdout(), "");
        traces.assert_one_warning(&["the report is lost: "]);
    })
}
