//! Many calls in a row that each wait, as when a query runs once for each item of a list.

use super::{
    Finding, FindingKind,
    survey::{FEWEST_CALLS, MILLISECOND, Survey, awaited, critical, median, reaches, sum, waits},
    words::{Words, each, percent},
};
use crate::{
    profile::{Nanos, Row, scaled},
    text::units::count,
};

/// For each call of the parent.
const FEWEST_REPEATS: u64 = 10;
/// The least percentage of the root's latency.
const LEAST_SHARE: Nanos = 25;
const LONGEST_ROUND_TRIP: Nanos = 2 * MILLISECOND;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let found = survey
        .suspects()
        .filter_map(|row| finding(survey, row, words));
    found.collect()
}

fn finding<'a>(survey: &Survey<'a>, row: Row<'a>, words: Words) -> Option<Finding<'a>> {
    let (parent, request) = (row.parent()?, survey.root(row)?);
    let round_trips = round_trips(survey, parent, row);
    let cost = survey.weight(row).saturating_add(round_trips);
    // Calls that are stuck take their share without any loop.
    let in_usual_calls = median(row)
        .saturating_mul(row.calls().into())
        .saturating_add(round_trips);
    let is_found = request.calls() >= FEWEST_CALLS
        && !survey.is_root(row)
        && !row.is_recursive()
        && waits(row)
        && reaches(critical(row), 90, awaited(row))
        && reaches(cost.min(in_usual_calls), LEAST_SHARE, awaited(request))
        && survey.matters(cost)
        && !survey.may_be_connection(request);
    if !is_found {
        return None;
    }
    let repeats = repeats_in_bands(row, request).filter(|_| parent.calls() == request.calls());
    let repeats = repeats.unwrap_or(each(row.calls(), parent.calls()));
    if repeats < FEWEST_REPEATS {
        return None;
    }
    let sentence = words.sentence(|words| {
        let (caller, whose) = if parent.calls() == request.calls() {
            (words.name(request), "its".to_owned())
        } else {
            (
                words.name_beneath(request, parent),
                format!("{}'s", words.name(request)),
            )
        };
        format!(
            "{caller} makes {} calls of {} in a row, {} of {whose} latency.",
            count(repeats),
            words.name_beneath(request, row),
            percent(cost, awaited(request)),
        )
    });
    Some(Finding::on(row, FindingKind::Repetition, cost, sentence).of(request))
}

/// sqlx's time for a query leaves out the way to its connection and back, which the parent waits for.
fn round_trips(survey: &Survey, parent: Row, row: Row) -> Nanos {
    if !row.is_query() {
        return 0;
    }
    let all_calls = sum(parent.children().map(|child| child.calls().into()));
    let own = parent.figures().split.own_latency;
    let its_part = scaled(own, row.calls().into(), all_calls);
    let most = LONGEST_ROUND_TRIP.saturating_mul(row.calls().into());
    // Beyond that, the parent waits for something else.
    if its_part > most {
        return 0;
    }
    survey.weight_of(its_part, parent)
}

/// The calls of `row` for each request, without those that fail early or never come there.
fn repeats_in_bands(row: Row, request: Row) -> Option<u64> {
    let (mut calls, mut requests) = (0u64, 0u64);
    for cohort in request
        .cohorts()
        .iter()
        .filter(|it| it.key.bad_end.is_none())
    {
        if let Some(part) = cohort.part(row.index()) {
            calls = calls.saturating_add(part.calls);
            requests = requests.saturating_add(cohort.calls);
        }
    }
    (requests >= FEWEST_CALLS).then(|| each(calls, requests))
}
