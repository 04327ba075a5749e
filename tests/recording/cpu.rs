//! The one place that reads a real CPU clock, so the bounds are generous.

#![cfg(target_os = "linux")]

use std::{sync::mpsc, thread, time::Duration};

use tracing::info_span;

use crate::common::*;

/// Uses at least this much of the thread's CPU time, however often it is preempted.
fn spin(time: Duration) {
    let end = thread_cpu() + time;
    while thread_cpu() < end {
        (0..10_000).for_each(|n| _ = std::hint::black_box(n));
    }
}

#[allow(unsafe_code)]
fn thread_cpu() -> Duration {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `now` is writable.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    assert_eq!(status, 0);
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

#[track_caller]
fn assert_about(found: Duration, milliseconds: u64) {
    assert!(
        (ms(milliseconds).saturating_sub(ms(5))..ms(milliseconds + 25)).contains(&found),
        "{found:?}"
    );
}

#[test]
fn cpu_time_is_absent_unless_asked_for() {
    on_both("", |stage| {
        stage.spend(&info_span!("a"), 1);
        assert_eq!(
            (
                row(&stage.snapshot(), &["a"]).cpu(),
                row(&stage.snapshot(), &["a"]).memory()
            ),
            (None, None)
        );
    });
}

#[test]
fn spinning_counts_and_sleeping_does_not() {
    on_both("cpu", |stage| {
        info_span!("outer").in_scope(|| {
            spin(ms(30));
            info_span!("spin").in_scope(|| spin(ms(40)));
            info_span!("sleep").in_scope(|| thread::sleep(ms(50)));
        });
        let profile = stage.snapshot();
        let cpu = |path| row(&profile, path).cpu().unwrap();
        let (outer, spin, sleep) = (
            cpu(&["outer"]),
            cpu(&["outer", "spin"]),
            cpu(&["outer", "sleep"]),
        );
        assert_about(outer.self_time(), 30);
        assert_about(spin.time(), 40);
        assert_about(sleep.time(), 0);
        assert_eq!(outer.time(), outer.self_time() + spin.time() + sleep.time());
        assert!(outer.user().unwrap() > outer.system().unwrap());
        assert!(profile.to_string().contains("RSS"), "{profile}");
    });
}

#[test]
fn a_task_that_moves_is_charged_on_each_thread_but_not_for_a_pause() {
    on_both("cpu", |stage| {
        let task = info_span!("task");
        stage.on_thread("first", || task.in_scope(|| spin(ms(30))));
        spin(ms(40));
        task.in_scope(|| {
            spin(ms(30));
            stage.on_thread("other", || stage.handle.pause());
            spin(ms(40));
            stage.handle.resume();
        });
        assert_about(row(&stage.snapshot(), &["task"]).cpu().unwrap().time(), 60);
    });
}

#[test]
fn a_running_row_on_another_thread_has_its_cpu_time_so_far() {
    on_both("cpu", |stage| {
        let ((spun, ready), (release, parked)) = (mpsc::channel(), mpsc::channel::<()>());
        let span = info_span!("running");
        thread::scope(|scope| {
            scope.spawn(move || span.in_scope(|| (spin(ms(30)), spun.send(()), parked.recv())));
            ready.recv().unwrap();
            let profile = stage.snapshot();
            drop(release);
            assert_about(row(&profile, &["running"]).cpu().unwrap().time(), 30);
        });
    });
}
