//! A malformed split, outcome or kept tree is refused with its cause.

use serde_json::{Value, json};

use crate::{bad_input::*, support::*};

#[track_caller]
fn refused(base: &str, cases: &[(&str, Value, &str)]) {
    assert_edits_of_refused(&explained_json(), base, cases);
}

#[test]
#[rustfmt::skip]
fn an_impossible_split() {
    let huge = || json!(u128::MAX.to_string());
    refused("/rows", &[
        ("/0/split/own_ns", json!(750_000_001), "row 0 (`request`) has more own latency than"),
        ("/0/split/own_waiting_ns", json!(66_000_001), "more own waiting than own latency"),
        ("/0/split/awaited_ns", huge(), "sums that overflow"),
        ("/1/split/critical_ns", huge(), "sums that overflow"),
        ("/1/split/critical_ns", json!(-1), "expected an integer"),
        ("/4/detached_ns", json!(1), "more detached time than Time"),
        ("/5", with(explained_json()["rows"][5].take(), "detached_ns", json!(1)), "is not \"detached\""),
    ]);
}

#[test]
#[rustfmt::skip]
fn impossible_failures_and_outcomes() {
    let of_calls = |count| row(None, "", &vec![7; count])["latency"].take();
    refused("/rows", &[
        ("/2/failed", of_calls(4), "row 2 (`db`) has more failed calls than calls"),
        ("/2/failed/finished/sum_ns", json!(1), "broken histogram"),
        ("/0/outcomes/1/value", json!("200"), "the same outcome twice"),
        ("/0/outcomes/1/latency", json!({}), "an outcome with no calls"),
        ("/0/outcomes/1/latency", of_calls(2), "more outcomes of one field than calls"),
        ("/0/outcomes/0/latency/finished/min_ns", json!(1), "broken histogram"),
        ("/0/outcomes/0", json!({"value": "200"}), "missing field `field`"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_malformed_kept_tree() {
    refused("/kept", &[
        ("/slowest/1/calls", json!([]), "call 0 of kept tree 1 in \"slowest\" is missing"),
        ("/open/0/calls/1/0", json!(11), "call 1 of kept tree 0 in \"open\" names row 11"),
        ("/per_row", json!(-1), "expected an integer"),
    ]);
    refused("/kept/slowest/0/calls", &[
        ("/0/1", json!(4), "call 5 of kept tree 0 in \"slowest\" is not among the descendants"),
        ("/0/1", json!(6), "call 0 of kept tree 0 in \"slowest\" has descendants past the end"),
        ("/5/1", json!(1), "descendants past the end"),
        ("/1/1", json!(u64::MAX), "descendants past the end"),
        ("/0/7", json!({"end_ns": 5}), "ends before it starts"),
        ("/0/7", json!({"failures": 2}), "more failures than its count"),
        ("/0/7", json!({"state": "asleep"}), "unknown variant"),
        ("/0/7/fields/0", json!(["id", 2]), "expected a string"),
        ("/1", json!([1, 0, 5]), "a list of 7 or 8 items"),
        ("/1", json!({"row": 1}), "a list of 7 or 8 items"),
    ]);
    let call = |descendants| json!([0, descendants, 0, 0, 0, 0, null]);
    refused("/kept/slowest/0", &[
        ("/calls", json!([3, 1, 1, 0].map(call)), "call 2 of kept tree 0"),
    ]);
}

#[test]
fn too_many_kept_calls_are_refused_before_they_are_built() {
    let calls = "[0,0,0,0,0,0,0],".repeat(2_000_001);
    let kept = format!(r#"{{"open":[{{"calls":[{calls}0]}}]}}"#);
    let file =
        format!(r#"{{"format":"timetree","version":1,"total_ns":1,"rows":[],"kept":{kept}}}"#);
    assert_refused(file.as_bytes(), "more than 2,000,000 kept calls");
}

#[test]
#[rustfmt::skip]
fn malformed_bands() {
    let band = json!({
        "row": 0, "main_row": 1, "from_ns": 5, "calls": 1, "latency_ns": 7, "starts_ns": [0, 0],
        "parts": [[1, 1, 7, 3]], "waits": [{"cause": "woken", "by": 2, "time_ns": 3}],
    });
    let file = with(explained_json(), "bands", json!([band]));
    assert_edits_of_refused(&file, "/bands/0", &[
        ("/row", json!(11), "item 0 of \"bands\" names row 11"),
        ("/main_row", json!(11), "names row 11"),
        ("/parts/0/0", json!(11), "names row 11"),
        ("/waits/0/by", json!(11), "names row 11"),
        ("/calls", json!(0), "has no calls"),
        ("/parts/0/3", json!(8), "more waiting than latency"),
        ("/parts/0", json!([1, 1]), "a list of 4 items"),
        ("/latency_ns", json!(u128::MAX.to_string()), "sums that overflow"),
    ]);
}
