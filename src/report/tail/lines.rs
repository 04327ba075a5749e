//! Which rows are worth a line where several groups of calls are compared.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use crate::{
    profile::{Breakdown, Cause, Nanos, Row, scaled},
    report::{causes::NamedCause, context::name_of, latency::takes_share, subline::Subline},
    text::Medium,
};

/// A line needs so many thousandths of some group's latency.
const LEAST_SHARE: Nanos = 10;
/// A parent's own waiting, or a cause, needs more, as in the tree.
const LEAST_WAITING: Nanos = 50;
/// For each group.
const MOST_CAUSES: usize = 3;

#[derive(Clone, Copy)]
pub(crate) enum Line<'a> {
    /// A row with all beneath it.
    Row(Row<'a>),
    /// A row's own waiting.
    Waiting(Row<'a>),
    /// What a limit kept from being assigned to a row.
    Unassigned,
    /// A cause of waits, in whichever rows.
    Cause(NamedCause<'a>),
}

impl<'a> Line<'a> {
    /// It is not yet escaped.
    pub(crate) fn name(self, medium: Medium) -> String {
        match self {
            Self::Row(row) => name_of(row, medium).into_owned(),
            Self::Waiting(_) => Subline::Waiting.name(medium),
            Self::Unassigned => "(not recorded)".to_owned(),
            Self::Cause(named) => Subline::Cause(named).name(medium),
        }
    }

    /// How many levels it stands beneath `request`.
    pub(crate) fn depth(self, request: Row) -> usize {
        match self {
            Self::Row(row) => row.depth() - request.depth(),
            Self::Waiting(row) => row.depth() - request.depth() + 1,
            Self::Unassigned => 1,
            Self::Cause(_) => 0,
        }
    }

    /// The sum over the group's calls, or `None` if they never came here.
    pub(crate) fn time(self, group: &Breakdown<'a>) -> Option<Nanos> {
        match self {
            Self::Row(row) => {
                let part = group.part(row);
                (part.calls > 0 || part.critical > 0).then_some(part.critical)
            }
            Self::Waiting(row) => Some(group.part(row).waiting).filter(|&time| time > 0),
            Self::Unassigned => Some(group.unassigned()).filter(|&time| time > 0),
            Self::Cause(named) => Some(named.time_among(group)).filter(|&time| time > 0),
        }
    }
}

/// Depth first, for the `most` rows with the largest shares in any of the groups, which are of one request.
pub(crate) fn lines<'a>(groups: &[&Breakdown<'a>], most: usize) -> Vec<Line<'a>> {
    let Some(request) = groups.first().map(|group| group.request) else {
        return Vec::new();
    };
    let mut shares = BTreeMap::<usize, Nanos>::new();
    for group in groups {
        for part in group.parts().skip(1) {
            let share = shares.entry(part.row.index()).or_default();
            *share = scaled(1_000, part.critical, group.latency).max(*share);
        }
    }
    // The sort is stable, and a parent has no less than its child, so none is shown without its parent.
    let mut ranked: Vec<_> = shares
        .into_iter()
        .filter(|&(_, share)| share >= LEAST_SHARE)
        .collect();
    ranked.sort_by_key(|&(_, share)| Reverse(share));
    ranked.truncate(most);
    ranked.sort_unstable();

    let reaches = |line: Line<'a>, least| {
        let share =
            |group: &Breakdown<'a>| scaled(1_000, line.time(group).unwrap_or(0), group.latency);
        groups
            .iter()
            .any(|group| share(group) >= least)
            .then_some(line)
    };
    let mut lines = Vec::from_iter(reaches(Line::Waiting(request), LEAST_WAITING));
    for (index, _) in ranked {
        let row = request.profile().row(index);
        lines.push(Line::Row(row));
        if row.children().any(takes_share) {
            lines.extend(reaches(Line::Waiting(row), LEAST_WAITING));
        }
    }
    lines.extend(reaches(Line::Unassigned, LEAST_SHARE));

    // That a query waits for its I/O goes without saying.
    let causes = groups.iter().flat_map(|group| {
        let waits = group
            .waits
            .iter()
            .filter(|wait| wait.cause != Cause::External);
        waits.take(MOST_CAUSES).map(NamedCause::in_band)
    });
    let causes = BTreeSet::from_iter(causes).into_iter();
    lines.extend(causes.filter_map(|named| reaches(Line::Cause(named), LEAST_WAITING)));
    lines
}
