//! The waker under `timed` is as good as the executor's own.

use std::{
    future::poll_fn,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    task::{Context, Poll, Wake, Waker},
};

use futures_executor::LocalPool;
use futures_util::task::SpawnExt;
use tracing::{Span, info_span};
use tracing_timetree::timed;

use crate::{common::*, paused::waits};

#[derive(Default)]
struct Count(AtomicUsize);

impl Wake for Count {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

/// Polls a task once with each of `hosts`, and returns it with the wakers that its future saw.
fn wakers_seen(span: Span, hosts: &[&Arc<Count>]) -> (impl Sized + use<>, Vec<Waker>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let all = Arc::clone(&seen);
    let future = poll_fn(move |context| {
        let mut all = all.lock().unwrap();
        all.push(context.waker().clone());
        assert!(all[0].will_wake(context.waker()));
        Poll::<()>::Pending
    });
    let mut task = Box::pin(timed(span, future));
    for &host in hosts {
        let host = Arc::clone(host).into();
        assert!(
            task.as_mut()
                .poll(&mut Context::from_waker(&host))
                .is_pending()
        );
    }
    (task, std::mem::take(&mut seen.lock().unwrap()))
}

#[test]
fn each_wake_reaches_the_latest_executor_once() {
    on_both("", |_| {
        let (old, new) = (Arc::default(), Arc::default());
        let (_task, wakers) = wakers_seen(info_span!("task"), &[&old, &new, &new]);
        wakers[0].wake_by_ref();
        wakers.into_iter().for_each(Waker::wake);
        assert_eq!(
            [&old, &new].map(|it: &Arc<Count>| it.0.load(SeqCst)),
            [0, 4]
        );
    });
}

#[test]
fn a_task_that_nobody_can_wake_does_not_hold_its_executors_waker() {
    on_both("", |_| {
        let host = Arc::default();
        let (_task, wakers) = wakers_seen(info_span!("task"), &[&host]);
        assert_eq!(Arc::strong_count(&host), 2);
        drop(wakers);
        assert_eq!(Arc::strong_count(&host), 1);
    });
}

#[test]
fn a_waker_outlives_its_task_and_the_layer() {
    let host = Arc::default();
    let stage = Stage::new(Front::Layer, "");
    let mut wakers = stage.run(|| wakers_seen(info_span!("task"), &[&host]).1);
    drop(stage);
    wakers.remove(0).wake();
    assert_eq!((host.0.load(SeqCst), Arc::strong_count(&host)), (1, 1));
}

#[test]
fn without_a_layer_of_ours_the_waker_is_the_executors() {
    keep_callsites_enabled();
    tracing::subscriber::with_default(tracing_subscriber::registry(), || {
        let host = Arc::default();
        let (_task, wakers) = wakers_seen(info_span!("task"), &[&host]);
        assert_eq!(wakers[0].data(), Arc::as_ptr(&host).cast());
    });
}

#[test]
fn another_executor_than_tokio_gives_the_same_causes() {
    on_both("", |stage| {
        let mut pool = LocalPool::new();
        let mutex = Arc::new(tokio::sync::Mutex::new(()));
        let (timer, fired) = tokio::sync::oneshot::channel();
        let held = Arc::clone(&mutex).try_lock_owned().unwrap();
        let holder = async move { drop((fired.await, held)) };
        let waiter = async move { drop(mutex.lock().await) };
        pool.spawner()
            .spawn(timed(info_span!("holder"), holder))
            .unwrap();
        pool.spawner()
            .spawn(timed(info_span!("waiter"), waiter))
            .unwrap();
        pool.run_until_stalled();
        stage.at(40);
        timer.send(()).unwrap();
        stage.at(43);
        pool.run();
        let profile = stage.snapshot();
        assert_eq!(waits(&profile, &["holder"]), ["External 40", "Ready 3"]);
        assert_eq!(waits(&profile, &["waiter"]), ["Woken by holder 43"]);
    });
}
