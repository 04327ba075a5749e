//! Waiting in no child.

use super::{
    Finding, FindingKind, entries,
    survey::{CALLS_FOR_USUAL, LEAST_WAIT, Survey, awaited, per_call, reaches, sum},
    words::{Words, percent},
};
use crate::{
    profile::{Cause, Nanos, Row},
    report::latency::unexplained_waiting,
};

/// The least percentage of the root's latency.
const LEAST_SHARE: Nanos = 5;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let found = survey.suspects().filter_map(|row| {
        let (cost, request) = (cost(survey, row)?, survey.root(row)?);
        let is_external = reaches(
            row.time_lost_to(Cause::External),
            50,
            unexplained_waiting(row),
        );
        // The rule on causes speaks of the others, if they matter.
        let known = row.waits().filter(|wait| !wait.cause.is_of_self());
        let known = sum(known.map(|wait| wait.time));
        if !is_external && reaches(known, 50, unexplained_waiting(row)) {
            return None;
        }
        let causes = if is_external {
            "a timer or I/O without a span"
        } else if entries::may_hold_a_task(row) {
            "an await without a span, or a task that runs on in this span"
        } else {
            "a lock, a pool, the scheduler or an await without a span"
        };
        let sentence = words.sentence(|words| {
            format!(
                "{} waits {} of its latency in no child span ({} a call): {causes}.",
                words.name_with(request, row),
                percent(unexplained_waiting(row), awaited(row)),
                words.duration(per_call(unexplained_waiting(row), row)),
            )
        });
        let mut finding = Finding::on(row, FindingKind::OwnWaiting, cost, sentence).of(request);
        if is_external {
            // A healthy program waits for its timers and its I/O.
            finding.kind = FindingKind::TypicalCost;
        } else if row.route().is_some() && known == 0 {
            finding.hint = Some("`timed` tells which.".to_owned());
        }
        Some(finding)
    });
    found.collect()
}

/// What the row's own waiting costs its root, if that is worth a finding.
pub(super) fn cost(survey: &Survey, row: Row) -> Option<Nanos> {
    let root = survey.root(row)?;
    let cost = survey.weight_of(unexplained_waiting(row), row);
    let is_found = survey.has_notable_waiting(row)
        && !names_its_wait(row)
        && !row.is_query()
        && !survey.may_idle(row)
        && !survey.may_be_streams(unexplained_waiting(row), row)
        && per_call(unexplained_waiting(row), row) >= LEAST_WAIT
        && reaches(cost, LEAST_SHARE, awaited(root))
        && survey.matters(cost);
    is_found.then_some(cost)
}

/// A span without children is put around an await to say what it is, unless it is a whole request.
fn names_its_wait(row: Row) -> bool {
    row.children().next().is_none() && (row.parent().is_some() || row.calls() < CALLS_FOR_USUAL)
}
