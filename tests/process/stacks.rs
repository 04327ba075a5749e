//! A thread with 64 KiB of stack, which is half of what musl gives.

use std::{env, process, thread};

use tracing::info_span;

use crate::{
    case::Case,
    child::{Launch, WORK},
    program::*,
    sys,
};

cases! {
    finish_on_a_small_stack,
    drop_and_exit_on_a_small_stack,
    build_record_and_report_on_a_small_stack,
    a_release_build_on_a_small_stack,
}

const STACK_BYTES: usize = 64 << 10;

fn on_a_small_stack(body: impl FnOnce() + Send + 'static) {
    let small = thread::Builder::new().stack_size(STACK_BYTES);
    small.spawn(body).unwrap().join().unwrap();
}

fn reports_in_every_format(launch: Launch) {
    let paths: &[&str] = if cfg!(feature = "export") {
        &[
            "r.csv",
            "r.folded",
            "r.html",
            "r.json",
            "r.pb.gz",
            "r.pftrace",
            "r.prom",
        ]
    } else if cfg!(feature = "json") {
        &["r.json"]
    } else {
        &[]
    };
    // Our own threads must not be as small as the program asks of its own.
    let launch = launch.env("RUST_MIN_STACK", "32768");
    let traces = (launch.env("TIMETREE_OUT", paths.join(":")).run()).with_code(0);
    traces.assert_one_report(&[WORK]);
    assert_eq!(traces.files(), paths);
}

fn finish_on_a_small_stack() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        work();
        let handle = installed.handle.clone();
        on_a_small_stack(move || handle.finish().unwrap());
    };
    Case::new(ONCE, program, reports_in_every_format)
}

fn drop_and_exit_on_a_small_stack() -> Case {
    let program = |setup: Setup| {
        let (_, dispatch) = setup.build(builder());
        tracing::dispatcher::with_default(&dispatch, work);
        match setup {
            Setup::GlobalLayer => on_a_small_stack(|| process::exit(0)),
            _ => on_a_small_stack(|| drop(dispatch)),
        }
    };
    Case::new(EXIT_AND_DROP, program, reports_in_every_format)
}

fn build_record_and_report_on_a_small_stack() -> Case {
    let program = |setup: Setup| {
        on_a_small_stack(move || {
            let installed = setup.install_from(tracing_timetree::builder().with_env());
            for call in 0..100 {
                let _outer = info_span!("outer", odd = call % 2).entered();
                info_span!("inner").in_scope(|| {});
            }
            info_span!("wait").in_scope(|| tracing_timetree::blocked(|| {}));
            installed.handle.finish().unwrap();
        });
    };
    Case::new(ALL, program, |launch| {
        for settings in [
            "",
            "field=odd,cpu,slow=0ns,blocked_trace,view=histograms,view=slowest",
        ] {
            let traces = launch.again().env("TIMETREE", settings).run().with_code(0);
            assert!(traces.stderr().contains("inner "), "{}", traces.stderr());
        }
    })
}

/// `.ci/embedded` builds the library, and names it in the variable `PLUGIN`.
fn a_release_build_on_a_small_stack() -> Case {
    let program = |_| sys::call_in_library(&env::var("PLUGIN").unwrap(), c"run", STACK_BYTES);
    let check = |launch: Launch| {
        for ending in ["exit", "drop", "finish"] {
            let launch = launch.again().env("PLUGIN", env::var_os("PLUGIN").unwrap());
            reports_in_every_format(launch.env("ENDING", ending));
        }
    };
    Case::new(ONCE, program, check).ignored()
}
