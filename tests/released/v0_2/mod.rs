//! What 0.2.0 added.

mod api;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "json")]
mod saved;
mod settings;
mod traits;

use tracing::{error, info_span};
use tracing_timetree::{Builder, Call, Profile, Row};

use crate::{Run, ms};

/// Each key with the values that it gained, between spaces.
const DISPLAY: &[(&str, &str)] = &[
    ("view", "slowest"),
    ("sort", "max critical entry_max entry_p99 errors"),
    (
        "columns",
        "of_latency+of_self+critical+own_latency+own_waiting errors+entry_max+entry_p99",
    ),
    ("findings", "on off"),
];

/// Ten requests. Each takes 2 ms itself and calls `query` for 10 ms, but the query of request 7
/// takes 500 ms, and request 3 fails.
fn serve(run: &Run) -> Profile {
    run.record(|| {
        for id in 0..10 {
            let status = if id == 3 { 500 } else { 200 };
            let _request = info_span!(target: "app", "request", id, status).entered();
            run.pass(2);
            info_span!(target: "app", "query", table = "users")
                .in_scope(|| run.pass(if id == 7 { 500 } else { 10 }));
            if id == 3 {
                error!("refused");
            }
        }
    })
}

fn requests(builder: Builder) -> Profile {
    serve(&Run::new(builder))
}

fn request(profile: &Profile) -> Row<'_> {
    profile.get(&["request"]).unwrap()
}

/// What [`serve`] gives under `capture=id,capture=table`.
fn assert_requests(profile: &Profile) {
    let request = request(profile);
    let query = profile.get(&["request", "query"]).unwrap();
    assert_eq!((request.calls(), request.errors()), (10, 1));
    assert_eq!(request.latency().sum(), ms(610));
    assert_eq!(query.critical(), Some(ms(590)));
    assert_eq!(request.own_latency(), Some(ms(20)));
    assert_eq!(request.own_waiting(), Some(ms(0)));

    let latencies: Vec<_> = request.slowest().map(|call| call.latency()).collect();
    assert_eq!(latencies, [502, 12, 12, 12, 12].map(ms));
    let slowest = request.slowest().next().unwrap();
    assert_eq!((slowest.start(), slowest.self_time()), (ms(84), ms(2)));
    assert!(slowest.fields().eq([("id", "7")]));
    assert!(!slowest.failed() && !slowest.is_open());

    let children: Vec<Call> = slowest.children().collect();
    let [child] = children[..] else {
        panic!("{children:?}");
    };
    assert_eq!(child.row().key(), query.key());
    assert_eq!((child.start(), child.critical()), (ms(86), ms(500)));
    assert_eq!(child.count(), 1);
    assert!(child.fields().eq([("id", "7"), ("table", "users")]));
}
