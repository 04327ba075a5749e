//! Which rows a gate takes: wildcards in budgets, and `--focus` and `--view` in `diff`.

use serde_json::{Value, json};
use tracing::info_span;
use tracing_timetree::Profile;

use crate::{
    runs::{record, steps},
    workspace::{Ending, Workspace, assert_has},
};

fn queries() -> Workspace {
    let workspace = Workspace::new();
    let profile = record(|run| {
        run.spend(info_span!("query"), 1.0);
        run.spend(info_span!("*"), 1.0);
        let _get = info_span!("get").entered();
        run.spend(info_span!("query"), 2.0);
        let _auth = info_span!("auth").entered();
        run.spend(info_span!("query"), 30.0);
    });
    workspace.save("run.json", &profile);
    workspace
}

fn paths(rows: &Value) -> Vec<String> {
    let names = |row: &Value| serde_json::from_value::<Vec<String>>(row["path"].clone()).unwrap();
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| names(row).join("/")).collect()
}

#[test]
fn one_star_is_a_level_and_two_are_any_number() {
    let workspace = queries();
    let cases: [(&str, &[&str]); 7] = [
        ("**/query", &["query", "get/query", "get/auth/query"]),
        ("*/query", &["get/query"]),
        ("get/**/query", &["get/query", "get/auth/query"]),
        ("**/*/*/**/query", &["get/auth/query"]),
        ("get/auth/**", &["get/auth", "get/auth/query"]),
        ("*", &["query", "*", "get"]),
        ("\"*\"", &["*"]),
    ];
    for (pattern, expected) in cases {
        let words = format!("check run.json --format json -b {pattern}:calls=1");
        let verdict = workspace.run(&words).json(0);
        assert_eq!(paths(&verdict["budgets"][0]["rows"]), expected, "{pattern}");
    }
}

#[test]
fn every_matching_row_must_keep_the_budget() {
    let workspace = queries();
    let verdict = workspace.run("check run.json -b **/query:p99<20ms");
    assert_eq!(
        verdict.printed(1),
        "ok      query: p99 is 1.000 ms, budget < 20.00 ms\n\
         ok      get/query: p99 is 2.000 ms, budget < 20.00 ms\n\
         BROKEN  get/auth/query: p99 is 30.00 ms, budget < 20.00 ms\n\
         Failed: 1 of 1 budget broken\n"
    );
    let misspelt = workspace.run("check run.json -b **/qeury:p99<20ms");
    assert_has(&misspelt.refusal(), "`**/qeury`; did you mean `query`");
}

/// `fold` stands under `parse` or under `check`.
fn with_fold(has_moved: bool, millis: f64) -> Profile {
    record(|run| {
        for (phase, folds) in [
            (info_span!("parse"), !has_moved),
            (info_span!("check"), has_moved),
        ] {
            let _phase = phase.entered();
            run.pass(1_000.0);
            if folds {
                let _fold = info_span!("fold").entered();
                run.spend(info_span!("lookup"), millis);
            }
        }
    })
}

#[test]
fn a_span_that_moved_is_still_compared() {
    let workspace = Workspace::with_pair(&with_fold(false, 30.0), &with_fold(true, 60.0));
    let diff = |flags: &str, code| {
        let words = format!("diff old.json new.json --fail-over 10% --format json {flags}");
        workspace.run(&words).json(code)
    };
    diff("", 0);
    let focused = diff("--focus fold", 1);
    assert_eq!(paths(&focused["rows"]), ["fold", "fold/lookup"]);
    assert_eq!(focused["rows"][0]["change_percent"], 100.0);
    let flat = diff("--view flat", 1);
    let failing = flat["rows"].as_array().unwrap().iter();
    let failing = failing.filter(|row| row["regression"] == true).cloned();
    assert_eq!(paths(&failing.collect()), ["lookup", "fold"]);
    assert_eq!(flat["doubts"], json!([]));

    let misspelt = workspace.run("diff old.json new.json --focus flod");
    assert_has(&misspelt.refusal(), "did you mean `fold`?");
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_left_out() {
    let long = "|".repeat(3_000);
    for (rows, name) in [(3_000, "row"), (60, long.as_str())] {
        let run = |millis| steps((0..rows).map(move |n| (format!("{n}{name}"), millis)));
        let workspace = Workspace::with_pair(&run(1.0), &run(2.0));
        let words = "diff old.json new.json --format markdown --rows all --fail-over 10%";
        let comment = workspace.run(words).printed(i32::from(rows < 100));
        assert!((60_000..65_536).contains(&comment.len()), "{rows}");
        let shown = comment.matches("| 1.000 ms | 2.000 ms |").count() - 5;
        let left_out = format!(" {} rows left out", rows - shown);
        assert_has(&comment.replace(',', ""), &left_out);
    }
}
