//! A profile that 0.2.0 saved, with every key that it added.
//!
//! It is [`super::serve`] under `capture=id,capture=table,outcome=status`. Then `upload`, with the
//! `id` 10, ran for 1 ms and had been open for 2 s at the save.

use serde_json::Value;
use tracing_timetree::{Format, Profile};

use super::assert_requests;
use crate::ms;

pub const FILE: &[u8] = include_bytes!("../../fixtures/saved-by-0.2.0.json");

#[test]
fn it_has_its_figures_and_kept_calls() {
    let profile = Profile::read(FILE).unwrap();
    assert_eq!(profile.total(), ms(2_610));
    assert_requests(&profile);
}

#[test]
fn its_report_has_the_outcomes_and_the_open_call() {
    let report = Profile::read(FILE).unwrap().to_string();
    for text in ["status=200", "status=500", "id=10"] {
        assert!(report.contains(text), "{text} in {report}");
    }
}

#[test]
fn saving_it_again_loses_nothing() {
    let mut again = Vec::new();
    let profile = Profile::read(FILE).unwrap();
    profile.write(Format::Json, &mut again).unwrap();
    let parse = |json| serde_json::from_slice::<Value>(json).unwrap();
    assert_kept(&parse(FILE), &parse(&again), "");
}

/// An object may gain keys. All else must be equal.
fn assert_kept(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(_)) => {
            for (key, value) in old {
                assert_kept(value, &new[key], &format!("{path}/{key}"));
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            assert_eq!(old.len(), new.len(), "{path}");
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                assert_kept(old, new, &format!("{path}/{index}"));
            }
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}
