//! Every setting, as text and as a method.

use std::thread;

use tracing::{dispatcher, info_span};
use tracing_timetree::{Column, ReportOptions, Sort, View};

use super::{DISPLAY, request, requests, serve};
use crate::{
    Run, ms,
    settings::{both, items, written},
    silent,
};

const RECORDING: &[(&str, &str)] = &[
    ("slowest", "0 1000"),
    ("capture", "id id@request all"),
    ("outcome", "status status@request"),
    ("slow_latency", "off 500ms"),
    ("keep", "all 1"),
];

#[test]
fn every_value_is_taken() {
    let profile = requests(silent());
    for item in items(DISPLAY, &[]) {
        let options: ReportOptions = item.parse().expect(&item);
        let text = profile.display(&options).to_string();
        assert!(text.contains("query"), "{item}");
    }
    for item in items(RECORDING, &["adopt", "explain"]) {
        drop(silent().with_settings(&item).expect(&item));
    }
}

#[test]
fn each_setter_is_a_display_setting() {
    let new = ReportOptions::default;
    let columns = [Column::Time, Column::percentile(99.9)];
    for (options, text) in [
        (new().with_views([View::Slowest]), "view=slowest"),
        (new().with_sort(Sort::By(Column::Errors)), "sort=errors"),
        (new().with_columns(columns), "columns=time+p99.9"),
        (new().with_min(ms(1)), "min=1ms"),
        (new().with_min_percent(0.5), "min=0.5%"),
        (new().with_rows(3), "rows=3"),
        (new().with_depth(2), "depth=2"),
        (new().with_focus("query"), "focus=query"),
        (new().with_percent_of_elapsed(true), "percent=elapsed"),
        (new().with_recursion_folded(false), "recursion=keep"),
        (new().with_color(true), "color=always"),
        (new().with_width(80), "width=80"),
        (new().with_findings(false), "findings=off"),
        (new().with_ascii(true), "ascii"),
    ] {
        assert_eq!(text.parse(), Ok(options), "{text}");
    }
}

#[test]
fn settings_that_choose_the_kept_calls() {
    for builder in both("slowest=2", |it| it.with_slowest(2)) {
        assert_eq!(request(&requests(builder)).slowest().count(), 2);
    }
    for builder in both("explain=off", |it| it.with_explain(false)) {
        let profile = requests(builder);
        assert_eq!(request(&profile).slowest().count(), 0);
        assert_eq!(request(&profile).own_latency(), None);
    }
    for builders in [
        both("capture=id", |it| it.with_capture("id")),
        both("capture=id@request", |it| {
            it.with_span_capture("id", "request")
        }),
    ] {
        for profile in builders.map(requests) {
            let slowest = request(&profile).slowest().next().unwrap();
            assert!(slowest.fields().eq([("id", "7")]));
        }
    }
}

#[test]
fn outcomes_are_shown() {
    for builders in [
        both("outcome=status", |it| it.with_outcome("status")),
        both("outcome=status@request", |it| {
            it.with_span_outcome("status", "request")
        }),
    ] {
        for profile in builders.map(requests) {
            assert!(profile.to_string().contains("status=500"), "{profile}");
        }
    }
}

#[test]
fn a_slow_latency_gets_a_line() {
    for builder in both("slow_latency=501ms", |it| it.with_slow_latency(ms(501))) {
        let lines = written(builder, |run| drop(serve(run)));
        assert!(lines.starts_with("request took 502"), "{lines}");
        assert_eq!(lines.lines().count(), 1, "{lines}");
    }
}

#[test]
fn a_worker_is_adopted() {
    for builder in both("adopt", |it| it.with_adopt(true)) {
        let run = Run::new(builder);
        let work =
            || dispatcher::with_default(&run.dispatch, || drop(info_span!("item").entered()));
        let profile = run.record(|| {
            let _batch = info_span!("batch").entered();
            thread::scope(|scope| scope.spawn(work).join().unwrap());
        });
        assert!(profile.get(&["batch", "item"]).is_some());
    }
}

#[cfg(feature = "json")]
#[test]
fn a_save_can_be_named_by_its_time() {
    for builder in both("keep=1", |it| it.with_keep(1)) {
        let directory = tempfile::tempdir().unwrap();
        let run = Run::new(builder.with_output_file(directory.path().join("{time}.json")));
        serve(&run);
        run.handle.finish().unwrap();
        let mut files = directory.path().read_dir().unwrap();
        let name = files.next().unwrap().unwrap().file_name();
        assert!(name.to_str().unwrap().ends_with("Z.json"), "{name:?}");
    }
}
