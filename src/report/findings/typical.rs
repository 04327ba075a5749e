//! The typical cost: the end of the chain of largest shares.

use std::cmp::Reverse;

use super::{
    Finding, FindingKind,
    survey::{CALLS_FOR_USUAL, Survey, awaited, critical, median, overhang, reaches, sum},
    waiting,
    words::{Words, each, percent},
};
use crate::{
    profile::{Nanos, Row},
    text::units::count,
};

/// The least percentage of the root's latency.
const LEAST_SHARE: Nanos = 25;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let roots = survey.suspects().filter(|&row| survey.is_root(row));
    let found = roots.filter_map(|root| {
        let next = |&row: &Row<'a>| next_in_chain(survey, root, row);
        let end = std::iter::successors(next(&root), next).last()?;
        let (cost, whole) = (survey.weight(end), awaited(root));
        // A handler that is all of its request adds nothing to the finding on its waiting.
        let is_said = reaches(cost, 90, whole) && waiting::cost(survey, end).is_some();
        (survey.matters(cost) && !is_said && !is_wrapper(root, end)).then(|| {
            let sentence = words.sentence(|words| {
                format!(
                    "{} takes {} of {}'s latency ({}).",
                    words.name_beneath(root, end),
                    percent(cost, whole),
                    words.name(root),
                    evidence(survey, root, end, words),
                )
            });
            Finding::on(end, FindingKind::TypicalCost, cost, sentence).of(root)
        })
    });
    found.collect()
}

/// Whether `root` only passes its work on to `end`, which says nothing of where the time goes.
fn is_wrapper(root: Row, end: Row) -> bool {
    let mut above = end.ancestors().take(end.depth() - root.depth());
    above.all(|row| row.children().count() == 1)
        && end.calls() == root.calls()
        && reaches(end.figures().time, 90, awaited(root))
}

fn next_in_chain<'a>(survey: &Survey, root: Row, row: Row<'a>) -> Option<Row<'a>> {
    // A lingering child takes the shares of the siblings that it overlaps.
    let lingering = row.children().filter(|&child| survey.lingers(child));
    if reaches(sum(lingering.map(critical)), 10, awaited(row)) {
        return None;
    }
    let share = |child| usual_share(root, child);
    let children = row
        .children()
        .filter(|&child| survey.is_suspect(child) && !survey.is_in_doubt(child));
    let largest = children.min_by_key(|&child| Reverse(share(child)))?;
    let split = row.figures().split;
    let own_work = split.own_latency.saturating_sub(split.own_waiting);
    let weight = survey.weight_of(share(largest), row);
    (share(largest) > own_work && reaches(weight, LEAST_SHARE, awaited(root))).then_some(largest)
}

/// A row's share without its outliers: one stuck query does not make queries the typical cost.
fn usual_share(root: Row, row: Row) -> Nanos {
    if root.calls() < CALLS_FOR_USUAL {
        return critical(row);
    }
    let p90 = row.latency().quantile(0.9).as_nanos();
    critical(row).min(p90.saturating_mul(row.calls().into()))
}

fn evidence(survey: &Survey, root: Row, end: Row, words: Words) -> String {
    let is_stretched = reaches(overhang(end), 10, awaited(end));
    if end.calls() == 1 || end.is_recursive() || is_stretched {
        return format!("{} in all", words.duration(survey.weight(end)));
    }
    let mut usual = format!("p50 {}", words.duration(median(end)));
    // The median alone would not account for the share.
    let mean = end.latency().mean().as_nanos();
    if mean / 2 >= median(end) {
        usual += &format!(", mean {}", words.duration(mean));
    }
    match (each(end.calls(), root.calls()), root.calls()) {
        (1, _) => usual,
        (0, _) | (_, 1) => format!("{} calls, {usual}", count(end.calls())),
        (calls, _) => {
            let root = words.bare_name(root);
            format!("{} calls per {root}, {usual}", count(calls))
        }
    }
}
