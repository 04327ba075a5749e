//! The cause of the slowest call.

use tracing::{Instrument, info_span};
use tracing_timetree::{
    FindingKind::{Outlier, Repetition},
    Profile,
};

use crate::{common::profile_of, of_kind, requests::requests, wait, wait_in};

#[track_caller]
fn assert_cause(profile: &Profile, cause: &str) {
    assert_eq!(
        of_kind(profile, Outlier),
        [format!("The slowest {cause}. See view=slowest.")]
    );
}

#[test]
fn the_cause_is_what_grew_and_not_what_is_largest() {
    let profile = requests("capture=id", async |id| {
        wait_in(info_span!("search"), if id == 7 { 160 } else { 100 }).await;
        wait_in(info_span!("query"), if id == 7 { 156 } else { 1 }).await;
    });
    assert_cause(
        &profile,
        "request (316.0 ms, id=7) spent 156.0 ms in query, usually 1.000 ms",
    );
}

#[test]
fn more_calls_than_usual() {
    let profile = requests("", async |id| {
        // More than a kept tree holds one by one.
        for _ in 0..if id == 7 { 400 } else { 2 } {
            wait_in(info_span!("query"), 2).await;
        }
    });
    assert_cause(
        &profile,
        "request (800.0 ms) spent 800.0 ms in 400 calls of query, usually 2 calls of 2.000 ms",
    );
}

#[test]
fn as_many_calls_as_usual_but_all_slower() {
    let profile = requests("", async |id| {
        for _ in 0..10 {
            wait_in(info_span!("query"), if id == 7 { 42 } else { 2 }).await;
        }
    });
    assert_cause(
        &profile,
        "request (420.0 ms) spent 420.0 ms in 10 calls of query, usually 2.000 ms each",
    );
    assert_eq!(
        of_kind(&profile, Repetition),
        ["request makes 10 calls of query in a row, 100% of its latency."]
    );
}

#[test]
fn a_child_that_few_calls_have() {
    let profile = requests("", async |id| {
        wait_in(info_span!("query"), 20).await;
        if id == 7 {
            wait_in(info_span!("refill"), 300).await;
        }
    });
    assert_cause(
        &profile,
        "request (320.0 ms) spent 300.0 ms in refill, which it does not usually call",
    );
}

#[test]
fn a_wait_in_no_child() {
    let profile = requests("", async |id| {
        let checkout = async {
            wait(if id == 7 { 300 } else { 1 }).await;
            wait_in(info_span!("write"), 10).await;
        };
        checkout.instrument(info_span!("checkout")).await;
    });
    assert_cause(
        &profile,
        "request (310.0 ms) spent 300.0 ms waiting in checkout itself, usually 1.000 ms",
    );
}

#[test]
fn one_slow_file_of_a_synchronous_program() {
    let profile = profile_of("capture=path", |stage| {
        let _compile = info_span!("compile").entered();
        for file in 0..20 {
            let _file = info_span!("file", path = %format!("{file}.ml")).entered();
            stage.spend(&info_span!("lex"), 5);
            stage.pass(if file == 7 { 200 } else { 2 });
        }
    });
    assert_eq!(
        of_kind(&profile, Outlier),
        [
            "The slowest file (205.0 ms, path=7.ml) spent 200.0 ms in its own code, \
          usually 2.000 ms. See view=slowest,focus=file."
        ]
    );
}

#[test]
fn a_call_that_is_not_much_slower_is_no_outlier() {
    // Under three times the usual latency, and under 50 ms more.
    for (usual, slowest) in [(100, 290), (1, 50)] {
        let profile = requests("", async |id| {
            wait_in(info_span!("query"), if id == 7 { slowest } else { usual }).await;
        });
        assert_eq!(of_kind(&profile, Outlier), [""; 0]);
    }
}

#[test]
fn a_span_without_children_is_an_outlier_only_if_it_is_rare() {
    let steps = |slow_ones| {
        profile_of("", |stage| {
            for step in 0..20 {
                stage.spend(&info_span!("step"), if step < slow_ones { 200 } else { 20 });
            }
        })
    };
    assert_cause(
        &steps(1),
        "step (200.0 ms) spent 200.0 ms in its own code, usually 20.00 ms",
    );
    assert_eq!(of_kind(&steps(5), Outlier), [""; 0]);
}

#[test]
fn the_last_in_a_queue_where_all_wait_is_no_outlier() {
    let profile = requests("", async |id| {
        wait(if id == 7 { 400 } else { 100 }).await;
        wait_in(info_span!("query"), 10).await;
    });
    assert_eq!(of_kind(&profile, Outlier), [""; 0]);
}

#[test]
fn a_task_that_nobody_waited_for_is_no_cause() {
    let profile = requests("", async |id| {
        let takes = if id == 7 { 900 } else { 90 };
        tokio::spawn(wait_in(info_span!("audit"), takes));
        wait_in(info_span!("query"), 61).await;
    });
    assert_eq!(of_kind(&profile, Outlier), [""; 0]);
}

#[test]
fn the_outermost_call_of_a_recursion_is_no_outlier() {
    fn descend(stage: &crate::common::Stage, depth: u32) {
        let _visit = info_span!("visit").entered();
        stage.pass(10);
        if depth > 0 {
            (0..2).for_each(|_| descend(stage, depth - 1));
        }
    }
    let profile = profile_of("", |stage| descend(stage, 5));
    assert_eq!(of_kind(&profile, Outlier), [""; 0]);
}
