//! The typical cost, and waiting in no child.

use tracing::{Instrument, info_span};
use tracing_timetree::{
    FindingKind::{OwnWaiting, TypicalCost},
    Profile,
};

use crate::{
    assert_silent, common::profile_of, of_kind, profile_of_async, sentences, wait, wait_in,
};

/// Twenty requests, one after the other.
pub fn requests(settings: &str, handle: impl AsyncFn(u64)) -> Profile {
    profile_of_async(settings, async |_| {
        for id in 0..20 {
            handle(id).instrument(info_span!("request", id)).await;
        }
    })
}

#[test]
fn the_typical_cost_is_what_a_join_waits_for() {
    let profile = requests("", async |_| {
        wait_in(info_span!("auth"), 20).await;
        let search = async { wait_in(info_span!("index"), 60).await };
        let search = search.instrument(info_span!("search"));
        tokio::join!(wait_in(info_span!("db"), 55), search);
        wait_in(info_span!("render"), 20).await;
    });
    assert_eq!(
        sentences(&profile),
        ["index takes 60% of request's latency (p50 60.00 ms)."]
    );
}

#[test]
fn a_query_in_a_loop_is_counted() {
    let profile = requests("", async |_| {
        wait_in(info_span!("auth"), 20).await;
        for _ in 0..40 {
            wait_in(info_span!("query"), 2).await;
        }
    });
    assert_eq!(
        sentences(&profile),
        ["request makes 40 calls of query in a row, 80% of its latency."]
    );
}

#[test]
fn one_stuck_query_is_not_the_typical_cost() {
    let profile = requests("", async |id| {
        wait_in(info_span!("search"), 50).await;
        wait_in(info_span!("query"), if id == 7 { 1_405 } else { 5 }).await;
    });
    assert_eq!(
        of_kind(&profile, TypicalCost),
        ["search takes 40% of request's latency (p50 50.00 ms)."]
    );
}

#[test]
fn a_synchronous_chain_ends_where_a_span_does_most_itself() {
    let profile = profile_of("", |stage| {
        let _compile = info_span!("compile").entered();
        stage.spend(&info_span!("parse"), 200);
        let _check = info_span!("check").entered();
        stage.pass(450);
        stage.spend(&info_span!("unify"), 350);
    });
    assert_eq!(
        sentences(&profile),
        ["check takes 80% of compile's latency (800.0 ms in all)."]
    );
}

#[test]
fn an_even_or_a_brief_program_has_no_typical_cost() {
    assert_silent(&profile_of("field=pass", |stage| {
        let _compile = info_span!("compile").entered();
        (0..5).for_each(|pass| stage.spend(&info_span!("pass", pass), 200));
    }));
    assert_silent(&profile_of("", |stage| {
        let _compile = info_span!("compile").entered();
        stage.spend(&info_span!("parse"), 49);
    }));
}

#[test]
fn a_span_that_only_wraps_another_has_no_typical_cost() {
    assert_silent(&profile_of("", |stage| {
        let _verify = info_span!("verify").entered();
        stage.pass(1);
        stage.spend(&info_span!("verify_with_options"), 500);
    }));
}

#[test]
fn a_wait_in_no_child_is_found() {
    let profile = requests("", async |_| {
        let checkout = async {
            wait(30).await;
            wait_in(info_span!("write"), 10).await;
        };
        checkout.instrument(info_span!("checkout")).await;
    });
    assert_eq!(
        of_kind(&profile, OwnWaiting),
        [
            "checkout in request waits 75% of its latency in no child span (30.00 ms a call): \
             a lock, a pool, the scheduler or an await without a span."
        ]
    );
}

#[test]
fn a_request_without_children_waits_in_none() {
    let profile = requests("", async |_| wait(30).await);
    assert_eq!(of_kind(&profile, OwnWaiting).len(), 1);
}

#[test]
fn a_wait_that_has_a_span_or_holds_nobody_up_is_not_found() {
    let profile = requests("", async |_| {
        let prefetch = async {
            wait(30).await;
            wait_in(info_span!("write"), 10).await;
        };
        let prefetch = prefetch.instrument(info_span!("prefetch"));
        tokio::join!(wait_in(info_span!("search"), 60), prefetch);
    });
    assert_eq!(
        sentences(&profile),
        ["search takes 100% of request's latency (p50 60.00 ms)."]
    );
}

#[test]
fn a_blocked_wait_has_its_own_line() {
    assert_silent(&profile_of("", |stage| {
        for job in 0..20 {
            let _job = info_span!("job").entered();
            stage.spend(&info_span!("parse"), 1);
            tracing_timetree::blocked(|| stage.pass(if job == 7 { 900 } else { 30 }));
        }
    }));
}

#[test]
fn nothing_is_said_of_a_split_that_was_not_recorded() {
    assert_silent(&requests("explain=off", async |id| {
        wait(30).await;
        wait_in(info_span!("query"), if id == 7 { 900 } else { 20 }).await;
    }));
}
