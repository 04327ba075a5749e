//! The sentence that a comparison begins with: what got slower, and where beneath it.

use std::cmp::Reverse;

use super::{
    comparison::{Comparison, Presence, RowChange},
    gate::{self, Finding, Judgement},
    runs::{Runs, Sample},
    waits::Culprit,
};
use crate::cli::{
    change::{Change, Trend},
    measure::Measure,
    metric::Metric,
    path,
    sentence::Sentence,
};

#[derive(Clone, Debug)]
pub(super) struct Lead {
    pub(super) sentence: Sentence,
    /// The position of the innermost row that it names.
    pub(super) row: Option<usize>,
}

impl Lead {
    pub(super) fn of(runs: &Runs, comparison: &Comparison, judgement: &Judgement) -> Self {
        let fails = |position: usize| {
            let gate = judgement.gate.as_ref();
            gate.is_some_and(|gate| gate.findings[position] == Finding::Regression)
        };
        let has_moved = |position: usize, trend: Trend| {
            let row = &comparison.rows[position];
            let agrees = |change: Change| change.notable_direction() == trend;
            agrees(row.metric)
                && !row.is_within_spread
                && row.cost.is_none_or(agrees)
                && gate::is_felt(row, comparison)
                && row.presence() == Presence::Both
                && row.choice.measure != Measure::Unjudged
                && gate::matters(row, comparison)
        };
        let is_costly_and_new = |position: usize| {
            let row = &comparison.rows[position];
            row.presence() == Presence::Added
                && comparison.whole_for(row).1.notable_direction() == Trend::Worse
                && gate::matters(row, comparison)
        };
        let slower = outermost(comparison, fails)
            .or_else(|| outermost(comparison, |position| has_moved(position, Trend::Worse)))
            .or_else(|| outermost(comparison, is_costly_and_new));
        if let Some(top) = slower {
            let search = Search {
                runs,
                comparison,
                top,
            };
            return search.lead();
        }
        let verb = (comparison.measures.only()).map_or("got slower", |only| only.verb(true));
        let nothing = Sentence::of(format_args!("No row that matters clearly {verb}"));
        let faster = outermost(comparison, |position| has_moved(position, Trend::Better));
        let sentence = match faster.map(|position| &comparison.rows[position]) {
            Some(row) => nothing.words(", and ").then(on_change(row, comparison)),
            None => nothing,
        };
        Self {
            sentence,
            row: faster,
        }
    }
}

/// Of the `wanted` rows that are no part of another, the one whose change costs the most.
fn outermost(comparison: &Comparison, wanted: impl Fn(usize) -> bool) -> Option<usize> {
    let (mut is_covered, mut found) = (Vec::with_capacity(comparison.rows.len()), Vec::new());
    for (position, row) in comparison.rows.iter().enumerate() {
        let is_below = row.place.parent.is_some_and(|parent| is_covered[parent]);
        let is_wanted = !is_below && wanted(position);
        let measure = row.choice.measure;
        let covers = measure.metric().is_inclusive() && !measure.is_for_idle_rows();
        is_covered.push(is_below || is_wanted && covers);
        found.extend(is_wanted.then_some(position));
    }
    found.into_iter().min_by_key(|&position| {
        let row = &comparison.rows[position];
        let times = match row.choice.measure {
            Measure::TimePerRequest => comparison.request_of(row).map_or(1, |it| it.calls.new),
            measure if measure.is_sum() => 1,
            _ => row.calls.new,
        };
        Reverse(row.metric.size().saturating_mul(times.max(1)))
    })
}

fn on_change(row: &RowChange, comparison: &Comparison) -> Sentence {
    let (path, measure) = (path::of(row.place.row), row.choice.measure);
    if gate::has_baseline(row, comparison) || row.metric.new < row.metric.old {
        return Sentence::on_change(&path, measure, row.metric);
    }
    let figure = measure.show(row.metric.new);
    let words = format!(" is new, with {figure} in {measure}");
    Sentence::default().name(path).words(words)
}

/// Follows the growth of one row down the tree, for as long as one child has half of it.
struct Search<'a> {
    runs: &'a Runs,
    comparison: &'a Comparison<'a>,
    top: usize,
}

impl Search<'_> {
    fn lead(&self) -> Lead {
        let rows = &self.comparison.rows;
        let (top, measure) = (&rows[self.top], self.measure());
        let mut sentence = on_change(top, self.comparison);
        let mut innermost = self.top;
        if !measure.metric().is_inclusive() || measure.is_for_idle_rows() {
            let row = Some(innermost);
            return Lead { sentence, row };
        }
        while let Some(child) = self.child_that_explains(innermost) {
            innermost = child;
        }
        let row = &rows[innermost];
        if innermost != self.top {
            let names = path::short_names(row.place.row);
            let below = path::join(&names[top.place.row.depth() + 1..]);
            let growth = measure.show(self.growth_in(row));
            sentence = sentence.words(", mostly in ").name(below);
            sentence = sentence.words(format_args!(" (+{growth})"));
        }
        if let Some(how) = self.how(row) {
            let join = if innermost == self.top {
                ", as it "
            } else {
                ", which "
            };
            sentence = sentence.words(join).then(how);
        }
        let row = Some(innermost);
        Lead { sentence, row }
    }

    fn child_that_explains(&self, parent: usize) -> Option<usize> {
        let rows = &self.comparison.rows;
        let below = parent + 1..=parent + rows[parent].place.row.descendants().len();
        let children = below.filter(|&child| {
            rows[child].place.parent == Some(parent)
                && !rows[child].choice.measure.is_for_idle_rows()
        });
        let (growth, child) = (children.map(|child| (self.growth_in(&rows[child]), child)))
            .min_by_key(|&(growth, _)| Reverse(growth))?;
        self.explains(growth).then_some(child)
    }

    /// What the row itself does more of, where that is known.
    fn how(&self, row: &RowChange) -> Option<Sentence> {
        // Streams are most of their row's waiting, however short the other calls are.
        if !self.adds_up() || row.choice.omits_streams || !gate::has_baseline(row, self.comparison)
        {
            return None;
        }
        // Waiting is no part of Time.
        let counts_waiting = self.measure().metric() == Metric::MEAN;
        let culprits = Culprit::in_any_run(self.runs, row.place.path).into_iter();
        let largest = culprits
            .filter(|culprit| counts_waiting || culprit.cause.is_of_self())
            .map(|culprit| {
                (
                    self.growth_of(row, |sample| culprit.time_in(sample)),
                    culprit,
                )
            })
            .max_by_key(|&(growth, _)| growth);
        let waits = counts_waiting && self.explains(self.growth_of(row, |it| it.own_waiting));
        let computes = self.explains(self.growth_of(row, |sample| sample.self_time));
        // A cause also grows where the old side just did not record it.
        if let Some((growth, culprit)) = largest
            && self.explains(growth)
            && if culprit.cause.is_of_self() {
                computes
            } else {
                waits
            }
        {
            return Some(culprit.effect());
        }
        let has_children = row.place.row.children().next().is_some();
        if waits {
            let place = if has_children { " in no child" } else { "" };
            return Some(Sentence::of(format_args!("waits longer{place}")));
        }
        (computes && has_children).then(|| Sentence::of("spends longer in its own code"))
    }

    fn measure(&self) -> Measure {
        self.comparison.rows[self.top].choice.measure
    }

    /// Whether the figure is the sum of the children's shares, own waiting and Self.
    fn adds_up(&self) -> bool {
        matches!(self.measure().metric(), Metric::TIME | Metric::MEAN)
    }

    fn explains(&self, growth: u128) -> bool {
        let whole = self.comparison.rows[self.top].metric.size();
        growth > 0 && growth.saturating_mul(2) >= whole
    }

    fn growth_in(&self, row: &RowChange) -> u128 {
        match self.measure() {
            // A sample has Time where no metric is named.
            Measure::TIME | Measure::TimePerCall | Measure::TimePerRequest => {
                self.growth_of(row, |sample| sample.metric)
            }
            _ if self.adds_up() => self.growth_of(row, |sample| sample.share),
            _ if row.metric.is_noise() => 0,
            _ => row.metric.new.saturating_sub(row.metric.old),
        }
    }

    /// That of a sum, for each of the calls that the top row's figure is per.
    fn growth_of(&self, row: &RowChange, figure: impl Fn(&Sample) -> u128) -> u128 {
        let top = &self.comparison.rows[self.top];
        let per = match self.measure() {
            Measure::TIME => None,
            Measure::TimePerRequest => top.choice.request,
            _ => Some(top.place.path),
        };
        let medians = self.runs.sides.map(|side| {
            let values = match per {
                Some(per) => side.values_per_call(row.place.path, per, &figure),
                None => side.sums(row.place.path, &figure),
            };
            values.median()
        });
        medians.new.saturating_sub(medians.old)
    }
}
