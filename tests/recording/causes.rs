//! Who made a task wait, under `timed` on paused tokio.

use std::sync::Arc;

use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use tokio::{
    sync::{Mutex, RwLock, Semaphore, mpsc, oneshot},
    task::{self, JoinHandle},
};
use tracing::{Instrument, Span, dispatcher, info_span};
use tracing_timetree::{Profile, ReportOptions, timed};

use crate::{common::*, paused::*, queries, split};

pub fn spawn(span: Span, future: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    task::spawn(timed(span, future))
}

// export:    |=========== holds ===========|
// checkout:      |------ waits ------------|==|      and so do two more, each for its turn
//            0   10                       100 102
async fn queue<G: Send, F: Future<Output = G> + Send>(
    hold: impl Fn() -> F + Clone + Send + Sync + 'static,
) {
    let take = hold.clone();
    spawn(info_span!("export"), async move {
        let _held = take().await;
        wait(100).await;
    });
    wait(10).await;
    let checkout = |_| {
        let take = hold.clone();
        spawn(info_span!("checkout"), async move {
            let _held = async { take().await }.instrument(info_span!("take")).await;
            wait(2).await;
        })
    };
    join_all((0..3).map(checkout)).await;
}

fn queue_for_mutex(tokio: &Tokio) -> Profile {
    let mutex = Arc::new(Mutex::new(()));
    tokio.run(queue(move || mutex.clone().lock_owned()));
    tokio.snapshot()
}

#[track_caller]
fn assert_export_is_blamed(profile: &Profile) {
    let expected = ["Woken by export 270", "Woken by checkout 6"];
    assert_eq!(waits(profile, &["checkout", "take"]), expected);
    assert_eq!(waits(profile, &["checkout"]), ["External 6"]);
    assert_eq!(waits(profile, &["export"]), ["External 100"]);
}

#[test]
fn the_blame_passes_along_a_queue_to_the_holder() {
    on_paused_tokio("", |tokio| assert_export_is_blamed(&queue_for_mutex(tokio)));
    on_paused_tokio("", |tokio| {
        let lock = Arc::new(RwLock::new(()));
        tokio.run(queue(move || lock.clone().write_owned()));
        assert_export_is_blamed(&tokio.snapshot());
    });
    on_paused_tokio("", |tokio| {
        let permits = Arc::new(Semaphore::new(1));
        tokio.run(queue(move || permits.clone().acquire_owned()));
        assert_export_is_blamed(&tokio.snapshot());
    });
}

#[test]
fn a_full_channel_is_the_receivers_fault_and_an_empty_one_the_senders() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            let (sender, mut receiver) = mpsc::channel(1);
            spawn(info_span!("produce"), async move {
                wait(7).await;
                for item in 0..3 {
                    sender.send(item).await.unwrap();
                }
            });
            let consume = async move {
                while receiver.recv().await.is_some() {
                    step("", 20).await;
                }
            };
            spawn(info_span!("consume"), consume).await.unwrap();
        });
        let profile = tokio.snapshot();
        assert_eq!(waits(&profile, &["consume"]), ["Woken by produce 7"]);
        let expected = ["Woken by consume 20", "External 7"];
        assert_eq!(waits(&profile, &["produce"]), expected);
    });
}

#[test]
fn a_batch_loader_is_blamed_by_all_whom_it_answers() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            let (asks, mut asked) = mpsc::unbounded_channel::<oneshot::Sender<()>>();
            spawn(info_span!("loader"), async move {
                let mut batch = Vec::new();
                while asked.recv_many(&mut batch, 10).await > 0 {
                    wait(30).await;
                    batch.drain(..).for_each(|it| it.send(()).unwrap());
                }
            });
            wait(500).await;
            let request = |_| {
                let (answer, answered) = oneshot::channel();
                asks.send(answer).unwrap();
                spawn(info_span!("request"), async { answered.await.unwrap() })
            };
            join_all((0..5).map(request)).await;
        });
        let profile = tokio.snapshot();
        assert_eq!(waits(&profile, &["request"]), ["Woken by loader 150"]);
    });
}

#[test]
fn an_awaited_task_is_blamed_unless_it_has_the_share_as_a_child() {
    on_paused_tokio("", |tokio| {
        let other = async {
            let job = spawn(info_span!(parent: None, "job"), wait(40));
            job.await.unwrap();
        };
        tokio.run(timed(info_span!("other"), other));
        let parent = async {
            wait(5).await;
            spawn(info_span!("job"), wait(40)).await.unwrap();
        };
        tokio.run(timed(info_span!("parent"), parent));
        let profile = tokio.snapshot();
        assert_eq!(waits(&profile, &["other"]), ["Woken by job 40"]);
        assert_eq!(waits(&profile, &["parent"]), ["External 5"]);
        assert_eq!(split(&profile, &["parent", "job"])[0], 40);
    });
}

// parent:  |------- a timer -------|
// job:     |--------|
//          0        30             50
#[test]
fn a_task_that_ends_during_another_wait_has_no_share() {
    on_paused_tokio("", |tokio| {
        let parent = async {
            let job = spawn(info_span!("job"), wait(30));
            wait(50).await;
            job.await.unwrap();
        };
        tokio.run(timed(info_span!("parent"), parent));
        let profile = tokio.snapshot();
        assert_eq!(waits(&profile, &["parent"]), ["External 50"]);
        assert_eq!(split(&profile, &["parent", "job"])[0], 0);
    });
}

#[test]
fn an_awaited_task_that_goes_on_after_its_span_keeps_its_share() {
    on_paused_tokio("", |tokio| {
        let parent = async {
            let job = wait(30).instrument(info_span!("job"));
            let task = task::spawn(async { (job.await, wait(20).await) });
            task.await.unwrap();
        };
        tokio.run(timed(info_span!("parent"), parent));
        assert_eq!(split(&tokio.snapshot(), &["parent", "job"])[0], 30);
    });
}

/// A `JoinSet` wakes as a timer does.
#[test]
fn all_steps_of_a_task_in_a_join_set_keep_their_shares() {
    on_paused_tokio("field=name", |tokio| {
        let parent = async {
            let (first, second) = (step("first", 30), step("second", 20));
            let mut tasks = task::JoinSet::new();
            tasks.spawn(async { (first.await, second.await) });
            tasks.join_next().await;
        };
        tokio.run(timed(info_span!("parent"), parent));
        let profile = tokio.snapshot();
        assert_eq!(split(&profile, &["parent", "step{name=first}"])[0], 30);
        assert_eq!(split(&profile, &["parent"])[1], 0);
    });
}

#[test]
fn a_job_of_spawn_blocking_is_blamed() {
    on_both("", |stage| {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        let (dispatch, clock) = (stage.dispatch.clone(), stage.clock.clone());
        let (go, started) = std::sync::mpsc::channel();
        let job = move || {
            started.recv().unwrap();
            dispatcher::with_default(&dispatch, || {
                info_span!("hash").in_scope(|| clock.advance(ms(25)));
            });
        };
        runtime.block_on(async {
            let login = async { task::spawn_blocking(job).await.unwrap() };
            let login = spawn(info_span!("login"), login);
            task::spawn(async move { go.send(()).unwrap() });
            login.await.unwrap();
        });
        assert_eq!(waits(&stage.snapshot(), &["login"]), ["Woken by hash 25"]);
    });
}

#[test]
fn of_waits_side_by_side_each_gets_only_the_wake_that_ended_it() {
    let contend = |both: fn(Arc<Mutex<()>>) -> JoinHandle<()>| async move {
        let mutex = Arc::new(Mutex::new(()));
        let held = mutex.clone().lock_owned().await;
        spawn(info_span!("holder"), async move {
            wait(30).await;
            drop(held);
        });
        both(mutex).await.unwrap();
    };
    async fn lock(mutex: Arc<Mutex<()>>) {
        drop(mutex.lock().instrument(info_span!("lock")).await);
    }
    on_paused_tokio("", |tokio| {
        tokio.run(contend(|mutex| {
            spawn(info_span!("join"), async {
                tokio::join!(lock(mutex), step("", 100));
            })
        }));
        tokio.run(contend(|mutex| {
            spawn(info_span!("set"), async {
                let futures = [Some(mutex), None].map(async |mutex| match mutex {
                    Some(mutex) => lock(mutex).await,
                    None => step("", 100).await,
                });
                FuturesUnordered::from_iter(futures).count().await;
            })
        }));
        let profile = tokio.snapshot();
        assert_eq!(waits(&profile, &["join", "lock"]), ["Woken by holder 30"]);
        assert_eq!(waits(&profile, &["join", "step"]), ["External 70"]);
        assert_eq!(waits(&profile, &["set", "lock"]), ["Woken by holder 30"]);
        assert_eq!(waits(&profile, &["set", "step"]), ["External 100"]);
    });
}

#[test]
fn the_wait_for_a_query_is_not_its_parents() {
    on_paused_tokio("", |tokio| {
        tokio.run(timed(info_span!("request"), async {
            wait(5).await;
            queries::query("users", 80).await;
        }));
        let profile = tokio.snapshot();
        assert_eq!(waits(&profile, &["request"]), ["External 5"]);
        assert_eq!(waits(&profile, &["request", "SELECT users"]), NO_WAITS);
    });
}

// export:   |======= query =======|
// request:      |---- waits ------|= query =|
//           0   10               100       102
#[test]
fn a_wait_before_a_query_is_for_the_pool_only_if_that_was_exhausted() {
    for (until, has_others, is_acquire, expected) in [
        (100, false, true, "Woken by export 90"),
        (100, false, false, "External 90"),
        (100, true, true, "External 90"),
        (130, false, true, "External 120"),
    ] {
        on_paused_tokio("", |tokio| {
            tokio.run(async {
                spawn(info_span!("export"), queries::query("orders", 100));
                wait(10).await;
                if has_others {
                    spawn(info_span!("other"), queries::query("users", 2));
                }
                // sqlx hands a connection over outside all spans, as a timer wakes. It waits for two more things.
                let request = async move {
                    tokio::select! {
                        () = wait(until - 10) => {}
                        _ = join_all([wait(30_000), wait(60_000)]), if is_acquire => {}
                    }
                    queries::query("users", 2).await;
                };
                spawn(info_span!("request"), request).await.unwrap();
            });
            assert_eq!(waits(&tokio.snapshot(), &["request"]), [expected]);
        });
    }
}

#[test]
fn a_span_that_the_executor_runs_in_wakes_nobody() {
    on_paused_tokio("", |tokio| {
        info_span!("main").in_scope(|| tokio.run(timed(info_span!("task"), wait(30))));
        assert_eq!(waits(&tokio.snapshot(), &["main", "task"]), ["External 30"]);
        let inner = || {
            timed(info_span!("inner"), async {
                _ = (wait(5).await, wait(5).await)
            })
        };
        info_span!("main").in_scope(|| {
            tokio.run(timed(info_span!("timed"), async { inner().await }));
            tokio.run(async { inner().await }.instrument(info_span!("plain")));
        });
        for outer in ["timed", "plain"] {
            assert_eq!(
                waits(&tokio.snapshot(), &["main", outer, "inner"]),
                ["External 10"]
            );
        }
    });
}

#[test]
fn timed_knows_where_a_call_ends() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            let timed_out = timed(info_span!("timed out"), wait(90));
            tokio::time::timeout(ms(20), timed_out).await.unwrap_err();
            let mut pinned = std::pin::pin!(timed(info_span!("pinned"), wait(10)));
            pinned.as_mut().await;
            let leaves_a_task = async {
                task::spawn(
                    async {
                        for _ in 0..5 {
                            wait(10).await
                        }
                    }
                    .in_current_span(),
                );
                wait(10).await;
            };
            timed(info_span!("leaves a task"), leaves_a_task).await;
            wait(200).await;
        });
        let profile = tokio.snapshot();
        assert_eq!(Ends::of(&profile, &["timed out"]), cancelled(20, 0));
        assert_eq!(Ends::of(&profile, &["pinned"]), finished(10, 0));
        assert_eq!(Ends::of(&profile, &["leaves a task"]), finished(10, 0));
    });
}

#[test]
fn a_reset_forgets_whom_a_task_was_woken_by() {
    on_both("", |stage| {
        let (answer, answered) = oneshot::channel();
        let mut task = Box::pin(timed(info_span!("task"), answered));
        let mut context = std::task::Context::from_waker(std::task::Waker::noop());
        assert!(task.as_mut().poll(&mut context).is_pending());
        stage.at(10);
        info_span!("sender").in_scope(|| answer.send(()).unwrap());
        stage.handle.reset();
        stage.at(20);
        assert!(task.as_mut().poll(&mut context).is_ready());
        assert_eq!(waits(&stage.snapshot(), &["task"]), NO_WAITS);
    });
}

#[test]
fn waits_add_up_and_subtract_and_keep_their_rows() {
    on_paused_tokio("", |tokio| {
        let first = queue_for_mutex(tokio);
        let second = queue_for_mutex(tokio);
        assert_export_is_blamed(&second.since(&first));
        assert_export_is_blamed(&first.folded());
        let merged = first.merge(&first).unwrap();
        let twice = ["Woken by export 540", "Woken by checkout 12"];
        assert_eq!(waits(&merged, &["checkout", "take"]), twice);
        assert_eq!(waits(&second.flat(), &["take"]), twice);
    });
}

#[cfg(feature = "json")]
#[test]
fn a_saved_profile_has_the_waits_and_a_bad_one_is_refused() {
    on_paused_tokio("", |tokio| {
        let (profile, mut saved) = (queue_for_mutex(tokio), Vec::new());
        profile
            .write(tracing_timetree::Format::Json, &mut saved)
            .unwrap();
        let read = Profile::read(&saved[..]).unwrap();
        assert_export_is_blamed(&read);
        assert_eq!(text(&read, "view=slowest"), text(&profile, "view=slowest"));

        let saved = String::from_utf8(saved).unwrap();
        let later = Profile::read(saved.replace("\"external\"", "\"novel\"").as_bytes()).unwrap();
        assert_eq!(waits(&later, &["export"]), NO_WAITS);
        let error = Profile::read(saved.replace("\"by\":0", "\"by\":99").as_bytes()).unwrap_err();
        assert!(error.to_string().contains("names row 99"), "{error}");
    });
}

pub fn text(profile: &Profile, settings: &str) -> String {
    let options: ReportOptions = format!("width=off,{settings}").parse().unwrap();
    profile.display(&options).to_string()
}

#[test]
fn the_table_and_the_waterfall_name_the_holder() {
    on_paused_tokio("", |tokio| {
        let profile = queue_for_mutex(tokio);
        let table = text(&profile, "findings=off");
        println!("{profile}\n{}", text(&profile, "view=slowest"));
        let names = table
            .lines()
            .filter_map(|line| Some(line.split_once('|')?.0.trim_end()));
        let lines: Vec<_> = names.filter(|name| name.contains("(w")).collect();
        assert_eq!(
            lines,
            ["        (waiting)", "            (woken by export)"],
            "{table}"
        );
        assert!(text(&profile, "view=slowest").contains("take (woken by export)"));
    });
}
