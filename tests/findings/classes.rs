//! Findings on classes of calls: slow ones, the first ones, failures, cancellations and loops.

use std::sync::Arc;

use tokio::{sync::Mutex, time::timeout};
use tracing::{Instrument, error, info_span};
use tracing_timetree::{FindingKind::SlowClass, Profile, timed};

use crate::{common::ms, profile_of_async, wait, wait_in};

/// Two hundred requests on each route, in turn.
fn serve(routes: &[&str], handle: impl AsyncFn(&str, u64)) -> Profile {
    profile_of_async("", async |_| {
        for id in 0..200 {
            for route in routes {
                let span = info_span!("request", otel.name = route);
                handle(route, id).instrument(span).await;
            }
        }
    })
}

fn feed(handle: impl AsyncFn(u64)) -> Profile {
    serve(&["GET /feed"], async |_, id| handle(id).await)
}

fn troubles(profile: &Profile) -> Vec<String> {
    let findings = profile.findings().into_iter();
    let troubles = findings.filter(|finding| finding.kind().is_trouble());
    troubles.map(|finding| finding.to_string()).collect()
}

async fn query(takes: u64) {
    wait_in(info_span!("query"), takes).await;
}

async fn rebuild_if(is_missed: bool) {
    if is_missed {
        let steps = async {
            wait_in(info_span!("scan"), 100).await;
            wait_in(info_span!("store"), 46).await;
        };
        steps.instrument(info_span!("rebuild")).await;
    }
}

const CACHE_MISS: &str = "4% of GET /feed are slow (167.0 ms, usually 21.00 ms): they spend 146.0 ms in \
                          rebuild, which the others skip.";

#[test]
fn stalls_do_not_hide_a_cache_miss() {
    let profile = feed(async |id| {
        query(if id == 70 { 640 } else { 21 }).await;
        rebuild_if(id % 25 == 3).await;
    });
    assert_eq!(
        troubles(&profile),
        [
            &format!("{CACHE_MISS} See view=tail."),
            "The slowest GET /feed (640.0 ms) spent 640.0 ms in query, usually 21.00 ms. See view=slowest."
        ]
    );
    let class = &profile.findings()[0];
    assert_eq!(
        (class.kind(), class.row().unwrap().name()),
        (SlowClass, "rebuild")
    );
    assert_eq!(class.request().unwrap().name(), "request");
    assert_eq!(class.call().unwrap().latency(), ms(167));
}

#[test]
fn two_causes_that_are_equally_slow_are_two_classes() {
    let profile = feed(async |id| {
        query(if id % 50 == 20 { 167 } else { 21 }).await;
        rebuild_if(id % 25 == 3).await;
    });
    assert_eq!(
        troubles(&profile),
        [
            &format!("{CACHE_MISS} See view=tail."),
            "2% of GET /feed are slow (167.0 ms, usually 21.00 ms): they spend 167.0 ms in query, \
             usually 21.00 ms. See view=tail."
        ]
    );
}

#[test]
fn one_cause_on_many_routes_is_one_finding() {
    let handle = async |route: &str, id| {
        query(21).await;
        rebuild_if(id % if route == "GET /feed" { 25 } else { 50 } == 3).await;
    };
    assert_eq!(
        troubles(&serve(&["GET /a", "GET /feed"], handle)),
        [format!("{CACHE_MISS} Likewise GET /a. See view=tail.")]
    );
    assert_eq!(
        troubles(&serve(&["GET /a", "GET /feed", "GET /b", "GET /c"], handle)),
        [format!(
            "{CACHE_MISS} Likewise 3 other routes. See view=tail."
        )]
    );
}

#[test]
fn a_service_that_is_slow_along_several_paths_is_named() {
    let profile = feed(async |id| {
        for step in [info_span!("a"), info_span!("b"), info_span!("c")] {
            query(if id % 20 == 9 { 305 } else { 5 })
                .instrument(step)
                .await;
        }
    });
    assert_eq!(
        troubles(&profile),
        [
            "5% of GET /feed are slow (915.0 ms, usually 15.00 ms): they spend 915.0 ms in query, \
          usually 15.00 ms. See view=tail."
        ]
    );
}

#[test]
fn a_cold_start_hides_no_later_stall() {
    let profile = feed(async |id| {
        if id < 8 {
            wait_in(info_span!("connect"), 3_000).await;
        }
        query(if id == 70 { 640 } else { 21 }).await;
    });
    assert_eq!(
        troubles(&profile),
        [
            "The first 8 calls of GET /feed took 3.000 s in connect, which the others skip. See view=tail.",
            "One GET /feed (640.0 ms) spent 640.0 ms in query, usually 21.00 ms. See view=tail."
        ]
    );
}

#[test]
fn probes_and_real_work_are_two_classes_and_no_outlier() {
    for probes_in_ten in [4, 6, 9] {
        let profile = feed(async |id| {
            if id % 10 >= probes_in_ten {
                query(80).await;
            }
        });
        assert_eq!(troubles(&profile), [""; 0]);
    }
}

#[test]
fn the_end_of_a_wide_spread_is_no_class() {
    // From 10 ms to 640 ms, evenly on a log scale.
    let profile =
        feed(async |id| query((10.0 * 64f64.powf((id * 37 % 200) as f64 / 199.0)) as u64).await);
    assert_eq!(troubles(&profile), [""; 0]);
}

#[test]
fn a_child_beside_a_slow_chain_with_a_gap_is_no_class() {
    let profile = feed(async |id| {
        let (banner, pay) = if id % 20 == 9 { (650, 700) } else { (65, 70) };
        crate::joins::checkout(banner, pay).await;
    });
    assert_eq!(troubles(&profile), [""; 0]);
}

#[test]
fn fast_failures_are_found_and_are_not_what_is_usual() {
    let profile = serve(&["POST /pay"], async |_, id| {
        let fails = id % 100 < 61;
        let charge = async {
            wait(if fails { 2 } else { 60 }).await;
            if fails {
                error!("declined");
            }
        };
        charge.instrument(info_span!("charge")).await;
        if fails {
            error!("not paid");
        }
    });
    assert_eq!(
        troubles(&profile),
        ["61% of POST /pay fail, in 2.000 ms; the others take 60.00 ms. charge fails as often."]
    );
}

#[test]
fn slow_failures_say_where_they_waited() {
    let profile = feed(async |id| {
        let takes = if id % 10 == 5 { 5_000 } else { 21 };
        if timeout(ms(1_000), query(takes)).await.is_err() {
            error!("timed out");
        }
    });
    assert_eq!(
        troubles(&profile),
        [
            "10% of GET /feed fail, in 1.000 s; the others take 21.10 ms. They spend 1.000 s in query."
        ]
    );
}

#[test]
fn a_few_failures_are_no_finding() {
    let profile = feed(async |id| {
        query(21).await;
        if id % 50 == 9 {
            error!("unlucky");
        }
    });
    assert_eq!(troubles(&profile), [""; 0]);
}

#[test]
fn clients_that_hang_up() {
    let profile = profile_of_async("", async |_| {
        for id in 0..200 {
            let request = query(if id % 10 == 5 { 5_000 } else { 21 });
            let task = tokio::spawn(request.instrument(info_span!("request")));
            wait(200).await;
            task.abort();
            wait(1).await;
        }
    });
    assert_eq!(
        troubles(&profile),
        [
            "10% of request are cancelled, after 200.0 ms; the others take 21.10 ms. They spend 200.0 ms in query."
        ]
    );
}

#[test]
fn requests_that_return_early_do_not_shorten_a_loop() {
    let profile = feed(async |id| {
        for _ in 0..id % 2 * 12 {
            query(5).await;
        }
    });
    assert_eq!(
        troubles(&profile),
        ["GET /feed makes 12 calls of query in a row, 100% of its latency."]
    );
}

#[test]
fn calls_side_by_side_are_no_repetition() {
    let profile = feed(async |_| {
        futures_util::future::join_all((0..30).map(|_| query(5))).await;
    });
    assert_eq!(troubles(&profile), [""; 0]);
}

#[test]
fn long_names_are_cut_so_that_a_finding_fits_two_lines() {
    let route = format!("GET /{}", "long/".repeat(30));
    let profile = serve(&[&route, "GET /a", "GET /b"], async |route, id| {
        let takes = if id % 20 == 9 {
            route.len() as u64 * 20
        } else {
            5
        };
        wait_in(info_span!("step", otel.name = "x".repeat(150)), takes).await;
    });
    let report = profile.display(&"width=100".parse().unwrap()).to_string();
    let (_, block) = report.split_once("Where to look\n").unwrap();
    let lines: Vec<_> = block.lines().collect();
    assert!(
        lines[0].starts_with("5% of GET /long/") && lines[1].contains("Likewise 2 other routes."),
        "{block}"
    );
    assert!(
        lines.get(2).is_none_or(|line| !line.starts_with(' ')),
        "{block}"
    );
}

#[test]
fn a_holder_replaces_the_class_that_it_makes_slow() {
    let profile = profile_of_async("", async |_| {
        let lock = Arc::new(Mutex::new(()));
        for id in 0..400 {
            if id % 100 == 9 {
                let held = Arc::clone(&lock).lock_owned().await;
                tokio::spawn(timed(info_span!("export"), async {
                    wait(100).await;
                    drop(held);
                }));
            }
            let lock = Arc::clone(&lock);
            let request = timed(info_span!("checkout"), async move {
                drop(lock.lock().instrument(info_span!("take")).await);
                query(30).await;
            });
            tokio::spawn(request).await.unwrap();
        }
    });
    assert_eq!(
        troubles(&profile),
        ["checkout waits 3% of its latency for export, which holds what it needs."]
    );
}
