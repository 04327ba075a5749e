//! A request's calls in classes by latency, side by side, for `view=tail`, the page and the findings.

mod classes;
mod lines;

use std::cmp::Reverse;

pub(crate) use classes::{Class, classes, succeeded, usual_latency};
pub(crate) use lines::{Line, lines};

use super::{focus, options::ReportOptions, view::View};
use crate::profile::{Profile, Row};

/// The requests to show, the one with the most latency first, and how many more have bands.
///
/// A focus picks the requests that match it, or else those that call a row which does.
pub(crate) fn rows_to_show<'a>(
    profile: &'a Profile,
    options: &ReportOptions,
) -> (Vec<Row<'a>>, usize) {
    let mut rows: Vec<Row> = (profile.rows().filter(|row| !row.cohorts().is_empty())).collect();
    if let Some(wanted) = options.focus.as_deref() {
        let matches = |row: Row| focus::matches(row, wanted);
        if rows.iter().copied().any(matches) {
            rows.retain(|&row| matches(row));
        } else {
            rows.retain(|&row| row.descendants().chain(row.ancestors()).any(matches));
        }
    }
    rows.sort_by_key(|row| Reverse(row.latency().finished.sum()));
    let most = options.rows.unwrap_or(View::Tail.outline().rows);
    let others = rows.len().saturating_sub(most);
    rows.truncate(most);
    (rows, others)
}
