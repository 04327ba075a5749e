//! How the table shows the programs that break span timers.

use std::{sync::Barrier, thread, time::Duration};

use tracing::span::Id;

use super::{common::ms, *};

fn enter(stage: &Stage, span: &Span) -> Id {
    let id = span.id().unwrap();
    stage.dispatch.enter(&id);
    id
}

fn walk(stage: &Stage, depth: u32) {
    info_span!("walk").in_scope(|| match depth {
        1 => stage.pass(10),
        _ => walk(stage, depth - 1),
    });
}

#[test]
fn a_kept_span_gets_a_line_per_entry() {
    let kept_for = |entries| {
        profile_of("", |stage| {
            let frame = info_span!("frame");
            for entry in 1..=entries {
                stage.spend(&frame, if entry % 50 == 0 { 5 } else { 1 });
            }
        })
    };
    let settings = "columns=time+calls+p50+p99";
    assert_eq!(
        body(&kept_for(500), settings),
        [
            "frame|540.0 ms|1|540.0 ms|540.0 ms",
            "    per entry||500|1.000 ms|5.000 ms",
        ]
    );
    insta::assert_snapshot!(
        "kept_span",
        show(&kept_for(500), "view=tree,view=histograms")
    );
    assert_eq!(body(&kept_for(10), settings).len(), 2);
    assert_eq!(body(&kept_for(9), settings).len(), 1);
    // The line would be blank once the percentiles are gone.
    assert!(!show(&kept_for(500), "width=50").contains("per entry"));
}

#[test]
fn parallel_work_passes_the_total_and_says_why() {
    let profile = profile_of("", |stage| {
        let barrier = Barrier::new(4);
        let fetch = || {
            let _fetch = info_span!("fetch").entered();
            barrier.wait();
            stage.at(100);
            barrier.wait();
        };
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| stage.run(fetch));
            }
        });
    });
    let settings = "columns=time+total+calls";
    assert_eq!(body(&profile, settings), ["fetch|400.0 ms|400.0%|4"]);
    assert!(footnotes(&profile, settings)[0].starts_with("Over 100%"));
    assert_eq!(footnotes(&profile, "columns=time"), [""; 0]);
}

#[test]
fn a_parent_that_was_never_entered_gives_no_share() {
    let profile = profile_of("", |stage| {
        let parent = info_span!("parent");
        stage.spend(&info_span!(parent: &parent, "child"), 25);
    });
    assert_eq!(
        body(&profile, "columns=time+parent+calls+p50"),
        ["parent|0 ns|N/A|0|", "    child &|25.00 ms|N/A|1|25.00 ms"]
    );
}

// request: |--|              |--|
// task:         |----|
// query:   |-|               |-|
//          0  10     50      90 100
#[test]
fn waiting_counts_for_a_detached_share_and_under_percent_elapsed() {
    let profile = profile_of("", |stage| {
        let request = info_span!("request");
        let query = info_span!(parent: &request, "query");
        nest(stage, request.clone(), 5, || stage.spend(&query, 5));
        stage.spend(&info_span!(parent: &request, "task"), 40);
        stage.at(90);
        nest(stage, request.clone(), 5, || stage.spend(&query, 5));
    });
    assert_eq!(
        body(&profile, "columns=time+parent+total"),
        [
            "request|20.00 ms|N/A|20.0%",
            "    query|10.00 ms|50.0%|10.0%",
            "    task &|40.00 ms|40.0%|40.0%",
        ]
    );
    insta::assert_snapshot!("elapsed", show(&profile, "percent=elapsed"));
}

#[test]
fn direct_recursion_counts_once() {
    let profile = profile_of("", |stage| walk(stage, 6));
    let settings = "columns=time+self+calls";
    assert_eq!(body(&profile, settings), ["walk R|10.00 ms|10.00 ms|6"]);
    assert_eq!(
        body(&profile, &format!("view=flat,{settings}")),
        ["  1  walk R|10.00 ms|10.00 ms|6"]
    );
    let kept = body(&profile, "recursion=keep,columns=time");
    assert_eq!(kept.len(), 6);
    assert_eq!(kept[5], "                    walk|10.00 ms");
}

#[test]
fn mutual_recursion_keeps_children_within_their_parent() {
    let profile = profile_of("", |stage| {
        let expr = || info_span!("expr");
        nest(stage, expr(), 1, || {
            nest(stage, info_span!("term"), 2, || {
                nest(stage, expr(), 4, || stage.spend(&info_span!("atom"), 8));
            });
        });
    });
    assert_eq!(
        body(&profile, "view=tree,view=flat,columns=time+self+calls"),
        [
            "expr R|15.00 ms|5.000 ms|2",
            "    term R|2.000 ms|2.000 ms|1",
            "    atom|8.000 ms|8.000 ms|1",
            "  1  atom|8.000 ms|8.000 ms|1",
            "  2  expr R|15.00 ms|5.000 ms|2",
            "  3  term R|14.00 ms|2.000 ms|1",
        ]
    );
}

#[test]
fn recursion_through_overflow_counts_once() {
    let profile = profile_of("max_rows=8", |stage| walk(stage, 30));
    let settings = "view=tree,view=flat,view=groups,columns=time+calls";
    assert_eq!(
        body(&profile, settings),
        [
            "walk R|10.00 ms|30",
            "  1  walk R|10.00 ms|30",
            "walk R|10.00 ms (100.0%)|30",
            "Group total|10.00 ms (100.0%)|30",
        ]
    );
    assert!(show(&profile, settings).contains("half of max_rows=8"));
}

#[test]
fn guards_across_awaits_name_the_depth_limit() {
    let profile = profile_of("", |stage| {
        let task = |_| {
            let span = info_span!("task");
            enter(stage, &span);
            span
        };
        let spans: Vec<Span> = (0..5_000).map(task).collect();
        stage.pass(10);
        for span in &spans {
            stage.dispatch.exit(&span.id().unwrap());
        }
        spans.into_iter().rev().for_each(drop);
        stage.spend(&info_span!("next"), 1);
    });
    let settings = "columns=self+calls";
    assert_eq!(
        body(&profile, settings),
        ["task R|10.00 ms|5,000", "next|1.000 ms|1"]
    );
    assert!(show(&profile, settings).contains("depth limit of 1,024"));
}

#[test]
fn a_moved_guard_is_not_running_and_gets_a_remedy() {
    let profile = profile_of("", |stage| {
        let span = info_span!("moved");
        let id = enter(stage, &span);
        stage.at(10);
        stage.on_thread("other", || stage.dispatch.exit(&id));
        stage.at(100);
    });
    assert_eq!(body(&profile, "columns=time"), ["moved|10.00 ms"]);
    assert_eq!(
        footnotes(&profile, "columns=time"),
        [
            "1 entry got no exit on the same thread, usually from a guard held across an await: \
          use .instrument() instead. Reloading the layer can lose an exit too"
        ]
    );
}

#[test]
fn a_running_row_says_for_how_long() {
    common::on_both("", |stage| {
        stage.spend(&info_span!("pass"), 5);
        let _pass = info_span!("pass").entered();
        stage.pass(30);
        let (profile, settings) = (stage.snapshot(), "columns=time+calls+running");
        assert_eq!(body(&profile, settings), ["pass *|35.00 ms|2|1"]);
        assert_eq!(
            footnotes(&profile, settings),
            ["* pass has been running for 30.00 ms"]
        );
    });
}

fn calls_of(times: impl IntoIterator<Item = Duration>) -> Profile {
    profile_of("", |stage| {
        for time in times {
            info_span!("a").in_scope(|| stage.clock.advance(time));
        }
    })
}

#[test]
fn one_sample_is_every_statistic() {
    let profile = calls_of([Duration::from_nanos(7_654_321)]);
    assert_eq!(
        body(&profile, "columns=min+mean+p50+p99+max+stddev"),
        ["a|7.654 ms|7.654 ms|7.654 ms|7.654 ms|7.654 ms|0 ns"]
    );
}

#[test]
fn a_row_spans_nothing_to_forty_days() {
    let profile = calls_of([ms(0), ms(1) / 1_000, ms(40 * 86_400_000)]);
    let settings = "view=tree,view=histograms,view=cforall,view=categories";
    insta::assert_snapshot!("range", show(&profile, settings));
}

#[test]
fn thresholds_apply_to_the_sum() {
    let profile = calls_of([Duration::from_micros(20); 10_000]);
    assert_eq!(
        body(&profile, "min=100us,columns=time+calls"),
        ["a|200.0 ms|10,000"]
    );
}

#[test]
fn equal_names_are_told_apart() {
    let profile = profile_of("", |stage| {
        stage.spend(&info_span!(target: "disk", "load"), 1);
        stage.spend(&info_span!(target: "net", "load"), 2);
    });
    for view in VIEWS {
        let report = show(&profile, &format!("view={view}"));
        match view {
            "categories" => assert_eq!(report, "cumulative profiling times:\n\tload 3ms\n"),
            _ => assert!(
                report.contains("load@disk") && report.contains("load@net"),
                "{report}"
            ),
        }
    }
}
