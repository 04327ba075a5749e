//! Long polls that hold the executor, and what only looks like that.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Waker},
};

use futures_util::future::join_all;
use tokio::{sync::Notify, task};
use tracing::{Instrument, info_span};
use tracing_timetree::timed;

use crate::{causes::spawn, common::*, paused::*, queries};

/// Blocks from 5 to 105.
async fn upload() {
    wait(5).await;
    info_span!("resize").in_scope(|| block(100));
}

#[test]
fn a_timer_that_was_due_during_a_long_poll_was_stalled() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            spawn(info_span!("upload"), upload());
            let request = |_| spawn(info_span!("request"), queries::query("users", 10));
            let victim = spawn(info_span!("victim"), async { step("", 10).await });
            join_all((0..1).map(request).chain([victim])).await;
        });
        let profile = tokio.snapshot();
        let expected = ["Stalled by upload/resize 100", "External 5"];
        assert_eq!(waits(&profile, &["victim", "step"]), expected);
        let query = waits(&profile, &["request", "SELECT users"]);
        assert_eq!(query, ["Stalled by upload/resize 10"]);
        assert_eq!(waits(&profile, &["upload"]), ["External 5"]);
    });
}

#[test]
fn plain_spans_show_a_stall_by_its_overlap() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            task::spawn(upload().instrument(info_span!("upload")));
            let victim = async { step("", 10).await }.instrument(info_span!("victim"));
            task::spawn(victim).await.unwrap();
        });
        let profile = tokio.snapshot();
        let stalled = ["Stalled by upload/resize 100"];
        assert_eq!(waits(&profile, &["victim", "step"]), stalled);
        assert_eq!(waits(&profile, &["victim"]), NO_WAITS);
    });
}

#[test]
fn a_slow_database_is_not_stalled_by_a_long_poll_that_ended_earlier() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            spawn(info_span!("upload"), upload());
            spawn(info_span!("request"), wait(300)).await.unwrap();
        });
        assert_eq!(waits(&tokio.snapshot(), &["request"]), ["External 300"]);
    });
}

#[test]
fn a_kept_span_of_a_synchronous_program_is_not_stalled() {
    on_both("", |stage| {
        let kept = info_span!("kept");
        stage.spend(&kept, 1);
        stage.spend(&info_span!("work"), 100);
        stage.spend(&kept, 1);
        drop(kept);
        assert_eq!(waits(&stage.snapshot(), &["kept"]), NO_WAITS);
    });
}

#[test]
fn tasks_behind_short_polls_are_ready_from_their_spawn() {
    on_paused_tokio("", |tokio| {
        let request = |_| spawn(info_span!("request"), async { block(2) });
        tokio.run(async { join_all((0..10).map(request)).await });
        let profile = tokio.snapshot();
        assert_eq!(waits(&profile, &["request"]), ["Ready 90"]);
        assert_eq!(row(&profile, &["request"]).latency().max(), ms(20));
    });
}

#[test]
fn a_future_that_its_parent_awaits_later_was_not_ready_meanwhile() {
    on_paused_tokio("", |tokio| {
        tokio.run(timed(info_span!("parent"), async {
            let later = timed(info_span!("later"), wait(3));
            wait(50).await;
            later.await;
        }));
        let profile = tokio.snapshot();
        assert_eq!(waits(&profile, &["parent", "later"]), ["External 3"]);
        assert_eq!(waits(&profile, &["parent"]), ["External 50"]);
    });
}

#[test]
fn nor_were_futures_that_are_awaited_one_after_the_other() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            let jobs: Vec<_> = (0..5).map(|_| timed(info_span!("job"), wait(10))).collect();
            for job in jobs {
                job.await;
            }
        });
        assert_eq!(waits(&tokio.snapshot(), &["job"]), ["External 50"]);
    });
}

/// It wakes as a timer does.
fn timer() -> (Arc<Notify>, impl Future<Output = ()>) {
    let timer = Arc::new(Notify::new());
    (Arc::clone(&timer), async move { timer.notified().await })
}

fn poll(future: Pin<&mut (impl Future + ?Sized)>) -> bool {
    future
        .poll(&mut Context::from_waker(Waker::noop()))
        .is_ready()
}

// this worker:   |---------- resize ----------|
// the other:                                  * the timer fires, and it polls the request
#[test]
fn one_long_poll_stalls_nobody_while_another_worker_is_free() {
    on_both("", |stage| {
        let (timer, fired) = timer();
        let mut request = Box::pin(timed(info_span!("request"), fired));
        assert!(!poll(request.as_mut()));
        stage.spend(&info_span!("resize"), 100);
        stage.on_thread("other", || {
            timer.notify_one();
            assert!(poll(request.as_mut()));
        });
        assert_eq!(waits(&stage.snapshot(), &["request"]), ["External 100"]);
    });
}

// this worker:   |---------- resize ----------| * the timer fires, and it polls the request
// the other:                              * polls another task
#[test]
fn nor_does_it_if_its_own_worker_happens_to_take_the_next_wake() {
    on_both("", |stage| {
        let [(timer, mut request), (other_timer, mut other)] = [(); 2].map(|()| {
            let (timer, fired) = timer();
            let mut task = Box::pin(timed(info_span!("request"), fired));
            assert!(!poll(task.as_mut()));
            (timer, task)
        });
        info_span!("resize").in_scope(|| {
            stage.at(95);
            stage.on_thread("other", || {
                other_timer.notify_one();
                assert!(poll(other.as_mut()));
            });
            stage.at(100);
        });
        timer.notify_one();
        assert!(poll(request.as_mut()));
        assert_eq!(waits(&stage.snapshot(), &["request"]), ["External 195"]);
    });
}

#[cfg(unix)]
#[test]
fn a_thread_that_sleeps_is_told_from_one_that_computes() {
    use tracing_timetree::Cause;

    // The thread's clocks can't be scripted. These bounds hold however busy the machine is.
    let builder = tracing_timetree::builder().with_writer(std::io::sink);
    let (dispatch, handle) = Front::Layer.build(builder);
    tracing::dispatcher::with_default(&dispatch, || {
        info_span!("sleep").in_scope(|| std::thread::sleep(ms(200)));
        let start = std::time::Instant::now();
        info_span!("spin").in_scope(|| while start.elapsed() < ms(50) {});
    });
    let profile = handle.snapshot();
    let asleep = |name| {
        let mut waits = row(&profile, &[name]).waits();
        waits
            .find(|it| it.cause() == Cause::Asleep)
            .map(|it| it.time())
    };
    assert!(asleep("sleep") >= Some(ms(100)), "{profile}");
    assert!(asleep("sleep") <= Some(row(&profile, &["sleep"]).self_time()));
    if cfg!(target_os = "linux") {
        assert_eq!(asleep("spin"), None);
    }
    assert!(profile.to_string().contains("(asleep)"), "{profile}");
}
