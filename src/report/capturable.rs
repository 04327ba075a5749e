//! The footnote on the fields that could name a slow call.

use std::collections::HashSet;

use super::{note::Note, value::Scale};
use crate::{
    profile::{Row, Run},
    text::Medium,
};

const MILLISECOND: u64 = 1_000_000;
const MOST_SPANS: usize = 6;
const MOST_FIELDS: usize = 8;

/// Whether it would help to know which of the row's calls were the slow ones.
pub(crate) fn has_calls_to_tell_apart(row: Row, scale: &Scale) -> bool {
    row.slowest().next().is_some_and(|slowest| {
        slowest.node().latency >= MILLISECOND && (row.calls() > 1 || scale.has_latency)
    })
}

/// The note on these [`fields`].
pub(crate) fn notes<'a>(
    rows: impl Iterator<Item = Row<'a>>,
    run: &Run,
    medium: Medium,
) -> Vec<Note> {
    fields(rows, run, medium).map_or_else(Vec::new, |fields| Note::on_capturable(&fields, medium))
}

/// The fields that the setting `capture` could name in `rows` and their ancestors, as in
/// `request has id, path; query has table`.
pub(crate) fn fields<'a>(
    rows: impl Iterator<Item = Row<'a>>,
    run: &Run,
    medium: Medium,
) -> Option<String> {
    let (mut met, mut named, mut spans) = (HashSet::new(), HashSet::new(), Vec::new());
    for row in rows {
        let upwards = row.upwards();
        let new: Vec<Row> = upwards.take_while(|row| met.insert(row.index())).collect();
        for row in new.into_iter().rev().filter(|row| named.insert(row.name())) {
            // A label is in the row's name already.
            let fields: Vec<&String> = (run.capturable.get(row.name()).into_iter().flatten())
                .filter(|&field| row.labels().all(|(label, _)| label != field))
                .collect();
            if !fields.is_empty() {
                spans.push((row.name(), fields));
            }
        }
    }
    let describe = |(span, fields): &(&str, Vec<&String>)| {
        let listed = medium.mention(fields.iter().take(MOST_FIELDS));
        let fields = with_rest(listed, fields.len(), medium).join(", ");
        format!("{} has {fields}", medium.mention([span]).concat())
    };
    if spans.is_empty() {
        return None;
    }
    let listed = spans.iter().take(MOST_SPANS).map(describe).collect();
    Some(with_rest(listed, spans.len(), medium).join("; "))
}

fn with_rest(mut listed: Vec<String>, all: usize, medium: Medium) -> Vec<String> {
    listed.extend((all > listed.len()).then(|| medium.ellipsis().to_owned()));
    listed
}
