//! Calls whose spans stay open: because a task outlives them, or because they hang.

use std::future::pending;

use tokio::task;
use tracing::{Instrument, error, info_span, instrument};
use tracing_timetree::Profile;

use crate::{common::*, paused::*};

const HOUR: u64 = 3_600_000;

fn open_rows(profile: &Profile) -> Vec<&str> {
    let open = profile
        .rows()
        .filter(|row| row.slowest().any(|call| call.is_open()));
    open.map(|row| row.name()).collect()
}

#[instrument]
async fn handler() {
    task::spawn(wait(100).in_current_span());
    wait(10).await;
}

#[test]
fn a_task_in_the_current_span_is_no_latency() {
    on_paused_tokio("", |tokio| {
        let request = async {
            handler().await;
            wait(5).await;
        };
        tokio.run(request.instrument(info_span!("request")));
        tokio.pass(35);
        let while_it_runs = tokio.snapshot();
        tokio.pass(1_000);
        let afterwards = tokio.snapshot();

        for profile in [&while_it_runs, &afterwards] {
            assert_eq!(Ends::of(profile, &["request"]), finished(15, 0));
            assert_eq!(Ends::of(profile, &["request", "handler"]), finished(10, 10));
            assert_eq!(open_rows(profile), [""; 0]);
        }
        // Two polls and a drop, of the function and of its task.
        assert_eq!(row(&afterwards, &["request", "handler"]).entries(), 6);
    });
}

#[instrument]
async fn request() {
    task::spawn(wait(HOUR).instrument(info_span!("connection")));
    wait(20).await;
    error!("no such user");
}

#[test]
fn a_request_has_ended_though_its_pooled_connection_lives() {
    on_paused_tokio("", |tokio| {
        let before = tokio.snapshot();
        tokio.run(request());
        let while_open = tokio.snapshot();
        let bands = row(&while_open, &["request"]).bands();
        assert!(
            bands
                .map(|it| (it.latency(), it.errors()))
                .eq([(ms(20), 1)])
        );
        tokio.pass(60_000);
        let while_it_lives = tokio.snapshot();
        tokio.pass(HOUR);
        let afterwards = tokio.snapshot();

        let figures = |profile: &Profile| {
            let row = profile.get(&["request"]);
            row.map_or((0, 0, ms(0)), |row| {
                (row.calls(), row.errors(), row.latency().sum())
            })
        };
        assert_eq!(figures(&while_it_lives), (1, 1, ms(20)));
        assert_eq!(figures(&afterwards), (1, 1, ms(20)));
        assert_eq!(figures(&while_it_lives.since(&before)), (1, 1, ms(20)));
        assert_eq!(figures(&afterwards.since(&while_it_lives)), (0, 0, ms(0)));

        assert_eq!(open_rows(&while_it_lives), ["connection"]);
        let kept = row(&while_it_lives, &["request"]).slowest().next().unwrap();
        assert_eq!((kept.is_open(), kept.failed()), (false, true));
        assert_eq!(
            Ends::of(&afterwards, &["request", "connection"]),
            finished(HOUR, 0)
        );
    });
}

#[test]
fn hung_calls_have_lasted_until_now() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            for _ in 0..10 {
                task::spawn(wait(50).instrument(info_span!("call")));
                task::spawn(pending::<()>().instrument(info_span!("call")));
                task::spawn(pending::<()>().instrument(info_span!("call")));
            }
        });
        tokio.pass(2_000);

        let profile = tokio.snapshot();
        assert_eq!(
            Ends::of(&profile, &["call"]),
            finished(10 * 50 + 20 * 2_000, 0)
        );
        let median = row(&profile, &["call"]).latency().quantile(0.5);
        assert!(median.abs_diff(ms(2_000)) <= ms(20), "{median:?}");
    });
}

#[test]
fn a_hung_call_has_waited_for_its_hung_child() {
    on_paused_tokio("field=name", |tokio| {
        let request = async {
            step("parse", 10).await;
            step("query", HOUR).await;
        };
        tokio.run(async { _ = task::spawn(request.instrument(info_span!("request"))) });
        tokio.pass(500);

        let profile = tokio.snapshot();
        assert_eq!(Ends::of(&profile, &["request"]), finished(500, 0));
        assert_eq!(
            Ends::of(&profile, &["request", "step{name=query}"]),
            finished(490, 490)
        );
    });
}

#[test]
fn a_task_that_still_waits_takes_no_share_from_what_was_awaited() {
    for (moment, latency) in [(60, 60), (100, 100), (102, 100)] {
        on_paused_tokio("field=name", |tokio| {
            let request = async {
                task::spawn(step("audit", HOUR));
                step("parse", 10).await;
                step("query", 90).await;
            };
            tokio.run(async {
                let task = task::spawn(request.instrument(info_span!("request")));
                if moment >= 100 {
                    task.await.unwrap();
                }
            });
            tokio.pass(moment % 100);

            let profile = tokio.snapshot();
            let of = |name| Ends::of(&profile, &["request", &format!("step{{name={name}}}")]);
            assert_eq!(Ends::of(&profile, &["request"]), finished(latency, 0));
            assert_eq!(of("query"), finished(latency - 10, latency - 10));
            assert_eq!(of("audit"), finished(moment, 0));
        });
    }
}

#[test]
fn a_slow_call_line_leaves_out_a_task_in_the_current_span() {
    on_paused_tokio("slow_latency=10ms", |tokio| {
        tokio.run(handler().instrument(info_span!("request")));
        tokio.pass(1_000);
        let lines = "handler took 10.00 ms\nrequest took 10.00 ms, 10.00 ms of it in handler\n";
        assert_eq!(tokio.output.text(), lines);
    });
}

#[cfg(all(feature = "json", feature = "export"))]
#[test]
fn the_exports_count_a_request_whose_connection_lives() {
    use tracing_timetree::Format;

    on_paused_tokio("", |tokio| {
        tokio.run(request());
        tokio.pass(60_000);
        let export = |format| {
            let mut bytes = Vec::new();
            tokio.snapshot().write(format, &mut bytes).unwrap();
            String::from_utf8(bytes).unwrap()
        };

        let saved = Profile::read(export(Format::Json).as_bytes()).unwrap();
        assert_eq!(Ends::of(&saved, &["request"]), finished(20, 0));
        assert_eq!(open_rows(&saved), ["connection"]);
        let metrics = export(Format::OpenMetrics);
        let errors = metrics
            .lines()
            .find(|line| line.starts_with(r#"timetree_errors_total{path="request","#));
        assert!(errors.unwrap().ends_with(" 1"), "{metrics}");
    });
}
