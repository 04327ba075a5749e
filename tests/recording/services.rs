//! The critical path through tokio's ways to wait, on its paused clock.

use std::future;

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{
    sync::oneshot,
    task::{self, JoinSet},
    time::sleep,
};
use tracing::{Instrument, Span, dispatcher, info_span};

use crate::{
    common::*,
    paused::{on_paused_tokio, step},
    split,
};

/// Runs one request, and expects its own latency and the shares of its steps.
#[track_caller]
fn expect(request: impl AsyncFn(), own: u64, shares: &[(&str, u64)]) {
    on_paused_tokio("field=name", |tokio| {
        tokio.run(request().instrument(info_span!("request")));
        tokio.pass(10_000);

        let profile = tokio.snapshot();
        assert_eq!(split(&profile, &["request"]), [0, own, own]);
        for (name, share) in shares {
            let step = format!("step{{name={name}}}");
            assert_eq!(split(&profile, &["request", &step])[0], *share, "{step}");
        }
    });
}

#[test]
fn a_join_waits_for_its_last() {
    let request = async || {
        tokio::join!(step("db", 25), step("search", 60));
        sleep(ms(5)).await;
        step("render", 10).await;
    };
    expect(request, 5, &[("db", 0), ("search", 60), ("render", 10)]);
}

#[test]
fn unordered_futures_and_a_join_set_wait_for_their_last() {
    let steps = || [step("a", 10), step("b", 70), step("c", 30)];
    let shares = [("a", 0), ("b", 70), ("c", 0)];
    let unordered = async || FuturesUnordered::from_iter(steps()).collect::<()>().await;
    expect(unordered, 0, &shares);
    expect(
        async || _ = JoinSet::from_iter(steps()).join_all().await,
        0,
        &shares,
    );
}

#[test]
fn a_task_that_answers_over_a_channel_and_then_ends_was_waited_for() {
    let request = async || {
        let (answer, answered) = oneshot::channel();
        let task = async {
            sleep(ms(100)).await;
            answer.send(()).unwrap();
            sleep(ms(2)).await;
        };
        task::spawn(task.instrument(info_span!("step", name = "task")));
        answered.await.unwrap();
    };
    expect(request, 0, &[("task", 100)]);
}

#[test]
fn a_task_that_nobody_waits_for_has_no_share() {
    let request = async || {
        task::spawn(step("audit", 300));
        step("db", 20).await;
    };
    expect(request, 0, &[("audit", 0), ("db", 20)]);
}

#[test]
fn blocking_work_on_another_thread_has_its_share() {
    on_both("", |stage| {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        let (clock, dispatch) = (stage.clock.clone(), stage.dispatch.clone());
        let (go, may_go) = std::sync::mpsc::channel();
        let request = async {
            let parent = Span::current();
            let work = move || {
                let parent = parent;
                may_go.recv().unwrap();
                info_span!(parent: &parent, "hash").in_scope(|| clock.advance(ms(40)));
            };
            task::spawn_blocking(move || dispatcher::with_default(&dispatch, work)).await
        };
        // The work starts only once the request's first poll is over.
        let request = request.instrument(info_span!("request"));
        let start = future::poll_fn(|_| go.send(()).into());
        let (done, started) = runtime.block_on(async { tokio::join!(request, start) });
        assert!(done.is_ok() && started.is_ok());

        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["request"]), [0, 0, 0]);
        assert_eq!(split(&profile, &["request", "hash"]), [40, 40, 0]);
    });
}
