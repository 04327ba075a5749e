//! The log with and without us, for each set of layers and each place that we can have among them.

use std::env;

use tracing_subscriber::{Layer, filter::LevelFilter, fmt, prelude::*, registry, reload};
use tracing_timetree::filter;

use crate::{
    case::Case,
    child::{Launch, Traces},
    loggers::layer,
    program::{ONCE, Setup},
    script::{self, AFTER_QUESTION, LOG_ANSWER, LOG_ARGUMENT, REQUESTS},
};

cases! {
    added_last_we_change_nothing_and_see_every_span,
    beside_a_global_filter_we_change_nothing,
    added_earlier_we_change_no_line_and_see_every_span,
    beneath_layers_that_we_cannot_ask_we_change_nothing,
    switched_off_we_change_nothing,
    with_our_filter_we_change_nothing,
    under_reload_or_and_then_no_line_is_lost_or_added,
    with_no_logger_only_errors_are_evaluated,
}

/// Each judges a callsite once, by its level.
const BY_LEVEL: &[&str] = &[
    "fmt:level",
    "fmt:info",
    "fmt:reload",
    "fmt:level otel:level",
];
const OTHER_PER_LAYER: &[&str] = &[
    "fmt:info,hosts=debug",
    "fmt:function",
    "fmt:level fmt:debug",
    "fmt:level otel:debug",
    "fmt",
];
const DYNAMIC: &[&str] = &[
    "fmt:info,[handler]=debug",
    "fmt:warn,[handler{id=1}]=debug",
    "fmt:level none",
];
const GLOBAL: &[&str] = &[
    "global:level fmt",
    "fmt global:level",
    "global:info fmt",
    "global:info,[handler]=debug fmt",
    "global:reload fmt",
    "global:debug fmt:level",
    "fmt:level global:debug",
    "global:info otel:level",
];

fn program(_: Setup) {
    let (layers, place) = (env::var("LAYERS").unwrap(), env::var("PLACE").unwrap());
    let ours = tracing_timetree::layer;
    let filtered = || ours().with_filter(filter(LevelFilter::INFO));
    let finished = || fmt().without_time().with_ansi(false).finish();
    let r = registry;
    match (&layers.split_whitespace().collect::<Vec<_>>()[..], &*place) {
        ([], "last") => r().with(ours()).init(),
        ([], "boxed") => r().with(ours().boxed()).init(),
        (["finish"], "absent") => finished().init(),
        (["finish"], "last") => finished().with(ours()).init(),
        (["finish"], "filtered last") => {
            let filtered = ours().with_filter(filter(LevelFilter::INFO));
            finished().with(filtered).init();
        }
        ([a], "absent") => r().with(layer(a)).init(),
        ([a], "last") => r().with(layer(a)).with(ours()).init(),
        ([a], "optional") => r().with(layer(a)).with(Some(ours())).init(),
        ([a], "first") => r().with(ours()).with(layer(a)).init(),
        ([a], "boxed") => r().with(layer(a)).with(ours().boxed()).init(),
        ([a], "vec") => r().with(vec![ours().boxed(), layer(a)]).init(),
        ([a], "filtered first") => r().with(filtered()).with(layer(a)).init(),
        ([a], "filtered last") => {
            let filtered = ours().with_filter(filter(LevelFilter::INFO));
            r().with(layer(a)).with(filtered).init();
        }
        ([a], "and_then first") => r().with(filtered().and_then(layer(a))).init(),
        ([a], "and_then last") => r().with(layer(a).and_then(filtered())).init(),
        ([a], "reload first") => r().with(reloadable(filtered())).with(layer(a)).init(),
        ([a], "reload last") => {
            let filtered = ours().with_filter(filter(LevelFilter::INFO));
            r().with(layer(a)).with(reloadable(filtered)).init();
        }
        ([a, b], "absent") => r().with(layer(a)).with(layer(b)).init(),
        ([a, b], "last") => r().with(layer(a)).with(layer(b)).with(ours()).init(),
        ([a, b], "between") => r().with(layer(a)).with(ours()).with(layer(b)).init(),
        ([a, b], "first") => r().with(ours()).with(layer(a)).with(layer(b)).init(),
        ([a, b], "vec, then more") => {
            let all = vec![ours().boxed(), layer(a)];
            r().with(all).with(layer(b)).init();
        }
        _ => panic!("no place {place} among {layers}"),
    }
    script::HAS_LAYERS.store(true, std::sync::atomic::Ordering::Relaxed);
    script::run();
}

fn reloadable<L, S>(layer: L) -> reload::Layer<L, S> {
    reload::Layer::new(layer).0
}

/// How much of the program's output must be as it is without us.
#[derive(Clone, Copy)]
enum Same {
    All,
    /// `tracing` gives no way to learn the level of the layers above us, so `log` keeps ours.
    AllButLogsLevel,
    /// Without us, some filters lose the line that follows a question. With us, that may stay.
    LoggedLines,
}

impl Same {
    fn covers(self, line: &str) -> bool {
        let is_about_level = line.starts_with(LOG_ARGUMENT) || line.contains("its level is");
        let is_own = line.starts_with("evaluated") || line.contains(" says ");
        match self {
            Self::All => true,
            Self::AllButLogsLevel => !is_about_level,
            Self::LoggedLines => !is_own && !line.contains(AFTER_QUESTION),
        }
    }
}

fn run(launch: &Launch, layers: &str, place: &str, settings: &str) -> Traces {
    let launch = launch.again().env("LAYERS", layers).env("PLACE", place);
    let launch = launch.env("TIMETREE", settings);
    launch.env("TIMETREE_OUT", "run.json").run().with_code(0)
}

/// Runs each place that exists among these layers. Returns the runs with us.
fn compare(
    launch: &Launch,
    layers: &str,
    places: &[&str],
    settings: &str,
    same: Same,
) -> Vec<Traces> {
    let lines = |traces: &Traces| -> Vec<String> {
        let stdout = traces.stdout();
        let covered = stdout.lines().filter(|line| same.covers(line));
        covered.map(str::to_owned).collect()
    };
    let after_questions = |traces: &Traces| traces.stdout().matches(AFTER_QUESTION).count();
    let without = run(launch, layers, "absent", "");
    let expected = lines(&without);
    assert!(expected.iter().any(|line| line.contains("handler")));

    let exists = |place: &&&str| match **place {
        "last" => true,
        "first" => layers != "finish",
        "between" | "vec, then more" => layers.contains(' '),
        "filtered last" => !layers.contains(' '),
        _ => !layers.contains(' ') && layers != "finish",
    };
    let check = |place: &&str| {
        let traces = run(launch, layers, place, settings);
        let found = lines(&traces);
        let differs = (0..=expected.len()).find(|&at| found.get(at) != expected.get(at));
        if let Some(at) = differs {
            let (found, expected) = (found.get(at), expected.get(at));
            panic!("{place} among {layers}, line {at}: {found:?}, and without us {expected:?}");
        }
        assert!(after_questions(&traces) >= after_questions(&without));
        traces
    };
    places.iter().filter(exists).map(check).collect()
}

#[track_caller]
fn assert_all_have(row: &str, runs: Vec<Traces>, layers: &str) {
    for traces in runs {
        let calls = traces.saved_calls("run.json", row);
        assert_eq!(calls, Some(REQUESTS), "{layers}\n{}", traces.stderr());
    }
}

fn added_last_we_change_nothing_and_see_every_span() -> Case {
    Case::new(ONCE, program, |launch| {
        for layers in [BY_LEVEL, OTHER_PER_LAYER, DYNAMIC].concat() {
            let runs = compare(&launch, layers, &["last", "optional"], "", Same::All);
            assert_all_have("request", runs, layers);
        }
    })
}

fn beside_a_global_filter_we_change_nothing() -> Case {
    Case::new(ONCE, program, |launch| {
        for layers in [GLOBAL, &["finish"]].concat() {
            let places = ["first", "between", "last"];
            for traces in compare(&launch, layers, &places, "", Same::All) {
                assert!(traces.stderr().contains("handler"), "{layers}");
            }
        }
    })
}

fn added_earlier_we_change_no_line_and_see_every_span() -> Case {
    Case::new(ONCE, program, |launch| {
        let places = ["first", "between", "boxed", "vec", "vec, then more"];
        for layers in BY_LEVEL {
            let runs = compare(&launch, layers, &places[..4], "", Same::AllButLogsLevel);
            assert_all_have("request", runs, layers);
        }
        for layers in [BY_LEVEL, OTHER_PER_LAYER].concat() {
            let runs = compare(&launch, layers, &places, "", Same::LoggedLines);
            assert_all_have("request", runs, layers);
        }
    })
}

fn beneath_layers_that_we_cannot_ask_we_change_nothing() -> Case {
    Case::new(ONCE, program, |launch| {
        for layers in DYNAMIC {
            for traces in compare(&launch, layers, &["first", "between"], "", Same::All) {
                assert!(traces.stderr().contains("handler"), "{layers}");
            }
        }
    })
}

fn switched_off_we_change_nothing() -> Case {
    Case::new(ONCE, program, |launch| {
        for layers in [BY_LEVEL, OTHER_PER_LAYER, DYNAMIC, GLOBAL, &["finish"]].concat() {
            let places = ["first", "between", "last", "boxed"];
            for traces in compare(&launch, layers, &places, "off", Same::All) {
                assert_eq!((traces.stderr(), traces.files()), (String::new(), vec![]));
            }
        }
    })
}

fn with_our_filter_we_change_nothing() -> Case {
    Case::new(ONCE, program, |launch| {
        for layers in ["fmt", "fmt:level", "fmt:reload", "fmt:debug", "finish"] {
            let mut runs = compare(&launch, layers, &["filtered last"], "", Same::All);
            let same = Same::AllButLogsLevel;
            runs.extend(compare(&launch, layers, &["filtered first"], "", same));
            assert_all_have("handler", runs, layers);
        }
    })
}

fn under_reload_or_and_then_no_line_is_lost_or_added() -> Case {
    Case::new(ONCE, program, |launch| {
        for layers in ["fmt", "fmt:level", "fmt:debug"] {
            let runs = compare(&launch, layers, &["reload last"], "", Same::All);
            assert_all_have("handler", runs, layers);
            let places = ["reload first", "and_then first", "and_then last"];
            let runs = compare(&launch, layers, &places, "", Same::LoggedLines);
            assert_all_have("handler", runs, layers);
        }
    })
}

fn with_no_logger_only_errors_are_evaluated() -> Case {
    Case::new(ONCE, program, |launch| {
        for place in ["last", "boxed"] {
            let traces = run(&launch, "", place, "");
            let stdout = traces.stdout();
            assert!(
                !stdout.contains("evaluated") && !stdout.contains("true"),
                "{stdout}"
            );
            assert!(stdout.contains(&format!("{LOG_ANSWER} its level is ERROR")));
            assert!(traces.stderr().contains("(failed)"));
            assert_all_have("request", vec![traces], place);
        }
    })
}
