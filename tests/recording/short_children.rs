//! Thousands of short children on other threads, which those threads hand to their parent in blocks.

use std::{thread, time::Duration};

use tracing::{Span, info_span};
use tracing_timetree::Profile;

use crate::{common::*, split};

const TEN_MICROS: Duration = Duration::from_micros(10);

/// On a new thread, `count` jobs of 20 µs, of which `inner` takes half. 10 µs pass between two.
fn jobs(stage: &Stage, parent: &Span, count: u32) {
    stage.on_thread("worker", || {
        for _ in 0..count {
            stage.clock.advance(TEN_MICROS);
            let _job = info_span!(parent: parent, "job").entered();
            stage.clock.advance(TEN_MICROS);
            info_span!("inner").in_scope(|| stage.clock.advance(TEN_MICROS));
        }
    });
}

/// A sibling that stays open, so that no job gets its share at once.
fn beside(parent: &Span) -> Span {
    info_span!(parent: parent, "idle").entered().exit()
}

/// For a parent that has waited for so many thousand jobs.
#[track_caller]
fn check(profile: &Profile, thousands: u64) {
    let (share, own) = (20 * thousands, 10 * thousands);
    assert_eq!(split(profile, &["parent"])[1], own);
    assert_eq!(split(profile, &["parent", "job"]), [share, own, 0]);
    let kept = row(profile, &["parent"]).slowest().next().unwrap();
    let job = kept.children().find(|it| it.row().name() == "job").unwrap();
    let inner = job.children().next().unwrap();
    assert_eq!([job.count(), inner.count()], [1_000 * thousands; 2]);
    assert_eq!(job.critical(), ms(share));
}

#[test]
fn none_is_missing_from_a_snapshot_or_at_the_close() {
    on_both("", |stage| {
        let parent = info_span!("parent").entered();
        let idle = beside(&parent);
        jobs(stage, &parent, 3_000);
        check(&stage.snapshot(), 3);
        jobs(stage, &parent, 2_000);
        drop((idle, parent));
        check(&stage.snapshot(), 5);
    });
}

#[test]
fn none_is_lost_while_threads_run_side_by_side_and_are_read() {
    on_both("", |stage| {
        let parent = info_span!("parent").entered();
        let (idle, id) = (beside(&parent), parent.id());
        let work = || {
            for _ in 0..5_000 {
                let job = info_span!(parent: id.clone(), "job");
                job.in_scope(|| stage.clock.advance(Duration::from_micros(1)));
            }
        };
        thread::scope(|scope| {
            let workers = [(); 4].map(|()| scope.spawn(|| stage.run(work)));
            while !workers.iter().all(|worker| worker.is_finished()) {
                stage.snapshot();
            }
        });
        drop((idle, parent));
        let profile = stage.snapshot();
        let (parent, job) = (
            row(&profile, &["parent"]),
            row(&profile, &["parent", "job"]),
        );
        let share = job.critical().unwrap();
        assert_eq!(parent.own_latency().unwrap() + share, ms(20));
        assert!(share > ms(2), "{share:?}");
        let kept = parent.slowest().next().unwrap();
        let jobs = kept.children().find(|it| it.row().name() == "job");
        assert_eq!(jobs.unwrap().count(), 20_000);
    });
}

#[test]
fn a_long_child_among_them_has_its_own_share() {
    on_both("", |stage| {
        let parent = info_span!("parent").entered();
        let idle = beside(&parent);
        jobs(stage, &parent, 2_000);
        stage.on_thread("worker", || {
            stage.spend(&info_span!(parent: &*parent, "long"), 7);
        });
        jobs(stage, &parent, 1_000);
        drop((idle, parent));
        let profile = stage.snapshot();
        check(&profile, 3);
        assert_eq!(split(&profile, &["parent", "long"])[0], 7);
    });
}

#[test]
fn those_after_the_parents_end_have_no_share_and_do_not_cancel_it() {
    on_both("", |stage| {
        let parent = info_span!("parent").entered();
        let idle = beside(&parent);
        jobs(stage, &parent, 2_000);
        let parent = parent.exit();
        stage.pass(2);
        jobs(stage, &parent, 2_000);
        drop((idle, parent));
        let profile = stage.snapshot();
        let parent = row(&profile, &["parent"]);
        assert_eq!((parent.latency().sum(), parent.cancelled()), (ms(60), 0));
        assert_eq!(split(&profile, &["parent", "job"])[0], 40);
    });
}

#[test]
fn they_do_not_hide_that_a_later_child_kept_a_request_open() {
    on_both("", |stage| {
        let request = info_span!(target: "tower_http::trace", "request").entered();
        let task = info_span!("task");
        stage.on_thread("task", || stage.spend(&task, 0));
        jobs(stage, &request, 2_000);
        drop(request);
        stage.spend(&task, 50);
        drop(task);
        let profile = stage.snapshot();
        let request = row(&profile, &["request"]);
        assert_eq!((request.latency().sum(), request.cancelled()), (ms(60), 0));
    });
}

#[test]
fn a_reset_and_another_parent_start_anew() {
    on_both("", |stage| {
        let parent = info_span!("parent").entered();
        let idle = beside(&parent);
        jobs(stage, &parent, 2_000);
        stage.handle.reset();
        let other = info_span!(parent: None, "other");
        let other_idle = beside(&other);
        let _again = beside(&parent);
        jobs(stage, &parent, 3_000);
        let parent = parent.exit();
        other.in_scope(|| jobs(stage, &other, 2_000));
        drop((idle, other_idle, other, parent));
        let profile = stage.snapshot();
        check(&profile, 3);
        assert_eq!(split(&profile, &["other", "job"])[0], 40);
    });
}
