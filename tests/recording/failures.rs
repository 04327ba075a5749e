//! Which calls count as failed, and their outcomes.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use tracing::{debug_span, error, field::Empty, info_span, instrument, warn};
use tracing_timetree::{Profile, builder};

use crate::common::*;

fn errors(profile: &Profile) -> Vec<(&str, u64)> {
    profile
        .rows()
        .map(|row| (row.name(), row.errors()))
        .collect()
}

#[test]
fn an_error_event_fails_the_nearest_timed_span_once() {
    #[instrument(err)]
    fn query(fails: bool) -> Result<(), &'static str> {
        if fails { Err("no such table") } else { Ok(()) }
    }
    for front in [Front::Layer, Front::Subscriber] {
        let stage = Stage::with(front, builder().with_targets("info".parse().unwrap()));
        stage.run(|| {
            error!("in no span");
            info_span!("request").in_scope(|| {
                warn!("only a warning");
                error!(parent: None, "in no span either");
                assert_eq!(
                    [true, false, true].map(|fails| query(fails).is_err()),
                    [true, false, true]
                );
            });
            info_span!("twice")
                .in_scope(|| debug_span!("hidden").in_scope(|| (error!("1"), error!("2"))));
            let named = info_span!("named").entered().exit();
            info_span!("bystander").in_scope(|| error!(parent: &named, "elsewhere"));
        });
        assert_eq!(
            errors(&stage.snapshot()),
            [
                ("request", 0),
                ("query", 2),
                ("twice", 1),
                ("named", 1),
                ("bystander", 0)
            ]
        );
    }
}

#[test]
fn a_panic_fails_the_calls_that_it_leaves_and_no_others() {
    struct Cleanup;
    impl Drop for Cleanup {
        fn drop(&mut self) {
            info_span!("cleanup").in_scope(|| {});
        }
    }
    on_both("", |stage| {
        info_span!("catches").in_scope(|| {
            let handler = || {
                let (_handler, _cleanup) = (info_span!("handler").entered(), Cleanup);
                info_span!("panics").in_scope(|| resume_unwind(Box::new(())));
            };
            assert!(catch_unwind(AssertUnwindSafe(handler)).is_err());
        });
        let profile = stage.snapshot();
        assert_eq!(
            errors(&profile),
            [
                ("catches", 0),
                ("handler", 1),
                ("panics", 1),
                ("cleanup", 0)
            ]
        );
        let catches = row(&profile, &["catches"]).slowest().next().unwrap();
        assert!(!catches.failed() && catches.children().all(|handler| handler.failed()));
    });
}

#[test]
fn a_row_has_sixteen_outcomes_over_all_threads_and_the_rest_together() {
    on_both("outcome=status", |stage| {
        let serve = |status: u32| {
            let request = info_span!("request", status = Empty);
            stage.spend(&request, 1);
            request.record("status", 0).record("status", status);
        };
        (500..510).for_each(serve);
        stage.on_thread("other", || (505..530).for_each(serve));
        [515, 516].into_iter().for_each(serve);

        let options = "rows=all,columns=calls".parse().unwrap();
        let table = stage.snapshot().display(&options).to_string();
        let calls = |name: &str| {
            let line = table.lines().find(|line| line.contains(name))?;
            line.split('|').nth(1)?.trim().parse::<u32>().ok()
        };
        let names = [
            "status=500",
            "status=505",
            "status=515",
            "status=516",
            "other status",
        ];
        assert_eq!(
            names.map(calls),
            [Some(1), Some(2), Some(2), None, Some(15)],
            "{table}"
        );
    });
}

/// Whether a call with these fields has failed, with or without an ERROR event in it.
fn has_failed(otel: Option<&str>, http: Option<u16>, logs_error: bool) -> bool {
    let counts = [Front::Layer, Front::Subscriber].map(|front| {
        let stage = Stage::new(front, "quiet");
        stage.run(|| {
            let fields = ["otel.status_code", "http.response.status_code"];
            let span = info_span!(
                "request",
                otel.status_code = Empty,
                http.response.status_code = Empty
            );
            span.in_scope(|| {
                span.record(fields[0], otel).record(fields[1], http);
                if logs_error {
                    error!("the cache is down");
                }
            });
        });
        row(&stage.snapshot(), &["request"]).errors()
    });
    assert_eq!(counts[0], counts[1]);
    counts[0] == 1
}

#[test]
fn the_first_rule_that_applies_decides_on_failure() {
    assert!(!has_failed(Some("OK"), Some(500), true));
    assert!(!has_failed(Some("ok"), None, true));
    assert!(has_failed(Some("Error"), Some(200), false));
    assert!(has_failed(Some("UNSET"), Some(500), false));
    assert!(has_failed(None, Some(503), false));
    assert!(!has_failed(None, Some(499), true));
    assert!(has_failed(Some("UNSET"), None, true));
    assert!(!has_failed(None, None, false));
}

#[test]
fn a_status_counts_in_any_form_and_at_any_time() {
    on_both("quiet", |stage| {
        let status = http::StatusCode::BAD_GATEWAY;
        info_span!("displayed", http.status_code = %status).in_scope(|| {});
        info_span!("text", http.status_code = "500").in_scope(|| {});
        let late = info_span!("late", http.status_code = Empty);
        late.in_scope(|| error!("retrying"));
        late.record("http.status_code", 200);
        drop(late);
        assert_eq!(
            errors(&stage.snapshot()),
            [("displayed", 1), ("text", 1), ("late", 0)]
        );
    });
}
