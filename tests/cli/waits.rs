//! The causes of waits in a comparison.

use std::sync::Arc;

use insta::assert_snapshot;
use serde_json::{Value, json};
use tokio::{join, spawn, sync::Mutex, task::yield_now};
use tracing::{Instrument, info_span};
use tracing_timetree::{Profile, timed};

use crate::{
    runs::{self, steps},
    service::{Service, record, wait},
    workspace::{Ending, Workspace, assert_has},
};

const DIFF: &str = "diff old.json new.json";

// export:    |== holds ==|
// checkout:  |-- lock ---|-- io --|
async fn checkouts(holds: u64, io: u64) {
    let mutex = Arc::new(Mutex::new(()));
    for _ in 0..10 {
        let held = mutex.clone().lock_owned().await;
        let export = timed(info_span!("export"), async move {
            wait(holds).await;
            drop(held);
        });
        let mutex = mutex.clone();
        let checkout = timed(info_span!("checkout"), async move {
            drop(mutex.lock().instrument(info_span!("lock")).await);
            wait(io).await;
        });
        let (export, checkout) = join!(spawn(export), spawn(checkout));
        export.and(checkout).unwrap();
    }
}

fn shop(holds: u64, io: u64) -> Profile {
    record(async |_| checkouts(holds, io).await)
}

fn summary(workspace: &Workspace, words: &str) -> String {
    let diff = workspace.run(&format!("{words} --format json")).json(0);
    diff["summary"].as_str().unwrap().to_owned()
}

fn edit(workspace: &Workspace, name: &str, change: impl FnOnce(&mut Value)) {
    let mut file: Value = serde_json::from_slice(&workspace.read(name)).unwrap();
    change(&mut file);
    workspace.write(name, file.to_string());
}

#[test]
fn every_format_names_the_holder() {
    let workspace = Workspace::with_pair(&shop(10, 5), &shop(40, 6));
    assert_snapshot!(workspace.run(DIFF).printed(0));
    let markdown = workspace.run(&format!("{DIFF} --format md")).printed(0);
    assert_has(
        &markdown,
        "- `checkout/lock`: woken by `export`, 10.00 ms to 40.00 ms",
    );
    let html = workspace.run(&format!("{DIFF} --format html")).printed(0);
    assert_has(
        &html,
        "checkout/lock: woken by export, 10.00 ms to 40.00 ms",
    );

    let diff = workspace
        .run(&format!("{DIFF} --format json --strict"))
        .json(0);
    let mut rows = diff["rows"].as_array().unwrap().iter();
    let lock = rows.find(|row| row["path"] == json!(["checkout", "lock"]));
    let wait = json!({
        "cause": "woken", "by": "export", "listed": true, "old": 10_000_000, "new": 40_000_000,
        "change_percent": 300.0, "p_value": null, "significant": null,
    });
    assert_eq!(lock.unwrap()["waits"], json!([wait]));
}

#[test]
fn the_first_sentence_names_the_cause() {
    let held = Workspace::with_pair(&shop(10, 5), &shop(40, 6));
    for flags in ["", "--focus checkout", "--metric mean"] {
        let found = summary(&held, &format!("{DIFF} {flags}"));
        assert_has(
            &found,
            "mostly in lock (+30.00 ms), which waits longer for export",
        );
    }
    let slow_io = Workspace::with_pair(&shop(10, 5), &shop(10, 25));
    assert_has(
        &summary(&slow_io, DIFF),
        ", as it waits longer for a timer or I/O",
    );
}

#[test]
fn a_blocked_executor_is_named() {
    async fn serve(service: &Service, resize: u64) {
        for _ in 0..10 {
            let service = service.clone();
            let get = spawn(timed(info_span!("get"), async {
                yield_now().await;
                wait(5).await;
            }));
            let resize = spawn(timed(info_span!("resize"), async move {
                service.compute(resize)
            }));
            let (get, resize) = join!(get, resize);
            get.and(resize).unwrap();
        }
    }
    let run = |resize| record(async |service| serve(service, resize).await);
    let workspace = Workspace::with_pair(&run(20), &run(80));
    let found = summary(&workspace, &format!("{DIFF} --focus get"));
    assert_has(
        &found,
        "as it waits longer while resize blocks the executor",
    );
    assert_has(
        &workspace.run(DIFF).printed(0),
        "get: stalled by resize, 20.00 ms to 80.00 ms",
    );
}

#[test]
fn the_causes_of_two_stretches_are_compared() {
    let workspace = Workspace::new();
    record(async |service| {
        for (name, holds) in [("old.json", 10), ("new.json", 40)] {
            checkouts(holds, 5).await;
            service.save(&workspace, name);
        }
    });
    assert_has(
        &workspace.run(DIFF).printed(0),
        "woken by export, 10.00 ms to 40.00 ms",
    );
}

#[test]
fn equal_waits_and_a_baseline_without_causes_list_none() {
    let workspace = Workspace::with_pair(&shop(10, 5), &shop(10, 5));
    assert!(!workspace.run(DIFF).printed(0).contains("causes of waits"));
    edit(&workspace, "old.json", |file| file["waits"] = json!([]));
    for words in [DIFF, "diff new.json old.json"] {
        assert!(!workspace.run(words).printed(0).contains("causes of waits"));
    }
}

#[test]
fn a_worker_that_idles_for_longer_is_not_listed() {
    let worker = |idle| {
        record(async |_| {
            let work = async move {
                loop {
                    wait(idle).await;
                    wait(1).instrument(info_span!("job")).await;
                }
            };
            spawn(timed(info_span!("worker"), work));
            wait(10 * idle).await;
        })
    };
    let workspace = Workspace::with_pair(&worker(50), &worker(200));
    let diff = workspace.run(&format!("{DIFF} --format json")).json(0);
    let wait = &diff["rows"][0]["waits"][0];
    assert_eq!(
        (&wait["cause"], &wait["listed"]),
        (&json!("external"), &json!(false))
    );
}

#[test]
fn the_name_of_a_holder_stays_text() {
    let workspace = Workspace::with_pair(&shop(10, 5), &shop(40, 6));
    for name in ["old.json", "new.json"] {
        let file = String::from_utf8(workspace.read(name)).unwrap();
        workspace.write(name, file.replace(r#""export""#, r#""@all \u001b[2J""#));
    }
    let text = workspace.run(DIFF).printed(0);
    assert!(
        text.contains("woken by @all") && !text.contains('\x1b'),
        "{text}"
    );
    let markdown = workspace.run(&format!("{DIFF} --format md")).printed(0);
    assert_eq!(
        markdown.matches("@all").count(),
        markdown.matches("`@all").count()
    );
}

/// A scripted clock measures no sleep, so this says that all of the first row's Self was sleep.
fn put_to_sleep(workspace: &Workspace) {
    for name in ["old.json", "new.json"] {
        edit(workspace, name, |file| {
            let time = &file["rows"][0]["self_ns"];
            file["waits"] = json!([{"row": 0, "cause": "asleep", "time_ns": time, "calls": 1}]);
        });
    }
}

#[test]
fn blocking_that_takes_longer_fails_and_is_named() {
    let workspace = Workspace::with_pair(&steps([("read", 20.0)]), &steps([("read", 50.0)]));
    put_to_sleep(&workspace);
    let verdict = workspace.run(&format!("{DIFF} --fail-over 10%")).printed(1);
    assert_has(
        &verdict,
        "as it sleeps longer, as in blocking I/O or on a lock",
    );
    assert_has(&verdict, "read: asleep, 20.00 ms to 50.00 ms");
}

#[test]
fn a_thread_that_sleeps_for_longer_between_jobs_passes() {
    let workspace = Workspace::new();
    for (name, idle) in [("old.json", 50.0), ("new.json", 200.0)] {
        runs::record(|run| {
            let _worker = info_span!("worker").entered();
            for _ in 0..5 {
                run.pass(idle);
                run.spend(info_span!("job"), 5.0);
            }
            workspace.save(name, &run.snapshot());
        });
    }
    let gate = format!("{DIFF} --fail-over 10%");
    workspace.run(&gate).printed(1);
    put_to_sleep(&workspace);
    assert_has(
        &workspace.run(&gate).printed(0),
        "Not judged: 1 row lived longer",
    );
}

#[test]
fn a_span_around_a_runtime_passes_when_it_lives_longer() {
    let workspace = Workspace::new();
    for (name, idle) in [("old.json", 1_000), ("new.json", 5_000)] {
        let profile = record(async |service| {
            let _main = info_span!("main").entered();
            for _ in 0..20 {
                wait(5)
                    .instrument(info_span!(parent: None, "request"))
                    .await;
            }
            service.compute(idle);
        });
        workspace.save(name, &profile);
    }
    let gate = format!("{DIFF} --fail-over 10%");
    workspace.run(&gate).printed(1);
    put_to_sleep(&workspace);
    workspace.run(&gate).printed(0);
}
