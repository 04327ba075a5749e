//! Histograms, binned on a log axis and ready to draw.

use std::collections::HashMap;

use serde::Serialize;

use super::pool::{Deferred, Id, Pool, Texts};
use crate::{
    profile::{Distribution, Histogram, Nanos},
    report::column::{Column, P50, P90, P99},
    text::units,
};

const BINS: usize = 40;
const MOST_TICKS: usize = 6;

/// The figures that are listed below each chart.
const STATISTICS: [Column; 6] = [Column::Min, Column::Mean, P50, P90, P99, Column::Max];

#[derive(Serialize)]
struct Statistic {
    title: String,
    /// Whether it also gets a line in the chart.
    marked: bool,
}

impl Statistic {
    fn all() -> Vec<Self> {
        let describe = |column: Column| Self {
            title: column.heading(),
            marked: matches!(column, Column::Percentile(_)),
        };
        STATISTICS.map(describe).into()
    }
}

/// The axis, and what is drawn on it: one series, or an old and a new one.
type Chart = (Id, Vec<Option<Series>>);

/// The number of samples; each occupied bin's index, height and count; and the text and position
/// of each of [`STATISTICS`]. Heights and positions are in thousandths.
type Series = (Id, Vec<(usize, u16, Id)>, [(Id, u16); STATISTICS.len()]);

#[derive(Serialize)]
pub(crate) struct Charts {
    statistics: Vec<Statistic>,
    charts: Pool<Deferred>,
    axes: Vec<Axis>,
    #[serde(skip)]
    axis_of_scale: HashMap<Scale, Id>,
}

impl Default for Charts {
    fn default() -> Self {
        Self {
            statistics: Statistic::all(),
            charts: Pool::default(),
            axes: Vec::new(),
            axis_of_scale: HashMap::new(),
        }
    }
}

impl Charts {
    /// `None` if there are no samples. A bin's height is its share of its own series, so that sides
    /// with different numbers of runs can be compared.
    pub(crate) fn add(&mut self, sides: &[Option<&Distribution>], texts: &mut Texts) -> Option<Id> {
        let sides: Vec<_> = (sides.iter())
            .map(|side| side.map(Distribution::all).filter(|all| all.count() > 0))
            .collect();
        let present = || sides.iter().flatten();
        let scale = Scale::around(
            present().map(|samples| samples.min()).min()?,
            present().map(|samples| samples.max()).max()?,
        );
        let axis = *self.axis_of_scale.entry(scale).or_insert_with(|| {
            self.axes.push(Axis::new(scale, texts));
            self.axes.len() - 1
        });

        let binned: Vec<_> = (sides.iter().map(Option::as_deref))
            .map(|side| side.map(|samples| (samples, self.axes[axis].count_by_bin(samples))))
            .collect();
        let share = |count: u64, samples: &Histogram| count as f64 / samples.count() as f64;
        let tallest = (binned.iter().flatten())
            .flat_map(|(samples, counts)| counts.map(|count| share(count, samples)))
            .fold(0.0, f64::max);
        let mut series = |(samples, counts): (&Histogram, [u64; BINS])| {
            let bins = (counts.into_iter().enumerate())
                .filter(|&(_, count)| count > 0)
                .map(|(bin, count)| {
                    let height = (share(count, samples) / tallest * 1000.0) as u16;
                    (bin, height, texts.add(units::count(count)))
                })
                .collect();
            let statistics = STATISTICS.map(|statistic| {
                let nanos = statistic.statistic(samples).amount();
                (texts.add(units::duration(nanos)), scale.position(nanos))
            });
            (texts.add(units::count(samples.count())), bins, statistics)
        };
        let series = (binned.into_iter().map(|side| side.map(&mut series))).collect();
        let chart: Chart = (axis, series);
        Some(self.charts.add(Deferred::of(&chart)))
    }
}

/// A stretch of the series 1, 2, 5, 10, 20 … nanoseconds, by its indices there. Round ends let many
/// charts share an axis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Scale {
    first: u32,
    last: u32,
}

impl Scale {
    fn around(min: u64, max: u64) -> Self {
        let steps_up_to =
            |nanos: Nanos| (1..).take_while(|&step| round_value(step) <= nanos).last();
        let first = steps_up_to(Nanos::from(min).saturating_sub(1)).unwrap_or(0);
        let last = steps_up_to(max.into()).unwrap_or(0) + 1;
        Self {
            first,
            last: last.max(first + 2),
        }
    }

    fn ratio(self) -> f64 {
        round_value(self.last) as f64 / round_value(self.first) as f64
    }

    /// In thousandths. Zero, which has no logarithm, stands at the start.
    fn position(self, nanos: Nanos) -> u16 {
        let fraction = (nanos as f64 / round_value(self.first) as f64).log(self.ratio());
        (fraction.clamp(0.0, 1.0) * 1000.0).round() as u16
    }

    /// The least whole number of nanoseconds in `bin`.
    fn edge(self, bin: usize) -> Nanos {
        match bin {
            0 if self.first == 0 => 0,
            BINS => round_value(self.last),
            _ => {
                let factor = self.ratio().powf(bin as f64 / BINS as f64);
                // An edge that is a round number must not be pushed past it by a rounding error.
                (round_value(self.first) as f64 * factor * (1.0 - 1e-14)).ceil() as Nanos
            }
        }
    }

    /// Every step if they are few, else evenly spaced powers of ten.
    fn ticks(self) -> Vec<Nanos> {
        let mut steps: Vec<u32> = (self.first..=self.last).collect();
        if steps.len() > MOST_TICKS {
            steps.retain(|step| step % 3 == 0);
        }
        let stride = steps.len().div_ceil(MOST_TICKS).max(1);
        steps.into_iter().step_by(stride).map(round_value).collect()
    }
}

fn round_value(step: u32) -> Nanos {
    [1, 2, 5][step as usize % 3] * Nanos::pow(10, step / 3)
}

#[derive(Serialize)]
struct Axis {
    /// The text of each bin's lower edge, and then of the last one's upper edge.
    edges: Vec<Id>,
    /// Each tick's position and text.
    ticks: Vec<(u16, Id)>,
    #[serde(skip)]
    edge_nanos: Vec<Nanos>,
}

impl Axis {
    fn new(scale: Scale, texts: &mut Texts) -> Self {
        let edge_nanos: Vec<Nanos> = (0..=BINS).map(|bin| scale.edge(bin)).collect();
        Self {
            edges: (edge_nanos.iter().map(|&e| texts.add(units::duration(e)))).collect(),
            ticks: (scale.ticks().into_iter())
                .map(|tick| (scale.position(tick), texts.add(round_duration(tick))))
                .collect(),
            edge_nanos,
        }
    }

    fn count_by_bin(&self, samples: &Histogram) -> [u64; BINS] {
        let mut counts = [0u64; BINS];
        for (nanos, count) in samples.estimates() {
            let bin = self.edge_nanos[1..BINS].partition_point(|&edge| edge <= nanos.into());
            counts[bin] = counts[bin].saturating_add(count);
        }
        counts
    }
}

/// `20 ms` for `20.00 ms`.
fn round_duration(nanos: Nanos) -> String {
    let text = units::duration(nanos);
    match text.split_once(' ') {
        Some((number, unit)) if number.contains('.') => {
            let number = number.trim_end_matches('0').trim_end_matches('.');
            format!("{number} {unit}")
        }
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    #[test]
    fn ticks_are_round_and_few() {
        let ticks = |min, max| {
            let ticks = Scale::around(min, max).ticks();
            ticks.into_iter().map(round_duration).collect::<Vec<_>>()
        };
        assert_eq!(ticks(0, 0), ["1 ns", "2 ns", "5 ns"]);
        assert_eq!(ticks(10_000, 10_000), ["5 µs", "10 µs", "20 µs"]);
        assert_eq!(ticks(700, 3_000_000), ["1 µs", "10 µs", "100 µs", "1 ms"]);
        assert_eq!(ticks(0, u64::MAX).len(), 5);
    }

    proptest! {
        #![proptest_config(crate::seeded::config(256))]

        #[test]
        fn the_bins_hold_every_sample(
            samples in vec((any::<u64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift), 1..50)
        ) {
            let histogram = Histogram::of(&samples);
            let scale = Scale::around(histogram.min(), histogram.max());
            let axis = Axis::new(scale, &mut Texts::default());
            let counts = axis.count_by_bin(&histogram);
            prop_assert_eq!(counts.iter().sum::<u64>(), histogram.count());

            let last = counts.iter().rposition(|&count| count > 0).unwrap();
            let edges = &axis.edge_nanos;
            prop_assert!(edges[0] <= histogram.min().into());
            prop_assert!((edges[last]..edges[last + 1]).contains(&histogram.max().into()));
        }
    }
}
