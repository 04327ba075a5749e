//! From all that the rules have found to the few that are shown, in order.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use super::{Finding, FindingKind, words::Words};
use crate::profile::{Nanos, RowKey};

const MOST_FINDINGS: usize = 6;
const MOST_OF_A_KIND: usize = 3;
/// What is found in the requests' own rows may have a different cause in each, unless in so many.
const ROUTES_FOR_ONE_CAUSE: usize = 3;

pub(super) fn select(mut found: Vec<Finding<'_>>, words: Words) -> Vec<Finding<'_>> {
    drop_restated(&mut found);
    drop_symptoms(&mut found);
    let mut found = merge_routes(found, words);
    found.sort_by_key(order);

    // Each kind has its turn before any has a second, or six busy routes would hide all else.
    let mut seen = HashMap::<FindingKind, usize>::new();
    let mut ranked = Vec::new();
    for finding in found {
        let earlier = seen.entry(finding.kind).or_default();
        if *earlier < MOST_OF_A_KIND {
            ranked.push((*earlier, finding));
        }
        *earlier += 1;
    }
    ranked.sort_by_key(|(earlier, finding)| (!finding.kind.is_trouble(), *earlier));
    ranked.truncate(MOST_FINDINGS);

    let mut chosen: Vec<_> = ranked.into_iter().map(|(_, finding)| finding).collect();
    chosen.sort_by_key(order);
    for finding in &mut chosen {
        if let Some(hint) = finding.hint.take() {
            words.append_if_it_fits(&mut finding.sentence, &hint);
        }
    }
    chosen
}

/// A cause can be that of all else. Failures take little time, and matter most. A slow class adds up to little beside what all calls cost.
fn order(finding: &Finding) -> impl Ord + use<> {
    let tier = match finding.kind {
        _ if finding.is_cause() => 0,
        FindingKind::Failures => 1,
        FindingKind::SlowClass => 2,
        kind if kind.is_trouble() => 3,
        _ => 4,
    };
    (tier, Reverse(finding.cost))
}

/// Drops a finding on a row's time as a whole, where another says more of half of that time.
fn drop_restated(found: &mut Vec<Finding>) {
    use FindingKind::{
        LongPoll, MostSelf, Outlier, OwnWaiting, Repetition, SlowClass, StartUp, TypicalCost,
    };
    let costs_of = |kinds: &[FindingKind]| {
        let mut costs = HashMap::<usize, Nanos>::new();
        for finding in found.iter().filter(|it| kinds.contains(&it.kind)) {
            if let Some(row) = finding.row {
                let cost = costs.entry(row.index()).or_default();
                *cost = cost.saturating_add(finding.cost);
            }
        }
        costs
    };
    let in_slow_calls = costs_of(&[SlowClass, StartUp, Outlier]);
    let (in_classes, in_loops) = (costs_of(&[SlowClass, StartUp]), costs_of(&[Repetition]));
    let in_polls = costs_of(&[LongPoll]);
    found.retain(|finding| {
        let Some(row) = finding.row else { return true };
        let explains = |costs: &HashMap<usize, Nanos>, index, part| {
            costs
                .get(&index)
                .is_some_and(|&cost| cost >= finding.cost / 10 * part)
        };
        !match finding.kind {
            OwnWaiting => {
                explains(&in_slow_calls, row.index(), 5)
                    || row
                        .children()
                        .any(|it| it.is_query() && explains(&in_loops, it.index(), 5))
            }
            TypicalCost => row.upwards().any(|it| {
                explains(&in_classes, it.index(), 5) || explains(&in_loops, it.index(), 5)
            }),
            MostSelf => explains(&in_polls, row.index(), 9),
            _ => false,
        }
    });
}

/// Drops a finding on time that a cause of waits explains half of, or on the long polls of a blocker.
fn drop_symptoms(found: &mut Vec<Finding>) {
    let (mut explained, mut blockers) = (BTreeMap::<usize, Nanos>::new(), BTreeSet::new());
    for cause in found.iter().filter(|it| it.is_cause()) {
        for &(row, cost) in &cause.explains {
            let sum = explained.entry(row).or_default();
            *sum = sum.saturating_add(cost);
        }
        if cause.kind == FindingKind::LongPoll {
            blockers.extend(cause.row.map(|row| row.key().clone()));
        }
    }
    found.retain(|finding| {
        let Some(row) = finding.row.filter(|_| !finding.is_cause()) else {
            return true;
        };
        match finding.kind {
            FindingKind::Failures | FindingKind::Cancellations => true,
            FindingKind::LongPoll => !blockers.contains(row.key()),
            _ => explained
                .get(&row.index())
                .is_none_or(|&cost| cost < finding.cost / 2),
        }
    });
}

/// One cause on many routes is one finding, with the figures of the route that it costs most.
fn merge_routes(mut found: Vec<Finding<'_>>, words: Words) -> Vec<Finding<'_>> {
    // A class speaks for the single calls of other routes.
    found.sort_by_key(|finding| (finding.kind == FindingKind::Outlier, Reverse(finding.cost)));
    let (mut groups, mut positions) = (Vec::<Vec<Finding>>::new(), HashMap::new());
    for finding in found {
        let position = match cause_of(&finding) {
            Some(cause) => *positions.entry(cause).or_insert(groups.len()),
            None => groups.len(),
        };
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(finding);
    }
    let merged = groups.into_iter().flat_map(|group| merge(group, words));
    merged.collect()
}

/// What findings have in common if they may be merged.
fn cause_of(finding: &Finding) -> Option<(FindingKind, RowKey)> {
    let (row, _) = finding
        .row
        .zip(finding.request)
        .filter(|_| !finding.is_cause())?;
    let kind = match finding.kind {
        FindingKind::Outlier => FindingKind::SlowClass,
        other => other,
    };
    let key = if finding.is_on_request() {
        row.key().bare()
    } else {
        row.key().clone()
    };
    Some((kind, key))
}

/// The first takes in those of other requests.
fn merge(mut group: Vec<Finding<'_>>, words: Words) -> Vec<Finding<'_>> {
    let request_of = |finding: &Finding| finding.request.map(|request| request.index());
    let (own, requests) = (request_of(&group[0]), group.iter().map(request_of));
    let requests = requests.collect::<BTreeSet<_>>().len();
    if requests == 1 || group[0].is_on_request() && requests < ROUTES_FOR_ONE_CAUSE {
        return group;
    }
    let others: Vec<_> = group.extract_if(.., |it| request_of(it) != own).collect();
    let first = &mut group[0];
    first.cost = others
        .iter()
        .map(|it| it.cost)
        .fold(first.cost, Nanos::saturating_add);
    let only_other = others[0].request.filter(|_| requests == 2);
    words.append_likewise(&mut first.sentence, only_other, requests - 1);
    group
}
