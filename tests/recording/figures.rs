use std::{
    future::poll_fn,
    panic::catch_unwind,
    task::{Context, Poll, Waker},
    time::Duration,
};

use tracing::{Instrument, info_span};

use crate::{common::*, enter, exit, figures};

// |--- a ---|
//     |------- b -------|
// 0   10    30          70
#[test]
fn exits_out_of_order_keep_both_times() {
    on_both("", |stage| {
        let a = info_span!("a").entered();
        stage.at(10);
        let b = info_span!("b").entered();
        stage.at(30);
        drop(a);
        stage.at(70);
        drop(b);
        stage.spend(&info_span!("c"), 5);

        let profile = stage.snapshot();
        assert_eq!(paths(&profile), ["a", "a/b", "c"]);
        assert_eq!(figures(&profile, &["a"]), (1, 30, 10));
        assert_eq!(figures(&profile, &["a", "b"]), (1, 60, 60));
        assert_eq!(profile.total(), ms(75));
    });
}

#[test]
fn entering_a_span_again_on_its_thread_is_ignored() {
    on_both("", |stage| {
        let span = info_span!("a");
        for (time, step) in [(0, enter as fn(&_)), (40, enter), (50, exit), (60, exit)] {
            stage.at(time);
            step(&span);
        }
        let profile = stage.snapshot();
        let a = row(&profile, &["a"]);
        assert_eq!(
            (a.calls(), a.entries(), a.time(), a.waiting()),
            (1, 1, ms(60), ms(0))
        );
    });
}

#[test]
fn a_future_is_one_call_with_an_entry_per_poll_and_one_for_its_drop() {
    on_both("", |stage| {
        let work = poll_fn(|_| {
            stage.pass(2);
            Poll::<()>::Pending
        });
        let mut future = Box::pin(work.instrument(info_span!("task")));
        for time in [0, 100, 298] {
            stage.at(time);
            assert!(
                future
                    .as_mut()
                    .poll(&mut Context::from_waker(Waker::noop()))
                    .is_pending()
            );
        }
        drop(future);

        let profile = stage.snapshot();
        let task = row(&profile, &["task"]);
        assert_eq!((task.calls(), task.entries()), (1, 4));
        assert_eq!(
            (task.time(), task.waiting(), task.latency().max()),
            (ms(6), ms(294), ms(300))
        );
        assert_eq!(
            (task.entry_time().min(), task.entry_time().max()),
            (ms(0), ms(2))
        );
    });
}

#[test]
fn a_kept_span_has_the_distribution_of_its_entries() {
    on_both("", |stage| {
        let span = info_span!("frame");
        (1..=500).for_each(|entry| stage.spend(&span, if entry % 50 == 0 { 5 } else { 1 }));

        let profile = stage.snapshot();
        let frame = row(&profile, &["frame"]);
        assert_eq!(
            (frame.calls(), frame.entries(), frame.time()),
            (1, 500, ms(540))
        );
        assert_eq!(
            [0.5, 0.98, 0.99].map(|q| frame.entry_time().quantile(q)),
            [ms(1), ms(1), ms(5)]
        );
    });
}

#[test]
fn latency_ignores_creation_and_close() {
    on_both("", |stage| {
        let span = info_span!("a");
        stage.at(100);
        stage.spend(&span, 7);
        stage.at(500);
        assert_eq!(row(&stage.snapshot(), &["a"]).latency().max(), ms(7));
        drop(span);
        assert_eq!(row(&stage.snapshot(), &["a"]).latency().max(), ms(7));
    });
}

#[test]
fn a_span_that_was_never_entered_has_a_row_only_for_a_descendant() {
    on_both("", |stage| {
        let _unused = info_span!("unused");
        let outer = info_span!("outer");
        let parent = info_span!(parent: &outer, "parent");
        stage.spend(&info_span!(parent: &parent, "child"), 25);

        let profile = stage.snapshot();
        assert_eq!(
            paths(&profile),
            ["outer", "outer/parent", "outer/parent/child"]
        );
        assert_eq!(figures(&profile, &["outer", "parent"]), (0, 0, 0));
        assert_eq!(
            figures(&profile, &["outer", "parent", "child"]),
            (1, 25, 25)
        );
        assert!(row(&profile, &["outer", "parent", "child"]).is_detached());
    });
}

#[test]
fn running_calls_count_with_their_time_so_far() {
    on_both("", |stage| {
        let _outer = info_span!("outer").entered();
        stage.at(10);
        stage.spend(&info_span!("inner"), 5);
        let _inner = info_span!("inner").entered();
        stage.at(45);

        let profile = stage.snapshot();
        assert_eq!(figures(&profile, &["outer"]), (1, 45, 10));
        assert_eq!(figures(&profile, &["outer", "inner"]), (2, 35, 35));
        let inner = row(&profile, &["outer", "inner"]);
        assert_eq!(
            (inner.running(), inner.entries(), inner.latency().max()),
            (1, 2, ms(30))
        );
    });
}

#[test]
fn recursion_is_recorded_as_it_happened_and_folded_on_request() {
    fn walk(stage: &Stage, depth: u32) {
        let _walk = info_span!("walk").entered();
        if depth > 1 {
            walk(stage, depth - 1)
        } else {
            stage.pass(10)
        }
    }
    on_both("", |stage| {
        walk(stage, 6);
        let profile = stage.snapshot();
        assert_eq!(figures(&profile, &["walk"; 6]), (1, 10, 10));
        for merged in [profile.folded(), profile.flat()] {
            assert_eq!(paths(&merged), ["walk"]);
            assert_eq!(figures(&merged, &["walk"]), (6, 10, 10));
            assert!(row(&merged, &["walk"]).is_recursive());
        }
    });
}

#[test]
fn a_span_within_its_namesake_is_no_recursion() {
    on_both("", |stage| {
        info_span!("send").in_scope(|| {
            stage.pass(90);
            stage.spend(&info_span!("send"), 3);
        });
        let (folded, flat) = (stage.snapshot().folded(), stage.snapshot().flat());
        assert_eq!(figures(&folded, &["send"]), (1, 93, 90));
        assert_eq!(figures(&folded, &["send", "send"]), (1, 3, 3));
        assert_eq!(figures(&flat, &["send"]), (2, 93, 93));
        assert!(
            !folded
                .rows()
                .chain(flat.rows())
                .any(|row| row.is_recursive())
        );
    });
}

#[test]
fn a_panic_three_spans_deep_leaves_all_timed() {
    on_both("", |stage| {
        let clock = &stage.clock;
        let outcome = catch_unwind(|| {
            let _spans = (
                info_span!("a").entered(),
                info_span!("b").entered(),
                info_span!("c").entered(),
            );
            clock.advance(ms(4));
            panic!("on purpose");
        });
        assert!(outcome.is_err());
        stage.spend(&info_span!("d"), 1);

        let profile = stage.snapshot();
        assert_eq!(paths(&profile), ["a", "a/b", "a/b/c", "d"]);
        assert!(
            profile
                .rows()
                .map(|row| row.time())
                .eq([4, 4, 4, 1].map(ms))
        );
    });
}

#[test]
fn one_sample_is_every_statistic() {
    on_both("", |stage| {
        let time = Duration::from_nanos(7_654_321);
        info_span!("a").in_scope(|| stage.clock.advance(time));
        let profile = stage.snapshot();
        let latency = row(&profile, &["a"]).latency();
        let [p50, p99] = [0.5, 0.99].map(|quantile| latency.quantile(quantile));
        assert_eq!(
            [latency.min(), latency.mean(), p50, p99, latency.max()],
            [time; 5]
        );
    });
}

#[test]
fn sums_and_extremes_are_exact_over_any_range_and_any_number_of_calls() {
    let forty_days = Duration::from_secs(40 * 86_400);
    let times = [Duration::ZERO, Duration::from_micros(1), forty_days];
    // From a few plain samples, through shared batches, to a thread's own histogram.
    for rounds in [1, 20, 1_000] {
        on_both("", |stage| {
            for time in times.iter().cycle().take(3 * rounds as usize) {
                info_span!("a").in_scope(|| stage.clock.advance(*time));
            }
            let profile = stage.snapshot();
            let latency = row(&profile, &["a"]).latency();
            assert_eq!(latency.count(), 3 * u64::from(rounds));
            assert_eq!(latency.sum(), (times[1] + forty_days) * rounds);
            assert_eq!((latency.min(), latency.max()), (Duration::ZERO, forty_days));
            assert!(latency.quantile(0.5).abs_diff(times[1]) <= times[1] / 100);
        });
    }
}

#[test]
fn outliers_count_in_rows_too_many_to_be_hot() {
    on_both("field=n", |stage| {
        for call in 1..=600 {
            (0..80).for_each(|n| {
                stage.spend(&info_span!("a", n), if call % 25 == 0 { call } else { 1 })
            });
        }
        for row in stage.snapshot().rows() {
            assert_eq!(
                (row.latency().count(), row.latency().sum()),
                (600, ms(576 + 7_500))
            );
            assert_eq!(
                [0.96, 1.0].map(|quantile| row.latency().quantile(quantile)),
                [ms(1), ms(600)]
            );
            assert!(row.latency().quantile(0.99).abs_diff(ms(450)) <= ms(4));
        }
    });
}

#[test]
fn waiting_sums_past_64_bits() {
    on_both("", |stage| {
        let spans: Vec<_> = (0..1_000).map(|_| info_span!("idle")).collect();
        let year = Duration::from_secs(365 * 86_400);
        spans.iter().for_each(|span| stage.spend(span, 0));
        stage.clock.advance(year);
        spans.iter().for_each(|span| stage.spend(span, 0));
        assert_eq!(row(&stage.snapshot(), &["idle"]).waiting(), year * 1_000);
    });
}

#[test]
fn a_clock_that_steps_back_gives_zero() {
    on_both("", |stage| {
        stage.at(100);
        info_span!("a").in_scope(|| stage.at(40));
        stage.spend(&info_span!("b"), 10);
        let profile = stage.snapshot();
        assert_eq!(figures(&profile, &["a"]), (1, 0, 0));
        assert_eq!(row(&profile, &["a"]).latency().max(), ms(0));
        assert_eq!(figures(&profile, &["b"]), (1, 10, 10));
    });
}

#[test]
fn equal_names_are_told_apart_by_target_and_on_request_by_line() {
    let load = |stage: &Stage| {
        stage.spend(&info_span!(target: "disk", "load"), 1);
        stage.spend(&info_span!(target: "net", "load"), 2);
        stage.spend(&info_span!(target: "net", "load"), 4);
        line!()
    };
    on_both("", |stage| {
        let line = load(stage);
        let profile = stage.snapshot();
        assert_eq!(paths(&profile), ["load@disk", "load@net"]);
        assert_eq!(figures(&profile, &["load@net"]), (2, 6, 6));
        let location = row(&profile, &["load@disk"]).location().unwrap();
        assert_eq!((location.file(), location.line()), (file!(), line - 3));
    });
    on_both("lines", |stage| {
        let line = load(stage);
        let by_line = |back: u32| format!("load@net:{}", line - back);
        assert_eq!(
            paths(&stage.snapshot()),
            ["load@disk".into(), by_line(2), by_line(1)]
        );
    });
}

#[test]
fn nesting_by_stack_follows_the_first_entry() {
    on_both("nest=stack", |stage| {
        let (made_elsewhere, unrelated) =
            (info_span!(parent: None, "job"), info_span!("unrelated"));
        info_span!("runner").in_scope(|| stage.spend(&made_elsewhere, 3));
        stage.spend(&info_span!(parent: &unrelated, "alone"), 1);
        assert!(!row(&stage.snapshot(), &["runner", "job"]).is_detached());

        stage.spend(&made_elsewhere, 2);
        let profile = stage.snapshot();
        assert_eq!(paths(&profile), ["runner", "runner/job", "alone"]);
        assert_eq!(figures(&profile, &["runner", "job"]), (1, 5, 5));
        assert!(row(&profile, &["runner", "job"]).is_detached());
    });
}

#[test]
fn off_records_and_prints_nothing() {
    on_both("off", |stage| {
        stage.spend(&info_span!("a"), 1);
        stage.handle.record("b", ms(1));
        stage.handle.finish().unwrap();
        assert_eq!(stage.snapshot().rows().len(), 0);
        assert_eq!(
            (stage.output.text().as_str(), stage.handle.is_recording()),
            ("", false)
        );
    });
}

#[test]
fn namesakes_that_share_a_row_are_no_recursion_when_one_calls_the_other() {
    on_both("", |stage| {
        let socket = || stage.spend(&info_span!("send"), 3);
        socket();
        info_span!("send").in_scope(|| (stage.pass(90), socket()));
        let folded = stage.snapshot().folded();
        assert_eq!(paths(&folded), ["send", "send/send"]);
        assert!(!folded.rows().any(|row| row.is_recursive()));
    });
}
