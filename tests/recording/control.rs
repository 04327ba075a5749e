use std::{
    sync::{
        Arc, Barrier,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread,
};

use tracing::{dispatcher::with_default, info_span};

use crate::{common::*, figures};

#[test]
fn after_a_reset_an_entered_span_counts_from_that_moment() {
    on_both("", |stage| {
        let a = info_span!("a").entered();
        stage.spend(&info_span!("gone"), 30);
        stage.handle.reset();
        stage.at(50);
        drop(a);

        let profile = stage.snapshot();
        assert_eq!(
            (paths(&profile), profile.total()),
            (vec!["a".into()], ms(20))
        );
        assert_eq!(figures(&profile, &["a"]), (1, 20, 20));
        assert_eq!(row(&profile, &["a"]).latency().max(), ms(20));
    });
}

#[test]
fn after_a_reset_an_idle_span_counts_from_its_next_entry_in_its_old_place() {
    on_both("field=n", |stage| {
        let task = info_span!("outer", n = 1).in_scope(|| info_span!("task"));
        let never_again = info_span!("never again");
        stage.spend(&task, 5);
        stage.spend(&never_again, 5);
        stage.on_thread("ended", || stage.spend(&info_span!("elsewhere"), 1));
        stage.handle.reset();
        assert_eq!(stage.snapshot().rows().len(), 0);
        stage.pass(100);
        stage.spend(&task, 7);
        drop(never_again);

        let profile = stage.snapshot();
        assert_eq!(paths(&profile), ["outer{n=1}", "outer{n=1}/task"]);
        let task = row(&profile, &["outer{n=1}", "task"]);
        assert_eq!(
            (task.calls(), task.waiting(), task.latency().max()),
            (1, ms(0), ms(7))
        );
    });
}

#[test]
fn a_reset_frees_the_rows_for_new_ones() {
    on_both("max_rows=1", |stage| {
        stage.spend(&info_span!("a"), 1);
        stage.spend(&info_span!("b"), 1);
        stage.handle.reset();
        stage.spend(&info_span!("c"), 1);
        assert_eq!(paths(&stage.snapshot()), ["c"]);
        assert!(!stage.snapshot().to_string().contains("max_rows"));
    });
}

// |-- outer ------------------------|
//      [ pause ..............]
//          |-hidden-|  |-late-----|
// 0    10  20       30 40    50   55  60
#[test]
fn paused_time_counts_nowhere() {
    on_both("", |stage| {
        let outer = info_span!("outer").entered();
        stage.at(10);
        stage.handle.pause();
        stage.at(20);
        stage.spend(&info_span!("hidden"), 10);
        stage.handle.record("dropped", ms(1));
        stage.at(40);
        let late = info_span!("late").entered();
        assert_eq!(
            (paths(&stage.snapshot()), stage.handle.is_recording()),
            (vec!["outer".into()], false)
        );
        stage.at(50);
        stage.handle.resume();
        stage.at(55);
        drop(late);
        stage.at(60);
        drop(outer);

        let profile = stage.snapshot();
        assert_eq!(
            (paths(&profile), profile.total()),
            (vec!["outer".into(), "outer/late".into()], ms(20))
        );
        assert_eq!(
            (
                figures(&profile, &["outer"]),
                figures(&profile, &["outer", "late"])
            ),
            ((1, 20, 15), (1, 5, 5))
        );
        assert_eq!(row(&profile, &["outer"]).latency().max(), ms(20));
    });
}

#[test]
fn a_pause_stops_waiting_too_and_does_not_nest() {
    on_both("", |stage| {
        let task = info_span!("task");
        stage.spend(&task, 1);
        stage.pass(4);
        stage.on_thread("other", || (stage.handle.pause(), stage.handle.pause()));
        stage.spend(&task, 100);
        stage.handle.resume();
        assert!(stage.handle.is_recording());
        stage.pass(3);
        stage.handle.resume();
        stage.spend(&task, 2);

        let profile = stage.snapshot();
        let task = row(&profile, &["task"]);
        assert_eq!(
            (
                task.entries(),
                task.time(),
                task.waiting(),
                task.latency().max()
            ),
            (2, ms(3), ms(7), ms(10))
        );
    });
}

#[test]
fn a_reset_keeps_the_pause() {
    on_both("", |stage| {
        let _outer = info_span!("outer").entered();
        let inner = info_span!("inner").entered();
        stage.at(10);
        stage.handle.pause();
        stage.handle.reset();
        stage.at(20);
        drop(inner);
        assert_eq!(
            (stage.snapshot().total(), stage.handle.is_recording()),
            (ms(0), false)
        );
        stage.handle.resume();
        stage.at(26);
        assert_eq!(paths(&stage.snapshot()), ["outer"]);
        assert_eq!(figures(&stage.snapshot(), &["outer"]), (1, 6, 6));
    });
}

/// A thread reads the clock before it takes its lock, which a reset may hold for long.
#[test]
fn an_entry_that_a_reset_overtakes_counts_from_the_reset() {
    for front in [Front::Layer, Front::Subscriber] {
        let shared = Arc::new((AtomicU64::new(0), AtomicBool::new(false), Barrier::new(2)));
        let (now, stalls, meeting) = &*shared;
        let for_clock = Arc::clone(&shared);
        let clock = move || {
            let (now, stalls, meeting) = &*for_clock;
            let reading = ms(now.load(SeqCst));
            if stalls.swap(false, SeqCst) {
                meeting.wait();
                meeting.wait();
            }
            reading.as_nanos() as u64
        };
        let builder = tracing_timetree::builder().with_writer(std::io::sink);
        let (dispatch, handle) = front.build(builder.with_clock(clock));
        stalls.store(true, SeqCst);
        thread::scope(|scope| {
            let work = || info_span!("work").in_scope(|| now.store(105, SeqCst));
            let dispatch = &dispatch;
            scope.spawn(move || with_default(dispatch, work));
            meeting.wait();
            now.store(100, SeqCst);
            handle.reset();
            meeting.wait();
        });
        assert_eq!(handle.snapshot().total(), ms(5));
        assert_eq!(figures(&handle.snapshot(), &["work"]), (1, 5, 5));
    }
}

#[test]
fn recording_goes_on_after_the_clock_restarts() {
    on_both("", |stage| {
        stage.at(60_000);
        stage.spend(&info_span!("before"), 5);
        stage.at(0);
        stage.spend(&info_span!("after"), 7);
        let profile = stage.snapshot();
        assert_eq!(figures(&profile, &["after"]), (1, 7, 7));
        assert_eq!(profile.total(), ms(60_012));
    });
}
