//! `slow`, `blocked`, `record` and `exclude`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tracing::{field::Empty, info_span};
use tracing_timetree::{RowKind, blocked};

use crate::{common::*, figures};

#[test]
fn a_slow_call_is_announced_at_its_close_by_its_own_self() {
    on_both("slow=100ms,slow_field=decl,field=file", |stage| {
        let outer = info_span!("outer").entered();
        stage.pass(99);
        let simp = info_span!("simp", decl = Empty, file = "a.lean", password = "secret");
        stage.spend(&simp, 60);
        simp.record("decl", "Nat.add");
        stage.on_thread("other", || drop(simp.enter()));
        stage.spend(&simp, 63);
        assert_eq!(stage.output.text(), "");
        drop((simp, outer));
        stage.spend(&info_span!("parse", file = "b.lean"), 100);
        stage.spend(&info_span!("link"), 2_500);

        let expected = [
            "simp of Nat.add took 123ms\n",
            "parse of b.lean took 100ms\n",
            "link took 2.5s\n",
        ];
        assert_eq!(stage.output.writes(), expected);
    });
}

#[test]
fn blocked_and_excluded_time_makes_no_call_slow() {
    on_both("slow=10ms", |stage| {
        info_span!("a").in_scope(|| {
            blocked(|| stage.pass(50));
            stage.pass(50);
            stage.handle.exclude(ms(45));
        });
        assert_eq!(stage.output.text(), "");
    });
}

#[test]
fn blocked_moves_a_wait_out_of_self() {
    on_both("", |stage| {
        assert_eq!((blocked(|| 7), stage.handle.in_span()), (7, false));
        info_span!("a").in_scope(|| {
            assert!(stage.handle.in_span());
            stage.pass(1);
            blocked(|| blocked(|| stage.pass(20)));
            let panics = || {
                blocked(|| {
                    stage.pass(10);
                    panic!("on purpose")
                })
            };
            assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
            stage.pass(2);
        });
        let profile = stage.snapshot();
        assert_eq!(paths(&profile), ["a", "a/(blocked)"]);
        assert_eq!(
            (
                figures(&profile, &["a"]),
                figures(&profile, &["a", "(blocked)"])
            ),
            ((1, 33, 3), (2, 30, 30))
        );
        assert_eq!(row(&profile, &["a", "(blocked)"]).kind(), RowKind::Blocked);
        assert_eq!(stage.output.text(), "");
    });
}

#[test]
fn blocked_trace_writes_a_backtrace_for_each_wait() {
    on_both("blocked_trace", |stage| {
        info_span!("a").in_scope(|| (0..2).for_each(|_| blocked(|| stage.pass(20))));
        let writes = stage.output.writes();
        assert_eq!(writes.len(), 2);
        assert!(
            writes[0].starts_with("blocked took 20ms\n"),
            "{}",
            writes[0]
        );
        assert!(
            writes[0].contains("blocked_trace_writes_a_backtrace"),
            "{}",
            writes[0]
        );
    });
}

#[test]
fn record_adds_a_detached_call_and_takes_nothing_from_its_parent() {
    on_both("", |stage| {
        info_span!("frame").in_scope(|| {
            stage.pass(5);
            for time in [30, 10] {
                stage.handle.record("gpu", ms(time));
            }
        });
        stage.handle.record("child process", ms(3));

        let profile = stage.snapshot();
        assert_eq!(
            (
                figures(&profile, &["frame"]),
                figures(&profile, &["frame", "gpu"])
            ),
            ((1, 5, 5), (2, 40, 40))
        );
        let gpu = row(&profile, &["frame", "gpu"]);
        assert_eq!(
            (gpu.is_detached(), gpu.entries(), gpu.latency().max()),
            (true, 2, ms(30))
        );
        assert_eq!(figures(&profile, &["child process"]), (1, 3, 3));
    });
}

#[test]
fn exclude_moves_no_more_than_the_self_so_far() {
    on_both("", |stage| {
        stage.handle.exclude(ms(5));
        info_span!("a").in_scope(|| {
            stage.pass(10);
            stage.spend(&info_span!("child"), 50);
            stage.handle.exclude(ms(4));
            stage.handle.exclude(std::time::Duration::MAX);
            stage.pass(1);
        });
        let profile = stage.snapshot();
        assert_eq!(
            (
                figures(&profile, &["a"]),
                figures(&profile, &["a", "(excluded)"])
            ),
            ((1, 61, 1), (2, 10, 10))
        );
        assert_eq!(
            row(&profile, &["a", "(excluded)"]).kind(),
            RowKind::Excluded
        );
    });
}

#[test]
fn the_longest_times_can_be_recorded_again_and_again() {
    on_both(
        "view=tree,view=histograms,view=flat,view=threads",
        |stage| {
            let longest = std::time::Duration::from_nanos(u64::MAX);
            let earlier = stage.snapshot();
            for time in [ms(0), std::time::Duration::MAX].repeat(400) {
                stage.handle.record("gpu", time);
            }
            let profile = stage.snapshot().since(&earlier);
            let gpu = row(&profile, &["gpu"]);
            assert_eq!((gpu.calls(), gpu.time()), (800, longest * 400));
            assert_eq!(gpu.latency().max(), longest);
            assert!(gpu.latency().quantile(0.9) > longest / 100 * 99);
            stage.handle.finish().unwrap();
        },
    );
}
