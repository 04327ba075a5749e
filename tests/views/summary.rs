//! The layout of a service's table.

use super::{service::poll, *};

/// A request that awaits each of these queries in turn, for so many milliseconds.
fn serve(stage: &Stage, route: &str, queries: &[u64]) -> Span {
    let request = info_span!("request", otel.name = route);
    poll(stage, now(stage), &[&request], 1);
    for takes in queries {
        let (start, query) = (now(stage), info_span!(parent: &request, "query"));
        for moment in [start, start + takes, start + takes] {
            poll(stage, moment, &[&request, &query], 0);
        }
    }
    request
}

fn now(stage: &Stage) -> u64 {
    stage.clock.now().as_millis() as u64
}

fn shop(is_healthy: bool) -> Profile {
    let stage = Stage::new(common::Front::Subscriber, "");
    let _hung = stage.run(|| {
        stage.spend(&info_span!("migrate"), 40);
        for id in 0..100 {
            serve(&stage, "GET /health", &[]);
            let pay = serve(&stage, "POST /orders/{id}/pay", &[5]);
            if id % 10 == 3 && !is_healthy {
                pay.in_scope(|| tracing::error!("declined"));
            }
            drop(pay);
            let is_slow = id % 25 == 7 && !is_healthy;
            serve(&stage, "GET /feed", &[if is_slow { 400 } else { 20 }]);
        }
        stage.at(9_999);
        let hung = serve(&stage, "GET /feed", &[]);
        stage.at(10_000);
        hung
    });
    stage.snapshot()
}

fn report(profile: &Profile, settings: &str) -> String {
    profile.display(&settings.parse().unwrap()).to_string()
}

#[test]
fn it_begins_with_how_the_service_did_and_ends_with_what_to_fix() {
    insta::assert_snapshot!("service_120", report(&shop(false), "width=120"));
    insta::assert_snapshot!("service_80", report(&shop(false), "width=80"));
}

#[test]
fn a_healthy_run_says_so() {
    let report = report(&shop(true), "");
    assert!(
        report.contains("Where to look\nNothing unusual was found.\nquery takes"),
        "{report}"
    );
}

#[test]
fn settings_go_before_the_layout() {
    let profile = shop(false);
    let top = |settings| {
        let lines = body(&profile, settings)
            .into_iter()
            .filter(|line| !line.starts_with(' '));
        lines
            .map(|line| line.split('|').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        top(""),
        [
            "GET /feed",
            "POST /orders/{id}/pay",
            "GET /health",
            "migrate"
        ]
    );
    assert_eq!(
        top("sort=first"),
        [
            "migrate",
            "GET /health",
            "POST /orders/{id}/pay",
            "GET /feed"
        ]
    );
    let chosen = show(&profile, "columns=time+calls");
    assert!(
        chosen.contains("301 requests") && chosen.contains("|     Time | Calls |"),
        "{chosen}"
    );
    assert!(!show(&profile, "view=cforall").contains("requests"));
}

#[test]
fn a_route_keeps_its_line_beside_one_with_many_rows() {
    let profile = profile_of("field=n", |stage| {
        nest(
            stage,
            info_span!("request", otel.name = "GET /report"),
            0,
            || {
                (0..100).for_each(|n| stage.spend(&info_span!("step", n), 50));
            },
        );
        serve(stage, "GET /health", &[]);
    });
    assert!(show(&profile, "").contains("\nGET /health"));
}

#[test]
fn a_program_that_computes_has_no_summary() {
    assert!(!show(&build(), "").contains("requests"));
}

#[cfg(feature = "json")]
#[test]
fn a_real_clock_gives_times_of_day() {
    let mut file = Vec::new();
    let profile = profile_of("", |stage| {
        for id in 0..20 {
            stage.at(id * 1_000);
            serve(stage, "GET /feed", &[if id == 11 { 640 } else { 20 }]);
        }
        stage.at(20_000);
    });
    profile
        .write(tracing_timetree::Format::Json, &mut file)
        .unwrap();
    let mut json: serde_json::Value = serde_json::from_slice(&file).unwrap();
    let mut report_until = |seconds: u64| {
        // 2001-09-09 01:46:40 UTC
        json["epoch_unix_ns"] = 1_000_000_000_000_000_000u64.into();
        json["until_unix_ns"] = ((1_000_000_000 + seconds) * 1_000_000_000).into();
        report(
            &Profile::read(json.to_string().as_bytes()).unwrap(),
            "view=tree,view=slowest",
        )
    };
    let soon = report_until(20);
    for text in [
        "20.00 s to 01:47:00 UTC: 20 requests (1.0/s)",
        "1. at 01:46:51 UTC",
        "(641.0 ms, at 01:46:51 UTC)",
    ] {
        assert!(soon.contains(text), "{text}\n{soon}");
    }
    assert!(report_until(200_000).contains("at 2001-09-09 01:46:51 UTC"));
}

#[test]
fn a_pause_ends_the_times_of_day() {
    let (dispatch, handle) = common::Front::Subscriber
        .build(tracing_timetree::builder().with_settings("quiet").unwrap());
    tracing::dispatcher::with_default(&dispatch, || info_span!("request").in_scope(|| {}));
    assert!(show(&handle.snapshot(), "view=slowest").contains(" UTC"));
    handle.pause();
    handle.resume();
    assert!(!show(&handle.snapshot(), "view=slowest").contains(" UTC"));
}
