//! The views that add up by span, name, target or thread.

use super::{common::ms, *};

#[test]
fn hidden_spans_keep_their_self_but_claim_no_time() {
    assert_eq!(
        body(&build(), "view=flat,rows=3,columns=self+time+calls"),
        [
            "  1  (blocked)|350.0 ms|350.0 ms|1",
            "  2  emit|350.0 ms|350.0 ms|1",
            "     (4 more)|600.0 ms||9",
        ]
    );
}

#[test]
fn hidden_edges_keep_their_calls() {
    assert_eq!(
        body(
            &build(),
            "view=callers,focus=compile,min=310ms,columns=time+calls"
        ),
        [
            "compile|950.0 ms|1",
            "    called by (top level)|950.0 ms|1",
            "    calls (blocked)|350.0 ms|1",
            "    calls emit|350.0 ms|1",
            "    calls (2 more)||5",
        ]
    );
}

#[test]
fn categories_follow_the_row_settings() {
    assert_eq!(
        show(&build(), "view=categories,sort=self,min=250ms"),
        "cumulative profiling times:\n\tblocked 350ms\n\temit 350ms\n\tparse 300ms\n\
         \t(3 more) 300ms\nLeft out 3 rows under min=250.0 ms: min=off shows every row\n"
    );
}

#[test]
fn a_group_total_counts_time_once_through_another_target() {
    let profile = profile_of("", |stage| {
        nest(stage, info_span!(target: "app", "outer"), 10, || {
            nest(stage, info_span!(target: "lib", "sort"), 20, || {
                stage.spend(&info_span!(target: "app", "compare"), 70);
            });
        });
    });
    assert_eq!(
        body(&profile, "view=groups,columns=time"),
        [
            "outer|100.0 ms (100.0%)",
            "compare|70.00 ms ( 70.0%)",
            "Group total|100.0 ms (100.0%)",
            "sort|90.00 ms (100.0%)",
            "Group total|90.00 ms (100.0%)",
        ]
    );
}

#[test]
fn a_group_total_counts_time_once_under_overflow() {
    let profile = profile_of("max_rows=1", |stage| {
        stage.spend(&info_span!("first"), 10);
        nest(stage, info_span!("outer"), 20, || {
            stage.spend(&info_span!("inner"), 70)
        });
    });
    let lines = body(&profile, "view=groups,columns=time");
    assert_eq!(lines[0], "outer|90.00 ms ( 90.0%)");
    assert_eq!(lines[3], "Group total|100.0 ms (100.0%)");
}

#[test]
fn the_row_budget_hides_no_thread() {
    let profile = profile_of("", |stage| {
        for time in 1..=70 {
            stage.on_thread("worker", || stage.spend(&info_span!("job"), time));
        }
    });
    for settings in ["", "rows=1", "min=1h"] {
        let report = show(&profile, &format!("view=threads,{settings}"));
        assert_eq!(report.matches("\nworker #").count(), 70);
    }
    let busiest = body(&profile, "view=threads,sort=time,columns=time+p99");
    assert_eq!(busiest[..2], ["worker #70|70.00 ms|▎", "    job|70.00 ms|"]);
    assert!(
        show(&profile, "view=threads,columns=time+p99").contains("Not recorded per thread: p99")
    );
}

#[test]
fn recorded_time_keeps_no_thread_busy() {
    let profile = profile_of("", |stage| {
        stage.on_thread("main", || {
            nest(stage, info_span!("draw"), 10, || {
                stage.handle.record("gpu", ms(500))
            });
        });
        stage.at(20);
    });
    let lines = body(&profile, "view=threads,columns=time+total");
    assert_eq!(lines[0], "main #1|10.00 ms|50.0%|████");
}
