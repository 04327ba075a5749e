//! Runs that only look fast: cut short, failing, or of a fixed length.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use serde_json::{Value, json};
use tracing::info_span;
use tracing_timetree::Profile;

use crate::{
    common::profile_of,
    runs::{Noise, before, compiler, record, steps},
    workspace::{Ending, Workspace, assert_has},
};

/// The kinds of doubt. They must leave the exit code alone, except under `--strict`.
pub fn doubts(workspace: &Workspace, command: &str) -> Value {
    let lenient = workspace.run(&format!("{command} --format json")).json(0);
    let all = lenient["doubts"].as_array().unwrap();
    let kinds: Vec<Value> = all.iter().map(|doubt| doubt["kind"].clone()).collect();
    assert_eq!(lenient["cut_short"], kinds.contains(&json!("cut_short")));
    let strict = workspace.run(&format!("{command} --format json --strict"));
    let strict = strict.json(i32::from(!kinds.is_empty()));
    assert_eq!(strict["failed"], !kinds.is_empty());
    kinds.into()
}

pub const DIFF: &str = "diff old.json new.json --fail-over 10%";

fn between(old: &Profile, new: &Profile) -> Value {
    doubts(&Workspace::with_pair(old, new), DIFF)
}

/// As [`before`], but saved 200 ms into `check`.
fn exited_in_check() -> Profile {
    let mut saved = None;
    compiler(|run| {
        let _check = info_span!(target: "cli::runs", "check").entered();
        run.pass(200.0);
        saved = Some(run.snapshot());
    });
    saved.unwrap()
}

#[test]
fn a_run_that_exited_inside_a_span_is_cut_short() {
    let workspace = Workspace::with_pair(&before(), &exited_in_check());
    for command in [DIFF, "check new.json -b compile:time<1s"] {
        assert_eq!(doubts(&workspace, command), json!(["cut_short"]));
        let verdict = workspace.run(command).printed(0);
        assert_has(&verdict, "cut short, and may only look fast");
        assert_has(&verdict, "compile/check: 1 call was still running");
        let strict = workspace.run(&format!("{command} --strict")).printed(1);
        assert!(strict.contains("Failed: ") && !strict.contains("Passed"));
    }
    for format in ["markdown", "html"] {
        let verdict = workspace.run(&format!("{DIFF} --format {format}"));
        assert_has(&verdict.printed(0), "the new run was cut short");
    }
    let unreached = workspace.run("check new.json -b compile/emit:time<1s");
    assert_has(&unreached.refusal(), "new.json: cut short");
}

#[test]
fn a_baseline_that_was_cut_short_is_named() {
    let workspace = Workspace::with_pair(&exited_in_check(), &before());
    let verdict = workspace.run("diff old.json new.json").printed(0);
    assert_has(&verdict, "the old run was cut short");
}

#[test]
fn a_program_that_always_exits_inside_its_spans_is_not() {
    assert_eq!(between(&exited_in_check(), &exited_in_check()), json!([]));
}

#[test]
fn a_run_that_returned_early_is_cut_short() {
    let early = compiler(|run| run.spend(info_span!(target: "cli::runs", "check"), 500.0));
    let workspace = Workspace::with_pair(&before(), &early);
    assert_eq!(doubts(&workspace, DIFF), json!(["cut_short"]));
    assert_has(&workspace.run(DIFF).printed(0), "emit: never reached");

    let rounds = |count| steps(vec![("job", 1.0); count]);
    let workspace = Workspace::with_pair(&rounds(100), &rounds(50));
    assert_eq!(doubts(&workspace, DIFF), json!(["cut_short"]));
    assert_has(&workspace.run(DIFF).printed(0), "50 calls instead of 100");
}

#[test]
fn a_run_that_is_just_faster_is_not() {
    let old = steps([("read", 100.0), ("sort", 100.0), ("write", 100.0)]);
    let faster = steps([("read", 10.0), ("sort", 10.0), ("write", 10.0)]);
    let without_a_middle = steps([("read", 100.0), ("write", 100.0)]);
    let renamed = steps([("read", 100.0), ("sort", 100.0), ("save", 10.0)]);
    for new in [faster, without_a_middle, renamed] {
        assert_eq!(between(&old, &new), json!([]));
    }
}

#[test]
fn one_short_run_among_many_is_found() {
    let (workspace, mut noise) = (Workspace::new(), Noise::new(1));
    let mut run = |phases| steps((0..phases).map(|n| (format!("phase{n}"), noise.factor())));
    workspace.save_runs("old", [3; 8].map(&mut run));
    workspace.save_runs("same", [3; 8].map(&mut run));
    workspace.save_runs("new", [3, 3, 1, 3, 3, 3, 3, 3].map(&mut run));
    assert_eq!(doubts(&workspace, "diff old same"), json!([]));
    let verdict = workspace.run("diff old new").printed(0);
    assert_has(&verdict, "1 of 8 new runs was cut short");
    assert_has(&verdict, "2.json: cut short");
}

#[test]
fn a_benchmark_of_fixed_length_that_got_slower_points_to_the_mean() {
    let second_of = |millis: usize| steps(vec![("job", millis as f64); 1_000 / millis]);
    let workspace = Workspace::with_pair(&second_of(1), &second_of(2));
    assert_eq!(doubts(&workspace, DIFF), json!(["fewer_calls"]));
    let verdict = workspace.run(DIFF).printed(0);
    assert_has(&verdict, "| 1,000 to 500 |");
    assert_has(&verdict, "--metric mean");
    workspace.run(&format!("{DIFF} --metric mean")).printed(1);
    assert_eq!(between(&second_of(2), &second_of(1)), json!([]));
}

#[test]
fn an_interval_is_not_cut_short_by_what_goes_on() {
    let workspace = Workspace::new();
    record(|run| {
        let _serve = info_span!("serve").entered();
        for name in ["1.json", "2.json"] {
            run.spend(info_span!("request"), 5.0);
            workspace.save(name, &run.snapshot());
        }
    });
    let check = "check 2.json --since 1.json -b serve/request:max<6ms";
    assert_eq!(doubts(&workspace, check), json!([]));
}

/// 100 requests of 10 ms, of which some fail after 1 ms.
fn failing(failures: usize) -> Profile {
    profile_of("", |stage| {
        for request in 0..100 {
            let _request = info_span!("request").entered();
            if request < failures {
                tracing::error!("refused");
            }
            stage.pass(if request < failures { 1 } else { 10 });
        }
    })
}

#[test]
fn failures_that_grew_are_a_doubt() {
    let workspace = Workspace::with_pair(&failing(2), &failing(40));
    assert_eq!(doubts(&workspace, DIFF), json!(["failures"]));
    let why = "request: 40 of 100 calls failed, up from 2 of 100 calls";
    assert_has(&workspace.run(DIFF).printed(0), why);
    workspace.run(&format!("{DIFF} --metric errors")).printed(1);
    assert_eq!(between(&failing(0), &failing(1)), json!(["failures"]));
    assert_eq!(between(&failing(20), &failing(22)), json!([]));
    assert_eq!(between(&failing(2), &failing(2)), json!([]));
}

#[test]
fn failures_under_a_budget_are_a_doubt_unless_they_have_their_own() {
    let workspace = Workspace::with_pair(&failing(0), &failing(60));
    let check = "check new.json -b request:p50<5ms";
    assert_eq!(doubts(&workspace, check), json!(["failures"]));
    let allowed = format!("{check} -b request:errors=60");
    assert_eq!(doubts(&workspace, &allowed), json!([]));
}

#[test]
fn a_run_that_panicked_is_cut_short() {
    let crashed = record(|run| {
        let crash = || {
            let _compile = info_span!("compile").entered();
            run.pass(10.0);
            resume_unwind(Box::new(()));
        };
        catch_unwind(AssertUnwindSafe(crash)).unwrap_err();
    });
    let workspace = Workspace::with_pair(&before(), &crashed);
    let check = "check new.json -b compile:time<1s";
    assert_eq!(doubts(&workspace, check), json!(["cut_short", "failures"]));
}
