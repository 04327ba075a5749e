//! What changed between the sides, and whether it is more than noise.

use std::cmp::Reverse;

use super::{
    rank::RankTest,
    runs::{Runs, Sample, Whole},
    sides::Sides,
    stats,
    values::Values,
};
use crate::{
    cli::{change::Change, metric::Metric, paths::Placed},
    report::View,
    text::units::count,
};

const LISTED_SELF_CHANGES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    Both,
    /// In no old run.
    Added,
    /// In no new run.
    Removed,
}

#[derive(Debug)]
pub(super) struct RowChange<'a> {
    pub(super) place: Placed<'a>,
    /// The number of runs that have the row.
    pub(super) runs: Sides<usize>,
    /// The medians of [`Sample::held`].
    pub(super) held: Sides<u128>,
    pub(super) metric: Change,
    pub(super) self_time: Change,
    pub(super) calls: Change,
}

impl RowChange<'_> {
    pub(super) fn presence(&self) -> Presence {
        match (self.runs.old, self.runs.new) {
            (0, _) => Presence::Added,
            (_, 0) => Presence::Removed,
            _ => Presence::Both,
        }
    }

    /// Such as `1,000 to 500`, if the calls changed and `metric` does not show that already.
    pub(super) fn change_in_calls(&self, metric: Metric) -> Option<String> {
        let is_news = metric != Metric::CALLS && self.presence() == Presence::Both;
        (is_news && self.calls.stands_out())
            .then(|| format!("{} to {}", count(self.calls.old), count(self.calls.new)))
    }
}

#[derive(Debug)]
pub(super) struct Comparison<'a> {
    pub(super) metric: Metric,
    pub(super) view: View,
    pub(super) runs: Sides<usize>,
    pub(super) noise_is_judged: bool,
    /// The fewest runs a side with which it would be.
    pub(super) runs_needed: usize,
    pub(super) total: Change,
    /// Self over all rows.
    pub(super) in_spans: Change,
    /// What a new row is judged by: [`Whole::metric`].
    pub(super) whole: Change,
    /// Depth first.
    pub(super) rows: Vec<RowChange<'a>>,
}

impl<'a> Comparison<'a> {
    pub(super) fn of(runs: &'a Runs) -> Self {
        let places = runs.rows();
        let run_counts = runs.sides.map(|side| side.runs.len());
        let mut test = RankTest::default();
        let rows = places.len().max(1);
        let runs_needed = stats::runs_needed(&mut test, rows);
        let noise_is_judged = stats::can_judge(&mut test, run_counts.old, run_counts.new, rows);
        let mut test = noise_is_judged.then_some(test);

        let values = |place: &Placed, figure: fn(&Sample) -> u128| {
            runs.sides.map(|side| {
                Values::new(side.samples(place.path).iter().map(figure), side.runs.len())
            })
        };
        let mut of_rows = |figure| changes(places.iter().map(|p| values(p, figure)), &mut test);
        let (metrics, self_times) = (of_rows(|s| s.metric), of_rows(|s| s.self_time));
        let calls = of_rows(|sample| sample.calls);
        let mut of_whole = |figure: fn(&Whole) -> u128| {
            let values = runs
                .sides
                .map(|side| Values::new(side.runs.iter().map(figure), side.runs.len()));
            change(&values, &mut test)
        };

        let row_change = |(place, ((metric, self_time), calls)): (&Placed<'a>, _)| RowChange {
            place: *place,
            runs: runs.sides.map(|side| side.samples(place.path).len()),
            held: values(place, |sample| sample.held).map(Values::median),
            metric,
            self_time,
            calls,
        };
        let figures = metrics.into_iter().zip(self_times).zip(calls);
        Self {
            metric: runs.metric,
            view: runs.view,
            runs: run_counts,
            noise_is_judged,
            runs_needed,
            total: of_whole(|run| run.total),
            in_spans: of_whole(|run| run.in_spans),
            whole: of_whole(|run| run.metric),
            rows: places.iter().zip(figures).map(row_change).collect(),
        }
    }

    pub(super) fn name_of_whole(&self) -> String {
        let figure = self.metric.whole().map_or(Metric::TIME, |_| self.metric);
        format!("{} in spans", figure.keyword())
    }

    /// The positions of the rows whose Self changed the most, noise aside.
    pub(super) fn largest_self_changes(&self) -> Vec<usize> {
        let self_time = |position: usize| self.rows[position].self_time;
        let mut changed: Vec<usize> = (0..self.rows.len())
            .filter(|&position| self_time(position).stands_out())
            .collect();
        changed.sort_by_key(|&position| Reverse(self_time(position).size()));
        changed.truncate(LISTED_SELF_CHANGES);
        changed
    }
}

fn change(values: &Sides<Values>, test: &mut Option<RankTest>) -> Change {
    Change {
        old: values.old.median(),
        new: values.new.median(),
        p_value: test
            .as_mut()
            .map(|test| test.p_value(&values.old, &values.new)),
    }
}

/// One figure's changes in all rows, corrected for their number.
fn changes(rows: impl Iterator<Item = Sides<Values>>, test: &mut Option<RankTest>) -> Vec<Change> {
    let mut changes: Vec<Change> = rows.map(|values| change(&values, test)).collect();
    let p_values: Vec<f64> = changes.iter().filter_map(|c| c.p_value).collect();
    for (change, corrected) in changes.iter_mut().zip(stats::corrected(&p_values)) {
        change.p_value = Some(corrected);
    }
    changes
}
