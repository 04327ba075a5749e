//! A service on the scripted clock, with everything that explains latency.

use tracing::{Span, error, field::Empty, info_span};
use tracing_timetree::{Call, Profile, Row};

use crate::common::{Stage, profile_of};

/// Enters each of `path` within the one before, at that time and for no time.
pub fn poll(stage: &Stage, at: u64, path: &[&Span]) {
    stage.at(at);
    let mut entered: Vec<_> = path.iter().map(|span| span.enter()).collect();
    while entered.pop().is_some() {}
}

// request  |====================================|      0..100, Self 2
// auth      |==|                                        2..10
// db           |========|                              10..35   fails under status 500
// search       |====================|                  10..70
// audit                              |============|    72..300  spawned
// render                                   |====|      90..100
//
/// From `start`, with the `search` and all that follows it `late`.
pub fn serve(stage: &Stage, start: u64, id: u64, late: u64, status: u16) {
    let request = info_span!("request", id, status = Empty, user = "secret");
    stage.at(start);
    stage.spend(&request, 2);
    let auth = info_span!(parent: &request, "auth");
    let db = info_span!(parent: &request, "db");
    let search = info_span!(parent: &request, "search");
    let audit = info_span!(parent: &request, "audit");
    for (at, child) in [(2, &auth), (10, &auth), (10, &db), (10, &search), (35, &db)] {
        poll(stage, start + at, &[&request, child]);
    }
    if status == 500 {
        error!(parent: &db, "no connection");
    }
    let start = start + late;
    poll(stage, start + 70, &[&request, &search]);
    drop((auth, db, search));
    poll(stage, start + 72, &[&audit]);
    stage.at(start + 90);
    request.in_scope(|| stage.spend(&info_span!("render"), 10));
    request.record("status", status);
    poll(stage, start + 300, &[&audit]);
}

pub const SETTINGS: &str = "capture=id,outcome=status,slowest=2";

/// One request a second, with ids from `first_id`, each late by so many milliseconds. The first fails.
pub fn service(first_id: u64, delays: &[u64]) -> Profile {
    profile_of(SETTINGS, |stage| {
        for (index, &late) in (0..).zip(delays) {
            let status = if index == 0 { 500 } else { 200 };
            serve(stage, index * 1_000, first_id + index, late, status);
        }
    })
}

/// Critical, own latency and own waiting in milliseconds.
pub fn split(row: Row) -> [Option<u128>; 3] {
    [row.critical(), row.own_latency(), row.own_waiting()].map(|time| Some(time?.as_millis()))
}

/// The `id` and the latency in milliseconds of each of the row's slowest calls.
pub fn slowest(row: Row) -> Vec<(u64, u128)> {
    let id = |call: Call| call.fields().last().unwrap().1.parse().unwrap();
    (row.slowest()
        .map(|call| (id(call), call.latency().as_millis())))
    .collect()
}

/// The call and all beneath it.
pub fn calls_within(call: Call) -> Vec<Call> {
    let mut calls = vec![call];
    let mut next = 0;
    while let Some(&call) = calls.get(next) {
        calls.extend(call.children());
        next += 1;
    }
    calls
}
