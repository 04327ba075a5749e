//! Which rows' latencies mean something, and how much of whose latency each row takes.
//!
//! A span that is kept and entered again, an idle connection and a worker's loop all leave the
//! figures of one long await. Such a row *lingers*, and is never blamed. A *root* is a row that does
//! not, with only lingering rows above it: a request, a job, or a whole synchronous program.

use super::{entries, joins, streams};
use crate::{
    profile::{Nanos, Profile, Row, scaled},
    report::latency::{takes_share, unexplained_waiting},
};

pub(super) const MILLISECOND: Nanos = 1_000_000;
/// No finding is about less time than this, over all calls.
pub(super) const LEAST_COST: Nanos = 50 * MILLISECOND;
/// Fewer calls than this, with no parent that awaits them, may be spans that were kept.
pub(super) const FEWEST_CALLS: u64 = 5;
/// From this many calls on, a row has a usual latency.
pub(super) const CALLS_FOR_USUAL: u64 = 10;
/// What waits for longer than this is taken to be idle, not late.
pub(super) const LONGEST_WAIT: Nanos = 10_000 * MILLISECOND;
/// Less than this in a call is what waking a task can take.
pub(super) const LEAST_WAIT: Nanos = MILLISECOND;
/// Own waiting is notable from this percentage of a row's latency.
const NOTABLE_WAITING: Nanos = 33;
/// From this many calls of one child per call, a span is taken to loop.
const MANY_CHILD_CALLS: u64 = 3;

pub(super) struct Survey<'a> {
    pub(super) profile: &'a Profile,
    facts: Vec<Facts>,
    /// The latency of all roots, without streams.
    all_roots: Nanos,
    is_busy: bool,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    lingers: bool,
    root: Option<usize>,
    weight: Nanos,
    /// Whether its share may not be what its parent waited for. It then weighs nothing.
    is_in_doubt: bool,
    /// For a root, the latency of those calls that may be streams.
    in_streams: Nanos,
}

impl<'a> Survey<'a> {
    pub(super) fn of(profile: &'a Profile) -> Self {
        let mut survey = Self {
            profile,
            facts: vec![Facts::default(); profile.rows().len()],
            all_roots: 0,
            is_busy: entries::is_busy(profile),
        };
        for row in profile.rows().rev() {
            survey.facts[row.index()].lingers = survey.looks_lingering(row);
        }
        if profile.run().measured.split {
            profile.rows().for_each(|row| survey.weigh(row));
        }
        survey
    }

    /// The program's own spans, less those that linger.
    pub(super) fn suspects(&self) -> impl Iterator<Item = Row<'a>> {
        self.profile.rows().filter(|&row| self.is_suspect(row))
    }

    pub(super) fn is_suspect(&self, row: Row) -> bool {
        takes_share(row) && row.calls() > 0 && !self.lingers(row)
    }

    pub(super) fn lingers(&self, row: Row) -> bool {
        self.facts[row.index()].lingers
    }

    pub(super) fn is_in_doubt(&self, row: Row) -> bool {
        self.facts[row.index()].is_in_doubt
    }

    /// Whether streams may account for a quarter or more of `time`, a part of the row's latency.
    pub(super) fn may_be_streams(&self, time: Nanos, row: Row) -> bool {
        reaches(self.facts[row.index()].in_streams, 25, time)
    }

    /// `None` for a row that lingers, and in a profile without the split.
    pub(super) fn root(&self, row: Row) -> Option<Row<'a>> {
        Some(self.profile.row(self.facts[row.index()].root?))
    }

    pub(super) fn is_root(&self, row: Row) -> bool {
        self.facts[row.index()].root == Some(row.index())
    }

    /// A root, or without the split a top-level row that does not linger.
    pub(super) fn is_request(&self, row: Row) -> bool {
        if self.profile.run().measured.split {
            self.is_root(row)
        } else {
            row.parent().is_none() && self.is_suspect(row)
        }
    }

    /// How much of its root's latency is spent in the row.
    pub(super) fn weight(&self, row: Row) -> Nanos {
        self.facts[row.index()].weight
    }

    /// How much of its root's latency is spent in `part` of the row's.
    pub(super) fn weight_of(&self, part: Nanos, row: Row) -> Nanos {
        scaled(self.weight(row), part, awaited(row))
    }

    /// Whether a sum of latencies is worth a finding, by itself and beside all others.
    pub(super) fn matters(&self, cost: Nanos) -> bool {
        cost >= LEAST_COST && reaches(cost, 1, self.all_roots)
    }

    pub(super) fn has_notable_waiting(&self, row: Row) -> bool {
        if self.profile.run().measured.split {
            reaches(unexplained_waiting(row), NOTABLE_WAITING, awaited(row))
        } else {
            let figures = row.figures();
            reaches(figures.waiting, NOTABLE_WAITING, figures.elapsed())
        }
    }

    /// Whether the row's own waiting may be the gaps between a short connection's requests.
    pub(super) fn may_idle(&self, row: Row) -> bool {
        self.is_root(row) && loops(row) && row.route().is_none()
    }

    /// Whether the row may be a connection that serves several requests and idles in between.
    pub(super) fn may_be_connection(&self, row: Row) -> bool {
        self.may_idle(row) && self.has_notable_waiting(row)
    }

    /// Whether most calls take most of the run, or are very long, or have not ended.
    pub(super) fn is_long_lived(&self, row: Row) -> bool {
        let (median, latency) = (median(row), row.latency());
        reaches(median, 75, self.profile.run().total)
            || median > LONGEST_WAIT
            || latency.provisional.count() > latency.finished.count()
    }

    /// The children have been judged.
    fn looks_lingering(&self, row: Row) -> bool {
        if !waits(row) {
            return false;
        }
        let lingering = row.children().filter(|&child| self.lingers(child));
        if waits_while_parent_runs(row) || reaches(sum(lingering.map(critical)), 50, awaited(row)) {
            return true;
        }
        if !self.has_notable_waiting(row) {
            return loops(row) && self.is_long_lived(row);
        }
        let (median, total) = (median(row), self.profile.run().total);
        self.is_long_lived(row)
            || entries::is_kept(row, self.is_busy)
            || row.calls() < FEWEST_CALLS && enclosing(row).is_none()
            || loops(row) && (median >= 1_000 * MILLISECOND || reaches(median, 10, total))
    }

    /// Whether the row is the await in which a lingering parent idles, as for its next event.
    fn names_idle_time(&self, row: Row) -> bool {
        let idles_here =
            |parent| self.lingers(parent) && reaches(critical(row), 50, awaited(parent));
        waits(row) && row.children().next().is_none() && row.parent().is_some_and(idles_here)
    }

    /// The parent has been weighed.
    fn weigh(&mut self, row: Row) {
        self.facts[row.index()].lingers |= self.names_idle_time(row);
        if !self.is_suspect(row) {
            return;
        }
        let above = row.parent().and_then(|parent| {
            let root = self.facts[parent.index()].root?;
            let share = if self.is_in_doubt(row) {
                0
            } else {
                critical(row)
            };
            Some((root, self.weight_of(share, parent)))
        });
        let (root, weight) = above.unwrap_or((row.index(), awaited(row)));
        if above.is_none() {
            let in_streams = streams::latency_in(row);
            self.facts[row.index()].in_streams = in_streams;
            self.all_roots = self
                .all_roots
                .saturating_add(weight.saturating_sub(in_streams));
        }
        self.facts[row.index()].root = Some(root);
        self.facts[row.index()].weight = weight;
        if weight > 0 {
            self.doubt_children(row);
        }
    }

    fn doubt_children(&mut self, row: Row) {
        for child in joins::rows_in_doubt(row) {
            self.facts[child.index()].is_in_doubt = true;
        }
        for child in row.children() {
            if self.may_be_streams(critical(child), row) && !streams::fits_short_calls(child, row) {
                self.facts[child.index()].is_in_doubt = true;
            }
        }
    }
}

/// Whether `part` is something, and at least `percent` of `whole`.
pub(super) fn reaches(part: Nanos, percent: Nanos, whole: Nanos) -> bool {
    part > 0 && part.saturating_mul(100) >= whole.saturating_mul(percent)
}

pub(super) fn sum(times: impl Iterator<Item = Nanos>) -> Nanos {
    times.fold(0, Nanos::saturating_add)
}

pub(super) fn per_call(time: Nanos, row: Row) -> Nanos {
    time / Nanos::from(row.calls().max(1))
}

pub(super) fn awaited(row: Row) -> Nanos {
    row.figures().split.awaited
}

pub(super) fn critical(row: Row) -> Nanos {
    row.figures().split.critical
}

pub(super) fn median(row: Row) -> Nanos {
    row.latency().quantile(0.5).as_nanos()
}

/// The part of the row's latency that lies after its calls' awaited parts.
pub(super) fn overhang(row: Row) -> Nanos {
    // A folded row's latencies include the inner calls, and so count some time twice.
    if row.is_recursive() {
        return 0;
    }
    (row.latency().sum().as_nanos()).saturating_sub(awaited(row))
}

pub(super) fn waits(row: Row) -> bool {
    reaches(row.figures().waiting, 10, row.figures().elapsed())
}

/// The parent, if most of the row's Time is part of the parent's.
pub(super) fn enclosing(row: Row<'_>) -> Option<Row<'_>> {
    let figures = row.figures();
    // An old file says that a row was detached, but not for how long.
    let is_mostly_detached = figures.detached
        && (figures.detached_time == 0 || figures.detached_time > figures.time / 2);
    row.parent().filter(|_| !is_mostly_detached)
}

fn loops(row: Row) -> bool {
    (row.children()).any(|child| child.calls() / MANY_CHILD_CALLS >= row.calls().max(1))
}

/// An await suspends the parent too. If that runs on, the span was only put aside.
fn waits_while_parent_runs(row: Row) -> bool {
    enclosing(row).is_some_and(|parent| {
        // Calls may wait side by side, so the parent need only cover one of them.
        let side_by_side = row.calls().div_ceil(parent.calls().max(1)).max(1);
        parent.figures().waiting < row.figures().waiting / Nanos::from(side_by_side) / 2
    })
}
