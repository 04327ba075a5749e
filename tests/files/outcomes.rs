//! Failures and outcomes through the transforms and into the exports.

use tracing::{error, info_span};
use tracing_timetree::Profile;

use crate::{
    common::{self, profile_of},
    service::*,
    support::*,
};

/// Of the first row: each value and its count, with `…` for the rest.
fn outcomes(profile: &Profile) -> Vec<String> {
    let saved = json_of(profile)["rows"][0]["outcomes"].take();
    let line = |it: &serde_json::Value| {
        let value = it["value"].as_str().unwrap_or("…");
        format!("{value}:{}", it["latency"]["finished"]["count"])
    };
    saved.as_array().unwrap().iter().map(line).collect()
}

fn with_statuses(statuses: impl Iterator<Item = u32>) -> Profile {
    profile_of("outcome=status", |stage| {
        statuses.for_each(|status| stage.spend(&info_span!("request", status), 1));
    })
}

#[test]
fn a_merge_keeps_the_16_most_frequent_outcomes_apart() {
    let runs = [
        with_statuses(10..26),
        with_statuses((30..46).chain(30..46)),
        with_statuses([10, 10].into_iter()),
    ];
    let frequent = (30..45).map(|status| format!("{status}:2"));
    let expected: Vec<String> = ["…:17", "10:3"]
        .map(String::from)
        .into_iter()
        .chain(frequent)
        .collect();
    assert_eq!(outcomes(&Profile::merge_all(&runs).unwrap()), expected);
    assert_eq!(
        outcomes(&Profile::merge_all(runs.iter().rev()).unwrap()),
        expected
    );
}

#[test]
fn folded_and_flat_rows_have_the_failures_and_outcomes_of_inner_calls() {
    let profile = profile_of("outcome=found", |_| {
        let walk = |found: bool| info_span!("walk", found);
        walk(true).in_scope(|| walk(false).in_scope(|| error!("no such file")));
    });
    for shape in [profile.folded(), profile.flat()] {
        assert_eq!(common::row(&shape, &["walk"]).errors(), 1);
        assert_eq!(outcomes(&shape), ["false:1", "true:1"]);
    }
}

#[test]
fn an_interval_has_the_failures_and_outcomes_that_ended_in_it() {
    profile_of(SETTINGS, |stage| {
        serve(stage, 0, 1, 0, 500);
        serve(stage, 1_000, 2, 0, 404);
        let earlier = stage.snapshot();
        serve(stage, 2_000, 3, 0, 500);
        serve(stage, 3_000, 4, 0, 200);
        let interval = stage.snapshot().since(&earlier);
        assert_eq!(common::row(&interval, &["request", "db"]).errors(), 1);
        assert_eq!(outcomes(&interval), ["200:1", "500:1"]);
    });
}

#[cfg(feature = "export")]
#[test]
fn exports_state_errors_only_if_every_part_counted_them() {
    use tracing_timetree::Format;

    let last_cells = |profile: &Profile, path: &str| {
        let table = text(profile, Format::Csv);
        let line = table.lines().find(|line| line.starts_with(path)).unwrap();
        line.split(',')
            .skip(38)
            .take(4)
            .collect::<Vec<_>>()
            .join(",")
    };
    let counter = r#"timetree_errors_total{path="request/db",span="db",origin="app/app"} 2"#;
    let twice = explained().merge(&explained()).unwrap();
    assert_eq!(
        last_cells(&twice, "path,"),
        "critical_ns,own_latency_ns,own_waiting_ns,errors"
    );
    assert_eq!(last_cells(&twice, "request,"), ",132000000,120000000,0");
    assert_eq!(last_cells(&twice, "request/db,"), "0,150000000,150000000,2");
    assert!(
        text(&twice, Format::OpenMetrics)
            .lines()
            .any(|line| line == counter)
    );

    let with_old = twice.merge(&fixture()).unwrap();
    assert_eq!(common::row(&with_old, &["request", "db"]).errors(), 2);
    assert_eq!(last_cells(&with_old, "request/db,"), ",,,");
    assert!(!text(&with_old, Format::OpenMetrics).contains("errors"));

    let off = profile_of("explain=off", |stage| serve(stage, 0, 1, 0, 500));
    assert_eq!(
        last_cells(&off.merge(&service(1, &[0])).unwrap(), "request/db,"),
        ",,,2"
    );
}
