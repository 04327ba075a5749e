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
    let (repeats, cost) = (row.calls() / parent.calls().max(1), survey.weight(row));
    // Calls that are stuck take their share without any loop.
    let in_usual_calls = median(row).saturating_mul(row.calls().into());
    let is_found = repeats >= FEWEST_REPEATS
        && request.calls() >= FEWEST_CALLS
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
            count(each(row.calls(), parent.calls())),
            words.name_beneath(request, row),
            percent(cost, awaited(request)),
        )
    });
    Some(Finding::on(row, FindingKind::Repetition, cost, sentence).of(request))
}
