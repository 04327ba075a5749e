//! An async service on a scripted clock. Times are milliseconds, and a poll takes none.

use tracing::{Span, error, field::Empty, info_span};
use tracing_timetree::Profile;

use crate::common::{Front, Stage};

const SLOW_REQUESTS: [u64; 2] = [7, 33];
const FAILING_REQUEST: u64 = 3;

/// After these requests, a backup has been stuck in `db` for a second.
pub fn profile(requests: u64) -> Profile {
    let stage = &Stage::new(Front::Subscriber, "capture=id,outcome=status");
    stage.on_thread("worker", || {
        (1..=requests).for_each(|id| serve(stage, id));
        let backup = info_span!("backup", id = "nightly");
        let db = db(&backup);
        poll(&[&backup, &db]);
        stage.pass(1_000);
        stage.snapshot()
    })
}

fn db(caller: &Span) -> Span {
    info_span!(parent: caller, "db")
}

/// Enters each span within the one before it.
fn poll(spans: &[&Span]) {
    let mut entered: Vec<_> = spans.iter().map(|span| span.enter()).collect();
    while entered.pop().is_some() {}
}

// request  |=======================================|
// db       |=======|                                    or to 900 in request 7
// search   |=======================|
// render                           |=|=|                four calls, which run
//          0       20              60  68          100
fn serve(stage: &Stage, id: u64) {
    let request = info_span!("request", id, status = Empty);
    let (db, search) = (db(&request), info_span!(parent: &request, "search"));
    poll(&[&request, &db]);
    poll(&[&request, &search]);
    if id == FAILING_REQUEST {
        stage.pass(1);
        poll(&[&request, &db]);
        request.in_scope(|| error!("refused"));
        request.record("status", 500);
        return;
    }
    let ends = match id {
        _ if SLOW_REQUESTS.contains(&id) => [(search, 60), (db, 833 + id)],
        _ => [(db, 20), (search, 40)],
    };
    for (child, wait) in ends {
        stage.pass(wait);
        poll(&[&request, &child]);
    }
    request.in_scope(|| (0..4).for_each(|_| stage.spend(&info_span!("render"), 2)));
    stage.pass(32);
    poll(&[&request]);
    request.record("status", 200);
}
