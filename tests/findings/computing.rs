//! The span with the most Self, in a program that computes.

use tracing::{Instrument, info_span};
use tracing_timetree::FindingKind::MostSelf;

use crate::{
    assert_silent,
    common::{Stage, profile_of},
    of_kind, profile_of_async, sentences, wait_in,
};

/// Five phases, each with 126 ms of its own.
fn phases(stage: &Stage, within_each: impl Fn()) {
    let all = [
        info_span!("lex"),
        info_span!("parse"),
        info_span!("check"),
        info_span!("lower"),
        info_span!("emit"),
    ];
    for phase in all {
        let _phase = phase.entered();
        stage.pass(126);
        within_each();
    }
}

#[test]
fn a_span_that_is_small_under_each_caller_is_found() {
    let profile = profile_of("", |stage| {
        phases(stage, || stage.spend(&info_span!("intern"), 74))
    });
    assert_eq!(
        sentences(&profile),
        ["intern has 37% of all Self, under 5 callers. See view=callers."]
    );
}

#[test]
fn an_even_program_has_none() {
    assert_silent(&profile_of("", |stage| phases(stage, || {})));
}

#[test]
fn a_span_that_waits_for_its_workers_is_not_named() {
    let profile = profile_of("", |stage| {
        let join = info_span!("join");
        let _join = join.enter();
        let work = || info_span!(parent: &join, "worker").in_scope(|| phases(stage, || {}));
        stage.on_thread("worker", work);
    });
    assert_eq!(of_kind(&profile, MostSelf), [""; 0]);
}

#[test]
fn requests_that_wait_get_none() {
    let profile = profile_of_async("", async |cpu| {
        for _ in 0..20 {
            let request = async {
                for step in [
                    info_span!("a"),
                    info_span!("b"),
                    info_span!("c"),
                    info_span!("d"),
                ] {
                    wait_in(step, 20).await;
                }
                info_span!("encode").in_scope(|| cpu.work(5));
            };
            request.instrument(info_span!("request")).await;
        }
    });
    assert_eq!(of_kind(&profile, MostSelf), [""; 0]);
}
