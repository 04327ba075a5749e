//! Where futures end that tokio's combinators drop, and the lookalikes that are not cancelled.

use std::pin::pin;

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{join, select, task, time::timeout, try_join};
use tracing::{Instrument, info_span};

use crate::{common::*, paused::*};

const NEVER: u64 = 1_000_000;

/// Runs one request. Its steps' kept calls must agree with their rows.
#[track_caller]
fn expect(request: impl AsyncFn(), latency: u64, steps: &[(&str, Ends)]) {
    on_paused_tokio("field=name", |tokio| {
        tokio.run(request().instrument(info_span!("request")));
        tokio.pass(10_000);

        let profile = tokio.snapshot();
        assert_eq!(Ends::of(&profile, &["request"]), finished(latency, 0));
        let kept = row(&profile, &["request"]).slowest().next().unwrap();
        for (name, ends) in steps {
            let step = format!("step{{name={name}}}");
            assert_eq!(Ends::of(&profile, &["request", &step]), *ends, "{step}");
            let call = kept
                .children()
                .find(|call| call.row().display_name() == step)
                .unwrap();
            assert_eq!(
                (call.latency(), call.critical(), call.cancelled()),
                (ms(ends.latency), ms(ends.share), ends.cancelled == 1),
                "the kept {step}"
            );
        }
    });
}

#[test]
fn the_winner_of_a_select_has_the_share_in_any_order() {
    let steps = [("work", finished(50, 50)), ("shutdown", cancelled(50, 0))];
    let (work, shutdown) = (|| step("work", 50), || step("shutdown", NEVER));
    let work_first = async || select! { biased; () = work() => {}, () = shutdown() => {} };
    expect(work_first, 50, &steps);
    let work_last = async || select! { biased; () = shutdown() => {}, () = work() => {} };
    expect(work_last, 50, &steps);
    // Without `biased`, each poll begins at a random branch.
    for _ in 0..20 {
        expect(
            async || select! { () = work() => {}, () = shutdown() => {} },
            50,
            &steps,
        );
        expect(
            async || select! { () = shutdown() => {}, () = work() => {} },
            50,
            &steps,
        );
    }
}

async fn hedge(length: u64) {
    wait(10).await;
    step("hedge", length).await;
}

#[test]
fn the_loser_of_a_hedge_has_only_what_lies_before_the_winner() {
    let hedged = async |first, second| {
        select! { biased; () = step("first", first) => {}, () = hedge(second) => {} }
    };
    let steps = [("first", finished(30, 30)), ("hedge", cancelled(20, 0))];
    expect(async || hedged(30, 500).await, 30, &steps);
    let steps = [("first", cancelled(30, 10)), ("hedge", finished(20, 20))];
    expect(async || hedged(500, 20).await, 30, &steps);
}

/// The two have the same entries, so neither is called cancelled, and both last until their drop.
#[test]
fn a_future_that_is_dropped_late_leaves_the_share_to_what_ran_meanwhile() {
    let steps = [("first", finished(90, 10)), ("hedge", finished(80, 80))];
    let pinned = async || {
        let mut first = pin!(step("first", 10));
        first.as_mut().await;
        step("hedge", 80).await;
    };
    expect(pinned, 90, &steps);
    let loser = async || select! { biased; () = hedge(80) => {}, () = step("first", 500) => {} };
    expect(loser, 90, &steps);
}

/// It polls and drops in one go, which is how a finished future looks.
#[test]
fn a_timeout_ends_its_child_at_the_right_time() {
    let request = async || assert!(timeout(ms(40), step("stuck", NEVER)).await.is_err());
    expect(request, 40, &[("stuck", finished(40, 40))]);
}

#[test]
fn a_try_join_waits_only_for_the_one_that_fails() {
    async fn attempt(name: &'static str, length: u64, result: Result<(), ()>) -> Result<(), ()> {
        step(name, length).await;
        result
    }
    let (fails, slow) = (
        || attempt("fails", 20, Err(())),
        || attempt("slow", 500, Ok(())),
    );
    let steps = [("fails", finished(20, 20)), ("slow", cancelled(20, 0))];
    expect(
        async || assert!(try_join!(fails(), slow()).is_err()),
        20,
        &steps,
    );
    expect(
        async || assert!(try_join!(slow(), fails()).is_err()),
        20,
        &steps,
    );
}

#[test]
fn an_aborted_task_is_cancelled() {
    let request = async || {
        let task = task::spawn(step("task", NEVER));
        wait(30).await;
        task.abort();
        assert!(task.await.unwrap_err().is_cancelled());
    };
    expect(request, 30, &[("task", cancelled(30, 30))]);
}

#[test]
fn the_first_of_unordered_futures_has_the_share() {
    let request = async || {
        let steps = [step("a", 70), step("b", 10), step("c", 30)];
        FuturesUnordered::from_iter(steps).next().await;
    };
    let steps = [
        ("a", cancelled(10, 0)),
        ("b", finished(10, 10)),
        ("c", cancelled(10, 0)),
    ];
    expect(request, 10, &steps);
}

#[test]
fn a_runtime_that_shuts_down_cancels_its_tasks() {
    on_paused_tokio("field=name", |tokio| {
        tokio.run(async {
            task::spawn(async { step("query", NEVER).await }.instrument(info_span!("job")));
        });
        tokio.pass(300);
        tokio.shut_down();

        let profile = tokio.snapshot();
        assert_eq!(Ends::of(&profile, &["job"]), cancelled(300, 0));
        assert_eq!(
            Ends::of(&profile, &["job", "step{name=query}"]),
            cancelled(300, 300)
        );
    });
}

#[test]
fn a_join_cancels_nothing() {
    let request = async || _ = join!(step("a", 25), step("b", 60), step("c", 59));
    let steps = [
        ("a", finished(25, 0)),
        ("b", finished(60, 60)),
        ("c", finished(59, 0)),
    ];
    expect(request, 60, &steps);
}

#[test]
fn a_synchronous_span_that_is_kept_ends_at_its_last_exit() {
    on_both("quiet", |stage| {
        let (once, twice) = (info_span!("once"), info_span!("twice"));
        stage.spend(&once, 5);
        stage.spend(&twice, 5);
        stage.pass(100);
        stage.spend(&twice, 5);
        stage.pass(1_000);
        let while_kept = stage.snapshot();
        drop((once, twice));

        for profile in [while_kept, stage.snapshot()] {
            assert_eq!(Ends::of(&profile, &["once"]), finished(5, 0));
            assert_eq!(Ends::of(&profile, &["twice"]), finished(110, 0));
        }
    });
}

#[test]
fn a_synchronous_span_with_a_short_last_entry_is_not_cancelled() {
    on_both("quiet", |stage| {
        info_span!("compile").in_scope(|| {
            let output = info_span!("output");
            stage.spend(&output, 5);
            stage.spend(&info_span!("link"), 100);
            stage.spend(&output, 0);
        });
        let at_top = info_span!("at_top");
        stage.spend(&at_top, 5);
        stage.pass(100);
        stage.spend(&at_top, 0);
        drop(at_top);
        let profile = stage.snapshot();
        assert_eq!(
            Ends::of(&profile, &["compile", "output"]),
            finished(105, 105)
        );
        assert_eq!(Ends::of(&profile, &["at_top"]), finished(105, 0));
    });
}

#[test]
fn a_span_that_a_future_keeps_ends_at_its_last_exit() {
    let request = async || {
        let kept = info_span!("step", name = "kept");
        kept.in_scope(|| {});
        step("query", 40).await;
    };
    expect(
        request,
        40,
        &[("kept", finished(0, 0)), ("query", finished(40, 40))],
    );
}

#[test]
fn a_future_whose_first_wait_was_short_is_cancelled_too() {
    on_both("", |stage| {
        let mut context = std::task::Context::from_waker(std::task::Waker::noop());
        // One that finishes shows that the program has futures.
        let finished = info_span!("finished");
        for moment in [0, 5, 5] {
            crate::poll_at(stage, moment, &[&finished]);
        }
        drop(finished);
        let mut request = Box::pin(std::future::pending::<()>().instrument(info_span!("request")));
        for _ in 0..2 {
            assert!(request.as_mut().poll(&mut context).is_pending());
            stage.clock.advance(std::time::Duration::from_micros(500));
        }
        stage.at(100);
        drop(request);
        assert_eq!(Ends::of(&stage.snapshot(), &["request"]), cancelled(95, 0));
    });
}

#[test]
fn so_is_one_whose_first_wait_took_no_time_if_its_child_was() {
    on_paused_tokio("", |tokio| {
        let request = async {
            wait(5).instrument(info_span!("finished")).await;
            step("", 900).await;
        };
        let request = async { (tokio::task::yield_now().await, request.await) };
        tokio.run(async {
            let request = tokio::spawn(request.instrument(info_span!("request")));
            wait(50).await;
            request.abort();
            wait(50).await;
        });
        assert_eq!(Ends::of(&tokio.snapshot(), &["request"]), cancelled(50, 0));
    });
}

// parent:  |  |         |-------------|
// child:   |  |         |   no core   |      The second is its last poll, and the third its drop.
//          0            10            15
#[test]
fn a_delay_between_the_last_poll_and_the_drop_is_no_cancellation() {
    on_paused_tokio("", |tokio| {
        tokio.run(step("", 5));
        let parent = async {
            let mut child = std::pin::pin!(wait(10).instrument(info_span!("child")));
            child.as_mut().await;
            block(5);
        };
        tokio.run(parent.instrument(info_span!("parent")));
        assert_eq!(row(&tokio.snapshot(), &["parent", "child"]).cancelled(), 0);
    });
}
