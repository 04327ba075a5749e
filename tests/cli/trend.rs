use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};
use tracing::info_span;

use crate::{
    runs::{Noise, before, record, steps},
    service::{self, Process},
    workspace::{Ending, Workspace, assert_has},
};

const MS: u64 = 1_000_000;

/// A save each second, after a request whose query takes the next of `queries`.
fn serve(workspace: &Workspace, name: impl Fn(usize) -> String, queries: &[f64]) {
    fs::create_dir_all(workspace.path("saves")).unwrap();
    record(|run| {
        for (save, &millis) in queries.iter().enumerate() {
            info_span!("request").in_scope(|| {
                run.spend(info_span!("query"), millis);
                run.spend(info_span!("render"), 5.0);
            });
            run.pass(995.0 - millis);
            workspace.save(&format!("saves/{}.json", name(save)), &run.snapshot());
        }
    });
}

fn row(workspace: &Workspace, words: &str, name: &str) -> Value {
    let trend = workspace
        .run(&format!("trend {words} --format json"))
        .json(0);
    let mut rows = trend["rows"].as_array().unwrap().iter();
    let is_named = |row: &&Value| row["path"].as_array().unwrap().last().unwrap() == name;
    rows.find(is_named).unwrap().clone()
}

const QUERIES: [f64; 10] = [10., 11., 10., 10., 11., 10., 40., 41., 40., 40.];

#[test]
fn saves_of_one_recording_count_as_intervals() {
    let workspace = Workspace::new();
    serve(&workspace, |save| format!("{save:02}"), &QUERIES);
    assert_snapshot!(workspace.run("trend saves").printed(0));
    let query = row(&workspace, "saves", "query");
    assert_eq!(query["values"], json!(QUERIES.map(|ms| ms as u64 * MS)));
    assert_eq!(query["change"]["index"], 6);
    assert_eq!(row(&workspace, "saves", "render")["change"], Value::Null);
    let narrow = workspace.run("trend saves --width 50 --ascii").printed(0);
    assert!(
        narrow.is_ascii() && narrow.contains("| 45.00 ms | +200.0% |"),
        "{narrow}"
    );
}

#[test]
fn names_in_any_order_and_processes_in_turns_give_the_same_intervals() {
    let workspace = Workspace::new();
    serve(&workspace, |save| format!("{}-a", save * 7 % 10), &QUERIES);
    let millis = |words| -> Vec<f64> {
        let values = row(&workspace, words, "query")["values"].clone();
        let values: Vec<f64> = serde_json::from_value(values).unwrap();
        values.iter().map(|nanos| nanos / 1e6).collect()
    };
    assert_eq!(millis("saves"), QUERIES);
    serve(&workspace, |save| format!("{save}-b"), &[1.0, 2.0, 3.0]);
    let in_turns = [10., 1., 10., 2., 40., 3., 40., 10., 10., 40., 11., 11., 41.];
    assert_eq!(millis("saves --order name"), in_turns);
}

#[test]
fn a_missing_save_is_no_jump_in_a_sum() {
    let workspace = Workspace::new();
    serve(&workspace, |save| save.to_string(), &[10.0; 9]);
    for pruned in [0, 1, 2, 5] {
        fs::remove_file(workspace.path(&format!("saves/{pruned}.json"))).unwrap();
    }
    let query = row(&workspace, "saves --metric time", "query");
    assert_eq!(query["values"], json!(vec![10 * MS; 5]));
    let text = workspace.run("trend saves --metric time").printed(0);
    assert_has(&text, "scaled to the usual length, 1.000 s");
    assert_has(&text, "Too few files");
}

#[test]
fn separate_runs_count_as_they_are_and_flat_noise_names_no_change() {
    let (workspace, mut noise) = (Workspace::new(), Noise::new(1));
    for (directory, slow_from) in [("flat", 30), ("step", 17)] {
        let runs = (0..30).map(|run| {
            steps((0..20).map(|row| {
                let millis = if row == 19 && run >= slow_from {
                    1.2
                } else {
                    1.0
                };
                (format!("row{row}"), millis * noise.factor())
            }))
        });
        workspace.save_runs(directory, runs);
    }
    workspace.save("flat/help.json", &record(|_| ()));
    let flat = workspace.run("trend flat --metric time").printed(0);
    assert_has(&flat, "Trend of Time over 30 runs");
    assert_has(&flat, "No row changed for good");
    let step = workspace.run("trend step --rows 1").printed(0);
    for part in ["row19 ", "| 17.json", "19 rows left out", "1 row changed"] {
        assert_has(&step, part);
    }
}

#[test]
fn a_row_that_did_not_run_has_no_time_and_no_latency() {
    let workspace = Workspace::new();
    let run = |n: usize| steps([("job", 1.0), ("new", 2.0)].into_iter().take(1 + n / 4));
    workspace.save_runs("runs", (2..8).map(run));
    let values =
        |metric| row(&workspace, &format!("runs --metric {metric}"), "new")["values"].clone();
    assert_eq!(values("calls"), json!([0, 0, 1, 1, 1, 1]));
    assert_eq!(values("max")[1], Value::Null);
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let workspace = Workspace::new();
    workspace.save_runs("runs", [before()]);
    workspace.save_runs("idle", [record(|_| ())]);
    let cases = [
        ("runs --metric allocs", "0.json: no `allocs` here"),
        ("runs --focus prase", "did you mean `parse`?"),
        ("idle", "no span was recorded"),
        ("-", "not standard input"),
    ];
    for (words, cause) in cases {
        assert_has(&workspace.run(&format!("trend {words}")).refusal(), cause);
    }
}

/// A save after each request, whose query waits for the next of `waits`.
fn awaiting(waits: &[u64]) -> Workspace {
    let workspace = Workspace::new();
    service::record(async |service| {
        for (save, &millis) in waits.iter().enumerate() {
            service.request(millis).await;
            service.save(&workspace, &format!("saves/{save:02}.json"));
        }
    });
    workspace
}

#[test]
fn the_latest_change_leads_after_a_cold_start() {
    let workspace = awaiting(&[vec![60; 4], vec![20; 12], vec![35; 6]].concat());
    assert_snapshot!(workspace.run("trend saves").printed(0));
    let query = row(&workspace, "saves", "query");
    assert_eq!(query["metric"], "mean");
    assert_eq!(query["change"]["change_percent"], 75.0);
    assert_eq!(query["earlier_changes"][0]["index"], 4);
}

#[test]
fn lower_nights_are_no_change() {
    for first_hour in [0, 3, 8, 20] {
        let hours = first_hour..first_hour + 72;
        let waits = hours.map(|hour| if hour % 24 < 8 { 30 } else { 50 });
        let trend = awaiting(&Vec::from_iter(waits)).run("trend saves");
        assert_has(&trend.printed(0), "No row changed for good");
    }
}

#[test]
fn neither_a_worker_nor_more_load_is_a_change() {
    let workspace = Workspace::new();
    service::record(async |service| {
        let jobs = service.spawn_worker(5);
        for save in 0..12 {
            let load = if save < 6 { 2 } else { 20 };
            for _ in 0..load {
                jobs.send(()).unwrap();
                service.request(20).await;
            }
            service::wait(1_000 - 27 * load).await;
            service.save(&workspace, &format!("saves/{save:02}.json"));
        }
    });
    let trend = workspace.run("trend saves").printed(0);
    assert_has(&trend, "No row changed for good");
    assert_eq!(
        row(&workspace, "saves", "worker")["metric"],
        "time_per_poll"
    );
    let by_time = workspace.run("trend saves --metric time").printed(0);
    assert_has(&by_time, "changed for good\n");
}

#[test]
fn separate_runs_that_compute_are_followed_by_their_time() {
    let workspace = Workspace::new();
    let run = |number| steps(vec![("parse", 10.0); if number < 4 { 2 } else { 3 }]);
    workspace.save_runs("runs", (0..8).map(run));
    let lead = "at 4.json, where parse got slower: Time went from 20.00 ms to 30.00 ms (+50.0%)";
    assert_has(&workspace.run("trend runs").printed(0), lead);
    let by_mean = workspace.run("trend runs --metric mean").printed(0);
    assert_has(&by_mean, "No row changed");
}

#[test]
fn a_restart_and_processes_side_by_side_are_named() {
    for (start, line) in [
        (10, "The program restarted before 2-01.json"),
        (1, "The saves are of 2 processes that ran side by side"),
    ] {
        let workspace = Workspace::new();
        Process::new(1, 0).save_each_minute(&workspace, &[20; 4]);
        Process::new(2, start).save_each_minute(&workspace, &[20; 4]);
        assert_has(&workspace.run("trend saves").printed(0), line);
        let json = workspace.run("trend saves --format json").json(0);
        assert_has(json["processes"].as_str().unwrap(), line);
    }
}

#[test]
fn a_long_file_name_leaves_room_for_the_change() {
    let workspace = Workspace::new();
    let name = |save| format!("app-4711-20260228T2359{save:02}.007Z");
    serve(&workspace, name, &QUERIES);
    let text = workspace.run("trend saves --width 80").printed(0);
    assert_has(&text, "| +300.0% | …T235906.007Z.json |");
    assert_has(&text, "is at app-4711-20260228T235906.007Z.json");
}
