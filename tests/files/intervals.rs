//! Every export that states a start states the profile's own.

use serde_json::{Value, json};
use tracing::info_span;
use tracing_timetree::{Format, Profile};

use crate::{common::profile_of, support::*};

const SECOND: u64 = 1_000_000_000;

/// Of a recording that began 1,000 s after the epoch. Times are in seconds.
fn snapshot(total: u64, until: Option<u64>) -> Value {
    let mut file = document(vec![row(None, "a", &[total])]);
    file["process"] = json!({"pid": 1, "started_unix_ns": 1_000 * SECOND});
    file["total_ns"] = json!(total * SECOND);
    with(file, "until_unix_ns", json!(until.map(|at| at * SECOND)))
}

/// The start and the length, in seconds.
#[track_caller]
fn covered(profile: &Profile) -> (u64, u64) {
    let pprof = pprof_of(&reload(profile));
    let start = pprof.time_nanos as u64 / SECOND;
    let metrics = text(&reload(profile), Format::OpenMetrics);
    assert!(metrics.contains(&format!("_created {start}.000000000\n")));
    (start, pprof.duration_nanos as u64 / SECOND)
}

#[test]
fn a_recorded_interval_starts_an_hour_in() {
    profile_of("", |stage| {
        stage.spend(&info_span!("a"), 3_600_000);
        let earlier = stage.snapshot();
        stage.spend(&info_span!("a"), 10_000);
        let interval = pprof_of(&stage.snapshot().since(&earlier));
        assert_eq!(
            interval.time_nanos - pprof_of(&earlier).time_nanos,
            3_600 * SECOND as i64
        );
        assert_eq!(interval.duration_nanos, 10 * SECOND as i64);
    });
}

#[test]
fn an_interval_starts_at_the_earlier_snapshot_whatever_was_paused() {
    let [a, b] = [snapshot(10, Some(1_060)), snapshot(15, Some(1_090))].map(|file| load(&file));
    assert_eq!(covered(&b), (1_000, 15));
    assert_eq!(covered(&b.since(&a)), (1_060, 5));
    assert_eq!(covered(&a.since(&b)), (1_060, 0));
}

#[test]
fn intervals_of_intervals_and_their_merges_have_their_starts() {
    let [a, b, c] = [10, 30, 70].map(|total| load(&snapshot(total, None)));
    let (first, second) = (reload(&b.since(&a)), reload(&c.since(&b)));
    assert_eq!(covered(&c.since(&a).since(&first)), (1_030, 40));
    assert_eq!(covered(&second.since(&first)), (1_030, 40));
    assert_eq!(covered(&second.merge(&first).unwrap()), (1_010, 60));
    assert_eq!(covered(&second.folded().flat()), (1_030, 40));
}

#[test]
fn a_profile_starts_at_its_reset() {
    let after_reset = |total| {
        let file = with(snapshot(total, Some(1_500 + total)), "resets", json!(1));
        load(&with(file, "from_unix_ns", json!(1_500 * SECOND)))
    };
    assert_eq!(covered(&after_reset(5)), (1_500, 5));
    assert_eq!(
        covered(&after_reset(5).since(&load(&snapshot(2, None)))),
        (1_500, 5)
    );
    assert_eq!(covered(&after_reset(9).since(&after_reset(5))), (1_505, 4));
}

#[test]
fn every_counter_and_histogram_says_when_it_was_created() {
    let metrics = text(&fixture(), Format::OpenMetrics);
    let named = |suffix: &str| {
        let name = |line: &&str| line.split(['{', ' ']).next().unwrap().ends_with(suffix);
        metrics.lines().filter(name).collect::<Vec<_>>()
    };
    let created = named("_created");
    assert_eq!(created.len(), named("_total").len() + named("_count").len());
    assert!(
        created
            .iter()
            .all(|line| line.ends_with(" 1767225600.000000001"))
    );
    assert!(!text(&hostile(), Format::OpenMetrics).contains("_created"));
}
