//! Spans that look like one long await, and must not be blamed.

use std::time::Duration;

use tokio::task::JoinSet;
use tracing::{Instrument, info_span};

use crate::{
    assert_silent, common::profile_of, profile_of_async, requests::requests, sentences, wait,
    wait_in,
};

#[test]
fn a_kept_span_at_the_top() {
    for entries in [2, 5, 100] {
        assert_silent(&profile_of("", |stage| {
            let kept = info_span!("kept");
            for _ in 0..entries {
                kept.in_scope(|| stage.spend(&info_span!("step"), 1));
                stage.spend(&info_span!("other"), 200);
            }
        }));
    }
}

#[test]
fn spans_that_take_turns_in_each_call_of_their_parent() {
    for entries in [3, 100] {
        assert_silent(&profile_of("", |stage| {
            for _ in 0..20 {
                let _file = info_span!("file").entered();
                let (lex, parse) = (info_span!("lex"), info_span!("parse"));
                for _ in 0..entries {
                    stage.spend(&lex, 30);
                    parse.in_scope(|| stage.spend(&info_span!("reduce"), 1));
                }
            }
        }));
    }
}

#[test]
fn a_span_that_a_request_keeps() {
    for uses in [5, 30, 200] {
        assert_silent(&requests("", async |_| {
            let encode = info_span!("encode");
            for _ in 0..uses {
                encode.in_scope(|| {});
                wait(5).await;
            }
        }));
    }
}

#[test]
fn a_download_that_is_polled_as_often_is_named() {
    let profile = requests("", async |_| {
        wait_in(info_span!("auth"), 50).await;
        let download = async {
            for _ in 0..200 {
                wait(1).await;
            }
        };
        download.instrument(info_span!("download")).await;
    });
    assert_eq!(
        sentences(&profile),
        ["download takes 80% of request's latency (p50 200.0 ms)."]
    );
}

#[test]
fn spans_that_take_turns_at_the_top() {
    for turn in [Duration::from_micros(20), Duration::from_millis(3)] {
        assert_silent(&profile_of("", |stage| {
            for _ in 0..20 {
                let (lex, parse) = (info_span!("lex"), info_span!("parse"));
                for span in [&lex, &parse].repeat(300) {
                    span.in_scope(|| stage.clock.advance(turn));
                }
            }
        }));
    }
}

#[test]
fn a_span_that_is_kept_past_its_parent() {
    assert_silent(&profile_of("", |stage| {
        let cache = info_span!("setup").in_scope(|| info_span!("cache").entered().exit());
        for _ in 0..5 {
            stage.spend(&info_span!("work"), 100);
            stage.spend(&cache, 1);
        }
    }));
}

#[test]
fn a_worker_that_waits_for_jobs() {
    for jobs in [2, 30] {
        let profile = profile_of_async("", async |_| {
            let worker = async {
                for _ in 0..jobs {
                    wait(500).await;
                    let job = async { wait_in(info_span!("query"), 10).await };
                    job.instrument(info_span!("job")).await;
                }
            };
            let main = async { worker.instrument(info_span!("worker")).await };
            main.instrument(info_span!("main")).await;
        });
        let on_jobs = ["query takes 100% of job's latency (p50 10.00 ms)."];
        assert_eq!(sentences(&profile), on_jobs[..usize::from(jobs == 30)]);
    }
}

/// Each of forty connections makes `requests`, and idles for `idle(connection)` after each.
fn connections(apart: u64, requests: u64, idle: fn(u64) -> u64) -> Vec<String> {
    sentences(&profile_of_async("", async |_| {
        let mut open = JoinSet::new();
        for connection in 0..40 {
            let serve = async move {
                for _ in 0..requests {
                    wait_in(info_span!("request"), 1).await;
                    wait(idle(connection)).await;
                }
            };
            open.spawn(serve.instrument(info_span!("connection")));
            wait(apart).await;
        }
        open.join_all().await;
    }))
}

#[test]
fn idle_connections() {
    let cases = [
        ("all open for the whole run", connections(0, 1, |_| 2_000)),
        ("until a timeout", connections(5_000, 1, |_| 30_000)),
        ("between requests", connections(1_000, 5, |_| 300)),
        ("briefly, between requests", connections(1_000, 5, |_| 20)),
        (
            "one of them for long",
            connections(100, 5, |connection| if connection == 7 { 900 } else { 5 }),
        ),
    ];
    for (idle, findings) in cases {
        assert_eq!(findings, [""; 0], "{idle}");
    }
}

#[test]
fn idle_connections_with_a_thread_each() {
    assert_silent(&profile_of("", |stage| {
        for connection in 0..20 {
            let _connection = info_span!("connection").entered();
            for _ in 0..5 {
                stage.spend(&info_span!("request"), 1);
                stage.pass(if connection == 7 { 900 } else { 20 });
            }
        }
    }));
}
