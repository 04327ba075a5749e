//! Random services with planted troubles, and healthy ones, all with noise.
//!
//! It runs with `--ignored`. `TIMETREE_STRESS=5` runs five times as many, and `--nocapture` prints the scores.

mod clock;
mod run;
mod service;

use std::ops::Range;

use tracing_timetree::{Finding, FindingKind};

use service::{Service, Trouble};

const SERVICES: u64 = 200;

#[derive(Debug, Default)]
struct Score {
    planted: usize,
    missed: Vec<String>,
    /// Those that tell of a trouble.
    findings: usize,
    false_findings: Vec<String>,
    healthy: usize,
}

fn names(finding: &Finding, trouble: &Trouble) -> bool {
    use FindingKind::*;
    let is_in = |step: &str| finding.row().is_some_and(|row| label(row) == step);
    let is_of = |route: usize| {
        let route = service::route_name(route);
        finding.request().is_some_and(|row| label(row) == route)
            || finding.to_string().contains("Likewise")
    };
    // A rare trouble may strike only once or twice.
    match (trouble, finding.kind()) {
        (Trouble::CacheMiss { route, .. }, SlowClass | Outlier) => {
            is_in("rebuild") && is_of(*route)
        }
        (Trouble::SlowStep { step, .. } | Trouble::Lock { step, .. }, SlowClass | Outlier) => {
            is_in(step)
        }
        (Trouble::Lock { step, .. }, OwnWaiting) => is_in(step),
        (Trouble::Stalls { route, step, .. }, Outlier | SlowClass) => is_in(step) && is_of(*route),
        (Trouble::Failures { route, .. }, Failures) => is_of(*route),
        (Trouble::HangUps { route, .. }, Cancellations) => is_of(*route),
        (Trouble::ColdStart { .. }, StartUp) => is_in("connect"),
        (Trouble::Loop { route, .. }, Repetition) => is_in("load_item") && is_of(*route),
        _ => false,
    }
}

fn label(row: tracing_timetree::Row<'_>) -> &str {
    row.labels().next().map_or("", |(_, value)| value)
}

fn score(seeds: Range<u64>) -> Score {
    let mut score = Score::default();
    for seed in seeds {
        let service = Service::random(seed);
        let profile = run::profile_of(&service, seed);
        let mut findings = profile.findings();
        for finding in &findings {
            let sentence = finding.to_string();
            assert!(sentence.chars().count() <= 200, "{sentence}");
        }
        findings.retain(|finding| finding.kind().is_trouble());
        for trouble in &service.troubles {
            if !findings.iter().any(|finding| names(finding, trouble)) {
                let found: Vec<_> = findings.iter().map(ToString::to_string).collect();
                score
                    .missed
                    .push(format!("{seed}: {trouble:?}, among {found:?}"));
            }
        }
        for finding in &findings {
            if !service
                .troubles
                .iter()
                .any(|trouble| names(finding, trouble))
            {
                score
                    .false_findings
                    .push(format!("{seed}: {finding} Planted: {:?}", service.troubles));
            }
        }
        score.planted += service.troubles.len();
        score.findings += findings.len();
        score.healthy += usize::from(service.troubles.is_empty());
    }
    score
}

#[test]
#[ignore = "a long trial, which .ci/run runs"]
fn trial_findings_name_the_planted_troubles_and_little_else() {
    let times = std::env::var("TIMETREE_STRESS").map_or(1, |times| times.parse().unwrap());
    let score = score(0..SERVICES * times);
    println!(
        "{score:#?}\n{} missed, {} false",
        score.missed.len(),
        score.false_findings.len()
    );
    assert!(score.planted > 250 && score.healthy >= 40);
    assert!(score.missed.len() * 100 <= score.planted * 5);
    assert!(score.false_findings.len() * 100 < score.findings * 2);
}
