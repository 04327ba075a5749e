//! Every subcommand and flag, and the JSON of `check` and `trend`.

use std::fs;

use serde_json::{Value, json};

use super::{DISPLAY, saved};
use crate::{Run, command::Shell, silent};

/// It also has `saved.json`, and two saves of one recording: `earlier.json` and `later.json`.
fn shell() -> Shell {
    let shell = Shell::new();
    fs::write(shell.0.path().join("saved.json"), saved::FILE).unwrap();
    let run = Run::new(silent());
    for (name, millis) in [("earlier.json", 20), ("later.json", 5)] {
        run.compile(millis).save(shell.0.path().join(name)).unwrap();
    }
    shell
}

#[track_caller]
fn assert_json(printed: &[u8], expected: &[(&str, Value)]) {
    let printed: Value = serde_json::from_slice(printed).unwrap();
    for (pointer, value) in expected {
        assert_eq!(printed.pointer(pointer), Some(value), "{pointer}");
    }
}

#[test]
fn show_and_export() {
    let shell = shell();
    for (key, values) in DISPLAY {
        for value in values.split(' ') {
            shell.prints(&format!("show saved.json --{key} {value}"));
        }
    }
    shell.exits(0, "export saved.json -o r.pftrace");
    assert_eq!(
        shell.exits(0, "export saved.json --format perfetto"),
        shell.read("r.pftrace")
    );
}

#[test]
fn since() {
    let shell = shell();
    shell.prints("show later.json --since earlier.json");
    shell.exits(
        0,
        "check later.json --since earlier.json -b compile:time=20ms",
    );
    assert_eq!(
        shell.exits(0, "export later.json --since earlier.json --format folded"),
        b"compile 10000000\ncompile;parse 10000000\n"
    );
    shell.exits(2, "show earlier.json --since later.json");
}

#[test]
fn diff() {
    let shell = shell();
    for flags in [
        "--metric critical",
        "--metric errors",
        "--metric running",
        "--metric entry_max",
        "--metric entry_p99",
        "--focus parse --view flat --strict",
        "--format html",
    ] {
        shell.prints(&format!("diff old.json new.json {flags}"));
    }
}

#[test]
fn check() {
    let shell = shell();
    shell.exits(
        0,
        "check saved.json -b request:errors=1 -b */query:critical=590ms",
    );
    shell.exits(1, "check saved.json -b **/query:entry_max<500ms");
    let printed = shell.exits(
        1,
        "check saved.json -b request:max<1s --strict --format json",
    );
    assert_json(
        &printed,
        &[
            ("/format", json!("timetree-check")),
            ("/version", json!(1)),
            ("/failed", json!(true)),
            ("/strict", json!(true)),
            ("/cut_short", json!(true)),
            ("/doubts/0/kind", json!("cut_short")),
            ("/doubts/1/kind", json!("failures")),
            ("/budgets/0/metric", json!("max")),
            ("/budgets/0/relation", json!("<")),
            ("/budgets/0/limit", json!(1_000_000_000)),
            ("/budgets/0/broken", json!(false)),
            ("/budgets/0/rows/0/path", json!(["request"])),
            ("/budgets/0/rows/0/value", json!(502_000_000)),
        ],
    );
}

#[test]
fn trend() {
    let shell = Shell::new();
    fs::create_dir(shell.0.path().join("runs")).unwrap();
    for index in 0..10 {
        let profile = Run::new(silent()).compile(if index < 5 { 20 } else { 40 });
        profile
            .save(shell.0.path().join(format!("runs/{index}.json")))
            .unwrap();
    }
    shell.prints("trend runs --focus parse --view flat --rows 1 --color never --ascii --width 80");
    assert_json(
        &shell.exits(0, "trend runs --metric mean --order name --format json"),
        &[
            ("/format", json!("timetree-trend")),
            ("/version", json!(1)),
            ("/metric", json!("mean")),
            ("/files/0/total_ns", json!(50_000_000)),
            ("/files/0/interval", json!(false)),
            ("/rows/1/path", json!(["compile", "parse"])),
            ("/rows/1/values/0", json!(20_000_000)),
            ("/rows/1/change/index", json!(5)),
            ("/rows/1/change/new", json!(40_000_000)),
            ("/rows/1/change/change_percent", json!(100.0)),
        ],
    );
}

#[test]
fn watch_needs_a_terminal() {
    let shell = Shell::new();
    shell.prints("watch --help");
    shell.exits(2, "watch old.json");
}
