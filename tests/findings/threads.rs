//! Time in no span, and workers with no parent.

use tracing::info_span;
use tracing_timetree::FindingKind::{Orphans, OutsideSpans};

use crate::{
    assert_silent,
    common::{Stage, profile_of},
    of_kind, profile_of_async, sentences, wait, wait_in,
};

#[test]
fn time_in_no_span_is_found() {
    let profile = profile_of("", |stage| {
        stage.pass(380);
        stage.spend(&info_span!("solve"), 620);
    });
    assert_eq!(
        sentences(&profile),
        ["38% of the run (380.0 ms) was in no span."]
    );
}

#[test]
fn a_little_time_in_no_span_or_an_idle_program_is_not() {
    for (outside, inside) in [(190, 810), (38, 62), (900, 100)] {
        assert_silent(&profile_of("", |stage| {
            stage.pass(outside);
            stage.spend(&info_span!("solve"), inside);
        }));
    }
}

#[test]
fn the_gaps_between_a_servers_requests_are_not() {
    let profile = profile_of_async("", async |_| {
        for _ in 0..20 {
            wait(38).await;
            wait_in(info_span!("request"), 62).await;
        }
    });
    assert_eq!(of_kind(&profile, OutsideSpans), [""; 0]);
}

#[test]
fn a_worker_that_outlives_its_parent_is_in_a_span() {
    assert_silent(&profile_of("", |stage| {
        let start = info_span!("start");
        stage.spend(&start, 620);
        let worker = info_span!(parent: &start, "worker");
        stage.on_thread("worker", || stage.spend(&worker, 380));
    }));
}

fn run_pool(stage: &Stage, threads: usize) {
    for _ in 0..threads {
        stage.on_thread("pool", || stage.spend(&info_span!("item"), 200));
    }
}

#[test]
fn workers_with_no_parent_are_found_until_they_are_adopted() {
    let script = |stage: &Stage| info_span!("phase").in_scope(|| run_pool(stage, 8));
    assert_eq!(
        sentences(&profile_of("", script)),
        ["item runs on 8 threads with no parent, while the main thread is in a span. Try adopt."]
    );
    assert_eq!(of_kind(&profile_of("adopt", script), Orphans), [""; 0]);
}

#[test]
fn workers_that_nothing_could_adopt_are_not() {
    assert_silent(&profile_of("", |stage| {
        stage.spend(&info_span!("setup"), 300);
        run_pool(stage, 4);
    }));
}

#[test]
fn one_background_thread_is_no_pool() {
    assert_silent(&profile_of("", |stage| {
        info_span!("phase").in_scope(|| run_pool(stage, 1));
    }));
}
