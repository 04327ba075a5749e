//! Picks one measure for each row over all runs, and works out its values.

use super::{
    Measure,
    conduct::Conduct,
    tally::{Tallies, Tally},
};
use crate::cli::{
    metric::Metric,
    paths::{PathId, Placed},
};

/// Whether the runs were given the same work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cli) enum Load {
    /// Runs of a program from its start to its end.
    Fixed,
    /// Stretches of a program that goes on.
    Varying,
}

/// How one row is judged.
#[derive(Clone, Copy, Debug)]
pub(in crate::cli) struct Choice {
    pub(in crate::cli) measure: Measure,
    pub(in crate::cli) path: PathId,
    /// The outermost row that is judged by the call, if this is that row or a part of its calls.
    pub(in crate::cli) request: Option<PathId>,
    pub(in crate::cli) omits_streams: bool,
}

impl Choice {
    pub(in crate::cli) fn named(metric: Metric, path: PathId) -> Self {
        Self {
            measure: Measure::Named(metric),
            path,
            request: None,
            omits_streams: false,
        }
    }

    /// One for each of `rows`. The first `old_runs` of the runs are the baseline.
    pub(in crate::cli) fn for_rows(
        rows: &[Placed],
        tallies: &Tallies,
        old_runs: usize,
        load: Load,
    ) -> Vec<Self> {
        let runs_ratio = (tallies.runs() - old_runs) as f64 / old_runs.max(1) as f64;
        let mut choices: Vec<Self> = Vec::with_capacity(rows.len());
        for &Placed { path, parent, .. } in rows {
            let all = tallies.of(path);
            let (old, new) = all.split_at(all.partition_point(|it| (it.run as usize) < old_runs));
            // What was a request stays one, however long it now hangs.
            let baseline = if old.is_empty() { new } else { old };
            let above = parent.and_then(|parent| choices[parent].request);
            let above = above.filter(|_| holds_in_most(baseline, |tally| tally.is_awaited));
            let measure = measure(baseline, all, above.is_some(), load);
            let is_by_call = !measure.is_sum() && !measure.is_for_idle_rows();
            choices.push(Self {
                measure,
                path,
                request: is_by_call.then(|| above.unwrap_or(path)),
                omits_streams: measure == Measure::Latency
                    && all.iter().any(|tally| tally.streams > 0)
                    && (old.is_empty() || !long_calls_multiplied(old, new, runs_ratio)),
            });
        }
        choices
    }

    pub(in crate::cli) fn is_request(self) -> bool {
        self.request == Some(self.path)
    }

    /// The position of each run that has the figure, and the figure.
    pub(in crate::cli) fn values(self, tallies: &Tallies) -> impl Iterator<Item = (usize, u128)> {
        self.series(tallies, move |tally| {
            let time = u128::from(tally.time);
            match self.measure {
                Measure::Named(_) | Measure::Unjudged => Some(time),
                Measure::Latency => {
                    let (latency, calls) = self.latency_and_calls(tally);
                    latency.checked_div(calls)
                }
                Measure::TimePerCall | Measure::TimePerRequest => {
                    time.checked_div(self.requests(tallies, tally)?)
                }
                Measure::TimePerPoll => Some(time / u128::from(tally.wakes.max(1))),
            }
        })
    }

    /// What the row costs in all: its latency per request, or for an idle row its Time. If that has
    /// not grown, the same work was only done in fewer calls or polls.
    pub(in crate::cli) fn costs(self, tallies: &Tallies) -> impl Iterator<Item = (usize, u128)> {
        self.series(tallies, move |tally| match self.measure {
            Measure::Latency => {
                let (latency, _) = self.latency_and_calls(tally);
                latency.checked_div(self.requests(tallies, tally)?)
            }
            _ => Some(tally.time.into()),
        })
    }

    /// Whether [`Choice::costs`] can tell more than [`Choice::values`].
    pub(in crate::cli) fn has_costs(self) -> bool {
        self.measure == Measure::TimePerPoll
            || self.measure == Measure::Latency && !self.is_request()
    }

    /// The number of streams that the figure leaves out, in each run that has the row.
    pub(in crate::cli) fn omitted_calls(
        self,
        tallies: &Tallies,
    ) -> impl Iterator<Item = (usize, u128)> {
        self.series(tallies, move |tally| {
            self.omits_streams.then_some(tally.streams.into())
        })
    }

    /// The mean latency with all calls, in each run that has one.
    pub(in crate::cli) fn lifetimes(
        self,
        tallies: &Tallies,
    ) -> impl Iterator<Item = (usize, u128)> {
        self.series(tallies, |tally| {
            let latency = u128::from(tally.latency) + u128::from(tally.in_streams);
            latency.checked_div(tally.calls.saturating_sub(tally.young).into())
        })
    }

    /// The mean latency of all requests together, in each run that has any.
    pub(in crate::cli) fn latency_of_all_requests(
        choices: &[Self],
        tallies: &Tallies,
    ) -> Vec<(usize, u128)> {
        let mut sums = vec![(0u128, 0u128); tallies.runs()];
        for choice in choices.iter().filter(|choice| choice.is_request()) {
            for tally in tallies.of(choice.path) {
                let (latency, calls) = choice.latency_and_calls(tally);
                sums[tally.run as usize].0 += latency;
                sums[tally.run as usize].1 += calls;
            }
        }
        let mean =
            |(run, (latency, calls)): (_, (u128, _))| Some((run, latency.checked_div(calls)?));
        sums.into_iter().enumerate().filter_map(mean).collect()
    }

    fn series(
        self,
        tallies: &Tallies,
        figure: impl Fn(&Tally) -> Option<u128>,
    ) -> impl Iterator<Item = (usize, u128)> {
        let all = tallies.of(self.path).iter();
        all.filter_map(move |tally| Some((tally.run as usize, figure(tally)?)))
    }

    fn latency_and_calls(self, tally: &Tally) -> (u128, u128) {
        let latency = u128::from(tally.latency);
        let calls = u128::from(tally.calls.saturating_sub(tally.young));
        if self.omits_streams {
            (latency, calls.saturating_sub(tally.streams.into()))
        } else {
            (latency + u128::from(tally.in_streams), calls)
        }
    }

    /// The calls of the row's request in the same run.
    fn requests(self, tallies: &Tallies, tally: &Tally) -> Option<u128> {
        Some(tallies.in_run(self.request?, tally.run)?.calls.into())
    }
}

fn measure(baseline: &[Tally], all: &[Tally], is_in_a_request: bool, load: Load) -> Measure {
    let usually = |conduct| holds_in_most(baseline, |tally| tally.conduct == conduct);
    let ever = |conduct| all.iter().any(|tally| tally.conduct == conduct);
    if usually(Conduct::Idles) {
        Measure::TimePerPoll
    } else if usually(Conduct::Sleeps) {
        Measure::Unjudged
    } else if ever(Conduct::Awaits) || ever(Conduct::Idles) {
        Measure::Latency
    } else if is_in_a_request {
        Measure::TimePerRequest
    } else if ever(Conduct::Serves) {
        Measure::TimePerCall
    } else if load == Load::Fixed {
        Measure::TIME
    } else if usually(Conduct::Runs) {
        Measure::Unjudged
    } else {
        Measure::TimePerCall
    }
}

fn holds_in_most(tallies: &[Tally], test: impl Fn(&Tally) -> bool) -> bool {
    tallies.iter().filter(|tally| test(tally)).count() * 2 > tallies.len()
}

/// Streams that live longer are as many as before. Calls that have begun to hang are more: here,
/// twice as many, and by three standard deviations of chance.
fn long_calls_multiplied(old: &[Tally], new: &[Tally], runs_ratio: f64) -> bool {
    let sum = |tallies: &[Tally], figure: fn(&Tally) -> u64| -> f64 {
        tallies.iter().map(|tally| figure(tally) as f64).sum()
    };
    let calls_ratio = sum(new, |it| it.calls) / sum(old, |it| it.calls).max(1.0);
    let ratio = calls_ratio.max(runs_ratio);
    let expected = sum(old, |it| it.streams) * ratio;
    let excess = sum(new, |it| it.streams) - expected;
    excess > expected.max(3.0 * (expected * (1.0 + ratio)).sqrt())
}
