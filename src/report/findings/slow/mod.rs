//! Calls that are slower than is usual, and where they lose the time.
//!
//! `group` sorts a request's slow cohorts by the `cause` of each, and `wording` makes findings of the groups.
//! `outlier` explains single kept calls, also of rows that have no bands.

mod cause;
mod group;
mod outlier;
mod wording;

use group::{Group, Pattern};

use super::{
    Finding,
    survey::{CALLS_FOR_USUAL, Survey, median},
    words::Words,
};
use crate::profile::{Nanos, Row};

/// A call that is slow all by itself takes at least this many times the usual latency.
const LEAST_FACTOR: Nanos = 3;
/// However widely a row's calls are spread, one that takes this many times their median stands apart.
const MOST_FACTOR: Nanos = 16;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    // The outermost row with a usual latency speaks for those beneath it.
    let has_usual = |row: Row| survey.root(row).is_some() && row.calls() >= CALLS_FOR_USUAL;
    let mut is_spoken_for = vec![false; survey.profile.rows().len()];
    let mut found = Vec::new();
    for row in survey.suspects() {
        is_spoken_for[row.index()] =
            (row.parent()).is_some_and(|parent| has_usual(parent) || is_spoken_for[parent.index()]);
        // The outermost call of a recursion is always the slowest.
        if has_usual(row) && !is_spoken_for[row.index()] && !row.is_recursive() {
            found.extend(find_in(survey, row, words));
        }
    }
    found
}

fn find_in<'a>(survey: &Survey<'a>, request: Row<'a>, words: Words) -> Vec<Finding<'a>> {
    let groups = group::all(survey, request);
    let (few, classes): (Vec<&Group>, Vec<_>) = groups
        .iter()
        .partition(|it| it.pattern == Pattern::Few && !it.cause.has_other_paths);
    // A kept call has its fields and its own time to tell, but there are only so many, and it
    // is followed down one path.
    let is_in_class = |call| classes.iter().any(|class| class.may_hold(call));
    let mut found = outlier::find(survey, request, is_in_class, words);
    let is_told = |group: &Group| {
        found.iter().any(|it| {
            it.row.is_some_and(|row| row.key() == group.cause.row.key())
                || it.call.is_some_and(|call| group.may_hold(call))
        })
    };
    let untold: Vec<_> = few.into_iter().filter(|group| !is_told(group)).collect();
    found.extend(
        classes
            .into_iter()
            .chain(untold)
            .map(|group| wording::finding(group, words)),
    );
    found
}

/// Whether `time` lies too far above `usual` to be the end of the natural spread of the row's calls.
fn stands_apart(time: Nanos, usual: Nanos, row: Row) -> bool {
    let quartile = |rank| row.latency().quantile(rank).as_nanos().max(1) as f64;
    let median = median(row).max(1) as f64;
    // A second kind of call widens only one side.
    let spread = (median / quartile(0.25)).min(quartile(0.75) / median);
    // Under a log-normal spread, one call in a million lies beyond this.
    let factor = spread
        .powi(7)
        .clamp(LEAST_FACTOR as f64, MOST_FACTOR as f64);
    time as f64 >= usual as f64 * factor
}
