//! What gets recorded, with exact figures on a scripted clock, on both front ends.

#[path = "../common/mod.rs"]
mod common;

mod bands;
mod causes;
mod churn;
mod combinators;
mod composition;
mod control;
mod cpu;
mod critical_path;
mod failures;
mod figures;
mod filter;
mod labels;
mod latency_model;
mod limits;
mod model;
mod outliving;
mod paused;
mod queries;
mod random_futures;
mod reporting;
#[cfg(feature = "axum")]
mod request_layer;
mod requests;
mod routes;
mod services;
mod short_children;
mod since;
mod slowest;
mod stalls;
mod stress;
mod subscriber;
mod threads;
mod waits;
mod wakers;

use tracing::Span;
use tracing_timetree::Row;

/// An enter without a guard, as when the guard has gone to another thread.
fn enter(span: &Span) {
    span.with_subscriber(|(id, dispatch)| dispatch.enter(id));
}

fn exit(span: &Span) {
    span.with_subscriber(|(id, dispatch)| dispatch.exit(id));
}

/// Calls, then Time and Self in whole milliseconds.
#[track_caller]
fn figures(profile: &tracing_timetree::Profile, path: &[&str]) -> (u64, u64, u64) {
    let row: Row = common::row(profile, path);
    (row.calls(), millis(row.time()), millis(row.self_time()))
}

/// Critical, own latency and own waiting in whole milliseconds.
#[track_caller]
fn split(profile: &tracing_timetree::Profile, path: &[&str]) -> [u64; 3] {
    let row: Row = common::row(profile, path);
    let (own, waiting) = (row.own_latency().unwrap(), row.own_waiting().unwrap());
    [row.critical().unwrap_or_default(), own, waiting].map(millis)
}

/// Enters the spans one inside the other, for no time, as a poll of futures that only await.
fn poll_at(stage: &common::Stage, moment: u64, spans: &[&Span]) {
    stage.at(moment);
    spans.iter().for_each(|span| enter(span));
    spans.iter().rev().for_each(|span| exit(span));
}

#[track_caller]
fn millis(time: std::time::Duration) -> u64 {
    assert_eq!(
        time.subsec_nanos() % 1_000_000,
        0,
        "{time:?} is not whole milliseconds"
    );
    time.as_millis() as u64
}
