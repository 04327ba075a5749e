//! The setting `every`.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
};

use crate::{
    case::Case,
    child::{Child, Launch, WORK, poll},
    program::*,
    sys,
};

cases! {
    the_last_save_opens_whole_after_sigkill,
    the_final_save_is_the_last,
    a_long_interval_does_not_delay_exit,
    #[cfg(target_os = "linux")]
    the_thread_ends_with_the_subscriber,
    a_full_disk_warns_once_keeps_the_file_and_recovers,
    the_thread_takes_no_signal_that_the_program_waits_for,
}

fn start_saving(interval: &str, launch: Launch) -> Child {
    let launch = launch.env("TIMETREE", format!("every={interval}"));
    launch.env("TIMETREE_OUT", "run.json").start()
}

#[track_caller]
fn await_calls(child: &Child, least: u64) {
    child.until(|traces| traces.saved_calls("run.json", "work") >= Some(least));
}

fn the_last_save_opens_whole_after_sigkill() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        loop {
            work();
            thread::yield_now();
        }
    };
    Case::new(GLOBAL, program, |launch| {
        let child = start_saving("1us", launch);
        // Each look opens the file while it is being replaced over and over.
        let mut seen = 0;
        for _ in 0..20 {
            await_calls(&child, seen + 1);
            seen = child.traces.saved_calls("run.json", "work").unwrap();
        }
        child.signal(libc::SIGKILL);
        let traces = child.wait().by_signal(libc::SIGKILL);
        assert!(traces.saved_calls("run.json", "work") >= Some(seen));
        assert_eq!(traces.stderr(), "");
    })
}

fn the_final_save_is_the_last() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        stop_at("working");
        (0..999).for_each(|_| work());
    };
    Case::new(ALL, program, |launch| {
        let mut child = start_saving("1us", launch);
        await_calls(&child, 1);
        child.resume();
        let traces = child.wait().with_code(0);
        assert_eq!(traces.saved_calls("run.json", "work"), Some(1000));
        assert_eq!(traces.files(), ["run.json"]);
    })
}

fn a_long_interval_does_not_delay_exit() -> Case {
    Case::new(EXIT_AND_DROP, work_and_return, |launch| {
        let traces = start_saving("100000d", launch).wait().with_code(0);
        traces.assert_one_report(&[WORK]);
        assert_eq!(traces.warnings().len(), 0);
        assert_eq!(traces.saved_calls("run.json", "work"), Some(1));
    })
}

#[cfg(target_os = "linux")]
fn the_thread_ends_with_the_subscriber() -> Case {
    let program = |setup: Setup| {
        let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
        let installed = setup.install();
        let _kept = installed.handle.clone();
        assert!(threads() > 1);
        drop(installed);
        poll(|| (threads() == 1).then_some(())).unwrap();
    };
    Case::new(SCOPED, program, |launch| {
        start_saving("1h", launch).wait().with_code(0);
    })
}

static CLOCK_READINGS: AtomicU64 = AtomicU64::new(0);

/// The clock that `await_saves` needs.
pub fn count_readings() -> u64 {
    CLOCK_READINGS.fetch_add(1, Relaxed)
}

/// Returns once several saves were tried: each reads the clock, and nothing else does meanwhile.
pub fn await_saves() {
    let before = CLOCK_READINGS.load(Relaxed);
    poll(|| (CLOCK_READINGS.load(Relaxed) >= before + 8).then_some(())).unwrap();
}

fn a_full_disk_warns_once_keeps_the_file_and_recovers() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(builder().with_clock(count_readings));
        work();
        for outage in 0..2 {
            await_saves();
            // Too little for a profile, and enough for this program's own output.
            sys::limit_file_size(Some(400));
            await_saves();
            work();
            await_saves();
            stop_at(&format!("outage {outage}"));
            sys::limit_file_size(None);
        }
        stop_at("recovered");
    };
    Case::new(ONCE, program, |launch| {
        let mut child = start_saving("1ms", launch);
        for outage in 0..2 {
            child.reach(&format!("outage {outage}"));
            assert_eq!(
                child.traces.saved_calls("run.json", "work"),
                Some(outage + 1)
            );
            assert_eq!(child.traces.warnings().len() as u64, outage + 1);
            child.resume();
        }
        await_calls(&child, 3);
        child.resume();
        let traces = child.wait().with_code(0);
        let warnings = traces.warnings();
        assert_eq!(warnings.len(), 2);
        assert!(
            warnings[0].contains("run.json: File too large"),
            "{warnings:?}"
        );
        assert_eq!(traces.files(), ["run.json"]);
    })
}

/// Such a program blocks the signal on its own threads, and may do so after it has set us up.
fn the_thread_takes_no_signal_that_the_program_waits_for() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        let await_signal = sys::block(libc::SIGTERM);
        work();
        stop_at("blocked");
        await_signal();
    };
    Case::new(ONCE, program, |launch| {
        let mut child = start_saving("1h", launch);
        child.reach("blocked");
        child.signal(libc::SIGTERM);
        child.resume();
        child.wait().with_code(0).assert_one_report(&[WORK]);
    })
}
