//! Stretches of a program that goes on: `diff` of two saves, and `--since` with a duration.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};
use tracing::info_span;
use tracing_timetree::Profile;

use crate::{
    common::ms,
    runs,
    service::{self, NEVER, Process, wait},
    workspace::{Ending, Workspace, assert_has},
};

/// 20 minutes in which a query takes 20 ms, and 10 in which it takes 50.
fn half_an_hour() -> Workspace {
    let workspace = Workspace::new();
    Process::new(1, 0).save_each_minute(&workspace, &[vec![20; 20], vec![50; 10]].concat());
    workspace
}

/// The queries' calls and mean in milliseconds, and the warnings.
fn queries(workspace: &Workspace, words: &str) -> ((u64, u128), String) {
    let (json, warnings) = workspace
        .run(&format!("export {words} --format json"))
        .warned(0);
    let profile = Profile::read(json.as_bytes()).unwrap();
    let query = profile.get(&["request", "load", "query"]).unwrap();
    (
        (query.calls(), query.latency().mean().as_millis()),
        warnings,
    )
}

/// The first row's figures in milliseconds.
fn old_and_new(diff: &Value) -> [u64; 2] {
    ["old", "new"].map(|side| diff["rows"][0][side].as_u64().unwrap() / 1_000_000)
}

#[test]
fn of_two_saves_the_earlier_is_compared_with_the_interval_after_it() {
    let workspace = half_an_hour();
    let gate = "diff saves/1-20.json saves/1-21.json --fail-over 10%";
    assert_snapshot!(workspace.run(gate).printed(1));
    for format in ["markdown", "html", "json"] {
        let diff = workspace.run(&format!("{gate} --format {format}"));
        assert_has(&diff.printed(1), "These are saves of one recording");
    }
    let steady = "diff saves/1-02.json saves/1-20.json --fail-over 1% --strict";
    for metric in ["", "--metric time", "--metric calls", "--metric max"] {
        workspace.run(&format!("{steady} {metric}")).printed(0);
    }
    let swapped = workspace.run("diff saves/1-21.json saves/1-20.json");
    assert_has(&swapped.refusal(), "wrong order");
}

#[test]
fn saves_from_before_and_after_a_restart_are_separate_runs() {
    let workspace = Workspace::new();
    Process::new(1, 0).save_each_minute(&workspace, &[20; 2]);
    Process::new(2, 3).save_each_minute(&workspace, &[20; 9]);
    let words = "diff saves/1-02.json saves/2-09.json --fail-over 1% --format json";
    assert_eq!(workspace.run(words).json(0)["stretches"], Value::Null);
}

#[test]
fn saves_around_a_reset_are_compared_as_they_are() {
    let workspace = Workspace::new();
    service::record(async |service| {
        service.requests(10, 20).await;
        service.save(&workspace, "1.json");
        service.reset();
        service.requests(30, 50).await;
        service.save(&workspace, "2.json");
    });
    let diff = workspace.run("diff 1.json 2.json --format json").json(0);
    assert_eq!(old_and_new(&diff), [22, 52]);
    assert_has(diff["stretches"].as_str().unwrap(), "from a reset");
    let (found, warnings) = queries(&workspace, ". --since 1780ms");
    assert_eq!(found.0, 40);
    assert_has(&warnings, "spans a reset");
}

#[test]
fn a_server_that_computes_is_judged_by_the_call() {
    let workspace = Workspace::new();
    runs::record(|run| {
        let _serve = info_span!("serve").entered();
        for (name, count, millis) in [
            ("1.json", 5, 10.0),
            ("2.json", 50, 10.0),
            ("3.json", 2, 15.0),
        ] {
            (0..count).for_each(|_| run.spend(info_span!("request"), millis));
            run.pass(1_000.0);
            workspace.save(name, &run.snapshot());
        }
    });
    let busier = "diff 1.json 2.json --fail-over 10% --strict";
    workspace.run(busier).printed(0);
    let slower = workspace
        .run("diff 2.json 3.json --fail-over 10%")
        .printed(1);
    assert_has(
        &slower,
        "serve/request got slower: Time per call went from 10.00 ms to 15.00 ms",
    );
}

#[test]
fn calls_that_hang_in_the_interval_count() {
    let workspace = Workspace::new();
    service::record(async |service| {
        let _jobs = service.spawn_worker(1);
        service.requests(50, 20).await;
        service.save(&workspace, "1.json");
        service.requests(500, 20).await;
        service.save(&workspace, "2.json");
        for _ in 0..5 {
            service.spawn_request(NEVER);
        }
        wait(5_000).await;
        service.save(&workspace, "3.json");
    });
    let steady = "diff 1.json 2.json --fail-over 10% --strict";
    workspace.run(steady).printed(0);
    let hung = workspace
        .run("diff 2.json 3.json --fail-over 10%")
        .printed(1);
    assert_has(
        &hung,
        "request got slower: mean latency went from 22.00 ms to 5.000 s",
    );
}

#[test]
fn an_interval_without_spans_does_not_pass() {
    let workspace = Workspace::new();
    service::record(async |service| {
        service.request(20).await;
        service.save(&workspace, "1.json");
        wait(60_000).await;
        service.save(&workspace, "2.json");
    });
    let gate = workspace.run("diff 1.json 2.json --fail-over 10%");
    assert_has(&gate.refusal(), "no span ran in the stretch that is New");
    let (_, warnings) = workspace.run("show . --since 1m").warned(0);
    assert_has(&warnings, "no span ran in the 1m up to ./2.json");
}

#[test]
fn a_duration_takes_the_last_minutes_of_a_directory() {
    let workspace = half_an_hour();
    assert_eq!(
        queries(&workspace, "saves --since 10m"),
        ((100, 50), String::new())
    );
    assert_eq!(queries(&workspace, "saves --since 20m").0, (200, 35));
    assert_eq!(
        queries(&workspace, "saves --since 30m"),
        ((300, 30), String::new())
    );
    let between = workspace.run("show saves/1-30.json --since saves/1-20.json");
    assert_eq!(
        workspace.run("show saves --since 10m").printed(0),
        between.printed(0)
    );
    workspace
        .run("check saves --since 10m -b request:min>50ms")
        .printed(0);
    workspace
        .run("check saves --since 11m -b request:min>50ms")
        .printed(1);
}

#[test]
fn diff_compares_the_last_minutes_with_those_before() {
    let workspace = half_an_hour();
    assert_snapshot!(
        workspace
            .run("diff saves --since 10m --fail-over 10%")
            .printed(1)
    );
    let diff = workspace.run("diff saves --since 5m --fail-over 10% --format json");
    assert_eq!(old_and_new(&diff.json(0)), [52, 52]);
    let by_glob = "diff saves/1-10.json saves/1-20.json saves/1-30.json --since 10m --format json";
    assert_eq!(old_and_new(&workspace.run(by_glob).json(0)), [22, 52]);
}

#[test]
fn a_duration_that_the_saves_cannot_give_says_so() {
    let workspace = half_an_hour();
    let (found, warnings) = queries(&workspace, "saves --since 2h");
    assert_eq!(found, (300, 30));
    assert_has(
        &warnings,
        "2h reaches back past the oldest save, saves/1-01.json",
    );
    assert_has(&warnings, "so this is the last 30m");
    let message = workspace.run("diff saves --since 2h").refusal();
    assert_has(&message, "nothing to compare with");

    let (found, warnings) = queries(&workspace, "saves --since 5s");
    assert_eq!(found, (10, 50));
    assert_has(&warnings, "so this is the last 1m");

    // As `keep=5` leaves them.
    for minute in 1..=25 {
        fs::remove_file(workspace.path(&format!("saves/1-{minute:02}.json"))).unwrap();
    }
    let (found, warnings) = queries(&workspace, "saves --since 10m");
    assert_eq!(found, (40, 50));
    assert_has(
        &warnings,
        "past the oldest save, saves/1-26.json, so this is the last 4m",
    );
}

#[test]
fn old_saves_are_named() {
    let workspace = Workspace::new();
    Process::of_yesterday(1).save_each_minute(&workspace, &[20; 3]);
    assert_has(
        &queries(&workspace, "saves --since 2m").1,
        "the newest save is 23h 57m old",
    );
}

#[test]
fn a_restart_is_added_up_and_named() {
    let workspace = Workspace::new();
    Process::new(1, 0).save_each_minute(&workspace, &[20; 10]);
    Process::new(2, 10).save_each_minute(&workspace, &[50; 4]);
    assert_eq!(
        queries(&workspace, "saves --since 3m"),
        ((30, 50), String::new())
    );
    let (found, warnings) = queries(&workspace, "saves --since 8m");
    assert_eq!(found, (80, 35));
    assert_has(
        &warnings,
        "adds up 2 processes across a restart (app 1, app 2)",
    );

    let diff = workspace.run("diff saves --since 4m --format json").json(0);
    assert_eq!(old_and_new(&diff), [22, 52]);
    assert_eq!(diff["rows"][0]["calls"]["old"], 40);
    assert_has(diff["stretches"].as_str().unwrap(), "as after a restart");
}

#[test]
fn after_a_long_stop_the_last_process_is_the_baseline() {
    let workspace = Workspace::new();
    Process::new(1, 0).save_each_minute(&workspace, &[20; 10]);
    Process::new(2, 600).save_each_minute(&workspace, &[50; 4]);
    let (diff, warnings) = workspace.run("diff saves --since 10m").warned(0);
    assert_has(&warnings, "so this is the last 4m");
    assert_has(&diff, "Old is the 4m up to saves/1-10.json");
}

#[test]
fn processes_side_by_side_are_added_up_and_named() {
    let workspace = Workspace::new();
    Process::new(1, 0).save_each_minute(&workspace, &[20; 10]);
    Process::new(2, 0).save_each_minute(&workspace, &[[20; 5], [80; 5]].concat());
    let (found, warnings) = queries(&workspace, "saves --since 5m");
    assert_eq!(found, (100, 50));
    assert_has(
        &warnings,
        "adds up 2 processes that ran side by side (app 1, app 2)",
    );
    let (diff, warnings) = workspace
        .run("diff saves --since 5m --format json")
        .warned(0);
    assert_eq!(old_and_new(&serde_json::from_str(&diff).unwrap()), [22, 52]);
    assert_has(&warnings, "2 processes");
}

#[test]
fn files_that_are_no_saves_are_left_out_and_named() {
    let workspace = half_an_hour();
    let cut = "export saves --since 5m -o saves/part.json";
    workspace.run(cut).printed(0);
    let merge = "merge saves/1-30.json saves/1-30.json -o saves/sum.json";
    workspace.run(merge).printed(0);
    let (found, warnings) = queries(&workspace, "saves --since 10m");
    assert_eq!(found, (100, 50));
    assert_has(&warnings, "left out 2 files");
}

#[test]
fn what_is_no_duration_or_no_save_is_refused() {
    let workspace = half_an_hour();
    let merge = "merge saves/1-30.json saves/1-30.json -o sum.json";
    workspace.run(merge).printed(0);
    let cases = [
        ("saves --since 10", "expected a number and a unit"),
        ("saves --since 0s", "more than zero"),
        ("sum.json --since 10m", "needs the saves of a program"),
        ("- --since 10m", "not standard input"),
    ];
    for (words, cause) in cases {
        for command in ["show", "diff"] {
            assert_has(
                &workspace.run(&format!("{command} {words}")).refusal(),
                cause,
            );
        }
    }
    assert_has(&workspace.run("diff saves").refusal(), "<NEW>");
}

#[test]
fn a_file_that_is_named_like_a_duration_is_a_file() {
    let workspace = half_an_hour();
    fs::copy(workspace.path("saves/1-29.json"), workspace.path("10m")).unwrap();
    let json = workspace.run("export saves/1-30.json --since 10m --format json");
    assert_eq!(
        Profile::read(json.printed(0).as_bytes()).unwrap().total(),
        ms(60_000)
    );
}

#[test]
fn a_directory_of_saves_is_one_run() {
    let (workspace, steady) = (half_an_hour(), Workspace::new());
    Process::new(2, 0).save_each_minute(&steady, &[20; 30]);
    fs::rename(steady.path("saves"), workspace.path("steady")).unwrap();
    let gate = workspace.run("diff steady saves --fail-over 10% --format json");
    let (diff, notes) = gate.warned(1);
    assert_has(
        &notes,
        "the last, saves/1-30.json, and leaves out 29 earlier saves",
    );
    let diff: Value = serde_json::from_str(&diff).unwrap();
    assert_eq!(
        (&diff["new_runs"], old_and_new(&diff)),
        (&json!(1), [22, 32])
    );
}

#[test]
fn a_recording_on_both_sides_among_other_runs_is_named() {
    let workspace = half_an_hour();
    Process::new(2, 0).save_each_minute(&workspace, &[20]);
    let (_, warnings) = workspace.run("diff saves/1-01.json saves").warned(0);
    assert_has(&warnings, "what they share is on both sides");
}

#[test]
fn a_young_open_call_is_no_fast_call() {
    let workspace = Workspace::new();
    service::record(async |service| {
        for save in 1..=3 {
            service.requests(if save == 1 { 3 } else { 10 }, 300).await;
            service.spawn_request(300);
            wait(10).await;
            service.save(&workspace, &format!("saves/{save}.json"));
            wait(1_000).await;
        }
    });
    workspace.save("ended.json", &service::requests(3, 300));
    for metric in ["", "--metric mean", "--metric min"] {
        for sides in ["saves/1.json ended.json", "saves/2.json saves/3.json"] {
            let gate = format!("diff {sides} {metric} --fail-over 10% --format json");
            let [old, new] = old_and_new(&workspace.run(&gate).json(0));
            // The minimum of an interval is within 1%.
            assert!(
                old == 302 && (300..=302).contains(&new),
                "{gate}: {old}, {new}"
            );
        }
    }
    for metric in ["", "--metric mean"] {
        let trend = workspace.run(&format!("trend saves {metric} --format json"));
        assert_eq!(
            trend.json(0)["rows"][0]["values"],
            json!(vec![302_000_000; 3])
        );
    }
    let show = |words: &str| {
        workspace
            .run(&format!("show saves/3.json {words}"))
            .printed(0)
    };
    assert_has(&show(""), "1 in flight");
    let interval = show("--since saves/2.json");
    assert!(!interval.contains("in flight"), "{interval}");
}
