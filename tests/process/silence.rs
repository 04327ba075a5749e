//! A run that has nothing to show says why, in one line.

use tracing::{debug_span, info_span};
use tracing_subscriber::{
    filter::{LevelFilter, dynamic_filter_fn},
    fmt,
    prelude::*,
    registry,
};

use crate::{case::Case, program::*};

cases! {
    each_filter_is_named,
    a_subscriber_that_was_never_installed,
    spans_that_never_ran,
    a_long_run_without_spans,
}

fn each_filter_is_named() -> Case {
    let program = |_| {
        let ours = tracing_timetree::layer();
        match &*std::env::var("FILTER").unwrap() {
            "global" => registry().with(LevelFilter::INFO).with(ours).init(),
            "per layer" => registry().with(ours.with_filter(LevelFilter::INFO)).init(),
            "ours" => {
                let filter = tracing_timetree::filter(LevelFilter::INFO);
                registry().with(ours.with_filter(filter)).init();
            }
            "above" => {
                let filter = dynamic_filter_fn(|site, _| *site.level() <= LevelFilter::INFO);
                let filter = filter.with_max_level_hint(LevelFilter::INFO);
                let optional = None::<fmt::Layer<_>>;
                let logging = registry().with(ours).with(fmt::layer().with_filter(filter));
                logging.with(optional).init();
            }
            _ => registry().with(ours).init(),
        }
        debug_span!("request").in_scope(|| {});
    };
    Case::new(ONCE, program, |launch| {
        for (filter, variable, words) in [
            ("global", None, ["a filter at INFO", "with_filter"]),
            (
                "global",
                Some("RUST_LOG"),
                ["`RUST_LOG=info`", "with_filter"],
            ),
            ("per layer", None, ["the layer's own filter", "Take it off"]),
            ("ours", None, ["`filter(INFO)`", "Take the filter off"]),
            ("above", None, ["a filter at INFO", "layer())` last"]),
            (
                "none",
                Some("TIMETREE_FILTER"),
                ["TIMETREE_FILTER: `info`", "at DEBUG"],
            ),
        ] {
            let mut launch = launch.again().env("FILTER", filter);
            if let Some(variable) = variable {
                launch = launch.env(variable, "info");
            }
            launch.run().with_code(0).assert_one_warning(&words);
        }
    })
}

fn a_subscriber_that_was_never_installed() -> Case {
    let program = |_| {
        let _forgotten = registry().with(tracing_timetree::layer());
        work();
    };
    Case::new(ONCE, program, |launch| {
        let traces = launch.run().with_code(0);
        traces.assert_one_warning(&["never installed", "`init`"]);
    })
}

fn spans_that_never_ran() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        match &*std::env::var("CAUSE").unwrap() {
            "pause" => {
                installed.handle.pause();
                work();
            }
            "reset" => {
                work();
                installed.handle.reset();
            }
            _ => drop(info_span!("idle")),
        }
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        for cause in ["pause", "reset", "none was entered"] {
            let traces = launch.again().env("CAUSE", cause).run().with_code(0);
            traces.assert_one_warning(&[cause]);
        }
    })
}

fn a_long_run_without_spans() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        pass_millis(1_000);
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        let traces = launch.run().with_code(0);
        traces.assert_one_warning(&["no span was recorded", "made none"]);
    })
}
