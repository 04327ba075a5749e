//! Futures on the scripted clock.

use super::*;

/// One poll at `at` through `spans`, the outermost first. The innermost runs for `own`.
pub fn poll(stage: &Stage, at: u64, spans: &[&Span], own: u64) {
    stage.at(at);
    let entered: Vec<_> = spans.iter().map(|span| span.enter()).collect();
    stage.pass(own);
    entered.into_iter().rev().for_each(drop);
}

/// Awaits `child` within `parent`, without any time in either.
pub fn awaits(stage: &Stage, parent: &Span, child: Span, from: u64, to: u64) {
    poll(stage, from, &[parent, &child], 0);
    poll(stage, to, &[parent, &child], 0);
}

// request |==============================================|  0..100, Self 2
// auth     |===|                                             2..10
// db           |==========|                                 10..35, joined with search
// search       |=========================|                  10..70
// audit                                   |==========....   72..300, spawned
// render                                            |====|  90..100, all Self
pub fn request(stage: &Stage, from: u64, id: u64) {
    let request = info_span!("request", id, path = "/a");
    poll(stage, from, &[&request], 2);
    let auth = info_span!(parent: &request, "auth");
    awaits(stage, &request, auth, from + 2, from + 10);
    let db = info_span!(parent: &request, "db", sql = "select 1");
    let search = info_span!(parent: &request, "search");
    poll(stage, from + 10, &[&request, &db], 0);
    poll(stage, from + 10, &[&request, &search], 0);
    poll(stage, from + 35, &[&request, &db], 0);
    poll(stage, from + 70, &[&request, &search], 0);
    let audit = info_span!(parent: &request, "audit");
    poll(stage, from + 72, &[&audit], 0);
    let render = info_span!(parent: &request, "render");
    poll(stage, from + 90, &[&request, &render], 10);
    poll(stage, from + 300, &[&audit], 1);
}

/// Two such requests, on the thread `main`.
pub fn service(settings: &str) -> Profile {
    profile_of(settings, |stage| {
        stage.on_thread("main", || {
            request(stage, 0, 1);
            request(stage, 500, 2);
        });
        stage.at(1_000);
    })
}
