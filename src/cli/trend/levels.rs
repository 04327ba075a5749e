//! Cuts a series into levels.
//!
//! A step is the best split of some window of the series by a two-sample t-test. That runs on the
//! logarithms, which tell a clear step in few files, and on the ranks, which outliers can't sway.

use std::{iter, ops::Range};

use crate::cli::change::{ALPHA, Change, median};

/// The fewest values that make a level.
pub(super) const SHORTEST_LEVEL: usize = 3;
/// Below [`ALPHA`], since a streak may be at either end, and of any length.
const STREAK_ALPHA: f64 = 0.005;
/// Windows under one part in this many of what is searched are small.
const SMALLEST_WINDOW_ONE_IN: usize = 5;

/// Whether two levels, the one right after the other, are not the work of chance. `rows` is the
/// number of series that share the chance of a false alarm.
pub(super) fn is_beyond_noise(before: &[u128], after: &[u128], rows: usize) -> bool {
    // A bump cuts flat noise into levels too, whose medians then differ by chance.
    differ(before, after, rows) && chance_of_a_streak(before, after) * rows as f64 <= STREAK_ALPHA
}

pub(super) fn differ(first: &[u128], last: &[u128], rows: usize) -> bool {
    let (both, join) = (0..first.len() + last.len(), first.len()..first.len() + 1);
    let scales = Scale::both(&[first, last].concat());
    let tests = splits(&both).len() * scales.len() * rows;
    (scales
        .iter()
        .filter_map(|scale| scale.best_split(&both, join.clone())))
    .any(|split| split.stands_out_among(tests))
}

/// A t-test takes a few outliers in a row for a level. This is the chance of the shorter of the two,
/// going by how often the longer gets halfway there.
fn chance_of_a_streak(before: &[u128], after: &[u128]) -> f64 {
    let step = Change::between(median(before), median(after));
    let (short, long, usual, is_high) = match before.len() < after.len() {
        true => (before, after, step.new, step.old > step.new),
        false => (after, before, step.old, step.new > step.old),
    };
    let outwards = |&value: &u128| if is_high { value } else { !value };
    let mut short: Vec<u128> = short.iter().map(outwards).collect();
    let (length, quartile) = (short.len(), (short.len() - 1) / 4);
    let edge = (short.select_nth_unstable(quartile).1).midpoint(outwards(&usual));
    let alike = long.iter().map(outwards).filter(|&value| value >= edge);
    (alike.count() as f64 / long.len() as f64).powf((length - quartile) as f64)
}

/// In order, and together all of `values`.
pub(super) fn of(values: &[u128], rows: usize) -> Vec<Range<usize>> {
    let scales = Scale::both(values);
    let (mut levels, mut pending) = (Vec::new(), Vec::new());
    pending.push(0..values.len());
    while let Some(range) = pending.pop() {
        let counts = windows(range.clone()).map(|window| splits(&window).len());
        let tests = counts.sum::<usize>() * scales.len() * rows;
        let best = windows(range.clone())
            .flat_map(|window| {
                (scales.iter()).filter_map(move |it| it.best_split(&window, splits(&window)))
            })
            .min_by(|a, b| a.ln_p.total_cmp(&b.ln_p));
        match best.filter(|best| best.stands_out_among(tests)) {
            Some(Split { at, .. }) => pending.extend([at..range.end, range.start..at]),
            None => levels.push(range),
        }
    }
    levels
}

/// All of `range`, and ever smaller parts that overlap: one step can hide another. The smallest are
/// only at the end, where a step matters most.
fn windows(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let lengths = iter::successors(Some(range.len()), |length| Some(length * 2 / 3));
    (lengths.take_while(|&length| length >= 2 * SHORTEST_LEVEL)).flat_map(move |length| {
        let slack = range.len() - length;
        let steps = (slack * 3).div_ceil(length);
        let is_small = length < range.len() / SMALLEST_WINDOW_ONE_IN;
        let first = if is_small { steps } else { 0 };
        let starts = (first..=steps).map(move |step| range.start + slack * step / steps.max(1));
        starts.map(move |start| start..start + length)
    })
}

fn splits(window: &Range<usize>) -> Range<usize> {
    window.start + SHORTEST_LEVEL..window.end + 1 - SHORTEST_LEVEL
}

/// Tied values share the mean of their ranks.
fn ranks(values: &[u128]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by_key(|&position| values[position]);
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in order.chunk_by(|&a, &b| values[a] == values[b]) {
        for &position in tied {
            ranks[position] = below as f64 + tied.len() as f64 / 2.0;
        }
        below += tied.len();
    }
    ranks
}

struct Split {
    at: usize,
    /// The logarithm of an upper bound on the p-value.
    ln_p: f64,
}

impl Split {
    fn stands_out_among(&self, tests: usize) -> bool {
        self.ln_p <= (ALPHA / tests as f64).ln()
    }
}

/// The series, as logarithms or as ranks.
struct Scale {
    values: Vec<f64>,
    /// By how much neighbours commonly differ, so that a calm stretch is not taken for precision.
    least_variance: f64,
}

impl Scale {
    fn both(values: &[u128]) -> [Self; 2] {
        let logarithms = values.iter().map(|&value| (value as f64).ln_1p());
        [Self::new(logarithms.collect()), Self::new(ranks(values))]
    }

    fn new(values: Vec<f64>) -> Self {
        let mut steps: Vec<f64> = values.windows(2).map(|w| (w[1] - w[0]).abs()).collect();
        let common = match steps.len() {
            0 => 0.0,
            len => {
                *steps
                    .select_nth_unstable_by((len - 1) * 3 / 4, f64::total_cmp)
                    .1
            }
        };
        Self {
            values,
            least_variance: common * common / 4.0,
        }
    }

    /// `None` if all values in `window` are the same.
    fn best_split(&self, window: &Range<usize>, splits: Range<usize>) -> Option<Split> {
        let values = &self.values[window.clone()];
        let count = values.len() as f64;
        let centred = || values.iter().map(|value| value - values[0]);
        let mean = centred().sum::<f64>() / count;
        let spread: f64 = centred().map(|value| (value - mean).powi(2)).sum();

        let (mut sum, mut best) = (0.0, None);
        for (at, value) in (window.start + 1..).zip(centred()) {
            sum += value - mean;
            let before = (at - window.start) as f64;
            let explained = sum * sum * count / (before * (count - before));
            if splits.contains(&at) && explained > best.map_or(0.0, |(_, most)| most) {
                best = Some((at, explained));
            }
        }
        let (at, explained) = best?;
        let freedom = count - 2.0;
        // Rounding leaves this much of a perfect step. With it, the longest window wins.
        let left = (spread - explained).max(spread * 1e-9);
        let left = left.max(freedom * self.least_variance);
        // The tail of Student's t is I_x(freedom / 2, 1/2), which is at most x^(freedom / 2).
        let ln_p = freedom / 2.0 * (left / (left + explained)).ln();
        Some(Split { at, ln_p })
    }
}
