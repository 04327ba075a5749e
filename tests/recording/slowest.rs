//! The slowest calls of each row, their fields, and the lines of `slow_latency`.

use std::fmt;

use tracing::{Span, field::Empty, info_span};
use tracing_timetree::{Call, Profile};

use crate::{common::*, millis};

fn latencies(profile: &Profile, path: &[&str]) -> Vec<u64> {
    (row(profile, path).slowest().map(|c| millis(c.latency()))).collect()
}

#[track_caller]
fn slowest<'a>(profile: &'a Profile, path: &[&str]) -> Call<'a> {
    row(profile, path).slowest().next().unwrap()
}

fn size(call: Call) -> usize {
    1 + call.children().map(size).sum::<usize>()
}

#[test]
fn a_row_keeps_its_slowest_over_all_threads() {
    for (settings, expected) in [
        ("", &[9, 8, 7, 6, 5][..]),
        ("slowest=1", &[9]),
        ("slowest=0", &[]),
    ] {
        on_both(settings, |stage| {
            let run = |lengths: [u64; 4]| lengths.map(|n| stage.spend(&info_span!("a"), n));
            stage.on_thread("other", || run([5, 1, 9, 6]));
            run([2, 8, 3, 7]);
            assert_eq!(latencies(&stage.snapshot(), &["a"]), expected);
        });
    }
}

#[test]
fn a_kept_call_is_open_until_it_closes() {
    on_both("", |stage| {
        let request = info_span!("request");
        request.in_scope(|| stage.spend(&info_span!("query"), 3));
        let are_open = || {
            let profile = stage.snapshot();
            let call = slowest(&profile, &["request"]);
            [call, call.children().next().unwrap()].map(|call| call.is_open())
        };
        assert_eq!(are_open(), [true, false]);
        drop(request);
        assert_eq!(are_open(), [false, false]);
    });
}

#[test]
fn an_interval_has_its_own_slowest_calls() {
    on_both("slowest=2", |stage| {
        let run = |lengths: [u64; 3]| lengths.map(|n| stage.spend(&info_span!("a"), n));
        run([70, 90, 80]);
        let earlier = stage.snapshot();
        run([3, 1, 2]);
        let later = stage.snapshot();
        assert_eq!(latencies(&later, &["a"]), [90, 80]);
        assert_eq!(latencies(&later.since(&earlier), &["a"]), [3, 2]);
    });
}

#[test]
fn a_slow_leaf_names_its_request_even_by_a_field_that_comes_later() {
    on_both("capture=id,capture=status@request,capture=table", |stage| {
        for (id, length) in [(1, 5), (4711, 90), (3, 6)] {
            let request = info_span!("request", id, status = Empty, user = "secret").entered();
            info_span!("db", status = "hidden")
                .in_scope(|| stage.spend(&info_span!("query", table = "a\nb"), length));
            request.record("status", 200 + length);
        }
        let profile = stage.snapshot();
        assert_eq!(
            paths(&profile),
            ["request", "request/db", "request/db/query"]
        );
        let from_above = slowest(&profile, &["request"]).children().next().unwrap();
        for query in [
            slowest(&profile, &["request", "db", "query"]),
            from_above.children().next().unwrap(),
        ] {
            let fields: Vec<_> = query.fields().collect();
            assert_eq!(
                fields,
                [("id", "4711"), ("status", "290"), ("table", "a\nb")]
            );
            assert_eq!([query.start(), query.critical()].map(millis), [5, 90]);
        }
    });
}

#[test]
fn a_field_that_no_setting_names_is_never_formatted() {
    struct Secret<'a>(&'a std::cell::Cell<u32>);
    impl fmt::Debug for Secret<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.0.set(self.0.get() + 1);
            f.write_str("hunter2")
        }
    }
    for (settings, times) in [
        ("", 0),
        ("capture=id,outcome=id", 0),
        ("capture=all@b", 0),
        ("capture=all", 2),
    ] {
        on_both(settings, |stage| {
            let formatted = Default::default();
            let span = info_span!("a", id = 1, password = ?Secret(&formatted));
            span.record("password", tracing::field::debug(Secret(&formatted)));
            stage.spend(&{ span }, 1);
            tracing::error!(password = ?Secret(&formatted));
            assert_eq!(formatted.get(), times, "{settings}");
            let profile = stage.snapshot();
            let has_secret = slowest(&profile, &["a"])
                .fields()
                .any(|(_, v)| v == "hunter2");
            assert_eq!(has_secret, times > 0);
        });
    }
}

#[test]
fn past_256_calls_a_tree_is_merged_by_row_and_no_time_goes_missing() {
    for (pairs, calls) in [(127, 256), (128, 4), (1_000, 4)] {
        on_both("", |stage| {
            info_span!("request").in_scope(|| {
                for _ in 0..pairs {
                    info_span!("db")
                        .in_scope(|| (stage.pass(1), stage.spend(&info_span!("query"), 2)));
                }
                stage.spend(&info_span!("render"), 7);
            });
            let profile = stage.snapshot();
            let request = slowest(&profile, &["request"]);
            assert_eq!(size(request), calls);
            let db = || request.children().filter(|call| call.row().name() == "db");
            let sums = |calls: &mut dyn Iterator<Item = Call>| {
                calls.fold([0; 4], |[count, latency, own, critical], call| {
                    let times = [call.latency(), call.self_time(), call.critical()].map(millis);
                    [
                        count + call.count(),
                        latency + times[0],
                        own + times[1],
                        critical + times[2],
                    ]
                })
            };
            assert_eq!(sums(&mut db()), [1, 3, 1, 3].map(|each| each * pairs));
            let mut queries = db().flat_map(|db| db.children());
            assert_eq!(sums(&mut queries), [1, 2, 2, 2].map(|each| each * pairs));
        });
    }
}

#[test]
fn when_memory_is_short_the_rows_with_least_latency_give_way() {
    let profile = profile_of("field=n,slowest=2", |stage| {
        let mut order: Vec<u64> = (1..=600).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        for n in order.repeat(2) {
            let _request = info_span!("request", n).entered();
            (0..250).for_each(|_| drop(info_span!("step").entered()));
            stage.pass(n);
        }
    });
    let kept = |n: u64| {
        row(&profile, &[&format!("request{{n={n}}}")])
            .slowest()
            .count()
    };
    assert!((1..=600).map(kept).is_sorted());
    assert_eq!([1, 100, 400, 600].map(kept), [0, 0, 2, 2]);
}

#[test]
fn slow_latency_announces_a_wait_with_its_fields_and_its_cause() {
    on_both("slow_latency=1s,capture=id,slowest=0", |stage| {
        for (id, in_db, in_none) in [
            ("quick", 900, 0),
            ("a\nb", 4_000, 1_000),
            ("lock", 1, 2_000),
        ] {
            let request = info_span!("request", id);
            let db = info_span!(parent: &request, "db");
            request.in_scope(|| stage.spend(&db, 0));
            stage.pass(in_db);
            // A future that finishes is entered for its last poll, and for its drop.
            let finish = |span: Span| (0..2).for_each(|_| stage.spend(&span, 0));
            request.in_scope(|| finish(db));
            stage.pass(in_none);
            finish(request);
        }
        assert_eq!(
            stage.output.writes(),
            [
                "db took 4.000 s (id=a\\nb)\n",
                "request took 5.000 s (id=a\\nb), 4.000 s of it in db\n",
                "request took 2.001 s (id=lock), 1.000 ms of it in db and 2.000 s in no child\n",
            ]
        );
    });
}

#[test]
fn very_many_open_calls_give_up_detail_and_keep_their_splits() {
    let profile = profile_of("", |stage| {
        let mut open = Vec::new();
        for length in [0; 2_100].into_iter().chain([1]) {
            let connection = info_span!("connection").entered();
            for _ in 0..65 {
                info_span!("request").in_scope(|| stage.spend(&info_span!("query"), length));
            }
            open.push(connection.exit());
        }
    });
    let last = slowest(&profile, &["connection"]);
    let requests: Vec<_> = (last.children().map(|c| (c.count(), c.critical()))).collect();
    assert_eq!(requests, [(65, ms(65))]);
    assert_eq!(row(&profile, &["connection"]).own_latency(), Some(ms(0)));
}
