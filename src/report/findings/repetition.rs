//! Many calls in a row that each wait, as when a query runs once for each item of a list.

use super::{
    Finding, FindingKind,
    survey::{FEWEST_CALLS, Survey, awaited, critical, median, reaches, waits},
    words::{Words, each, percent},
};
use crate::{
    profile::{Nanos, Row},
    text::units::count,
};

/// For each call of the parent.
const FEWEST_REPEATS: u64 = 10;
/// The least percentage of the root's latency.
const LEAST_SHARE: Nanos = 25;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let found = survey
        .suspects()
        .filter_map(|row| finding(survey, row, words));
    found.collect()
}

fn finding<'a>(survey: &Survey<'a>, row: Row<'a>, words: Words) -> Option<Finding<'a>> {
    let (parent, request) = (row.parent()?, survey.root(row)?);
    let cost = survey.weight(row);
    // Calls that are stuck take their share without any loop.
    let in_usual_calls = median(row).saturating_mul(row.calls().into());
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
