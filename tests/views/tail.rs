//! `view=tail`.

use super::{service::*, *};

/// A request that awaits each of these steps in turn, for so many milliseconds.
fn serve(stage: &Stage, route: &str, steps: &[(&str, u64)]) -> Span {
    let request = info_span!("request", route);
    for &(step, takes) in steps {
        let (now, span) = (
            stage.clock.now().as_millis() as u64,
            match step {
                "query" => info_span!(parent: &request, "query"),
                "rebuild" => info_span!(parent: &request, "rebuild"),
                _ => Span::none(),
            },
        );
        // The last poll is followed by the drop.
        for moment in [now, now + takes, now + takes] {
            poll(stage, moment, &[&request, &span], 0);
        }
    }
    request
}

fn feed() -> Profile {
    profile_of("field=route", |stage| {
        for id in 0..200 {
            let query = if id == 7 { 638 } else { 18 + id % 2 * 2 };
            let mut steps = vec![("", 2), ("query", query)];
            steps.extend((id % 25 == 3).then_some(("rebuild", 146)));
            serve(stage, "/feed", &steps);
        }
        serve(stage, "/feed", &[("", 3)]).in_scope(|| tracing::error!("refused"));
        serve(stage, "/login", &[("query", 5)]);
    })
}

#[test]
fn classes_stand_side_by_side() {
    insta::assert_snapshot!("tail", show(&feed(), "view=tail"));
}

#[test]
fn a_focus_picks_requests_by_themselves_or_by_what_they_call() {
    let titles = |settings: &str| {
        let report = show(&feed(), &format!("view=tail,{settings}"));
        let titles = report.lines().filter(|line| line.starts_with("request"));
        let titles = titles.filter_map(|line| line.split(' ').next());
        titles.map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(
        titles("focus=request{route=/login}"),
        ["request{route=/login}"]
    );
    assert_eq!(titles("focus=rebuild"), ["request{route=/feed}"]);
    assert_eq!(titles("rows=1"), ["request{route=/feed}"]);
    assert!(
        footnotes(&feed(), "view=tail,rows=1")
            .concat()
            .contains("Left out 1 more row")
    );
}

#[test]
fn probes_beside_real_work_are_a_class_of_their_own() {
    let profile = profile_of("", |stage| {
        for id in 0..100 {
            let steps = if id % 5 < 3 { ("", 1) } else { ("query", 30) };
            serve(stage, "/", &[steps]);
        }
    });
    assert_eq!(headings(&show(&profile, "view=tail")), ["fast", "usual"]);
    assert_eq!(
        body(&profile, "view=tail"),
        [
            "Calls|60|40",
            "Latency|1.000 ms|30.00 ms",
            "    (waiting)|1.000 ms|",
            "    query||30.00 ms"
        ]
    );
}

#[test]
fn without_bands_it_says_what_they_need() {
    let profile = profile_of("", |stage| stage.spend(&info_span!("leaf"), 5));
    assert!(show(&profile, "view=tail").starts_with("No latency bands"));
}
