//! Cancelled calls through the transforms, and into the views and exports.

use serde_json::{Value, json};
use tracing_timetree::Profile;

use crate::{bad_input::assert_edits_of_refused, common, support::*};

fn hang_ups_json() -> Value {
    serde_json::from_str(CANCELLED).unwrap()
}

fn hang_ups() -> Profile {
    load(&hang_ups_json())
}

fn counts(profile: &Profile) -> Vec<u64> {
    profile.rows().map(|row| row.cancelled()).collect()
}

/// The lines of a table below its headings, without padding.
fn table(profile: &Profile, settings: &str) -> Vec<String> {
    let report = profile.display(&settings.parse().unwrap()).to_string();
    let lines = report.lines().filter(|line| line.ends_with('|')).skip(1);
    let squeeze = |line: &str| {
        let cells: Vec<&str> = line.split_terminator('|').map(str::trim).collect();
        cells.join("|")
    };
    lines.map(squeeze).collect()
}

#[test]
fn a_file_keeps_them_apart_from_failures() {
    let profile = reload(&hang_ups());
    let request = common::row(&profile, &["request"]);
    assert_eq!((request.errors(), request.cancelled()), (1, 2));
    let slowest = request.slowest().next().unwrap();
    assert!(slowest.cancelled() && !slowest.failed());
    let queries = slowest.children().map(|query| query.cancelled());
    assert!(queries.eq([false, false, false, true]));
    assert_eq!(json_of(&profile)["version"], 1);
    assert_survives_saving(&profile);
}

#[test]
fn an_older_file_has_none() {
    for profile in [fixture(), explained()] {
        assert!(profile.rows().all(|row| row.cancelled() == 0));
        assert!(!text(&profile, tracing_timetree::Format::Json).contains("cancel"));
        assert!(!views(&profile).contains("cancelled"));
    }
}

#[test]
#[rustfmt::skip]
fn impossible_cancellations_are_refused() {
    let of_calls = |count| row(None, "", &vec![7; count])["latency"].take();
    assert_edits_of_refused(&hang_ups_json(), "", &[
        ("/rows/0/cancelled", of_calls(10), "more failed and cancelled calls than calls"),
        ("/rows/0/cancelled/finished/sum_ns", json!(1), "broken histogram"),
        ("/kept/slowest/0/calls/0/7", json!({"cancellations": 2}), "cancellations than its count"),
        ("/kept/slowest/0/calls/0/7", json!({"failures": 1, "cancellations": 1}), "than its count"),
    ]);
}

#[test]
fn a_merge_adds_them_and_an_interval_takes_them_away() {
    let thrice = Profile::merge_all(&[hang_ups(), hang_ups(), hang_ups()]).unwrap();
    assert_eq!(counts(&thrice), [6, 3]);
    assert_eq!(counts(&reload(&thrice.since(&hang_ups()))), [4, 2]);
    let with_old = hang_ups().merge(&fixture()).unwrap();
    assert_eq!(counts(&with_old).iter().sum::<u64>(), 3);
}

#[test]
fn an_interval_between_different_recordings_can_be_saved() {
    let other = load(&document(vec![with(
        row(None, "request", &[50_000_000; 7]),
        "target",
        json!("app"),
    )]));
    let mut later = hang_ups_json();
    later["rows"][0]["cancelled"] = row(None, "", &[50_000_000; 3])["latency"].take();
    let interval = reload(&load(&later).since(&other));
    let request = common::row(&interval, &["request"]);
    assert_eq!((request.calls(), request.cancelled()), (3, 0));
}

#[test]
fn folded_and_flat_rows_have_those_of_inner_calls() {
    let mut recursive = hang_ups_json();
    recursive["rows"][1]["name"] = json!("request");
    let profile = load(&recursive);
    assert_eq!(counts(&profile.folded()), [3]);
    assert_eq!(counts(&profile.flat()), [3]);
}

#[test]
fn they_have_a_line_a_column_and_an_order() {
    let profile = hang_ups();
    assert_eq!(
        table(&profile, "columns=calls+cancelled+max"),
        [
            "request|10|2|200.0 ms",
            "(failed)|1||1.000 ms",
            "(cancelled)|2||200.0 ms",
            "query|13|1|100.0 ms",
            "(cancelled)|1||50.00 ms",
        ]
    );
    let flat = profile.display(&"view=flat".parse().unwrap()).to_string();
    assert!(flat.contains("\n(cancelled): those calls"), "{flat}");
    assert_eq!(
        table(&profile, "view=flat,sort=cancelled,columns=cancelled"),
        ["1  request|2", "2  query|1"]
    );
    assert!(views(&profile).contains("  (cancelled), 2 calls  min 200.0 ms"));
}

#[test]
fn the_rows_that_are_left_out_keep_their_count() {
    let lines = table(&hang_ups(), "rows=1,columns=cancelled");
    assert_eq!(lines, ["(1 more)|2"]);
}

#[test]
fn a_waterfall_sets_them_apart() {
    let steps = |profile: &Profile| -> Vec<String> {
        let lines = table(profile, "view=slowest");
        let names = lines.iter().map(|line| line.split('|').next().unwrap());
        names.map(str::to_owned).collect()
    };
    assert_eq!(
        steps(&hang_ups()),
        ["request (cancelled)", "query ×3", "query (cancelled)"]
    );

    let mut together = hang_ups_json();
    together["kept"]["slowest"][0]["calls"][4][7] =
        json!({"count": 4, "failures": 1, "cancellations": 2});
    assert_eq!(
        steps(&load(&together))[1],
        "query ×7 (1 failed) (2 cancelled)"
    );
}

#[cfg(feature = "export")]
#[test]
fn csv_and_openmetrics_count_them() {
    use tracing_timetree::Format;

    let table = text(&hang_ups(), Format::Csv);
    let last_cells = table.lines().map(|line| line.rsplit(',').next().unwrap());
    assert!(last_cells.eq(["cancelled", "2", "1"]));
    let counter = r#"timetree_cancelled_calls_total{path="request",span="request",origin="app"} 2"#;
    let metrics = text(&hang_ups(), Format::OpenMetrics);
    assert!(metrics.lines().any(|line| line == counter), "{metrics}");
}
