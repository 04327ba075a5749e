use std::time::Duration;

use proptest::{collection::vec, prelude::*, sample::Index};
use serde_json::json;
use tracing_timetree::{Format, Profile};

use crate::support::*;

/// Few names, so that paths meet.
fn run() -> impl Strategy<Value = Profile> {
    let samples = vec(
        (0..1u64 << 40, 0..40u32).prop_map(|(bits, shift)| bits >> shift),
        1..5,
    );
    let rows = vec(
        (any::<Index>(), 0..3u8, samples, 0..4u8, any::<bool>()),
        0..10,
    );
    (rows, 0..2u32).prop_map(|(drafts, pid)| {
        let (mut rows, mut keys) = (Vec::new(), Vec::new());
        for (parent, name, samples, order, detached) in drafts {
            let parent = parent.index(rows.len() + 1).checked_sub(1);
            if !keys.contains(&(parent, name)) {
                keys.push((parent, name));
                let mut row = row(parent, &name.to_string(), &samples);
                row["first_entry_ns"] = json!(order);
                row["location"] = json!({"file": "main.rs", "line": order});
                rows.push(with(row, "detached", json!(detached)));
            }
        }
        load(&with(
            document(rows),
            "process",
            json!({"pid": pid, "started_unix_ns": pid}),
        ))
    })
}

fn merged(profiles: &[Profile]) -> Profile {
    (profiles
        .iter()
        .cloned()
        .reduce(|sum, next| sum.merge(&next).unwrap()))
    .unwrap()
}

fn sums(profile: &Profile) -> [u128; 4] {
    let sum = |of: fn(tracing_timetree::Row) -> u128| profile.rows().map(of).sum();
    [
        profile.total().as_nanos(),
        sum(|row| row.calls().into()),
        sum(|row| row.self_time().as_nanos()),
        sum(|row| row.latency().sum().as_nanos()),
    ]
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn order_and_grouping_make_no_difference(
        (runs, shuffled) in vec(run(), 4).prop_flat_map(|runs| (Just(runs.clone()), Just(runs).prop_shuffle())),
    ) {
        let whole = merged(&runs);
        let halves = merged(&[merged(&shuffled[..2]), merged(&shuffled[2..])]);
        prop_assert_eq!(text(&whole, Format::Json), text(&halves, Format::Json));
        for (figure, sum) in sums(&whole).into_iter().enumerate() {
            prop_assert_eq!(sum, runs.iter().map(|run| sums(run)[figure]).sum::<u128>());
        }
    }
}

#[test]
fn histograms_are_united() {
    let runs = [&[10, 20, 30][..], &[40, 200]]
        .map(|samples| load(&document(vec![row(None, "a", samples)])));
    let profile = merged(&runs);
    let latency = profile.get(&["a"]).unwrap().latency();
    let figures = [
        latency.min(),
        latency.quantile(0.5),
        latency.mean(),
        latency.max(),
    ];
    assert_eq!(figures, [10, 30, 60, 200].map(Duration::from_nanos));
}

#[test]
fn recording_limits_do_not_apply_and_threads_are_dropped() {
    let profile = merged(&[fixture(), hostile(), fixture()]);
    assert_eq!(profile.rows().len(), 16 + hostile().rows().len());
    assert_eq!(profile.get(&["compile"]).unwrap().time(), ms(2_000));
    assert!(profile.rows().all(|row| row.threads().count() == 0));
}

#[test]
fn a_merge_that_could_not_be_read_back_is_refused() {
    let many_calls = with(row(None, "a", &[1]), "calls", json!(1u64 << 62));
    let profile = load(&document(vec![many_calls]));
    let error = profile.merge(&profile).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the merged profile would have sums that overflow"
    );
}
