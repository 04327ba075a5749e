//! Under a limit on memory the command works, or names the limit. It never aborts.

use std::{fs, process::Command};

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::{Value, json};

use crate::workspace::{Ending, Workspace, assert_has};

pub const LIMIT_KIB: u64 = 96 * 1024;
pub const SHORTAGE: &str =
    "not enough memory: this needs more than the limit of 96 MiB (ulimit -v)";

fn run_within_limit(workspace: &Workspace, words: &str) -> Assert {
    Command::new("sh")
        .args(["-c", &format!(r#"ulimit -v {LIMIT_KIB} && exec "$0" "$@""#)])
        .arg(env!("CARGO_BIN_EXE_timetree"))
        .args(words.split(' '))
        .current_dir(workspace.path(""))
        .assert()
}

fn row(name: &str) -> Value {
    json!({"name": name, "calls": 1, "time_ns": 1, "self_ns": 1})
}

fn file_of(rows: impl Iterator<Item = Value>) -> String {
    let rows: Vec<Value> = rows.collect();
    json!({"format": "timetree", "version": 1, "total_ns": 1, "rows": rows}).to_string()
}

fn many_rows(count: usize) -> String {
    file_of((0..count).map(|number| row(&number.to_string())))
}

/// The reader sees no trouble coming, since it is a single row.
pub fn many_labels() -> String {
    let labels = r#"["k","v"],"#.repeat(1_500_000);
    file_of([row("a")].into_iter()).replace(
        r#""name""#,
        &format!(r#""labels":[{labels}["k","v"]],"name""#),
    )
}

#[test]
fn every_command_names_the_limit() {
    let workspace = Workspace::new();
    workspace.write("labels.json", many_labels());
    for words in [
        "show labels.json",
        "export labels.json -o out.html",
        "merge labels.json -o out.json",
        "diff labels.json labels.json",
        "trend labels.json",
        "check labels.json -b a:calls>0",
        "watch labels.json",
    ] {
        assert_has(&run_within_limit(&workspace, words).refusal(), SHORTAGE);
    }
    assert_eq!(fs::read_dir(workspace.path("")).unwrap().count(), 1);
}

#[test]
fn a_file_with_too_many_rows_for_the_limit_is_named() {
    let workspace = Workspace::new();
    workspace.write("rows.json", many_rows(100_000));
    let refusal = run_within_limit(&workspace, "show rows.json").refusal();
    assert_has(&refusal, &format!("rows.json: {SHORTAGE}"));
}

#[test]
fn running_out_during_an_export_leaves_the_old_file_and_no_other() {
    let workspace = Workspace::new();
    workspace.write("rows.json", many_rows(40_000));
    workspace.write("out.html", "old");
    run_within_limit(&workspace, "show rows.json --quiet").success();

    let export = run_within_limit(&workspace, "export rows.json -o out.html");
    assert_has(&export.refusal(), SHORTAGE);
    assert_eq!(workspace.read("out.html"), b"old");
    assert_eq!(fs::read_dir(workspace.path("")).unwrap().count(), 2);
}
