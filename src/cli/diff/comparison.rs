//! What changed between the sides, and whether it is more than noise.

use std::{cmp::Reverse, collections::HashMap};

use super::{
    chance::{self, Calls},
    rank::RankTest,
    runs::{Runs, Sample, Side, Whole},
    sides::Sides,
    stats,
    values::Values,
    waits::WaitChange,
};
use crate::{
    cli::{
        change::{Change, Trend},
        measure::{Choice, Load, Measure, Measures},
        metric::Metric,
        paths::{PathId, Placed},
        sentence::Sentence,
    },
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
    pub(super) choice: Choice,
    /// The position of [`Choice::request`].
    request: Option<usize>,
    /// The number of runs that have the row.
    pub(super) runs: Sides<usize>,
    /// The medians of [`Sample::held`].
    pub(super) held: Sides<u128>,
    pub(super) metric: Change,
    /// Whether the spread of its calls explains that change, where the runs are too few to tell.
    pub(super) is_within_spread: bool,
    /// [`Choice::costs`], where they tell more.
    pub(super) cost: Option<Change>,
    /// The mean latency with all calls, where the measure leaves some or all of it out.
    pub(super) lifetime: Option<Change>,
    pub(super) self_time: Change,
    pub(super) calls: Change,
    pub(super) waits: Vec<WaitChange>,
}

impl RowChange<'_> {
    pub(super) fn presence(&self) -> Presence {
        match (self.runs.old, self.runs.new) {
            (0, _) => Presence::Added,
            (_, 0) => Presence::Removed,
            _ => Presence::Both,
        }
    }

    /// Such as `1,000 to 500`, if the calls changed and the measure does not show that already.
    pub(super) fn change_in_calls(&self) -> Option<String> {
        let is_news = self.choice.measure != Measure::Named(Metric::CALLS)
            && self.presence() == Presence::Both;
        (is_news && self.calls.stands_out())
            .then(|| format!("{} to {}", count(self.calls.old), count(self.calls.new)))
    }
}

#[derive(Debug)]
pub(super) struct Comparison<'a> {
    /// What `--metric` names.
    pub(super) named: Option<Metric>,
    pub(super) measures: Measures,
    /// What the sides are, if they are stretches of a program that goes on.
    pub(super) caption: Option<Sentence>,
    /// Whether the old sums are scaled to the length of the new side.
    pub(super) is_scaled: bool,
    pub(super) view: View,
    pub(super) runs: Sides<usize>,
    pub(super) noise_is_judged: bool,
    /// The fewest runs a side with which it would be.
    pub(super) runs_needed: usize,
    pub(super) total: Change,
    /// Self over all rows.
    pub(super) in_spans: Change,
    /// [`Whole::metric`].
    whole: Change,
    /// The mean latency of all requests together.
    requests: Change,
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

        let choices = runs.choices(&places);
        let all = || choices.iter().zip(places.iter().map(|place| place.path));
        let sums = |path, figure: fn(&Sample) -> u128| runs.sides.map(|it| it.sums(path, figure));
        let metrics = all().map(|(choice, path)| match choice.measure {
            measure if measure.accrues() => sums(path, |sample| sample.metric),
            Measure::Named(_) => runs.sides.map(|it| it.values(path, |sample| sample.metric)),
            _ => runs.by_side(choice.values(&runs.tallies)),
        });
        let metrics = changes(metrics, &mut test);
        let self_times = all().map(|(_, path)| sums(path, |sample| sample.self_time));
        let self_times = changes(self_times, &mut test);
        let calls = all().map(|(choice, path)| {
            // One worker is one call in a stretch of any length.
            let scales = !choice.measure.is_for_idle_rows();
            let calls = |side: &Side, calls| if scales { side.scaled(calls) } else { calls };
            (runs.sides).map(|side| side.values(path, |sample| calls(side, sample.calls)))
        });
        let calls = changes(calls, &mut test);

        let is_request = |(position, (choice, path)): (usize, (&Choice, PathId))| {
            choice.is_request().then_some((path, position))
        };
        let requests: HashMap<PathId, usize> = all().enumerate().filter_map(is_request).collect();
        let row_change = |(position, (&choice, path)): (usize, (&Choice, PathId))| RowChange {
            place: places[position],
            choice,
            request: (choice.request).and_then(|request| requests.get(&request).copied()),
            runs: runs.sides.map(|side| side.samples(path).len()),
            held: sums(path, |sample| sample.held).map(Values::median),
            metric: metrics[position],
            is_within_spread: !noise_is_judged
                && metrics[position].notable_direction() != Trend::Steady
                && calls_by_side(runs, choice).is_some_and(|calls| chance::explains(calls, rows)),
            cost: cost(runs, choice),
            lifetime: lifetime(runs, choice),
            self_time: self_times[position],
            calls: calls[position],
            waits: WaitChange::all(runs, path, &mut test),
        };
        let rows = all().enumerate().map(row_change).collect();
        let all_requests = runs.by_side(Choice::latency_of_all_requests(&choices, &runs.tallies));
        let requests = all_requests.change(&mut test);
        let mut of_whole = |figure: fn(&Side, &Whole) -> u128| {
            let values = runs.sides.map(|side| {
                let figures = side.runs.iter().map(|run| figure(side, run));
                Values::new(figures, side.runs.len())
            });
            values.change(&mut test)
        };
        Self {
            named: runs.metric,
            measures: Measures::among(choices.iter().copied(), runs.metric),
            caption: runs.caption.clone(),
            is_scaled: runs.sides.old.is_scaled(),
            view: runs.view,
            runs: run_counts,
            noise_is_judged,
            runs_needed,
            total: of_whole(|_, run| run.total),
            in_spans: of_whole(|side, run| side.scaled(run.in_spans)),
            whole: of_whole(|side, run| side.scaled(run.metric)),
            requests,
            rows,
        }
    }

    pub(super) fn request_of(&self, row: &RowChange) -> Option<&RowChange<'a>> {
        Some(&self.rows[row.request?])
    }

    /// What tells whether all rows together grew, and its name.
    pub(super) fn whole(&self) -> (String, Change) {
        let is_service = self.named.is_none() && !self.measures.has(Measure::TIME);
        if is_service {
            self.all_requests()
        } else {
            self.sum_of_rows()
        }
    }

    /// What a new row is judged by, and its name.
    pub(super) fn whole_for(&self, row: &RowChange) -> (String, Change) {
        match self.request_of(row) {
            Some(request) if request.presence() == Presence::Both && !row.choice.is_request() => {
                ("its request".to_owned(), request.metric)
            }
            // A program that had no requests has nothing but its time in spans to compare with.
            _ if matches!(row.choice.measure, Measure::Named(_)) || self.requests.old == 0 => {
                self.sum_of_rows()
            }
            _ => self.all_requests(),
        }
    }

    fn sum_of_rows(&self) -> (String, Change) {
        let figure = self.named.filter(|metric| metric.whole().is_some());
        let name = format!("{} in spans", figure.unwrap_or(Metric::TIME).keyword());
        (name, self.whole)
    }

    fn all_requests(&self) -> (String, Change) {
        ("mean latency of all requests".to_owned(), self.requests)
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

/// `None` unless the row is judged by the mean of these calls.
fn calls_by_side(runs: &Runs, choice: Choice) -> Option<Sides<Calls>> {
    if !matches!(choice.measure, Measure::Latency | Measure::TimePerCall) {
        return None;
    }
    let streams = runs.by_side(choice.omitted_calls(&runs.tallies));
    let calls = |side: &Side, streams: &Values| {
        let latency = &side.spread(choice.path)?.latency;
        Some(Calls::without_slowest(
            latency,
            streams.sum().try_into().ok()?,
        ))
    };
    Some(Sides {
        old: calls(&runs.sides.old, &streams.old)?,
        new: calls(&runs.sides.new, &streams.new)?,
    })
}

fn cost(runs: &Runs, choice: Choice) -> Option<Change> {
    if !choice.has_costs() {
        return None;
    }
    let Sides { old, new } = runs
        .by_side(choice.costs(&runs.tallies))
        .map(Values::median);
    Some(match choice.measure {
        Measure::TimePerPoll => Change::between(runs.sides.old.scaled(old), new),
        _ => Change::between(old, new),
    })
}

fn lifetime(runs: &Runs, choice: Choice) -> Option<Change> {
    // In a program that goes on, whatever is still open has of course grown older.
    let is_left_out = choice.measure.is_for_idle_rows() || choice.omits_streams;
    if !is_left_out || runs.load() == Load::Varying {
        return None;
    }
    let Sides { old, new } = runs
        .by_side(choice.lifetimes(&runs.tallies))
        .map(Values::median);
    Some(Change::between(old, new))
}

/// One figure's changes in all rows, corrected for their number.
fn changes(rows: impl Iterator<Item = Sides<Values>>, test: &mut Option<RankTest>) -> Vec<Change> {
    let mut changes: Vec<Change> = rows.map(|values| values.change(test)).collect();
    let p_values: Vec<f64> = changes.iter().filter_map(|c| c.p_value).collect();
    for (change, corrected) in changes.iter_mut().zip(stats::corrected(&p_values)) {
        change.p_value = Some(corrected);
    }
    changes
}
