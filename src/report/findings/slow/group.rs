//! A request's slow calls, in one group for each cause.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    LEAST_FACTOR,
    cause::{Calls, Cause, Comparison, How},
};
use crate::{
    profile::{BandIndex, Breakdown, Call, Cohort, Nanos, Row, scaled},
    report::{
        findings::survey::{LEAST_COST, LEAST_WAIT, Survey, reaches, sum},
        tail::{Class, usual_latency},
    },
};

/// A class has this many calls, and one in [`RAREST_CLASS`] of all.
const FEWEST_IN_CLASS: u64 = 3;
const RAREST_CLASS: u64 = 200;
/// The least percentage of the request's latency that a class adds.
const LEAST_SHARE: Nanos = 1;
/// The percentage of the calls from which a branch is common.
const COMMON_BRANCH: Nanos = 20;
/// Calls that are this many times as slow as the others with their cause stand apart from them.
const EXTREME_FACTOR: Nanos = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pattern {
    /// They came before any other call.
    First,
    /// They came before the usual calls, or within the first hundredth of their time.
    Early,
    Class,
    Few,
}

pub(super) struct Group<'a> {
    pub(super) pattern: Pattern,
    pub(super) cause: Cause<'a>,
    pub(super) cohorts: Vec<&'a Cohort>,
    pub(super) sums: Breakdown<'a>,
    /// The request's usual latency.
    pub(super) usual: Nanos,
    /// The calls in all the request's bands.
    pub(super) among: u64,
    /// Over all its calls.
    pub(super) lost: Nanos,
}

impl Group<'_> {
    pub(super) fn may_hold(&self, call: Call) -> bool {
        let node = call.node();
        let holds = |cohort: &&Cohort| {
            cohort.key.band == BandIndex::of(node.latency)
                && (cohort.first_start..=cohort.last_start).contains(&node.start)
                && cohort.key.main_row == main_row(call).map(|row| row.index())
        };
        !call.is_open() && self.cohorts.iter().any(holds)
    }
}

/// As in a cohort's key.
fn main_row(call: Call<'_>) -> Option<Row<'_>> {
    let mut own = BTreeMap::<usize, (Row, Nanos)>::new();
    let mut pending = vec![(call, call.latency().as_nanos())];
    while let Some((call, mut left)) = pending.pop() {
        let share = left;
        for child in call.children() {
            let whole = call.latency().as_nanos();
            let taken = scaled(child.critical().as_nanos(), share, whole).min(left);
            left -= taken;
            pending.push((child, taken));
        }
        own.entry(call.row().index()).or_insert((call.row(), 0)).1 += left;
    }
    let half = call.latency().as_nanos() / 2;
    own.into_values()
        .find(|&(_, time)| time > half)
        .map(|(row, _)| row)
}

pub(super) fn all<'a>(survey: &Survey<'a>, request: Row<'a>) -> Vec<Group<'a>> {
    let usual = usual_latency(request);
    let of_class = |class| {
        request
            .cohorts()
            .iter()
            .filter(move |it| Class::of(it, usual) == class)
    };
    if of_class(Class::Usual).next().is_none() {
        return Vec::new();
    }
    let baseline = Baseline {
        survey,
        calls: Calls::of(Breakdown::of(request, of_class(Class::Usual))),
        latency: usual.latency,
        first_start: of_class(Class::Usual)
            .map(|it| it.first_start)
            .min()
            .unwrap_or(0),
        last_start: of_class(Class::Usual)
            .map(|it| it.last_start)
            .max()
            .unwrap_or(0),
        among: request
            .cohorts()
            .iter()
            .map(|it| it.calls)
            .fold(0, u64::saturating_add),
        all_latency: sum(request.cohorts().iter().map(|it| it.latency)),
    };

    let mut by_cause = BTreeMap::<_, Vec<&Cohort>>::new();
    // A call that met a cold start may well have failed of it.
    let cold = request.cohorts().iter().filter(|it| {
        it.key.bad_end.is_some()
            && baseline.is_early(it)
            && it.mean() / LEAST_FACTOR >= usual.latency
    });
    for cohort in of_class(Class::Slow).chain(cold) {
        if let Some((cause, ..)) = baseline.explain(&[cohort]) {
            let key = (cause.row.key(), baseline.is_early(cohort));
            by_cause.entry(key).or_default().push(cohort);
        }
    }
    let mut groups = Vec::new();
    for ((key, is_early), mut cohorts) in by_cause.clone() {
        // Calls that are slow all through the run are so at its start too.
        if let Some(others) = by_cause
            .get(&(key, !is_early))
            .filter(|it| are_alike(it, &cohorts))
        {
            if is_early {
                continue;
            }
            cohorts.extend(others);
        }
        let extremes = Cohort::split_off_slowest(&mut cohorts, EXTREME_FACTOR);
        groups.extend(
            [cohorts, extremes]
                .into_iter()
                .filter_map(|it| baseline.group(it)),
        );
    }
    groups
}

/// Whether the two take about as long.
fn are_alike(some: &[&Cohort], others: &[&Cohort]) -> bool {
    let [a, b] = [some, others].map(|cohorts| {
        let calls = sum(cohorts.iter().map(|it| it.calls.into()));
        sum(cohorts.iter().map(|it| it.latency)) / calls.max(1)
    });
    a.max(b) / LEAST_FACTOR < a.min(b)
}

/// A request's usual calls.
struct Baseline<'a, 's> {
    survey: &'s Survey<'a>,
    calls: Calls<'a>,
    latency: Nanos,
    first_start: u64,
    last_start: u64,
    among: u64,
    all_latency: Nanos,
}

impl<'a> Baseline<'a, '_> {
    /// The cause, the sums, and what each call lost.
    fn explain(&self, cohorts: &[&Cohort]) -> Option<(Cause<'a>, Breakdown<'a>, Nanos)> {
        let slow = Calls::of(Breakdown::of(
            self.calls.sums.request,
            cohorts.iter().copied(),
        ));
        let comparison = Comparison {
            slow: &slow,
            usual: &self.calls,
        };
        let (cause, lost) = (comparison.cause(self.survey)?, comparison.lost());
        Some((cause, slow.sums, lost))
    }

    /// A branch that so many calls take makes a second kind of call, and no trouble.
    fn is_common_branch(&self, cause: &Cause<'a>, slow: &Breakdown<'a>) -> bool {
        let calls_each = (slow.part(cause.row).calls / slow.calls.max(1)).max(1);
        let could_take_it = self.calls.sums.calls.saturating_add(slow.calls);
        let took_it =
            (self.calls.sums.part(cause.row).calls / calls_each).saturating_add(slow.calls);
        matches!(cause.how, How::Rare { .. })
            && reaches(took_it.into(), COMMON_BRANCH, could_take_it.into())
    }

    /// Whether no other call began before the last of these.
    fn are_first(&self, cohorts: &[&Cohort]) -> bool {
        let last = cohorts.iter().map(|it| it.last_start).max();
        let mut begun = self
            .calls
            .sums
            .request
            .cohorts()
            .iter()
            .filter(|it| Some(it.first_start) < last);
        let own: BTreeSet<_> = cohorts.iter().map(|it| it.key).collect();
        begun.all(|it| own.contains(&it.key))
    }

    fn is_early(&self, cohort: &Cohort) -> bool {
        let hundredth = self.last_start.saturating_sub(self.first_start) / 100;
        // An interval, or the time since a reset, has no start-up.
        self.survey.profile.run().from.is_none()
            && cohort.last_start <= self.first_start.saturating_add(hundredth)
    }

    fn group(&self, cohorts: Vec<&'a Cohort>) -> Option<Group<'a>> {
        let (cause, sums, lost_by_each) = self.explain(&cohorts)?;
        let lost = lost_by_each.saturating_mul(sums.calls.into());
        let is_early = cohorts.iter().all(|it| self.is_early(it));
        let pattern = if is_early && self.are_first(&cohorts) {
            Pattern::First
        } else if is_early && (sums.calls > 1 || sums.mean() / EXTREME_FACTOR >= self.latency) {
            Pattern::Early
        } else if sums.calls >= FEWEST_IN_CLASS.max(self.among / RAREST_CLASS) {
            Pattern::Class
        } else {
            Pattern::Few
        };
        let matters = match pattern {
            Pattern::Class if self.is_common_branch(&cause, &sums) => false,
            Pattern::Class => {
                lost >= LEAST_COST
                    && lost_by_each >= LEAST_WAIT
                    && reaches(lost, LEAST_SHARE, self.all_latency)
            }
            _ => lost_by_each >= LEAST_COST && sums.mean() / LEAST_FACTOR >= self.latency,
        };
        matters.then_some(Group {
            pattern,
            cause,
            cohorts,
            sums,
            usual: self.latency,
            among: self.among,
            lost,
        })
    }
}
