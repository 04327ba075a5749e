//! Seeded mutations of the fixtures. Whatever the reader accepts must survive everything else.

use std::io::{self, ErrorKind};

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::TestRunner,
};
use serde_json::{Value, json};
use tracing_timetree::{Format, Profile};

use crate::{service::calls_within, support::*};

/// Whether the reader accepted `input`.
fn exercise(input: &[u8], original: &Profile) -> bool {
    let profile = match Profile::read(input) {
        Ok(profile) => profile,
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::InvalidData);
            return false;
        }
    };
    assert!(!views(&profile).contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')));
    for call in profile
        .rows()
        .flat_map(|row| row.slowest())
        .flat_map(calls_within)
    {
        assert!(call.row().depth() < profile.rows().len() && call.fields().count() < input.len());
    }
    for &format in FORMATS {
        if let Err(error) = profile.write(format, io::sink()) {
            assert_eq!(format, Format::Pprof, "{error}");
        }
    }
    let derived = [
        profile.folded(),
        profile.flat(),
        profile.since(original),
        original.since(&profile),
    ];
    for profile in derived
        .iter()
        .chain(&profile.merge(original))
        .chain([&profile])
    {
        let mut saved = Vec::new();
        match profile.write(Format::Json, &mut saved) {
            Ok(()) => assert_eq!(
                bytes(&Profile::read(&saved[..]).unwrap(), Format::Json),
                saved
            ),
            Err(error) => assert_eq!(error.to_string(), "the profile has sums that overflow"),
        }
    }
    true
}

/// Fails if nearly all inputs end the same way, since the run then shows little.
fn fuzz(original: &str, cases: u32, inputs: impl Strategy<Value = Vec<u8>>) {
    let original = Profile::read(original.as_bytes()).unwrap();
    let accepted = std::cell::Cell::new(0);
    let outcome = TestRunner::new(seeded(cases)).run(&inputs.no_shrink(), |input| {
        accepted.set(accepted.get() + u32::from(exercise(&input, &original)));
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(why, input)) = &outcome {
        panic!("{why}\n{}", String::from_utf8_lossy(input));
    }
    outcome.unwrap();
    assert!(
        (cases / 20..cases - cases / 20).contains(&accepted.get()),
        "{accepted:?}"
    );
}

/// The JSON pointer of every value, but only of a histogram as a whole: nearly any change inside
/// one is refused.
fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) if !map.contains_key("buckets") => map
            .iter()
            .map(|(key, child)| (key.clone(), child))
            .collect(),
        Value::Array(items) => (0..)
            .map(|index: usize| index.to_string())
            .zip(items)
            .collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        let pointer = format!("{at}/{key}");
        pointers(child, &pointer, found);
        found.push(pointer);
    }
}

#[test]
fn changed_values() {
    change_values(V1, 150);
}

#[test]
fn changed_values_of_splits_and_kept_calls() {
    change_values(EXPLAINED, 150);
}

#[test]
fn changed_bytes() {
    change_bytes(V1, 250);
    change_bytes(EXPLAINED, 250);
}

fn change_values(file: &str, cases: u32) {
    let original: Value = serde_json::from_str(file).unwrap();
    let mut places = Vec::new();
    pointers(&original, "", &mut places);
    let numbers = [0, 1, 2, 5, 1 << 32, 1 << 53, 1 << 62, u64::MAX].map(u128::from);
    let numbers = [&numbers[..], &[1 << 92, u128::MAX]].concat();
    let edit = (select(places.clone()), any::<Index>(), any::<bool>());

    let inputs = vec(edit, 1..4).prop_map(move |edits| {
        let mut document = original.clone();
        for (place, choice, borrow) in edits {
            let key = place.rsplit('/').next();
            let namesakes: Vec<_> = places
                .iter()
                .filter(|p| p.rsplit('/').next() == key)
                .collect();
            let Some(value) = document.pointer_mut(&place) else {
                continue;
            };
            *value = match &*value {
                Value::Number(_) if !borrow => {
                    let number = *choice.get(&numbers);
                    u64::try_from(number).map_or(json!(number.to_string()), Value::from)
                }
                Value::String(_) if !borrow => json!(choice.get(HOSTILE_NAMES)),
                Value::Bool(flag) => json!(!flag),
                _ => original
                    .pointer(choice.get(&namesakes).as_str())
                    .unwrap()
                    .clone(),
            };
        }
        document.to_string().into_bytes()
    });
    fuzz(file, cases, inputs);
}

fn change_bytes(file: &'static str, cases: u32) {
    let byte = prop_oneof![any::<u8>(), b'0'..=b'9', select(&b"{}[]\",:-.e\\"[..])];
    let inputs = vec((any::<Index>(), 0..3usize, vec(byte, 0..3)), 1..3).prop_map(move |edits| {
        let mut input = file.as_bytes().to_vec();
        for (at, removed, inserted) in edits {
            let at = at.index(input.len() - removed);
            input.splice(at..at + removed, inserted);
        }
        input
    });
    fuzz(file, cases, inputs);
}
