use std::time::Duration;

use tracing::info_span;
use tracing_timetree::{Profile, RowKind};

use crate::{common::*, enter, exit, figures};

fn calls_and_self(profile: &Profile) -> (u64, Duration) {
    (
        profile.rows().map(|row| row.calls()).sum(),
        profile.rows().map(|row| row.self_time()).sum(),
    )
}

#[test]
fn guards_across_awaits_lose_no_call_to_the_depth_limit() {
    on_both("", |stage| {
        let nest = |_| {
            let span = info_span!("request");
            enter(&span);
            stage.pass(1);
            span
        };
        let spans: Vec<_> = (0..5_000).map(nest).collect();
        spans.iter().for_each(exit);
        spans.into_iter().rev().for_each(drop);
        stage.spend(&info_span!("next"), 1);

        let profile = stage.snapshot();
        assert_eq!(calls_and_self(&profile), (5_001, ms(5_001)));
        assert_eq!(
            figures(&profile, &["request", "(overflow)", "request"]),
            (3_976, 3_976, 3_976)
        );
        assert_eq!(figures(&profile, &["next"]), (1, 1, 1));
        assert_eq!(
            figures(&profile.folded(), &["request"]),
            (5_000, 5_000, 5_000)
        );
        assert!(profile.to_string().contains("1,024"), "{profile}");
    });
}

#[test]
fn past_max_rows_spans_are_counted_by_name_with_their_descendants() {
    on_both("max_rows=2,field=n", |stage| {
        for n in 0..4 {
            let _job = info_span!("job", n).entered();
            stage.pass(1);
            stage.spend(&info_span!("step"), 2);
        }
        let profile = stage.snapshot();
        assert_eq!(
            paths(&profile),
            [
                "job{n=0}",
                "job{n=0}/step",
                "(overflow)",
                "(overflow)/job",
                "(overflow)/step"
            ]
        );
        assert_eq!(row(&profile, &["(overflow)"]).kind(), RowKind::Overflow);
        assert_eq!(figures(&profile, &["(overflow)"]), (0, 9, 0));
        assert_eq!(figures(&profile, &["(overflow)", "job"]), (3, 9, 3));
        assert_eq!(figures(&profile.flat(), &["job"]), (4, 12, 4));
    });
}

#[test]
fn recursion_leaves_half_of_the_rows_for_later_phases() {
    fn expression(stage: &Stage, depth: u32) {
        let _expression = info_span!("expression").entered();
        stage.pass(1);
        let _term = info_span!("term").entered();
        stage.pass(2);
        if depth > 1 {
            expression(stage, depth - 1);
        }
    }
    on_both("max_rows=10", |stage| {
        info_span!("parse").in_scope(|| expression(stage, 20));
        stage.spend(&info_span!("emit"), 5);

        let profile = stage.snapshot();
        assert_eq!(calls_and_self(&profile), (42, ms(65)));
        assert_eq!(figures(&profile, &["emit"]), (1, 5, 5));
        assert_eq!(
            row(&profile, &["parse", "expression", "(overflow)", "term"]).calls(),
            17
        );

        let (folded, flat) = (profile.folded(), profile.flat());
        let outermost = row(&folded, &["parse", "expression"]);
        assert_eq!((outermost.calls(), outermost.time()), (20, ms(60)));
        assert_eq!(
            outermost
                .children()
                .map(|child| child.time())
                .sum::<Duration>(),
            ms(40)
        );
        assert_eq!(
            (figures(&flat, &["expression"]), figures(&flat, &["term"])),
            ((20, 60, 20), (20, 59, 40))
        );
    });
}

#[test]
fn past_1000_names_overflowing_spans_are_counted_together() {
    on_both("max_rows=1", |stage| {
        (0..1_101).for_each(|number| stage.handle.record(&format!("name {number}"), ms(1)));
        let profile = stage.snapshot();
        assert_eq!(
            (profile.rows().len(), calls_and_self(&profile)),
            (1_003, (1_101, ms(1_101)))
        );
        assert_eq!(
            figures(&profile, &["(overflow)", "(other spans)"]),
            (100, 100, 100)
        );
    });
}

#[test]
fn a_span_named_like_one_of_our_rows_stays_apart() {
    on_both("", |stage| {
        let _outer = info_span!("outer").entered();
        stage.spend(&info_span!(target: "app", "(blocked)"), 1);
        tracing_timetree::blocked(|| stage.pass(2));
        assert_eq!(
            paths(&stage.snapshot()),
            ["outer", "outer/(blocked)@app", "outer/(blocked)"]
        );
    });
}

#[test]
fn a_span_that_is_open_under_overflow_survives_a_reset() {
    on_both("max_rows=1", |stage| {
        stage.spend(&info_span!("first"), 1);
        let _second = info_span!("second").entered();
        stage.pass(5);
        stage.handle.reset();
        stage.pass(2);
        assert_eq!(
            figures(&stage.snapshot(), &["(overflow)", "second"]),
            (1, 2, 2)
        );
    });
}

#[test]
fn a_chain_of_tasks_is_one_folded_row_and_lets_its_early_links_close() {
    on_both("slow=1ms", |stage| {
        let open = || info_span!("round");
        let mut task = open();
        for _ in 0..9_000 {
            task = task.in_scope(|| (stage.pass(1), open()).1);
        }
        let folded = stage.snapshot().folded();
        let rounds = folded
            .rows()
            .map(|row| (row.name(), row.calls(), row.time()));
        assert!(rounds.eq([("round", 9_000, ms(9_000))]), "{folded}");
        // A slow call's line comes at its close.
        assert!(stage.output.text().lines().count() > 4_800);
        // The `Registry` would close the chain by recursion.
        std::mem::forget(task);
    });
}

/// With so many spans open, the layer looks for a chain of tasks.
fn among_5000_open_spans(test: impl FnOnce(&Stage)) {
    let stage = Stage::new(Front::Layer, "quiet");
    stage.run(|| {
        let _open = Vec::from_iter((0..5_000).map(|_| info_span!("idle")));
        test(&stage);
    });
}

#[test]
fn deep_calls_under_a_dropped_span_are_no_chain_of_tasks() {
    fn descend(levels: u32) {
        if levels > 0 {
            info_span!("level").in_scope(|| descend(levels - 1));
        }
    }
    among_5000_open_spans(|stage| {
        info_span!("root").in_scope(|| {
            let work = info_span!("group").in_scope(|| info_span!("work"));
            work.in_scope(|| descend(40));
        });
        let profile = stage.snapshot();
        let root = row(&profile, &["root"]).slowest().next().unwrap();
        assert_eq!(root.children().next().unwrap().children().count(), 1);
    });
}

#[test]
fn a_chain_that_grows_in_a_pause_stays_under_its_root() {
    among_5000_open_spans(|stage| {
        stage.handle.pause();
        let mut task = info_span!("root");
        for _ in 0..40 {
            task = task.in_scope(|| info_span!("round"));
        }
        stage.handle.resume();
        stage.spend(&task, 3);
        assert_eq!(paths(&stage.snapshot())[0], "root");
    });
}

#[test]
fn spans_past_a_quarter_million_on_one_thread_are_counted_alike() {
    let stage = Stage::new(Front::Layer, "quiet");
    stage.run(|| {
        let unentered = Vec::from_iter((0..1 << 18).map(|_| info_span!("idle")));
        info_span!("outer").in_scope(|| stage.spend(&info_span!("inner"), 3));
        let profile = stage.snapshot();
        assert_eq!(crate::figures(&profile, &["outer", "inner"]), (1, 3, 3));
        assert_eq!(crate::split(&profile, &["outer", "inner"])[0], 3);
        drop(unentered);
    });
}
