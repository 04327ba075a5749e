//! Requests of which many fail, or are cancelled.

use super::{
    Finding, FindingKind,
    survey::{LONGEST_WAIT, Survey, reaches},
    words::{Words, percent},
};
use crate::{
    profile::{BadEnd, Breakdown, Nanos, Row},
    report::tail::{succeeded, usual_latency},
    text::units::count,
};

const FEWEST_CALLS: u64 = 5;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let requests = survey.profile.rows().filter(|&row| survey.is_request(row));
    let found = requests.flat_map(|request| BadEnd::ALL.map(|end| finding(request, end, words)));
    found.flatten().collect()
}

/// Whether enough of the request's calls ended so for a finding. Some clients always hang up.
pub(super) fn are_many(request: Row, end: BadEnd) -> bool {
    let (calls, all) = (
        end.latencies(request.figures()).count(),
        request.latency().finished.count(),
    );
    let least_percent = match end {
        BadEnd::Failed => 1,
        BadEnd::Cancelled => 2,
    };
    calls >= FEWEST_CALLS && reaches(calls.into(), least_percent, all.into())
}

fn finding(request: Row<'_>, end: BadEnd, words: Words) -> Option<Finding<'_>> {
    let (ended_so, all) = (
        end.latencies(request.figures()),
        request.latency().finished.count(),
    );
    let (calls, median) = (ended_so.count(), ended_so.quantile(0.5).as_nanos());
    let kind = match end {
        BadEnd::Failed => FindingKind::Failures,
        // That is how an event stream ends, and how a span looks that is only kept.
        BadEnd::Cancelled if median > LONGEST_WAIT || calls == all => return None,
        BadEnd::Cancelled => FindingKind::Cancellations,
    };
    if !are_many(request, end) {
        return None;
    }
    let usual = (succeeded(request).count() > 0).then(|| usual_latency(request).latency);
    let is_slow = usual.is_none_or(|usual| median / 2 >= usual);
    let place = if is_slow {
        main_place(request, end)
    } else {
        None
    };
    let source = if end == BadEnd::Failed {
        source_of_failures(request)
    } else {
        None
    };

    let sentence = words.sentence(|words| {
        let share = if calls >= all {
            format!("All {} calls", count(calls))
        } else {
            percent(calls.into(), all.into())
        };
        let verb = match end {
            BadEnd::Failed => "fail, in",
            BadEnd::Cancelled => "are cancelled, after",
        };
        let others = usual.map(|usual| format!("; the others take {}", words.duration(usual)));
        let clue = match (place, source) {
            (Some((row, spent)), _) => {
                let name = words.name_beneath(request, row);
                format!(" They spend {} in {name}.", words.duration(spent))
            }
            (None, Some(row)) => format!(" {} fails as often.", words.name_beneath(request, row)),
            (None, None) => String::new(),
        };
        let (name, median) = (words.name(request), words.duration(median));
        format!(
            "{share} of {name} {verb} {median}{}.{clue}",
            others.unwrap_or_default()
        )
    });
    let row = place.map(|(row, _)| row).or(source).unwrap_or(request);
    // A call that fails fast has lost what a good one is worth.
    let cost = Nanos::from(calls).saturating_mul(median.max(usual.unwrap_or(0)));
    Some(Finding::on(row, kind, cost, sentence).of(request))
}

/// The row beneath the request in which such calls spend half their time, and how long each does.
fn main_place(request: Row<'_>, end: BadEnd) -> Option<(Row<'_>, Nanos)> {
    let cohorts = request
        .cohorts()
        .iter()
        .filter(|it| it.key.bad_end == Some(end));
    let calls = Breakdown::of(request, cohorts);
    let mut beneath = calls
        .parts()
        .filter(|part| part.row.index() != request.index());
    let deepest = beneath.rfind(|part| reaches(part.critical, 50, calls.latency))?;
    Some((deepest.row, calls.per_call(deepest.critical)))
}

/// The deepest row with about as many failures as the request.
fn source_of_failures(request: Row<'_>) -> Option<Row<'_>> {
    let is_alike = |row: &Row| row.errors().abs_diff(request.errors()) <= request.errors() / 10;
    request
        .descendants()
        .filter(is_alike)
        .max_by_key(Row::depth)
}
