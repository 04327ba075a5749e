//! A host loads the library of `tests/embedded`, which sets us up, and unloads it again.
//!
//! `.ci/embedded` builds the library, and names it in the variable `PLUGIN`.

use std::{env, thread, time::Duration};

use crate::{
    case::Case,
    child::{Launch, WORK},
    program::*,
    sys,
};

cases! {
    unloading_gives_one_report,
    our_threads_outlive_the_unloading,
    a_library_takes_no_signal_unless_asked_to,
    #[cfg(feature = "signals")]
    signals_outlive_the_unloading,
}

fn load_run_and_unload(_: Setup) {
    sys::call_in_library(&env::var("PLUGIN").unwrap(), c"run", 2 << 20);
    // A thread of ours that has lost its code crashes as soon as it wakes.
    thread::sleep(Duration::from_millis(1_500));
    stop_at("unloaded");
}

fn start(launch: Launch) -> crate::child::Child {
    let plugin = env::var_os("PLUGIN").expect("`.ci/embedded` runs this test");
    let child = launch.env("PLUGIN", plugin).start();
    child.reach("unloaded");
    child
}

fn unloading_gives_one_report() -> Case {
    let check = |launch: Launch| {
        for ending in ["exit", "drop", "finish"] {
            let mut child = start(launch.again().env("ENDING", ending));
            child.resume();
            child.wait().with_code(0).assert_one_report(&[WORK]);
        }
    };
    Case::new(ONCE, load_run_and_unload, check).ignored()
}

fn our_threads_outlive_the_unloading() -> Case {
    let check = |launch: Launch| {
        let launch = launch.env("TIMETREE", "every=1ms,slow=1ms");
        let mut child = start(launch.env("TIMETREE_OUT", "r.json:r.pb.gz"));
        child.resume();
        let traces = child.wait().with_code(0);
        traces.assert_one_report(&[WORK]);
        assert!(traces.stderr().starts_with("work took 10ms\n"));
        assert_eq!(traces.files(), ["r.json", "r.pb.gz"]);
    };
    Case::new(ONCE, load_run_and_unload, check).ignored()
}

fn a_library_takes_no_signal_unless_asked_to() -> Case {
    let check = |launch: Launch| {
        let child = start(launch);
        child.signal(libc::SIGTERM);
        assert_eq!(child.wait().by_signal(libc::SIGTERM).stderr(), "");
    };
    Case::new(ONCE, load_run_and_unload, check).ignored()
}

#[cfg(feature = "signals")]
fn signals_outlive_the_unloading() -> Case {
    let check = |launch: Launch| {
        for (settings, reports) in [("", 1), ("off", 0)] {
            let child = start(launch.again().env("SIGNALS", "").env("TIMETREE", settings));
            child.signal(libc::SIGTERM);
            assert_eq!(child.wait().by_signal(libc::SIGTERM).reports(), reports);
        }
    };
    Case::new(ONCE, load_run_and_unload, check).ignored()
}
