//! A file system that hangs. This binary has its own `fdatasync`, through which every save goes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::{
    case::Case,
    child::{Traces, WORK},
    program::*,
};

cases! {
    a_stuck_save_loses_only_its_file,
    a_stuck_periodic_save_loses_only_its_file,
}

static NEXT_SYNC_HANGS: AtomicBool = AtomicBool::new(false);

#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn fdatasync(file: libc::c_int) -> libc::c_int {
    if NEXT_SYNC_HANGS.swap(false, Relaxed) {
        println!("stuck");
        block_for_ever();
    }
    // SAFETY: no memory is involved.
    unsafe { libc::fsync(file) }
}

const PATHS: &str = "stuck.json:good.json";

#[track_caller]
fn assert_only_the_file_is_lost(traces: &Traces) {
    traces.assert_one_report(&[WORK]);
    traces.assert_one_warning(&["stuck.json: the file system does not answer"]);
    assert_eq!(traces.saved_calls("good.json", "work"), Some(1));
}

fn a_stuck_save_loses_only_its_file() -> Case {
    let program = |setup| {
        NEXT_SYNC_HANGS.store(true, Relaxed);
        work_and_return(setup);
    };
    Case::new(ONCE, program, |launch| {
        assert_only_the_file_is_lost(&launch.env("TIMETREE_OUT", PATHS).run().with_code(0));
    })
}

fn a_stuck_periodic_save_loses_only_its_file() -> Case {
    let program = |setup: Setup| {
        NEXT_SYNC_HANGS.store(true, Relaxed);
        let _installed = setup.install();
        work();
        stop_at("worked");
    };
    Case::new(&[Setup::ScopedLayer], program, |launch| {
        let launch = launch.env("TIMETREE", "every=1ms");
        let mut child = launch.env("TIMETREE_OUT", PATHS).start();
        child.reach("stuck");
        child.resume();
        assert_only_the_file_is_lost(&child.wait().with_code(0));
    })
}
