use std::io::{self, ErrorKind, Read};

use serde_json::{Value, json};
use tracing_timetree::Profile;

use crate::support::*;

#[track_caller]
pub fn assert_refused(input: impl Read, cause: &str) {
    let error = Profile::read(input).unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::InvalidData);
    assert!(message.contains(cause), "`{message}` lacks `{cause}`");
    assert!(
        !message.contains(char::is_control) && message.len() < 400,
        "{message:?}"
    );
}

#[track_caller]
fn assert_edits_refused(base: &str, cases: &[(&str, Value, &str)]) {
    assert_edits_of_refused(&fixture_json(), base, cases);
}

/// Each case puts a value at a JSON pointer in `original`.
#[track_caller]
pub fn assert_edits_of_refused(original: &Value, base: &str, cases: &[(&str, Value, &str)]) {
    for (pointer, value, cause) in cases {
        let mut document = original.clone();
        *document.pointer_mut(&format!("{base}{pointer}")).unwrap() = value.clone();
        assert_refused(document.to_string().as_bytes(), cause);
    }
}

#[test]
fn empty_foreign_and_newer_files_are_told_apart() {
    let cases: [(&[u8], &str); 15] = [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"\xff\xfe", "is empty"),
        (b"compile;parse 300\n", "not a timetree profile"),
        (b"\x1f\x8b\x08\x00", "not a timetree profile"),
        (br#"["timetree", 1]"#, "not a timetree profile"),
        (
            br#"{"version": "3.1", "rows": 7}"#,
            "not a timetree profile",
        ),
        (br#"{"format": {}, "version": 1}"#, "not a timetree profile"),
        (
            br#"{"format": "timetree", "rows": 7, "version": 2}"#,
            "version 2, newer",
        ),
        (
            br#"{"format": "timetree", "version": 0}"#,
            "\"version\" must be",
        ),
        (br#"{"format": "timetree"}"#, "\"version\" must be"),
        (
            br#"{"format": "timetree", "version": 1}"#,
            "missing field `total_ns`",
        ),
        (
            b"{\"format\": \"timetree\", \"version\": 1, \"rows\": [{\"name\": \"\xb5s\"}]}",
            "not valid UTF-8",
        ),
        (b"{format: timetree}", "not valid JSON"),
        (b"\xff\xfe{\0\x00\xd8}\0", "not valid UTF-16"),
    ];
    for (input, cause) in cases {
        assert_refused(input, cause);
    }
    assert_refused(V1.repeat(2).as_bytes(), "trailing characters");
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    let text = with(
        document(vec![row(None, "解析\n", &[5])]),
        "x",
        json!([-1.5, true]),
    )
    .to_string();
    let utf16: Vec<u8> = (format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes))
    .collect();
    for (whole, shortest) in [(text.as_bytes(), 1), (&utf16, 4)] {
        for length in shortest..whole.len() {
            assert_refused(&whole[..length], "truncated");
        }
    }
}

#[test]
fn a_broken_tree_is_refused() {
    assert_edits_refused(
        "/rows",
        &[
            (
                "/1/parent",
                json!(16),
                "row 1 (`parse`) has parent 16, which is out of range",
            ),
            ("/1/parent", json!(1), "could loop"),
            ("/3/parent", json!(4), "could loop"),
            ("/1/parent", json!(-1), "invalid value"),
            (
                "/12/name",
                json!("check"),
                "row 12 (`check`) has the same parent and key as row 3",
            ),
            ("/5/kind", json!("\u{1b}[2J"), "unknown variant"),
            (
                "/1",
                with(
                    fixture_json()["rows"][1].take(),
                    "other_labels",
                    json!(true),
                ),
                "has both",
            ),
        ],
    );
}

#[test]
fn impossible_figures_are_refused() {
    assert_edits_refused(
        "/rows",
        &[
            ("/0/self_ns", json!(1_000_000_001), "more Self than Time"),
            ("/0/threads/0/time_ns", json!(0), "more Self than Time"),
            (
                "/14/running_self_ns",
                json!(16_000_001),
                "more running Self than Self",
            ),
            ("/0/calls", json!(-1), "expected an integer"),
            ("/0/calls", json!(1.5), "expected an integer"),
            ("/0/calls", json!(null), "expected an integer"),
            ("/0/time_ns", json!(1e30), "expected an integer"),
            (
                "/0/time_ns",
                json!("9".repeat(100_000)),
                "expected an integer",
            ),
        ],
    );
}

#[test]
fn broken_threads_are_refused() {
    assert_edits_refused(
        "",
        &[
            (
                "/rows/0/threads/0/thread",
                json!(4),
                "thread 4, which is out of range",
            ),
            ("/rows/12/threads/0/thread", json!(3), "thread 3 twice"),
            (
                "/threads/1",
                fixture_json()["threads"][0].take(),
                "thread 1 repeats",
            ),
            ("/threads/2/count", json!(0), "count of 0"),
        ],
    );
}

#[test]
fn broken_histograms_are_refused() {
    assert_edits_refused(
        "/rows/1/latency/finished",
        &[
            ("/count", json!(99), "its count"),
            ("/buckets", json!([]), "its count"),
            ("/buckets/0/1", json!(u64::MAX), "its count"),
            ("/min_ns", json!(5), "its min or max"),
            ("/min_ns", json!(4_000_000), "its min or max"),
            ("/max_ns", json!(u64::MAX), "its min or max"),
            ("/sum_ns", json!(200_000_000), "its sum"),
            ("/sum_ns", json!(400_000_000), "its sum"),
            ("/buckets/0", json!([1]), "invalid length"),
        ],
    );
    assert_edits_refused(
        "/rows/14/entry_time/provisional",
        &[
            ("/min_ns", json!(2_999_999), "its min or max"),
            ("/max_ns", json!(2_999_999), "its min or max"),
        ],
    );
}

#[test]
fn sums_that_would_overflow_are_refused() {
    let huge = || json!(u128::MAX.to_string());
    assert_edits_refused(
        "",
        &[
            ("/total_ns", huge(), "overflow"),
            ("/threads/0/busy_ns", huge(), "overflow"),
            ("/threads/2/count", json!(u64::MAX), "overflow"),
            ("/rows/0/time_ns", huge(), "overflow"),
            ("/rows/0/threads/0/time_ns", huge(), "overflow"),
            ("/rows/0/threads/0/calls", json!(u64::MAX), "overflow"),
            ("/rows/14/waiting_ns", huge(), "overflow"),
            ("/rows/0/calls", json!(i64::MAX - 1), "overflow"),
            ("/rows/0/usage/net_bytes", json!(i64::MIN), "overflow"),
        ],
    );
}

#[test]
fn depth_is_bounded() {
    let chain = |depth: usize| {
        document(
            (0..depth)
                .map(|at| row(at.checked_sub(1), "f", &[1]))
                .collect(),
        )
    };
    assert_eq!(load(&chain(1_026)).rows().len(), 1_026);
    assert_refused(
        chain(1_027).to_string().as_bytes(),
        "more than 1,026 levels",
    );
}

#[test]
fn long_lists_are_refused_before_they_are_built() {
    // Each list ends in items that would be refused for another cause if they were built.
    let row = r#"{"name":"a","calls":0,"time_ns":0,"self_ns":0},"#;
    let rows = row.repeat(2) + &"{},".repeat(2_000_000);
    let threads = r#"{"busy_ns":0},"#.repeat(1_000_001);
    for (lists, cause) in [
        (format!(r#""rows":[{rows}0]"#), "2,000,000 rows"),
        (
            format!(r#""rows":[],"threads":[{threads}0]"#),
            "1,000,000 threads",
        ),
    ] {
        let file = format!(r#"{{"format":"timetree","version":1,"total_ns":1,{lists}}}"#);
        assert_refused(file.as_bytes(), cause);
    }
}

#[test]
fn endless_input_is_refused() {
    assert_refused(V1.as_bytes().chain(io::repeat(b' ')), "limit of 512 MB");
}

#[test]
fn deeply_nested_json_does_not_overflow_the_stack() {
    for key in ["format", "rows", "unknown"] {
        let file = format!(
            r#"{{"{key}":{}{}}}"#,
            "[".repeat(100_000),
            "]".repeat(100_000)
        );
        assert_eq!(
            Profile::read(file.as_bytes()).unwrap_err().kind(),
            ErrorKind::InvalidData
        );
    }
}
