//! Every setting, as text and as a method.

use std::{fs, sync::Mutex};

use tracing::{Level, info_span};
use tracing_subscriber::filter::Targets;
use tracing_timetree::{Builder, ClockSource, Nest, ReportOptions, RowKind, blocked};

use crate::{Run, ms, names, silent};

/// Each key with its values, between spaces.
pub const DISPLAY: &[(&str, &str)] = &[
    (
        "view",
        "tree histograms flat callers categories groups threads cforall",
    ),
    ("sort", "first time self calls p99 name"),
    ("min", "off 0.5% 1ns 250us 250µs 1.5ms 2s 1m30s 1h 1d"),
    ("rows", "all 1 100"),
    ("depth", "all 1 100"),
    ("focus", "parse parse@app::syntax"),
    ("percent", "time elapsed"),
    ("recursion", "fold keep"),
    (
        "columns",
        "time+parent+total+self calls+entries+running waiting+elapsed mean+min+max+stddev+latency \
         p50+p90+p99.9 cpu+self_cpu+user+system allocs+self_allocs+bytes+self_bytes+net+peak",
    ),
    ("color", "auto always never"),
    ("width", "auto off 80"),
];

const RECORDING: &[(&str, &str)] = &[
    ("field", "file file@parse"),
    ("nest", "parent stack"),
    ("slow", "off 0ns 100ms"),
    ("slow_field", "file"),
    ("every", "off 10s"),
    ("clock", "auto os"),
    ("max_rows", "1 500000"),
];

pub fn items(values: &[(&str, &str)], switches: &[&str]) -> Vec<String> {
    let mut items = Vec::new();
    for (key, values) in values {
        items.extend(values.split(' ').map(|value| format!("{key}={value}")));
    }
    for key in switches {
        items.extend(["", "=on", "=off"].map(|value| format!("{key}{value}")));
    }
    items
}

#[test]
fn every_value_is_taken() {
    let profile = Run::new(silent()).compile(20);
    for item in items(DISPLAY, &["ascii", "quiet"]) {
        let options: ReportOptions = item.parse().expect(&item);
        let text = profile
            .display(&options.for_stdout().for_stderr())
            .to_string();
        assert!(!text.is_empty() || item.starts_with("quiet"), "{item}");
        drop(silent().with_settings(&item).expect(&item));
    }
    for item in items(RECORDING, &["off", "lines", "cpu", "blocked_trace"]) {
        drop(silent().with_settings(&item).expect(&item));
        item.parse::<ReportOptions>().expect_err(&item);
    }
}

#[test]
fn the_syntax() {
    let options = |text: &str| text.parse::<ReportOptions>().unwrap();
    assert_eq!(
        options(" VIEW = Flat ,, sort=name, sort=time"),
        options("view=flat,sort=time")
    );
    assert_eq!(options("min=1.5 ms"), options("min=1500us"));
    assert_eq!(options(r#"focus="parse""#), options("focus=parse"));
    assert_ne!(options(r#"focus="a{b=1,c=""2""}""#), options(""));
    assert_ne!(options("view=tree,view=flat"), options("view=flat"));
    for bad in ["sort=size", "min=5", "every=0s", "max_rows=0", "nonsense"] {
        let error = silent().with_settings(bad).unwrap_err();
        assert!(error.to_string().contains(bad), "{error}");
    }
}

/// The setting, and the method that stands for it.
pub fn both(settings: &str, method: impl Fn(Builder) -> Builder) -> [Builder; 2] {
    [silent().with_settings(settings).unwrap(), method(silent())]
}

#[test]
fn settings_that_choose_the_rows() {
    let split = ["compile", "parse{file=a}", "parse{file=b}"];
    let cases: [(_, &[&str]); 4] = [
        (both("off", |it| it.with_off(true)), &[]),
        (both("field=file", |it| it.with_field("file")), &split),
        (
            both("field=file@parse", |it| it.with_span_field("file", "parse")),
            &split,
        ),
        (
            both("field=file@lex", |it| it.with_span_field("file", "lex")),
            &["compile", "parse"],
        ),
    ];
    for (builders, expected) in cases {
        for builder in builders {
            assert_eq!(names(&Run::new(builder).compile(20)), expected);
        }
    }
    let syntax = Targets::new().with_target("app::syntax", Level::INFO);
    let profile = Run::new(silent().with_targets(syntax).with_field("file")).compile(20);
    let labels = profile.rows().flat_map(|row| row.labels());
    assert!(labels.eq([("file", "a"), ("file", "b")]) && profile.rows().len() == 2);

    for builder in both("max_rows=1", |it| it.with_max_rows(1)) {
        let profile = Run::new(builder).compile(20);
        assert!(profile.rows().any(|row| row.kind() == RowKind::Overflow));
    }
    for builder in both("lines", |it| it.with_lines(true)) {
        let profile = Run::new(builder).record(|| {
            drop(info_span!("step").entered());
            drop(info_span!("step").entered());
        });
        assert_eq!(profile.rows().len(), 2);
    }
    for builder in both("nest=stack", |it| it.with_nest(Nest::Stack)) {
        let profile = Run::new(builder).record(|| {
            info_span!("outer").in_scope(|| drop(info_span!(parent: None, "root").entered()));
        });
        assert!(profile.get(&["outer", "root"]).is_some());
    }
}

#[test]
fn settings_that_choose_the_clocks() {
    for builder in both("cpu", |it| it.with_cpu(true)) {
        let cpu = Run::new(builder)
            .compile(20)
            .get(&["compile"])
            .unwrap()
            .cpu()
            .unwrap();
        assert!(cpu.self_time() <= cpu.time());
        assert_eq!(cpu.user().is_some(), cpu.system().is_some());
    }
    for builder in both("clock=os", |it| it.with_clock_source(ClockSource::Os)) {
        assert!(builder.layer().handle().is_recording());
    }
}

/// What the writer has by the time that `body` returns.
pub fn written(builder: Builder, body: impl FnOnce(&Run)) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = Run::new(builder.with_writer(Mutex::new(file.reopen().unwrap())));
    body(&run);
    fs::read_to_string(&file).unwrap()
}

#[test]
fn settings_that_write() {
    for builder in both("slow=15ms,slow_field=file", |it| {
        it.with_slow(ms(15)).with_slow_field("file")
    }) {
        let lines = written(builder, |run| drop(run.compile(20)));
        assert_eq!(lines, "parse of a took 20ms\nparse of b took 20ms\n");
    }
    for builder in both("blocked_trace", |it| it.with_blocked_trace(true)) {
        let wait = |run: &Run| info_span!("join").in_scope(|| blocked(|| run.pass(5)));
        let lines = written(builder, |run| drop(run.record(|| wait(run))));
        assert!(lines.starts_with("blocked took 5ms\n"), "{lines}");
    }
    for (settings, has_parse) in [("", true), ("depth=1", false), ("quiet", false)] {
        for builder in both(settings, |it| it.with_report(settings.parse().unwrap())) {
            let report = written(builder, |run| {
                run.compile(20);
                run.handle.finish().unwrap();
            });
            assert_eq!(report.contains("parse"), has_parse, "{report}");
        }
    }
}

#[cfg(feature = "json")]
#[test]
fn every_saves_while_the_program_runs() {
    for builder in both("every=1ms", |it| it.with_every(ms(1))) {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("run.json");
        let run = Run::new(builder.with_output_file(&path));
        run.compile(20);
        let mut looks = (0..30_000).inspect(|_| std::thread::sleep(ms(1)));
        assert!(looks.any(|_| path.exists()));
    }
}
