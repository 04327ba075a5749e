//! How the causes of a row's waits changed.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use super::{
    rank::RankTest,
    runs::{Runs, Sample},
    sides::Sides,
    values::Values,
};
use crate::{
    Cause, Row, RowKey,
    cli::{change::Change, paths::PathId, sentence::Sentence},
    profile::Nanos,
};

/// A cause is listed if it changed by one part in this many of the row's latency.
const LISTED_FROM_ONE_IN: Nanos = 10;

/// A cause and the span that is to blame, which is the same in any run and wherever that span stands.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Culprit {
    pub(super) cause: Cause,
    by: Option<Arc<RowKey>>,
}

impl Culprit {
    /// Each with its time over all calls. A culprit can come several times.
    pub(super) fn all_of(row: Row) -> Box<[(Self, Nanos)]> {
        let waits = row.figures().waits.iter().map(|(blame, waited)| {
            // `Wait::by` has no row for a span that is out of focus.
            let by = blame.by.as_ref().map(|name| Arc::clone(&name.key));
            let cause = blame.cause;
            (Self { cause, by }, waited.time)
        });
        waits.collect()
    }

    /// All that the row has in any run.
    pub(super) fn in_any_run(runs: &Runs, path: PathId) -> BTreeSet<&Self> {
        let Sides { old, new } = &runs.sides;
        let samples = old.samples(path).iter().chain(new.samples(path));
        let waits = samples.flat_map(|sample| &sample.waits);
        waits.map(|(culprit, _)| culprit).collect()
    }

    pub(super) fn time_in(&self, sample: &Sample) -> Nanos {
        time_where(sample, |culprit| culprit == self)
    }

    /// Not yet escaped.
    pub(super) fn name(&self) -> Option<String> {
        Some(self.by.as_ref()?.short_name().to_string())
    }

    /// As the report's table has it, such as "woken by `refresh`".
    pub(super) fn label(&self) -> Sentence {
        let cause = Sentence::of(self.cause.word());
        match self.name() {
            Some(name) => cause.words(" by ").name(name),
            None => cause,
        }
    }

    /// What a row does that loses more time to it, such as "waits longer for `refresh`".
    pub(super) fn effect(&self) -> Sentence {
        match (self.cause, self.name()) {
            (Cause::Woken, Some(name)) => Sentence::of("waits longer for ").name(name),
            (Cause::Woken, None) => Sentence::of("waits longer for other spans"),
            (Cause::Stalled, Some(name)) => Sentence::of("waits longer while ")
                .name(name)
                .words(" blocks the executor"),
            (Cause::Stalled, None) => Sentence::of("waits longer while the executor is blocked"),
            (Cause::Ready, _) => Sentence::of("waits longer for its turn on the executor"),
            (Cause::External, _) => Sentence::of("waits longer for a timer or I/O"),
            (Cause::Preempted, _) => Sentence::of("waits longer for a core"),
            (Cause::Asleep, _) => Sentence::of("sleeps longer, as in blocking I/O or on a lock"),
        }
    }
}

fn time_where(sample: &Sample, wanted: impl Fn(&Culprit) -> bool) -> Nanos {
    let waits = sample.waits.iter().filter(|(culprit, _)| wanted(culprit));
    waits.fold(0, |sum, &(_, time)| sum.saturating_add(time))
}

#[derive(Debug)]
pub(super) struct WaitChange {
    pub(super) culprit: Culprit,
    /// Per call. Its p-value is not corrected for the number of rows.
    pub(super) change: Change,
    /// Whether it is large beside the row's latency, and beyond noise as far as that is judged.
    pub(super) is_notable: bool,
}

impl WaitChange {
    /// One for each culprit of the row, the largest change first.
    pub(super) fn all(runs: &Runs, path: PathId, test: &mut Option<RankTest>) -> Vec<Self> {
        let per_call = |figure: &dyn Fn(&Sample) -> Nanos| {
            (runs.sides).map(|side| side.values_per_call(path, path, figure))
        };
        let medians = |figure: &dyn Fn(&Sample) -> Nanos| {
            let Sides { old, new } = per_call(figure).map(Values::median);
            Change::between(old, new)
        };
        let of_culprit = |culprit: &Culprit| {
            let change = per_call(&|sample| culprit.time_in(sample)).change(test);
            let latency = medians(&|sample| sample.elapsed);
            let is_large = change.size() >= latency.old.max(latency.new) / LISTED_FROM_ONE_IN;
            // A side that was recorded without `timed` had the same waits, only without a cause.
            let unknown = medians(&|sample| without_cause(sample, culprit.cause));
            let was_unknown = unknown.size() >= change.size() / 2
                && (unknown.new < unknown.old) == (change.old < change.new);
            Self {
                culprit: culprit.clone(),
                change,
                is_notable: change.stands_out() && is_large && !was_unknown,
            }
        };
        let culprits = Culprit::in_any_run(runs, path).into_iter();
        let mut all: Vec<Self> = culprits.map(of_culprit).collect();
        all.sort_by_key(|wait| Reverse(wait.change.size()));
        all
    }
}

/// Of the time that `cause` can be a part of, what no cause explains.
fn without_cause(sample: &Sample, cause: Cause) -> Nanos {
    let is_of_self = cause.is_of_self();
    let whole = if is_of_self {
        sample.self_time
    } else {
        sample.own_waiting
    };
    whole.saturating_sub(time_where(sample, |it| it.cause.is_of_self() == is_of_self))
}
