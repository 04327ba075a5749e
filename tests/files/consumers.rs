//! Each format in the program that it is meant for. `.ci/consumers` installs those and runs these.

use std::{collections::HashSet, process::Command};

use serde_json::Value;
use tracing_timetree::{Format, Profile, Row};

use crate::support::*;

/// Saves `profile` as `file`, and gives that to a program as its last argument.
fn open_with(profile: &Profile, file: &str, program: &str, arguments: &[&str]) -> String {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(file);
    profile.save(&path).unwrap();
    let output = (Command::new(program).args(arguments).arg(path).output())
        .unwrap_or_else(|error| panic!("{program}: {error}"));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// `script` prints a JSON list.
pub fn python(profile: &Profile, file: &str, script: &str) -> Vec<Value> {
    serde_json::from_str(&open_with(profile, file, "python3", &["-c", script])).unwrap()
}

fn profiles() -> [Profile; 4] {
    [
        fixture(),
        explained(),
        hostile(),
        load(&document(Vec::new())),
    ]
}

fn self_nanos(profile: &Profile) -> u128 {
    profile.rows().map(|row| row.self_time().as_nanos()).sum()
}

#[test]
#[ignore = "needs jq"]
fn jq_adds_up_self_and_loses_no_digit() {
    for profile in profiles() {
        let sum = open_with(&profile, "p.json", "jq", &["[.rows[].self_ns] | add // 0"]);
        assert_eq!(sum.trim(), self_nanos(&profile).to_string());

        let rewritten = open_with(&profile, "p.json", "jq", &["--sort-keys", "."]);
        let reread = Profile::read(rewritten.as_bytes()).unwrap();
        assert_eq!(text(&reread, Format::Json), text(&profile, Format::Json));
    }
}

fn pprof(profile: &Profile, options: &[&str]) -> String {
    let arguments = [&["tool", "pprof", "-nodefraction=0"], options].concat();
    open_with(profile, "p.pb.gz", "go", &arguments)
}

#[test]
#[ignore = "needs go"]
fn pprof_shows_our_totals_and_a_function_per_key() {
    for profile in [fixture(), hostile()] {
        let top = pprof(&profile, &["-top", "-unit=ns"]);
        assert!(top.contains("Type: wall"), "{top}");
        assert!(
            top.contains(&format!("100% of {}ns total", self_nanos(&profile))),
            "{top}"
        );
        let keys: HashSet<_> = profile
            .rows()
            .map(|row| (row.key(), row.location()))
            .collect();
        let functions = top
            .lines()
            .skip_while(|line| !line.contains("flat%"))
            .skip(1);
        assert_eq!(functions.count(), keys.len(), "{top}");
    }
    assert!(pprof(&hostile(), &["-top"]).contains(" Vec<T>::push{…}\n"));
}

#[test]
#[ignore = "needs go"]
fn pprof_adds_up_stacks_for_every_sample_type() {
    for (sample_type, unit, own, with_descendants) in [
        ("wall", "ms", "100ms", "1800ms"),
        ("calls", "minimum", "2", "133"),
        ("cpu", "ms", "90ms", "370ms"),
        ("alloc_objects", "minimum", "10", "30"),
        ("alloc_space", "B", "4096B", "8192B"),
    ] {
        let top = pprof(
            &fixture(),
            &["-top", "-sample_index", sample_type, "-unit", unit],
        );
        let line = top.lines().find(|line| line.ends_with(" compile")).unwrap();
        let cells: Vec<_> = line.split_whitespace().collect();
        assert_eq!((cells[0], cells[3]), (own, with_descendants), "{top}");
    }
}

#[test]
#[ignore = "needs go"]
fn pprof_shows_where_the_latency_went() {
    let options = [
        "-top",
        "-sample_index=latency",
        "-unit=ms",
        "-focus=request",
    ];
    let top = pprof(&explained(), &options);
    for (name, own, with_descendants) in
        [(" request", "66ms", "750ms"), (" search", "630ms", "630ms")]
    {
        let line = top
            .lines()
            .find(|line| line.ends_with(name) && line.contains('%'))
            .unwrap();
        let cells: Vec<_> = line.split_whitespace().collect();
        assert_eq!((cells[0], cells[3]), (own, with_descendants), "{top}");
    }
}

const READ_CSV: &str = "
import csv, json, sys
with open(sys.argv[1], newline='', encoding='utf-8') as file:
    print(json.dumps(list(csv.DictReader(file, strict=True))))
";

#[test]
#[ignore = "needs python3"]
fn python_reads_every_csv_row_and_finds_no_formula() {
    for profile in profiles() {
        let lines = python(&profile, "p.csv", READ_CSV);
        let paths: HashSet<_> = lines.iter().map(|line| line["path"].as_str()).collect();
        assert_eq!([lines.len(), paths.len()], [profile.rows().len(); 2]);
        for (line, row) in lines.iter().zip(profile.rows()) {
            assert_eq!(line["calls"], row.calls().to_string());
            for (column, time) in [
                ("time_ns", row.time()),
                ("self_ns", row.self_time()),
                ("waiting_ns", row.waiting()),
                ("total_ns", profile.total()),
            ] {
                assert_eq!(line[column], time.as_nanos().to_string());
            }
            for column in ["path", "name", "labels", "target", "location"] {
                let cell = line[column].as_str().unwrap();
                assert!(
                    !cell.starts_with(['=', '+', '-', '@', '\t', '\r']),
                    "{cell}"
                );
            }
        }
    }
}

const READ_METRICS: &str = "
import json, sys
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse
with open(sys.argv[1], newline='', encoding='utf-8') as file:
    print(json.dumps([s._asdict() for family in parse(file.read()) for s in family.samples]))
";

#[test]
#[ignore = "needs python3 with prometheus-client"]
fn prometheus_reads_a_series_per_folded_row_up_to_the_cap() {
    let parts = HOSTILE_NAMES.chunks(30).map(hostile_with);
    for profile in profiles().into_iter().chain(parts) {
        let rows = profile.folded().rows().len();
        // Only what has ended, as in the export.
        let ended = profile.since(&load(&with(document(Vec::new()), "resets", 9.into())));
        let samples = python(&profile, "p.prom", READ_METRICS);
        let total = |name: &str| -> f64 {
            let series: Vec<_> = samples
                .iter()
                .filter(|sample| sample["name"] == name)
                .collect();
            assert!((rows.min(301)..=rows).contains(&series.len()), "{name}");
            series
                .iter()
                .map(|sample| sample["value"].as_f64().unwrap())
                .sum()
        };
        let agrees = |name: &str, of: fn(Row) -> f64| {
            let ours: f64 = ended.rows().map(of).sum();
            assert!((total(name) - ours).abs() <= ours * 1e-12, "{name}");
        };
        agrees("timetree_latency_seconds_count", |row| row.calls() as f64);
        agrees("timetree_cancelled_calls_total", |row| {
            row.cancelled() as f64
        });
        if ended.rows().any(|row| row.errors() > 0) {
            agrees("timetree_errors_total", |row| row.errors() as f64);
        }
        agrees("timetree_entry_seconds_count", |row| row.entries() as f64);
        agrees("timetree_entry_seconds_sum", |row| {
            row.entry_time().sum().as_secs_f64()
        });
        agrees("timetree_self_seconds_total", |row| match row.running() {
            0 => row.self_time().as_secs_f64(),
            _ => row.entry_time().sum().as_secs_f64(),
        });
    }
}
