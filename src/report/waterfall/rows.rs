//! Whose slowest calls `view=slowest` shows.

use std::cmp::Reverse;

use crate::{
    profile::{Profile, Row},
    report::{focus, options::ReportOptions, view::View},
};

/// So many of the rows that match a focus are shown, unless `rows` says otherwise.
const ROWS_IN_FOCUS: usize = 10;

/// The rows to show, and how many more have kept calls.
///
/// Without a focus these are the outermost rows, since their trees hold the calls of the others.
/// Those with children come first, and then those with the slowest call.
pub(crate) fn rows_to_show<'a>(
    profile: &'a Profile,
    options: &ReportOptions,
) -> (Vec<Row<'a>>, usize) {
    let wanted = options.focus.as_deref();
    // By row: the most calls that any ancestor has.
    let mut calls_above: Vec<u64> = Vec::with_capacity(profile.rows().len());
    let mut ranked = Vec::new();
    for row in profile.rows() {
        let above = (row.parent()).map_or(0, |it| it.calls().max(calls_above[it.index()]));
        calls_above.push(above);
        if let Some(slowest) = row.slowest().next()
            && wanted.is_none_or(|wanted| focus::matches(row, wanted))
        {
            // The requests under one `main` are what its tree can't tell apart.
            let is_outermost = above == 0 || above == 1 && row.calls() > 1;
            let rank = match wanted {
                Some(_) => (true, true),
                None => (is_outermost, row.descendants().len() > 0),
            };
            ranked.push((rank, slowest.latency(), row));
        }
    }
    ranked.sort_by_key(|&(rank, latency, _)| Reverse((rank, latency)));
    let outermost = ranked.partition_point(|&((is_outermost, _), ..)| is_outermost);
    let most = options.rows.unwrap_or(match wanted {
        Some(_) => ROWS_IN_FOCUS,
        None => outermost.clamp(1, View::Slowest.outline().rows),
    });
    let others = ranked.len().saturating_sub(most);
    (
        ranked.into_iter().take(most).map(|(.., row)| row).collect(),
        others,
    )
}
