//! A holder, a stall and an overload, on paused tokio.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::join_all};
use tokio::{
    sync::{Mutex, mpsc},
    task,
    time::{Instant, advance, sleep},
};
use tracing::{Instrument, dispatcher, info_span};
use tracing_timetree::{FindingKind, Profile, builder, timed};

use crate::common::{Front, ms};

fn profile_of(service: impl Future) -> Profile {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    let _inside = runtime.enter();
    let origin = Instant::now();
    let clock = move || origin.elapsed().as_nanos() as u64;
    let (dispatch, handle) =
        Front::Layer.build(builder().with_writer(std::io::sink).with_clock(clock));
    dispatcher::with_default(&dispatch, || runtime.block_on(service));
    handle.snapshot()
}

fn block(length: Duration) {
    advance(length).now_or_never();
}

/// Spawns 100 calls on each route, one every 10 ms.
async fn serve<F: Future + Send + 'static>(routes: &[&str], handler: impl Fn() -> F) {
    let mut requests = Vec::new();
    for _ in 0..100 {
        for route in routes {
            let span = info_span!("request", otel.name = route);
            requests.push(task::spawn(timed(span, handler().map(drop))));
        }
        sleep(ms(10)).await;
    }
    join_all(requests).await;
}

async fn query() {
    sleep(ms(5)).instrument(info_span!("query")).await;
}

fn troubles(profile: &Profile) -> Vec<String> {
    let findings = profile.findings().into_iter();
    let troubles = findings.filter(|it| it.kind().is_trouble());
    troubles
        .map(|it| format!("{:?}: {it}", it.kind()))
        .collect()
}

async fn with_export(holds_for: Duration) {
    let pool = Arc::new(Mutex::new(()));
    let held = Arc::clone(&pool);
    task::spawn(timed(info_span!("export"), async move {
        sleep(ms(101)).await;
        let _held = held.lock().await;
        sleep(holds_for).await;
    }));
    let handler = || {
        let pool = Arc::clone(&pool);
        async move {
            drop(pool.lock().instrument(info_span!("pool_acquire")).await);
            query().await;
        }
    };
    serve(&["GET /a", "GET /b", "GET /c"], handler).await;
}

#[test]
fn a_holder_is_named_once_and_in_place_of_its_symptoms() {
    let expected = "Holder: GET /c waits 94% of its latency for export, which holds what it needs. \
                    Likewise 2 other routes.";
    assert_eq!(troubles(&profile_of(with_export(ms(400)))), [expected]);
    assert_eq!(troubles(&profile_of(with_export(ms(2)))), [""; 0]);
}

/// Each waiter passes the lock to the next, and the first is woken as if by a timer.
#[test]
fn the_waiters_are_not_called_holders_when_the_holder_has_no_span() {
    let profile = profile_of(async {
        let lock = Arc::new(Mutex::new(()));
        let held = Arc::clone(&lock);
        task::spawn(async move {
            sleep(ms(101)).await;
            let _held = held.lock().await;
            sleep(ms(400)).await;
        });
        let handler = || {
            let lock = Arc::clone(&lock);
            async move { drop(lock.lock().instrument(info_span!("read_stock")).await) }
        };
        serve(&["GET /a"], handler).await;
    });
    let expected = "Holder: GET /a waits 95% of its latency behind other calls of read_stock. \
                    One of them, or a task with no span, holds what it needs.";
    assert_eq!(troubles(&profile), [expected]);
}

#[test]
fn a_worker_that_idles_on_its_channel_has_no_holder() {
    let profile = profile_of(async {
        let (jobs, mut queue) = mpsc::unbounded_channel();
        task::spawn(timed(info_span!("worker"), async move {
            while queue
                .recv()
                .instrument(info_span!("next_job"))
                .await
                .is_some()
            {}
        }));
        let handler = || {
            let jobs = jobs.clone();
            query().map(move |()| jobs.send(()))
        };
        serve(&["GET /a"], handler).await;
    });
    assert_eq!(troubles(&profile), [""; 0]);
}

#[test]
fn a_blocker_is_named_and_not_the_query_that_its_victims_awaited() {
    let profile = profile_of(async {
        task::spawn(timed(info_span!("upload"), async {
            for length in [100, 140, 120] {
                sleep(ms(202)).await;
                info_span!("resize").in_scope(|| block(ms(length)));
            }
        }));
        serve(&["GET /a", "GET /b"], query).await;
    });
    let expected = "LongPoll: resize in upload blocked the executor 3 times, for up to 140.0 ms, and \
                    delayed 6 requests in flight. Move the work off the executor.";
    assert_eq!(troubles(&profile), [expected]);
}

#[test]
fn many_short_polls_are_an_overload() {
    let render = async || info_span!("render").in_scope(|| block(ms(2)));
    let profile = profile_of(serve(&["GET /a"; 20], render));
    let expected = "Overload: The executor is overloaded: GET /a is ready and waits for its turn for \
                    90% of its latency. render in GET /a runs the most.";
    assert_eq!(troubles(&profile), [expected]);
    assert_eq!(troubles(&profile_of(serve(&["GET /a"], render))), [""; 0]);
}

#[test]
fn a_loop_of_quick_queries_is_found_with_the_way_to_their_connection() {
    let books = |repeats, other_wait| async move {
        sleep(ms(other_wait)).await;
        for _ in 0..repeats {
            sleep(ms(1)).await;
            let statement = "SELECT name FROM authors";
            tracing::debug!(target: "sqlx::query", summary = statement, elapsed_secs = 20e-6);
        }
    };
    let expected =
        "Repetition: GET /a makes 40 calls of SELECT authors in a row, 100% of its latency.";
    assert_eq!(
        troubles(&profile_of(serve(&["GET /a"], || books(40, 0)))),
        [expected]
    );
    assert_eq!(
        troubles(&profile_of(serve(&["GET /a"], || books(10, 200)))),
        [""; 0]
    );
}

#[test]
fn a_wait_for_a_timer_is_not_said_to_be_for_a_lock() {
    let profile = profile_of(serve(&["GET /a"], || sleep(ms(30))));
    let findings = profile.findings();
    assert_eq!(findings[0].kind(), FindingKind::TypicalCost);
    assert!(
        findings[0]
            .to_string()
            .ends_with("a timer or I/O without a span.")
    );
}

#[cfg(feature = "json")]
#[test]
fn a_throttled_machine_is_told_from_slow_code() {
    let profile = crate::common::profile_of("", |stage| stage.spend(&info_span!("work"), 2_000));
    let mut saved = Vec::new();
    profile
        .write(tracing_timetree::Format::Json, &mut saved)
        .unwrap();
    let mut saved: serde_json::Value = serde_json::from_slice(&saved).unwrap();
    saved["waits"] =
        serde_json::json!([{"row": 0, "cause": "preempted", "time_ns": 1_200_000_000}]);
    let throttled = Profile::read(saved.to_string().as_bytes()).unwrap();
    let expected = "Preempted: Threads had no core for 60% of all Self (1.200 s): the machine is \
                    overloaded, or throttles the program.";
    assert_eq!(troubles(&throttled), [expected]);
    assert!(throttled.to_string().contains("(preempted)"));
    assert_eq!(troubles(&profile), [""; 0]);
}
