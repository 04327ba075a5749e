//! How a call's latency is split between its children and itself.

use std::thread;

use tracing::{Span, info_span};
use tracing_timetree::blocked;

use crate::{common::*, figures, millis, poll_at, split};

// request   |==============================================|  0..100, Self 2
// auth       |===|                                             2..10
// db             |==========|                                 10..35   joined with search
// search         |=========================|                  10..70
// audit                                     |==========....   72..300  spawned, never awaited
// render                                              |====|  90..100
#[test]
fn only_the_children_that_were_waited_for_have_a_share() {
    on_both("", |stage| {
        let request = info_span!("request");
        let auth = info_span!(parent: &request, "auth");
        let (db, search) = request.in_scope(|| (info_span!("db"), info_span!("search")));
        let (audit, render) = request.in_scope(|| (info_span!("audit"), info_span!("render")));
        stage.spend(&request, 2);
        let polls = [
            (2, &auth),
            (10, &auth),
            (10, &db),
            (10, &search),
            (35, &db),
            (70, &search),
        ];
        (polls.into_iter()).for_each(|(at, child)| poll_at(stage, at, &[&request, child]));
        poll_at(stage, 72, &[&audit]);
        stage.at(90);
        request.in_scope(|| stage.spend(&render, 10));
        poll_at(stage, 300, &[&audit]);

        let while_open = stage.snapshot();
        drop((request, auth, db, search, audit, render));
        for profile in [while_open, stage.snapshot()] {
            assert_eq!(split(&profile, &["request"]), [0, 22, 20]);
            let shares = ["auth", "db", "search", "audit", "render"]
                .map(|child| split(&profile, &["request", child])[0]);
            assert_eq!(shares, [8, 0, 60, 0, 10]);
            assert_eq!(row(&profile, &["request"]).critical(), None);
        }
    });
}

#[test]
fn a_child_may_overshoot_by_a_twentieth_of_its_length() {
    for (end, share) in [(100, 95), (101, 0)] {
        on_both("", |stage| {
            let parent = info_span!("parent");
            let task = info_span!(parent: &parent, "task");
            poll_at(stage, 0, &[&parent]);
            poll_at(stage, 0, &[&task]);
            poll_at(stage, 95, &[&parent]);
            poll_at(stage, end, &[&task]);
            drop((parent, task));
            assert_eq!(split(&stage.snapshot(), &["parent", "task"])[0], share);
        });
    }
}

#[test]
fn a_task_that_runs_on_in_a_span_does_not_stretch_it() {
    on_both("", |stage| {
        let connection = info_span!("connection");
        let request = info_span!(parent: &connection, "request");
        poll_at(stage, 0, &[&connection, &request]);
        poll_at(stage, 10, &[&connection, &request]);
        stage.at(400);
        request.in_scope(|| stage.spend(&info_span!("late"), 100));
        poll_at(stage, 600, &[&connection]);
        drop((connection, request));

        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["connection", "request"]), [10, 10, 10]);
        assert_eq!(split(&profile, &["connection", "request", "late"])[0], 0);
        let request = row(&profile, &["connection", "request"]);
        assert_eq!(request.latency().max(), ms(500));
    });
}

#[test]
fn blocked_excluded_and_recorded_time_takes_no_share() {
    on_both("", |stage| {
        info_span!("parent").in_scope(|| {
            stage.pass(5);
            stage.handle.exclude(ms(2));
            blocked(|| stage.pass(30));
            stage.handle.record("gpu", ms(7));
        });
        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["parent"]), [0, 35, 32]);
        for child in ["(blocked)", "(excluded)", "gpu"] {
            assert_eq!(split(&profile, &["parent", child])[0], 0);
        }
    });
}

#[test]
fn of_scoped_threads_the_last_to_end_has_the_share() {
    on_both("", |stage| {
        let phase = info_span!("phase").entered();
        let (slow, quick) = (info_span!("slow"), info_span!("quick"));
        stage.pass(1);
        stage.on_thread("one", || {
            let _slow = slow.entered();
            stage.on_thread("two", || stage.spend(&{ quick }, 10));
            stage.pass(20);
        });
        stage.pass(2);
        drop(phase);
        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["phase"]), [0, 3, 0]);
        assert_eq!(split(&profile, &["phase", "slow"]), [30, 30, 0]);
        assert_eq!(split(&profile, &["phase", "quick"]), [0, 10, 0]);
    });
}

#[test]
fn a_pause_counts_nowhere_and_a_reset_starts_anew() {
    on_both("", |stage| {
        let _parent = info_span!("parent").entered();
        stage.spend(&info_span!("child"), 7);
        let child = info_span!("child").entered();
        stage.pass(100);
        stage.handle.reset();
        stage.pass(3);
        stage.handle.pause();
        stage.pass(100);
        stage.spend(&info_span!("unseen"), 100);
        stage.handle.resume();
        stage.pass(4);
        drop(child);
        stage.pass(1);
        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["parent"]), [0, 1, 0]);
        assert_eq!(split(&profile, &["parent", "child"]), [7, 7, 0]);
        let kept = row(&profile, &["parent", "child"]).slowest();
        assert!(
            kept.map(|call| (call.start(), call.latency()))
                .eq([(ms(0), ms(7))])
        );
    });
}

#[test]
fn shares_survive_the_limit_on_rows() {
    on_both("max_rows=1", |stage| {
        info_span!("parent").in_scope(|| {
            info_span!("outer").in_scope(|| (stage.pass(2), stage.spend(&info_span!("inner"), 5)));
            stage.pass(1);
        });
        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["parent"]), [0, 1, 0]);
        assert_eq!(split(&profile, &["(overflow)", "outer"]), [7, 2, 0]);
        assert_eq!(split(&profile, &["(overflow)", "inner"]), [5, 5, 0]);
    });
}

/// Runs `count` children of 2 ms, 1 ms apart, while the parent is not entered.
fn detached_steps(stage: &Stage, parent: &Span, count: u64) {
    for _ in 0..count {
        stage.pass(1);
        stage.spend(&info_span!(parent: parent, "step"), 2);
    }
}

#[test]
fn thousands_of_unsettled_children_have_their_shares_only_if_the_parent_waited() {
    for (waits, share) in [(true, 10_000), (false, 0)] {
        on_both("", |stage| {
            let parent = info_span!("parent");
            let background = info_span!(parent: &parent, "background").entered().exit();
            parent.in_scope(|| stage.spend(&info_span!("first"), 4));
            detached_steps(stage, &parent, 5_000);
            if waits {
                stage.spend(&parent, 0);
            }
            drop((parent, background));
            let profile = stage.snapshot();
            assert_eq!(split(&profile, &["parent", "first"])[0], 4);
            assert_eq!(split(&profile, &["parent", "step"])[0], share);
            assert_eq!(split(&profile, &["parent"])[1], share / 2);
        });
    }
}

#[test]
fn one_long_child_takes_the_shares_of_thousands_beside_it() {
    on_both("", |stage| {
        let parent = info_span!("parent");
        let long = info_span!(parent: &parent, "long");
        poll_at(stage, 0, &[&parent, &long]);
        detached_steps(stage, &parent, 5_000);
        poll_at(stage, 20_000, &[&parent, &long]);
        drop((parent, long));
        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["parent", "long"])[0], 20_000);
        assert_eq!(split(&profile, &["parent", "step"])[0], 0);
        assert_eq!(split(&profile, &["parent"])[1], 0);
    });
}

#[test]
fn the_shares_of_many_overlapping_children_add_up() {
    let seeds = std::cell::RefCell::new(1..);
    on_both("field=n", |stage| {
        let seed = seeds.borrow_mut().next().unwrap();
        let (parent, mut random) = (info_span!("parent"), fastrand::Rng::with_seed(seed));
        let mut open = Vec::new();
        for step in 0..8_000 {
            stage.pass(random.u64(0..3));
            open.push(
                info_span!(parent: &parent, "child", n = step % 700)
                    .entered()
                    .exit(),
            );
            if step % 100 == 0 {
                stage.spend(&parent, 1);
            }
            if open.len() > 20 {
                stage.spend(&open.swap_remove(random.usize(..open.len())), 0);
            }
        }
        let while_open = stage.snapshot();
        drop((open, parent));
        for profile in [while_open, stage.snapshot()] {
            let parent = row(&profile, &["parent"]);
            let shares: u64 = (parent.children().map(|c| millis(c.critical().unwrap()))).sum();
            let own = millis(parent.own_latency().unwrap());
            assert_eq!(shares + own, millis(parent.latency().sum()));
            assert!(shares > own, "{shares} in children, {own} of its own");
        }
    });
}

#[test]
fn explain_off_records_sums_alone() {
    on_both("explain=off", |stage| {
        info_span!("parent").in_scope(|| stage.spend(&info_span!("child"), 5));
        let profile = stage.snapshot();
        assert_eq!(figures(&profile, &["parent", "child"]), (1, 5, 5));
        let child = row(&profile, &["parent", "child"]);
        assert_eq!(
            [child.critical(), child.own_latency(), child.own_waiting()],
            [None; 3]
        );
        assert_eq!(child.slowest().count(), 0);
    });
}

#[test]
fn adopt_puts_other_threads_spans_under_the_builders() {
    let run = |stage: &Stage| {
        let work = || stage.on_thread("worker", || stage.spend(&info_span!("item"), 5));
        info_span!("build").in_scope(|| {
            info_span!("link").in_scope(|| blocked(work));
            stage.spend(&info_span!(parent: None, "own root"), 1);
        });
        work();
        stage.snapshot()
    };
    on_both("adopt", |stage| {
        let profile = run(stage);
        assert_eq!(
            paths(&profile),
            [
                "build",
                "build/link",
                "build/link/(blocked)",
                "build/link/item",
                "own root",
                "item"
            ]
        );
        assert_eq!(split(&profile, &["build", "link", "item"]), [5, 5, 0]);
        assert!(row(&profile, &["build", "link", "item"]).is_detached());
    });
    on_both("", |stage| assert_eq!(figures(&run(stage), &["item"]).0, 2));
}

#[test]
fn an_adopted_span_does_not_keep_its_parent_open() {
    on_both("adopt,slow_latency=1ms", |stage| {
        let phase = info_span!("phase").entered();
        let open = || stage.run(|| info_span!("daemon").entered().exit());
        let daemon = thread::scope(|scope| scope.spawn(open).join().unwrap());
        stage.pass(2);
        drop(phase);
        assert_eq!(stage.output.text(), "phase took 2.000 ms\n");
        stage.spend(&{ daemon }, 9);
        assert_eq!(split(&stage.snapshot(), &["phase", "daemon"]), [0, 11, 2]);
    });
}

#[test]
fn a_span_that_gets_the_id_of_a_closed_parent_does_not_get_its_adopted_child() {
    on_both("adopt,capture=id", |stage| {
        let phase = info_span!("phase").entered();
        let open = || stage.run(|| info_span!("daemon").entered().exit());
        let daemon = thread::scope(|scope| scope.spawn(open).join().unwrap());
        let closed = phase.id();
        drop(phase);
        stage.pass(1);

        // A slot's ids come round again.
        let mut others = (0..100_000).map(|_| info_span!("other", id = 7));
        let other = others.find(|other| other.id() == closed).unwrap().entered();
        stage.spend(&{ daemon }, 9);
        stage.pass(1);
        drop(other);

        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["other"])[1], 10);
        assert_eq!(split(&profile, &["phase", "daemon"])[0], 0);
        let daemon = row(&profile, &["phase", "daemon"]);
        assert_eq!(daemon.slowest().next().unwrap().fields().count(), 0);
    });
}

#[test]
fn unsettled_children_of_a_thousand_rows_keep_their_shares() {
    on_both("field=n,slowest=0", |stage| {
        let parent = info_span!("parent").entered();
        let background = info_span!("background").entered().exit();
        (0..6_000).for_each(|n| stage.spend(&info_span!("step", n = n % 1_000), 1));
        drop((parent, background));
        let profile = stage.snapshot();
        assert_eq!(split(&profile, &["parent"]), [0, 0, 0]);
        assert_eq!(split(&profile, &["parent", "step{n=7}"])[0], 6);
    });
}

#[test]
fn children_that_came_after_the_parent_never_take_a_share() {
    on_both("", |stage| {
        let parent = info_span!("parent");
        let audit = info_span!(parent: &parent, "audit");
        let polls = [(0, &parent), (72, &audit), (100, &parent), (300, &audit)];
        (polls.into_iter()).for_each(|(at, span)| poll_at(stage, at, &[span]));
        drop(audit);
        (0..3_000).for_each(|_| stage.spend(&info_span!(parent: &parent, "step"), 2));
        drop(parent);
        assert_eq!(split(&stage.snapshot(), &["parent"]), [0, 100, 100]);
    });
}
