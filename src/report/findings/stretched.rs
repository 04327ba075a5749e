//! Latency that is stretched by a task that outlives the call.

use super::{
    Finding, FindingKind,
    survey::{
        FEWEST_CALLS, LEAST_COST, MILLISECOND, Survey, is_reentered, overhang, per_call, reaches,
    },
    words::{Words, percent},
};
use crate::profile::{Nanos, Row};

/// The least percentage of the row's latency.
const LEAST_SHARE: Nanos = 25;
const LEAST_PER_CALL: Nanos = MILLISECOND;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let rows = (survey.profile.rows()).filter(|&row| is_stretched(survey, row));
    let found = rows.map(|row| {
        let sentence = format!(
            "{}'s latency includes a task that ran on after it: {} of it, or {} a call. \
             Give the task a span of its own.",
            words.path(row),
            percent(overhang(row), row.latency().sum().as_nanos()),
            words.duration(per_call(overhang(row), row)),
        );
        Finding::on(row, FindingKind::StretchedLatency, overhang(row), sentence)
    });
    found.collect()
}

fn is_stretched(survey: &Survey, row: Row) -> bool {
    survey.profile.run().measured.split
        && row.is_detached()
        && row.parent().is_some()
        && overhang(row) >= LEAST_COST
        && per_call(overhang(row), row) >= LEAST_PER_CALL
        && reaches(overhang(row), LEAST_SHARE, row.latency().sum().as_nanos())
        // A span that is made within its parent and then kept leaves the same figures.
        && row.calls() >= FEWEST_CALLS
        && !is_reentered(row)
        && !survey.is_long_lived(row)
}
