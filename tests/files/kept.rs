//! Kept calls through the transforms, and their budget.

use proptest::{collection::vec, prelude::*};
use serde_json::{Value, json};
use tracing::info_span;
use tracing_timetree::{Format, Profile};

use crate::{
    common::{self, profile_of},
    service::*,
    support::*,
};

const BUDGET: usize = 16_000_000;

fn requests(profile: &Profile) -> Vec<(u64, u128)> {
    slowest(common::row(profile, &["request"]))
}

#[test]
fn folded_and_flat_rows_have_the_slowest_of_all_that_they_unite() {
    let profile = profile_of("capture=id,slowest=2", |stage| {
        let walk = |id: u64| info_span!("walk", id);
        stage.spend(&walk(1), 5);
        walk(2).in_scope(|| {
            stage.pass(1);
            walk(3).in_scope(|| stage.spend(&info_span!("read"), 20));
        });
    });
    for shape in [profile.folded(), profile.flat()] {
        let walk = common::row(&shape, &["walk"]);
        assert_eq!(slowest(walk), [(2, 21), (3, 20)]);
        let calls = calls_within(walk.slowest().next().unwrap());
        assert!(
            calls
                .iter()
                .map(|call| call.row().name())
                .eq(["walk", "walk", "read"])
        );
    }
}

#[test]
fn a_merge_has_the_slowest_of_all_with_their_trees() {
    let merged =
        Profile::merge_all([service(1, &[10, 70, 0]), fixture(), service(4, &[50, 90])]).unwrap();
    assert_eq!(requests(&merged), [(5, 190), (2, 170)]);
    let call = common::row(&merged, &["request"]).slowest().next().unwrap();
    let children = call.children().map(|child| child.row().name());
    assert!(children.eq(["auth", "db", "search", "audit", "render"]));
    assert_eq!(
        json_of(&merged)["kept"]["slowest"]
            .as_array()
            .unwrap()
            .len(),
        6 * 2
    );
}

#[test]
fn a_merge_keeps_as_many_a_row_as_it_can_vouch_for() {
    let five = profile_of("capture=id", |stage| {
        (0..5).for_each(|id| serve(stage, id * 1_000, id, id, 200))
    });
    let merged = five.merge(&service(10, &[50, 60, 70])).unwrap();
    assert_eq!(requests(&merged), [(12, 170), (11, 160)]);
}

#[test]
fn calls_that_differ_only_in_their_rows_tie_alike_in_any_order() {
    let runs = [0, 1, 2].map(|n| {
        profile_of("field=n,slowest=1", |stage| {
            info_span!("request").in_scope(|| stage.spend(&info_span!("child", n), 5));
        })
    });
    let forwards = Profile::merge_all(&runs).unwrap();
    assert_eq!(
        json_of(&forwards),
        json_of(&Profile::merge_all(runs.iter().rev()).unwrap())
    );
}

#[test]
fn a_merge_has_the_oldest_open_calls() {
    let merged = Profile::merge_all(vec![explained(); 4]).unwrap();
    let open = json_of(&merged)["kept"]["open"].take();
    let ages: Vec<_> = (open.as_array().unwrap().iter())
        .map(|tree| tree["calls"][0][3].clone())
        .collect();
    assert_eq!(
        ages,
        [1_000, 1_000, 1_000, 1_000, 500].map(|millis| json!(millis * 1_000_000))
    );
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_order_of_a_merge_makes_no_difference(
        delays in vec(vec(0..4u64, 1..4), 4),
        order in Just(vec![0, 1, 2, 3]).prop_shuffle(),
    ) {
        let runs: Vec<Profile> = (0..).zip(&delays).map(|(run, delays)| service(run * 10, delays)).collect();
        let whole = Profile::merge_all(&runs).unwrap();
        let shuffled = (order.iter().map(|&run| runs[run].clone())).reduce(|sum, run| run.merge(&sum).unwrap());
        prop_assert_eq!(json_of(&whole), json_of(&shuffled.unwrap()));

        let mut all = delays.concat();
        all.sort_unstable_by(|a, b| b.cmp(a));
        let latencies = requests(&whole).into_iter().map(|(_, latency)| latency as u64);
        prop_assert!(latencies.eq(all[..2].iter().map(|late| 100 + late)));
    }
}

#[test]
fn an_interval_has_its_own_slowest_calls_though_earlier_ones_were_slower() {
    profile_of(SETTINGS, |stage| {
        let mut snapshots = Vec::new();
        for (id, late) in (0..).zip([500, 400, 10, 30, 20, 450]) {
            serve(stage, id * 1_000, id, late, 200);
            snapshots.extend([1, 4, 5].contains(&id).then(|| reload(&stage.snapshot())));
        }
        let [first, second, third] = &snapshots[..] else {
            unreachable!()
        };
        assert_eq!(requests(second), [(0, 600), (1, 500)]);
        assert_eq!(requests(&second.since(first)), [(3, 130), (4, 120)]);
        assert_eq!(requests(&third.since(second)), [(5, 550)]);
        assert_eq!(requests(&third.since(first)), [(5, 550)]);
        assert!(first.since(third).is_empty() && third.since(third).is_empty());
    });
}

#[test]
fn a_call_belongs_to_the_interval_in_which_it_closed() {
    profile_of(SETTINGS, |stage| {
        let start = stage.snapshot();
        let request = info_span!("request", id = 1);
        stage.spend(&request, 10);
        stage.pass(50);
        let unclosed = stage.snapshot();
        drop(request);
        assert_eq!(requests(&unclosed.since(&start)), []);
        assert_eq!(requests(&stage.snapshot().since(&unclosed)), [(1, 10)]);
    });
}

/// A row for each of `latencies`, with one kept call that has a field of 3 MB.
fn heavy(latencies: &[u64], text: &str) -> Profile {
    let rows = (latencies.iter()).map(|&latency| row(None, &latency.to_string(), &[latency]));
    let fields = [["f", &text.repeat(3_000_000)]];
    let trees: Vec<Value> = (latencies.iter().enumerate())
        .map(|(row, latency)| json!({"calls": [[row, 0, 0, latency, 0, 0, null, {"fields": fields}]]}))
        .collect();
    load(&with(
        document(rows.collect()),
        "kept",
        json!({"per_row": 5, "slowest": trees}),
    ))
}

#[test]
fn in_a_merge_the_rows_with_the_least_latency_give_way() {
    let (a, b) = (heavy(&[1, 7, 3, 5], "x"), heavy(&[6, 2, 4], "x"));
    let with_calls = |profile: &Profile| -> String {
        let rows = profile.rows().filter(|row| row.slowest().next().is_some());
        rows.map(|row| row.name()).collect()
    };
    assert_eq!(with_calls(&a.merge(&b).unwrap()), "34567");
    assert_eq!(with_calls(&b.merge(&a).unwrap()), "34567");
    // A file takes two bytes for each of these.
    assert_eq!(with_calls(&a.merge(&heavy(&[8, 9], "\"")).unwrap()), "789");
}

#[test]
#[ignore = "a long trial, which .ci/run runs"]
fn trial_full_trees_at_20_000_rows_add_no_more_than_the_budget_to_the_file() {
    let profile = profile_of("field=n,capture=id", |stage| {
        stage.at(30 * 86_400_000);
        for (id, n) in (0..100).cycle().take(800).enumerate() {
            let _request = info_span!("request", n, id).entered();
            (0..250)
                .for_each(|n| stage.spend(&info_span!("query", n = n % 199), 1_000 + id as u64));
        }
    });
    assert_eq!(profile.rows().len(), 20_000);
    let saved = text(&profile, Format::Json);
    let kept = saved.len() - saved.find(r#""kept":"#).unwrap();
    assert!((BUDGET / 4..BUDGET).contains(&kept), "{kept}");
}
