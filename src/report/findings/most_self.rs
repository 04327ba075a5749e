//! In a program that computes, the span with the most Self over all its paths.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Finding, FindingKind,
    survey::{LEAST_COST, Survey, reaches, sum, waits},
    typical,
    words::{Words, percent},
};
use crate::{
    profile::{Nanos, Row},
    report::{latency::takes_share, workload},
    text::units::count,
};

/// The least percentage of all Self.
const LEAST_SHARE: Nanos = 15;
/// Among fewer spans, the table says it at a glance.
const FEWEST_SPANS: usize = 5;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    finding(survey, words).into_iter().collect()
}

fn finding<'a>(survey: &Survey<'a>, words: Words) -> Option<Finding<'a>> {
    let profile = survey.profile;
    // Requests wait, and Self is a small part of what they cost.
    if profile
        .rows()
        .any(|row| survey.is_request(row) && waits(row))
    {
        return None;
    }
    let mut spans = BTreeMap::<_, Vec<Row>>::new();
    for row in profile.rows().filter(|&row| takes_share(row)) {
        spans.entry(span_of(row)).or_default().push(row);
    }
    let (all_self, number) = (self_of(profile.rows()), spans.len());
    let mut ranked: Vec<_> = spans.into_values().collect();
    ranked.sort_by_cached_key(|rows| Reverse(self_of(rows.iter().copied())));
    // Each thread may wait in one span, but hardly in so many different ones.
    let mut leaders = ranked.iter().take(FEWEST_SPANS);
    let rows = leaders.find(|rows| !may_only_wait(largest(rows)))?;

    let cost = self_of(rows.iter().copied());
    let stands_out = reaches(cost.saturating_mul(number as Nanos), 150, all_self);
    if number < FEWEST_SPANS
        || all_self < LEAST_COST
        || !reaches(cost, LEAST_SHARE, all_self)
        || !stands_out
    {
        return None;
    }
    let callers: BTreeSet<_> = rows.iter().filter_map(Row::parent).map(span_of).collect();
    // Under one caller, the typical cost says more of the same.
    if callers.len() <= 1 && !typical::find(survey, words).is_empty() {
        return None;
    }
    let calls = rows.iter().map(Row::calls).fold(0, u64::saturating_add);
    let sentence = words.sentence(|words| {
        let spread = match (callers.len(), calls) {
            (0 | 1, 0 | 1) => String::new(),
            (0 | 1, _) => format!(", in {} calls", count(calls)),
            (callers, _) => format!(", under {} callers", count(callers as u64)),
        };
        let (name, share) = (words.bare_name(rows[0]), percent(cost, all_self));
        format!("{name} has {share} of all Self{spread}.")
    });
    let finding = Finding::on(largest(rows), FindingKind::MostSelf, cost, sentence);
    Some(Finding {
        hint: (callers.len() > 1).then(|| "See view=callers.".to_owned()),
        ..finding
    })
}

fn span_of(row: Row<'_>) -> (&str, &str) {
    (row.name(), row.target())
}

fn self_of<'a>(rows: impl Iterator<Item = Row<'a>>) -> Nanos {
    sum(rows.map(|row| row.figures().self_time))
}

/// There is at least one.
fn largest<'a>(rows: &[Row<'a>]) -> Row<'a> {
    let by_self = rows.iter().min_by_key(|row| Reverse(row.self_time()));
    *by_self.unwrap_or(&rows[0])
}

/// Whether its Self may be a thread's wait for others, as in a `join`.
fn may_only_wait(row: Row) -> bool {
    let mut threads = row.figures().shares.iter().map(|share| share.thread);
    let split = row.figures().split;
    let ran_alone = split.own_latency.saturating_sub(split.own_waiting);
    let ran_beside_workers = row.children().any(|child| child.is_detached())
        && !reaches(ran_alone, 50, row.figures().self_time);
    ran_beside_workers
        || threads
            .any(|thread| workload::waited_in(row.profile(), thread, &[row.index()]).is_some())
}
