//! `TIMETREE`, `TIMETREE_FILTER` and the variables for colour.

use std::{ffi::OsStr, io, os::unix::ffi::OsStrExt};

use tracing::{debug_span, info_span, trace_span};

use crate::{
    case::Case,
    child::{Launch, Traces, WORK},
    program::*,
};

cases! {
    a_bad_setting_warns_once_and_the_rest_applies,
    a_setting_that_is_not_text_warns_in_text,
    empty_variables_are_unset_ones,
    a_builder_reads_no_environment_by_itself,
    off_records_prints_and_saves_nothing,
    every_without_a_file_warns,
    the_filter_chooses_spans,
    a_bad_directive_warns_once_and_the_rest_applies,
    redirected_output_has_no_colour,
    clicolor_force_colours_redirected_output,
    no_color_beats_clicolor_force,
    a_writer_is_not_taken_for_a_terminal,
}

fn a_bad_setting_warns_once_and_the_rest_applies() -> Case {
    Case::new(ALL, work_and_return, |launch| {
        let launch = launch.env("TIMETREE", "sort=size, columns=calls");
        let traces = launch.run().with_code(0);
        traces.assert_one_warning(&["TIMETREE:", "`sort=size`", "time, self, calls"]);
        traces.assert_one_report(&["work | 1"]);
    })
}

fn a_setting_that_is_not_text_warns_in_text() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        let settings = OsStr::from_bytes(b"\xff\x1b[31m\nred,columns=calls");
        let traces = launch.env("TIMETREE", settings).run().with_code(0);
        traces.assert_one_warning(&["red", "no such setting"]);
        traces.assert_one_report(&["work | 1"]);
        assert!(!has_colour(&traces));
    })
}

fn empty_variables_are_unset_ones() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        let names = ["TIMETREE", "TIMETREE_FILTER", "TIMETREE_OUT"];
        let launch = (names.iter()).fold(launch, |launch, name| launch.env(name, ""));
        let traces = launch.run().with_code(0);
        traces.assert_one_report(&[WORK]);
        assert_eq!((traces.warnings(), traces.files()), (vec![], vec![]));
    })
}

fn a_builder_reads_no_environment_by_itself() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(tracing_timetree::builder());
        work();
    };
    Case::new(ONCE, program, |launch| {
        let launch = launch.env("TIMETREE", "off").env("TIMETREE_FILTER", "off");
        let traces = launch.env("TIMETREE_OUT", "run.json").run().with_code(0);
        assert_eq!((traces.reports(), traces.files()), (1, vec![]));
    })
}

fn off_records_prints_and_saves_nothing() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        work();
        assert!(!installed.handle.is_recording());
        assert_eq!(installed.handle.snapshot().rows().count(), 0);
    };
    Case::new(ALL, program, |launch| {
        let launch = launch.env("TIMETREE", "every=1ms,off");
        let traces = launch.env("TIMETREE_OUT", "run.json").run().with_code(0);
        assert_eq!((traces.stderr(), traces.files()), (String::new(), vec![]));
    })
}

fn every_without_a_file_warns() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        let traces = launch.env("TIMETREE", "every=1s").run().with_code(0);
        traces.assert_one_warning(&["`every`", "TIMETREE_OUT"]);
        traces.assert_one_report(&[WORK]);
    })
}

fn work_at_three_levels(setup: Setup) {
    let _installed = setup.install();
    let _request = info_span!("request").entered();
    let _plan = debug_span!("plan").entered();
    trace_span!(target: "db", "query").in_scope(|| pass_millis(5));
}

const REQUEST_AND_QUERY: &[&str] = &["request | 5.000 ms | 1", "query | 5.000 ms | 1"];

fn the_filter_chooses_spans() -> Case {
    Case::new(ALL, work_at_three_levels, |launch| {
        let launch = launch.env("TIMETREE_FILTER", "info,db=trace");
        let traces = launch.run().with_code(0);
        traces.assert_one_report(REQUEST_AND_QUERY);
        assert_eq!(traces.warnings().len(), 0);
    })
}

fn a_bad_directive_warns_once_and_the_rest_applies() -> Case {
    Case::new(GLOBAL, work_at_three_levels, |launch| {
        let launch = launch.env("TIMETREE_FILTER", "info,h2=loud,db=trace");
        let traces = launch.run().with_code(0);
        traces.assert_one_warning(&["TIMETREE_FILTER:", "`h2=loud`", "debug or trace"]);
        traces.assert_one_report(REQUEST_AND_QUERY);
    })
}

fn has_colour(traces: &Traces) -> bool {
    assert_eq!(traces.reports(), 1);
    traces.stderr().contains('\x1b')
}

fn is_coloured_when_forced(launch: Launch) -> bool {
    has_colour(&launch.env("CLICOLOR_FORCE", "1").run().with_code(0))
}

fn redirected_output_has_no_colour() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        assert!(!has_colour(&launch.env("TERM", "xterm").run().with_code(0)));
    })
}

fn clicolor_force_colours_redirected_output() -> Case {
    Case::new(EXIT_AND_DROP, work_and_return, |launch| {
        assert!(is_coloured_when_forced(launch));
    })
}

fn no_color_beats_clicolor_force() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        assert!(!is_coloured_when_forced(launch.env("NO_COLOR", "1")));
    })
}

fn a_writer_is_not_taken_for_a_terminal() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(builder().with_writer(io::stderr));
        work();
    };
    Case::new(ONCE, program, |launch| {
        assert!(!is_coloured_when_forced(launch));
    })
}
