use serde_json::{Value, json};
use tracing::info_span;
use tracing_timetree::Profile;

use crate::{
    runs::{Noise, record, steps},
    workspace::{Ending, Workspace, assert_has},
};

/// The paths that fail at 10%.
pub fn regressions(workspace: &Workspace, arguments: &str) -> Vec<Value> {
    let words = format!("diff {arguments} --fail-over 10% --format json");
    let output = workspace.command(&words).output().unwrap();
    let diff: Value = serde_json::from_slice(&output.stdout).unwrap();
    let rows = diff["rows"].as_array().unwrap().iter();
    let failing = rows.filter(|row| row["regression"] == true);
    let paths: Vec<Value> = failing.map(|row| row["path"].clone()).collect();
    assert_eq!(output.status.code(), Some(i32::from(!paths.is_empty())));
    paths
}

fn between(old: Profile, new: Profile) -> Value {
    regressions(&Workspace::with_pair(&old, &new), "old.json new.json").into()
}

#[test]
#[ignore = "a long trial, which .ci/run runs"]
fn trial_a_planted_slowdown_is_caught_and_equal_runs_are_not() {
    let (mut caught, mut false_alarms) = (0, 0);
    for trial in 0..20 {
        let (workspace, mut noise) = (Workspace::new(), Noise::new(trial));
        for (side, slow_row) in [("old", None), ("same", None), ("slow", Some(trial))] {
            let mut row = |row| {
                let millis = if slow_row == Some(row) { 24.0 } else { 20.0 };
                (format!("row{row}"), millis * noise.factor())
            };
            workspace.save_runs(side, (0..10).map(|_| steps((0..50).map(&mut row))));
        }
        caught +=
            u32::from(regressions(&workspace, "old slow") == [json!([format!("row{trial}")])]);
        false_alarms += u32::from(!regressions(&workspace, "old same").is_empty());
    }
    assert_eq!((caught, false_alarms), (20, 0));
}

#[test]
fn the_threshold_itself_fails() {
    let job = |millis| steps([("job", millis)]);
    assert_eq!(between(job(100.0), job(110.0)), json!([["job"]]));
    assert_eq!(between(job(100.0), job(109.999_999)), json!([]));
    assert_eq!(between(job(100.0), job(10.0)), json!([]));
}

#[test]
fn a_row_is_judged_from_one_percent_of_the_time() {
    let run = |small| steps([("large", 990.0), ("small", small)]);
    assert_eq!(between(run(1.0), run(9.9)), json!([]));
    assert_eq!(between(run(1.0), run(10.0)), json!([["small"]]));
}

#[test]
fn idle_time_hides_no_row() {
    let server = |millis| {
        record(|run| {
            run.pass(60_000.0);
            run.spend(info_span!("request"), millis);
        })
    };
    assert_eq!(between(server(5.0), server(6.0)), json!([["request"]]));
}

#[test]
fn a_row_that_mostly_waits_is_judged_on_its_latency() {
    let run = |wait| {
        record(|run| {
            let query = info_span!("query");
            run.spend(query.clone(), 0.01);
            run.pass(wait);
            run.spend(query, 0.01);
            run.spend(info_span!("render"), 100.0);
        })
    };
    let workspace = Workspace::with_pair(&run(50.0), &run(80.0));
    assert!(regressions(&workspace, "old.json new.json --metric time").is_empty());
    for arguments in ["old.json new.json", "old.json new.json --metric p99"] {
        assert_eq!(regressions(&workspace, arguments), [json!(["query"])]);
    }
}

#[test]
fn a_new_row_fails_only_if_the_whole_grew() {
    let old = || steps([("job", 100.0)]);
    let renamed = steps([("task", 100.0)]);
    let split = steps([("job", 40.0), ("part", 60.0)]);
    let with_extra = |millis| steps([("job", 100.0), ("extra", millis)]);
    assert_eq!(between(old(), renamed), json!([]));
    assert_eq!(between(old(), split), json!([]));
    assert_eq!(between(old(), with_extra(5.0)), json!([]));
    assert_eq!(between(old(), with_extra(30.0)), json!([["extra"]]));
    assert_eq!(between(old(), steps([("task", 130.0)])), json!([["task"]]));
}

#[test]
fn with_too_few_runs_the_medians_decide() {
    let workspace = Workspace::new();
    let run = |first| steps((0..50).map(move |n| (format!("row{n}"), [first, 20.0][n.min(1)])));
    let save = |runs| {
        workspace.save_runs("old", (0..runs).map(|_| run(20.0)));
        workspace.save_runs("new", (0..runs).map(|_| run(30.0)));
        workspace.run("diff old new --fail-over 10%").printed(1)
    };
    let few = save(6);
    assert_has(&few, "Too few runs to judge noise");
    assert_has(&few, "at least 7 runs");
    assert_has(&few, "with noise not judged");
    assert_has(&save(7), "beyond noise");
}

#[test]
fn growth_within_noise_passes_but_is_named() {
    let workspace = Workspace::new();
    let runs = |millis: [f64; 5]| millis.map(|millis| steps([("job", millis)]));
    workspace.save_runs("old", runs([50.0, 80.0, 100.0, 140.0, 200.0]));
    workspace.save_runs("new", runs([60.0, 70.0, 130.0, 150.0, 190.0]));
    let text = workspace.run("diff old new --fail-over 10%").printed(0);
    assert_has(&text, "In doubt: 1 row");
    assert_has(&text, "job: 100.0 ms to 130.0 ms (+30.0%)");
}

#[test]
fn a_side_that_recorded_nothing_does_not_pass() {
    let workspace = Workspace::with_pair(&steps([("job", 1.0)]), &record(|_| ()));
    let gated = workspace.run("diff old.json new.json --fail-over 10%");
    assert_has(&gated.refusal(), "new.json: no span was recorded");
    assert_has(
        &workspace.run("diff old.json new.json").warned(0).0,
        "removed",
    );
}

#[test]
fn growth_spread_over_small_rows_passes_but_is_named() {
    let run = |millis| steps((0..200).map(move |n| (format!("row{n}"), millis)));
    let workspace = Workspace::with_pair(&run(1.0), &run(2.0));
    let text = workspace
        .run("diff old.json new.json --fail-over 10%")
        .printed(0);
    assert_has(&text, "But note the time in spans: +100.0%");
}
