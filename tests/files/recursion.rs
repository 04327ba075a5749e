//! Recursion needs the same callsite.

use serde_json::{Value, json};
use tracing_timetree::{Format, Profile};

use crate::{common::paths, support::*};

fn at(parent: Option<usize>, name: &str, line: u32, time: u64, own: u64) -> Value {
    let row = with(row(parent, name, &[time]), "self_ns", json!(own));
    with(row, "location", json!({"file": "net.rs", "line": line}))
}

/// Each call within the one before: its name, its line and its Self.
fn chain(calls: &[(&str, u32, u64)]) -> Profile {
    let row_at = |(depth, &(name, line, own)): (usize, &(&str, u32, u64))| {
        let time = calls[depth..].iter().map(|call| call.2).sum();
        at(depth.checked_sub(1), name, line, time, own)
    };
    load(&document(calls.iter().enumerate().map(row_at).collect()))
}

/// Each row's path and mark, Calls, Time and Self.
fn lines(profile: &Profile) -> Vec<String> {
    (paths(profile).iter().zip(profile.rows()))
        .map(|(path, row)| {
            let mark = if row.is_recursive() { " R" } else { "" };
            let [time, own] = [row.time(), row.self_time()].map(|time| time.as_nanos());
            format!("{path}{mark} {} {time} {own}", row.calls())
        })
        .collect()
}

#[test]
fn a_namesake_is_no_recursion() {
    let profile = chain(&[("send", 10, 90), ("send", 20, 3)]);
    assert_eq!(
        lines(&profile.folded()),
        ["send 1 93 90", "send/send 1 3 3"]
    );
    assert_eq!(lines(&profile.flat()), ["send 2 93 93"]);
    assert!(!views(&profile).contains("send R"));

    let indirect = chain(&[("send", 10, 90), ("frame", 30, 5), ("send", 20, 3)]);
    assert_eq!(lines(&indirect.folded()), lines(&indirect));
    assert_eq!(lines(&indirect.flat()), ["send 2 98 93", "frame 1 8 5"]);
}

#[test]
fn namesakes_that_recurse_fold_each_into_its_own() {
    let inner = chain(&[("send", 10, 1), ("send", 20, 2), ("send", 20, 4)]);
    assert_eq!(lines(&inner.folded()), ["send 1 7 1", "send/send R 2 6 6"]);

    let mutual = chain(&[("f", 10, 1), ("f", 20, 2), ("f", 10, 4), ("f", 20, 8)]);
    assert_eq!(lines(&mutual.folded()), ["f R 2 15 5", "f/f R 2 10 10"]);
    assert_eq!(lines(&mutual.flat()), ["f R 4 15 15"]);
}

#[test]
fn namesakes_that_folding_makes_siblings_keep_their_callsites() {
    let profile = load(&document(vec![
        at(None, "a", 1, 63, 1),
        at(Some(0), "b", 20, 2, 2),
        at(Some(0), "a", 1, 60, 4),
        at(Some(2), "b", 30, 56, 8),
        at(Some(3), "b", 30, 48, 16),
        at(Some(4), "b", 20, 32, 32),
    ]));
    let expected = ["a R 2 63 5", "a/b R 3 58 26", "a/b/b 1 32 32"];
    assert_eq!(lines(&profile.folded()), expected);
    assert_eq!(lines(&reload(&profile.folded()).folded()), expected);
}

#[test]
fn lines_that_moved_between_merged_builds_change_nothing() {
    let merged = |a: Profile, b: Profile| {
        let sum = reload(&a.merge(&b).unwrap());
        assert_eq!(
            bytes(&sum, Format::Json),
            bytes(&b.merge(&a).unwrap(), Format::Json)
        );
        lines(&sum.folded())
    };
    let (shallow, deep) = (chain(&[("walk", 10, 1); 2]), chain(&[("walk", 12, 1); 4]));
    assert_eq!(merged(shallow, deep), ["walk R 6 6 6"]);

    let sends = |client, socket| chain(&[("send", client, 90), ("send", socket, 3)]);
    assert_eq!(
        merged(sends(10, 20), sends(30, 10)),
        ["send 2 186 180", "send/send 2 6 6"]
    );
}

#[test]
fn a_file_says_only_what_its_locations_do_not() {
    let walk = chain(&[("walk", 10, 1); 3]);
    assert!(!text(&walk.merge(&walk).unwrap(), Format::Json).contains("repeats"));
}

#[test]
fn repeats_that_names_no_namesake_folds_nothing() {
    for levels in [1, 2, u32::MAX] {
        let inner: Value = with(row(Some(0), "b", &[1]), "repeats", json!(levels));
        let profile = load(&document(vec![row(None, "a", &[1]), inner]));
        assert_eq!(lines(&profile.folded()), ["a 1 1 1", "a/b 1 1 1"]);
        assert_eq!(lines(&profile.flat()), ["a 1 1 1", "b 1 1 1"]);
    }
}

#[cfg(feature = "export")]
#[test]
fn exports_keep_namesakes_apart() {
    let profile = chain(&[("send", 10, 90), ("send", 20, 3)]);
    assert!(text(&profile, Format::OpenMetrics).contains(r#"path="send/send""#));
    let names = pprof_of(&profile).string_table;
    assert!(
        ["send:10", "send:20"]
            .iter()
            .all(|name| names.contains(&name.to_string()))
    );
}
