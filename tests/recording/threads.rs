use std::{
    cell::RefCell,
    sync::{Barrier, mpsc},
    thread,
};

use tracing::{Span, info_span, span::EnteredSpan};
use tracing_timetree::Profile;

use crate::{common::*, enter, exit, figures, millis};

fn shares(profile: &Profile, path: &[&str]) -> Vec<(String, u64, u64)> {
    let shares = row(profile, path).threads();
    shares
        .map(|share| (share.display_name(), share.calls(), millis(share.time())))
        .collect()
}

/// Runs `script` on four threads, which all spend the same 100 ms where they call its argument.
fn in_parallel(stage: &Stage, script: impl Fn(&dyn Fn()) + Sync) {
    let barrier = Barrier::new(4);
    let spend = || {
        if barrier.wait().is_leader() {
            stage.pass(100);
        }
        barrier.wait();
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| stage.run(|| script(&spend))))));
}

#[test]
fn parallel_calls_add_up() {
    on_both("", |stage| {
        in_parallel(stage, |spend| info_span!("fetch").in_scope(spend));
        let profile = stage.snapshot();
        assert_eq!(
            (figures(&profile, &["fetch"]), profile.total()),
            ((4, 400, 400), ms(100))
        );
        assert_eq!(row(&profile, &["fetch"]).threads().count(), 4);
    });
}

#[test]
fn one_span_on_four_threads_is_one_call() {
    on_both("", |stage| {
        let span = info_span!("shared");
        in_parallel(stage, |spend| span.in_scope(spend));
        let profile = stage.snapshot();
        let shared = row(&profile, &["shared"]);
        assert_eq!(figures(&profile, &["shared"]), (1, 400, 400));
        assert_eq!(
            (shared.entries(), shared.waiting(), shared.latency().max()),
            (4, ms(0), ms(100))
        );
    });
}

#[test]
fn a_task_is_charged_to_the_threads_that_ran_it() {
    on_both("", |stage| {
        let _main = info_span!("main").entered();
        let task = info_span!("task");
        stage.on_thread("worker", || stage.spend(&task, 3));
        stage.pass(10);
        stage.on_thread("worker", || stage.spend(&task, 4));

        let profile = stage.snapshot();
        let path = ["main", "task"];
        assert_eq!(
            shares(&profile, &path),
            [("worker #2".into(), 1, 3), ("worker #3".into(), 0, 4)]
        );
        assert_eq!(
            (
                row(&profile, &path).waiting(),
                row(&profile, &path).is_detached()
            ),
            (ms(10), true)
        );
        assert_eq!(figures(&profile, &["main"]), (1, 17, 17));
    });
}

#[test]
fn an_exit_on_another_thread_ends_the_entry() {
    on_both("", |stage| {
        let span = info_span!("moved");
        enter(&span);
        stage.at(10);
        stage.on_thread("other", || exit(&span));
        stage.at(100);

        let profile = stage.snapshot();
        assert_eq!(
            (
                figures(&profile, &["moved"]),
                row(&profile, &["moved"]).running()
            ),
            ((1, 10, 10), 0)
        );
        assert!(profile.to_string().contains("a guard held"), "{profile}");
    });
}

#[test]
fn a_close_or_the_end_of_a_thread_ends_a_forgotten_entry() {
    on_both("", |stage| {
        let kept = info_span!("kept");
        stage.on_thread("other", || {
            enter(&kept);
            stage.at(5);
        });
        let closed = info_span!("closed");
        enter(&closed);
        stage.at(12);
        drop(closed);
        stage.at(100);

        let profile = stage.snapshot();
        assert_eq!(
            (figures(&profile, &["kept"]), figures(&profile, &["closed"])),
            ((1, 5, 5), (1, 7, 7))
        );
        assert!(profile.rows().all(|row| row.running() == 0));
    });
}

#[test]
fn a_span_waits_from_the_end_of_the_thread_that_was_inside() {
    on_both("", |stage| {
        let span = info_span!("task");
        stage.on_thread("other", || {
            enter(&span);
            stage.at(5);
        });
        stage.at(25);
        stage.spend(&span, 1);
        let profile = stage.snapshot();
        let task = row(&profile, &["task"]);
        assert_eq!((task.time(), task.waiting()), (ms(6), ms(20)));
    });
}

#[test]
fn a_snapshot_needs_no_help_from_parked_or_ended_threads() {
    on_both("", |stage| {
        let (release, parked) = mpsc::channel::<()>();
        let (recorded, ready) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || {
                stage.run(|| stage.spend(&info_span!("parked"), 3));
                recorded.send(()).unwrap();
                parked.recv().unwrap_err();
            });
            ready.recv().unwrap();
            stage.on_thread("brief", || stage.spend(&info_span!("ended"), 4));
            let profile = stage.snapshot();
            drop(release);
            assert_eq!(
                (
                    figures(&profile, &["parked"]),
                    figures(&profile, &["ended"])
                ),
                ((1, 3, 3), (1, 4, 4))
            );
        });
    });
}

#[test]
fn past_256_ended_threads_merge_by_name_and_past_256_names_together() {
    on_both("", |stage| {
        let run = |name: &str| stage.on_thread(name, || stage.spend(&info_span!("job"), 1));
        (0..256).for_each(|_| run("worker"));
        assert_eq!(shares(&stage.snapshot(), &["job"]).len(), 256);
        run("worker");
        assert_eq!(
            shares(&stage.snapshot(), &["job"]),
            [("worker (ended)".into(), 257, 257)]
        );

        (0..300).for_each(|number| run(&format!("name {number}")));
        let shares = shares(&stage.snapshot(), &["job"]);
        assert_eq!(
            (shares.len(), &shares[256]),
            (257, &("(other threads)".into(), 45, 45))
        );
    });
}

#[test]
fn spans_in_thread_local_destructors_are_timed() {
    struct Farewell(Span, Clock);
    impl Drop for Farewell {
        fn drop(&mut self) {
            self.0.in_scope(|| self.1.advance(ms(2)));
        }
    }
    thread_local! {
        static BEFORE_OURS: RefCell<Option<Farewell>> = const { RefCell::new(None) };
        static GUARD: RefCell<Option<EnteredSpan>> = const { RefCell::new(None) };
        static AFTER_OURS: RefCell<Option<Farewell>> = const { RefCell::new(None) };
    }
    // The `Registry` itself aborts on a span this late in a thread's life.
    let stage = Stage::new(Front::Subscriber, "");
    let farewell = |span| Some(Farewell(span, stage.clock.clone()));
    let (early, late) = stage.run(|| (farewell(info_span!("early")), farewell(info_span!("late"))));
    stage.on_thread("worker", || {
        BEFORE_OURS.set(early);
        GUARD.set(None);
        GUARD.set(Some(info_span!("guarded").entered()));
        AFTER_OURS.set(late);
        stage.pass(10);
    });

    let profile = stage.snapshot();
    assert_eq!(
        (figures(&profile, &["early"]), figures(&profile, &["late"])),
        ((1, 2, 2), (1, 2, 2))
    );
    assert_eq!(figures(&profile, &["guarded"]).2, 10);
    assert_eq!(shares(&profile, &["early"]), [("worker #2".into(), 1, 2)]);
    assert!(!profile.to_string().contains("a guard held"), "{profile}");
}

#[test]
fn adopt_puts_rayon_work_under_the_phase_that_started_it() {
    use rayon::prelude::*;
    on_both("adopt", |stage| {
        let work = |_| stage.run(|| drop(info_span!("item").entered()));
        info_span!("first").in_scope(|| (0..300).into_par_iter().for_each(work));
        info_span!("second").in_scope(|| (0..700).into_par_iter().for_each(work));
        let profile = stage.snapshot();
        assert_eq!(
            paths(&profile),
            ["first", "first/item", "second", "second/item"]
        );
        assert!(profile.rows().map(|row| row.calls()).eq([1, 300, 1, 700]));
    });
}

#[test]
fn rayon_work_stands_under_its_explicit_parent() {
    use rayon::prelude::*;
    on_both("", |stage| {
        let batch = info_span!("batch");
        let work = |_| {
            stage.run(|| {
                info_span!(parent: &batch, "item").in_scope(|| drop(info_span!("step").entered()))
            })
        };
        batch.in_scope(|| (0..1_000).into_par_iter().for_each(work));
        let profile = stage.snapshot();
        assert_eq!(paths(&profile), ["batch", "batch/item", "batch/item/step"]);
        assert!(
            profile
                .rows()
                .map(|row| (row.calls(), row.is_detached()))
                .eq([(1, false), (1_000, true), (1_000, false)])
        );
    });
}
