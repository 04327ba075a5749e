//! The split of latency through folding, the flat view, merging and intervals.

use std::time::Duration;

use proptest::{collection::vec, prelude::*};
#[cfg(feature = "export")]
use serde_json::json;
use tracing::{Span, info_span};
use tracing_timetree::{Profile, Row, RowKind};

use crate::{
    common::{self, Stage, paths, profile_of},
    service::*,
    support::*,
};

/// Each row's path, Critical and own latency.
fn lines(profile: &Profile) -> Vec<String> {
    let line = |(path, row): (String, Row)| match split(row) {
        [Some(critical), Some(own), _] => format!("{path} {critical} {own}"),
        [_, own, _] => format!("{path} - {}", own.unwrap()),
    };
    paths(profile)
        .into_iter()
        .zip(profile.rows())
        .map(line)
        .collect()
}

fn walk(parent: Option<&Span>) -> Span {
    info_span!(parent: parent.and_then(Span::id), "walk")
}

// walk  |===================|     0..100
// step    |===============|      10..90
// walk      |===========|        20..80
// read        |=======|          30..70
#[test]
fn a_row_between_gives_up_the_share_that_recursed_back() {
    let profile = profile_of("", |stage| {
        let outer = walk(None);
        let step = info_span!(parent: &outer, "step");
        let inner = walk(Some(&step));
        let read = info_span!(parent: &inner, "read");
        let path = [&outer, &step, &inner, &read];
        (0..4).for_each(|depth| poll(stage, 10 * depth as u64, &path[..=depth]));
        (0..4)
            .rev()
            .for_each(|depth| poll(stage, 100 - 10 * depth as u64, &path[..=depth]));
    });
    let expected = ["walk - 40", "walk/step 20 20", "walk/read 40 40"];
    assert_eq!(lines(&profile.folded()), expected);
    assert_eq!(lines(&reload(&profile.folded()).folded()), expected);
    assert_eq!(
        lines(&profile.flat()),
        ["walk - 40", "step - 20", "read - 40"]
    );
}

// walk    |==========|     0..100
// slow    |==========|     0..100
// step    |=====|          0..50    has no share to give up
// walk     |===|          10..40
#[test]
fn a_row_between_that_was_not_waited_for_stays_without_a_share() {
    let profile = profile_of("", |stage| {
        let outer = walk(None);
        let (slow, step) = (
            info_span!(parent: &outer, "slow"),
            info_span!(parent: &outer, "step"),
        );
        let inner = walk(Some(&step));
        poll(stage, 0, &[&outer, &slow]);
        for (at, depth) in [(0, 2), (10, 3), (40, 3), (50, 2)] {
            poll(stage, at, &[&outer, &step, &inner][..depth]);
        }
        poll(stage, 100, &[&outer, &slow]);
    });
    assert_eq!(
        lines(&profile.folded()),
        ["walk - 30", "walk/slow 100 100", "walk/step 0 20"]
    );
}

/// Three tasks, each of which works for 2 ms, reads for 8 ms and spawns the next.
fn chain_of_tasks() -> Profile {
    profile_of("", |stage| {
        let mut previous = None;
        for _ in 0..3 {
            let task = walk(previous.as_ref());
            task.in_scope(|| {
                stage.pass(2);
                stage.spend(&info_span!("read"), 8);
            });
            stage.pass(5);
            previous = Some(task);
        }
    })
}

#[test]
fn a_chain_of_tasks_adds_up() {
    let folded = reload(&chain_of_tasks()).folded();
    assert_eq!(lines(&folded), ["walk - 6", "walk/read 24 24"]);
}

#[test]
fn a_detached_row_of_0_1_is_no_chain_of_tasks() {
    let mut file = json_of(&chain_of_tasks());
    for row in file["rows"].as_array_mut().unwrap() {
        row.as_object_mut().unwrap().remove("detached_ns");
    }
    let old = load(&file);
    for profile in [&old, &reload(&old), &old.merge(&chain_of_tasks()).unwrap()] {
        assert_eq!(paths(&profile.folded()), paths(&old));
    }
}

#[test]
fn a_merge_adds_the_split_up_only_if_every_part_has_one() {
    let (run, search) = (service(1, &[0]), &["request", "search"]);
    let twice = run.merge(&service(2, &[40])).unwrap();
    assert_eq!(split(common::row(&twice, search)), [160; 3].map(Some));
    assert_eq!(
        split(common::row(&twice, &["request"])),
        [None, Some(44), Some(40)]
    );

    let off = profile_of("explain=off", |stage| serve(stage, 0, 1, 0, 200));
    for other in [fixture(), off] {
        for merged in [run.merge(&other).unwrap(), other.merge(&run).unwrap()] {
            assert!(merged.rows().all(|row| split(row) == [None; 3]));
            assert_eq!(json_of(&merged).pointer("/rows/0/split"), None);
        }
    }
}

#[test]
fn an_interval_has_its_own_split() {
    profile_of("", |stage| {
        serve(stage, 0, 1, 400, 200);
        let earlier = stage.snapshot();
        serve(stage, 1_000, 2, 0, 200);
        let later = stage.snapshot();
        assert_eq!(lines(&later.since(&earlier)), lines(&service(1, &[0])));
        assert!(earlier.since(&later).is_empty());
    });
}

// request  |=========|   0..100   seems at 40 to wait for `fast`
// fast     |===|         0..40
// slow     |=========|   0..100
#[test]
fn a_share_that_is_taken_back_leaves_nothing_below_zero() {
    profile_of("", |stage| {
        let request = info_span!("request");
        let (fast, slow) = (
            info_span!(parent: &request, "fast"),
            info_span!(parent: &request, "slow"),
        );
        for (at, child) in [(0, &fast), (0, &slow), (40, &fast)] {
            poll(stage, at, &[&request, child]);
        }
        let earlier = stage.snapshot();
        poll(stage, 100, &[&request, &slow]);
        let later = stage.snapshot();
        let interval = reload(&later.since(&earlier));
        assert_eq!(lines(&interval), ["request - 0", "request/slow 100 100"]);
        assert_eq!(
            json_of(&interval)["rows"][0]["split"]["awaited_ns"],
            100_000_000
        );
        assert!(earlier.since(&later).is_empty());
    });
}

/// Enters the span with that number, or leaves the innermost one, and then works for a while.
fn run_nested(stage: &Stage, steps: &[(u8, u64)]) {
    let mut entered = vec![info_span!("main").entered()];
    for &(step, millis) in steps {
        match step {
            0..3 => entered.push(info_span!("f", n = step).entered()),
            _ => drop(entered.pop()),
        }
        stage.pass(millis);
    }
    while entered.pop().is_some() {}
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn without_concurrency_critical_is_time_also_folded_and_beside_overflow(
        steps in vec((0..5u8, 1..50u64), 1..60),
        max_rows in prop::sample::select(&[6, 12, 1_000][..]),
    ) {
        let settings = format!("field=n,max_rows={max_rows}");
        let recorded = profile_of(&settings, |stage| run_nested(stage, &steps));
        let folded = recorded.folded();
        let is_adrift = |row: &Row| row.ancestors().last().is_some_and(|top| top.kind() == RowKind::Overflow);
        for row in folded.rows() {
            prop_assert_eq!(row.own_latency(), Some(row.self_time()));
            if row.depth() > 0 && !is_adrift(&row) {
                prop_assert_eq!(row.critical(), Some(row.time()), "{:?} in\n{}", row, folded);
            }
        }
        for row in recorded.rows().filter(|row| row.kind() == RowKind::Span && !is_adrift(row)) {
            let shares: Duration = row.children().filter_map(|child| child.critical()).sum();
            prop_assert!(shares + row.own_latency().unwrap() <= row.time());
        }
        #[cfg(feature = "export")]
        for pprof in [&recorded, &folded, &recorded.flat()].map(pprof_of) {
            prop_assert_eq!(pprof.values("latency"), pprof.values("wall"));
        }
    }
}

#[cfg(feature = "export")]
#[test]
fn pprof_has_what_the_request_waited_for() {
    let pprof = pprof_of(&service(1, &[0]));
    let expected = [22, 8, 0, 60, 0, 10].map(|millis| millis * 1_000_000);
    assert_eq!(pprof.values("latency").unwrap(), expected);
    let default = pprof.sample_type.last().unwrap().name as usize;
    assert_eq!(pprof.string_table[default], "wall");
    assert_eq!(pprof_of(&fixture()).values("latency"), None);
}

#[cfg(feature = "export")]
#[test]
fn pprof_counts_a_rows_children_as_far_as_the_row_was_waited_for() {
    let with_split = |parent, name, [critical, awaited, own]: [u64; 3]| {
        let split = json!({"critical_ns": critical, "awaited_ns": awaited, "own_ns": own});
        with(row(parent, name, &[1]), "split", split)
    };
    let latencies = |rows| {
        let file = with(document(rows), "measured", json!({"split": true}));
        pprof_of(&load(&file)).values("latency")
    };
    let rows = vec![
        with_split(None, "request", [0, 110, 10]),
        with_split(Some(0), "shard", [100, 300, 100]),
        with_split(Some(1), "read", [200, 200, 200]),
    ];
    assert_eq!(latencies(rows), Some(vec![10, 34, 66]));
    assert_eq!(
        latencies(vec![with_split(None, "idle", [0, 1 << 63, 0])]),
        None
    );
}
