//! Settings that match nothing. Each needs a process of its own, where no other span has been seen.

use tracing::{field::Empty, info_span};

use crate::{case::Case, program::*};

cases! {
    a_filter_that_matches_nothing_says_what_is_close,
    a_field_that_matches_nothing_says_what_is_close,
    settings_that_match_say_nothing,
    a_run_without_spans_blames_no_setting,
}

fn serve(setup: Setup) {
    let _installed = setup.install();
    let request = info_span!(target: "shop::web", "request", route = "/", status = Empty).entered();
    request.record("status", 200);
}

fn a_filter_that_matches_nothing_says_what_is_close() -> Case {
    Case::new(ALL, serve, |launch| {
        for (filter, words) in [
            ("warning", ["`warning`", "did you mean `warn`?"]),
            ("warn", ["`warn`", "let no span through"]),
            ("info,shop::wbe=trace", ["`shop::wbe`", "`shop::web`"]),
            ("billing", ["`billing`", "crates are `shop`"]),
        ] {
            let traces = launch.again().env("TIMETREE_FILTER", filter).run();
            traces.with_code(0).assert_one_warning(&words);
        }
    })
}

fn a_field_that_matches_nothing_says_what_is_close() -> Case {
    Case::new(ONCE, serve, |launch| {
        for (settings, words) in [
            ("field=rout", ["`field=rout`", "did you mean `route`?"]),
            ("capture=id", ["`capture=id`", "are `route`, `status`"]),
            ("capture=all@reqest", ["matched no span", "`request`"]),
            ("outcome=state", ["`outcome=state`", "`status`"]),
            (
                "slow=1s,slow_field=Route",
                ["`slow_field=Route`", "`route`"],
            ),
            ("field=status", ["had no value", "`outcome=status`"]),
        ] {
            let traces = launch.again().env("TIMETREE", settings).run();
            traces.with_code(0).assert_one_warning(&words);
        }
    })
}

fn settings_that_match_say_nothing() -> Case {
    Case::new(ALL, serve, |launch| {
        let launch = launch.env("TIMETREE", "field=route,capture=all,outcome=status@request");
        let traces = launch
            .env("TIMETREE_FILTER", "shop,h2=off")
            .run()
            .with_code(0);
        assert_eq!((traces.reports(), traces.warnings()), (1, vec![]));
    })
}

fn a_run_without_spans_blames_no_setting() -> Case {
    let program = |setup: Setup| drop(setup.install());
    Case::new(ALL, program, |launch| {
        let launch = launch
            .env("TIMETREE", "field=route")
            .env("RUST_LOG", "warn");
        let traces = launch.env("TIMETREE_FILTER", "shop").run().with_code(0);
        assert_eq!((traces.reports(), traces.warnings()), (0, vec![]));
    })
}
