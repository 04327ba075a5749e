//! Footnotes on what a table can't show: the time outside it, and the fields that it could name.

use std::collections::HashSet;

use super::{latency, note::Note, value::Scale};
use crate::{
    profile::{Nanos, Profile, Row, RowKind, Run},
    text::{Medium, units},
};

const MILLISECOND: u64 = 1_000_000;
const MOST_SPANS: usize = 6;
const MOST_FIELDS: usize = 8;

/// The time during which no thread had a span entered, and whether that is exact.
///
/// Which threads' entries overlapped is not recorded. Counting them as if none did gives a figure
/// that is exact for one thread, and never too high.
pub(super) fn time_outside(profile: &Profile) -> (Nanos, bool) {
    let run = profile.run();
    // What `Handle::record` adds was spent in no entry, but may well have been part of the run.
    let is_recorded = |row: Row| row.kind() == RowKind::Span && !latency::takes_share(row);
    let selves = profile.rows().map(|row| row.figures().self_time);
    let outside = selves.fold(run.total, Nanos::saturating_sub);
    let threads = run.threads.iter().filter(|thread| thread.busy > 0);
    let is_exact = threads.map(|thread| thread.count).eq([1]) && !profile.rows().any(is_recorded);
    (outside, is_exact)
}

/// The note on [`time_outside`], if that is a twentieth of Total.
pub(crate) fn outside_spans(profile: &Profile, medium: Medium) -> Option<Note> {
    let ((outside, is_exact), run) = (time_outside(profile), profile.run());
    (outside >= (run.total / 20).max(MILLISECOND.into())).then(|| {
        Note::on_outside(format!(
            "Outside every span: {}{} ({} of Total), when no thread had a span entered",
            if is_exact { "" } else { "at least " },
            medium.plain(units::duration(outside)),
            units::percent(outside, run.total),
        ))
    })
}

/// Whether it would help to know which of the row's calls were the slow ones.
pub(crate) fn has_calls_to_tell_apart(row: Row, scale: &Scale) -> bool {
    row.slowest().next().is_some_and(|slowest| {
        slowest.node().latency >= MILLISECOND && (row.calls() > 1 || scale.has_latency)
    })
}

/// The fields that the setting `capture` could name in `rows` and their ancestors.
pub(crate) fn capturable<'a>(
    rows: impl Iterator<Item = Row<'a>>,
    run: &Run,
    medium: Medium,
) -> Vec<Note> {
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
        return Vec::new();
    }
    let listed = spans.iter().take(MOST_SPANS).map(describe).collect();
    Note::on_capturable(&with_rest(listed, spans.len(), medium).join("; "), medium)
}

fn with_rest(mut listed: Vec<String>, all: usize, medium: Medium) -> Vec<String> {
    listed.extend((all > listed.len()).then(|| medium.ellipsis().to_owned()));
    listed
}
