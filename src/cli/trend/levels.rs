//! Cuts a series into levels, and finds the step that it never came back from.
//!
//! A step is the best split of some window of the series by a two-sample t-test. That runs on the
//! logarithms, which tell a clear step in few files, and on the ranks, which outliers can't sway.

use std::{iter, ops::Range};

use crate::cli::change::{ALPHA, Change, median};

/// The fewest values that make a level.
pub(super) const SHORTEST_LEVEL: usize = 3;
/// A level within so many percent of the first is no change.
pub(super) const LEAST_PERCENT: u128 = 10;
/// Below [`ALPHA`], since a streak may be at either end, and of any length.
const STREAK_ALPHA: f64 = 0.005;
/// Windows shrink to one part in this many of what is searched.
const SMALLEST_WINDOW_ONE_IN: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shift {
    /// The position of the first value after the step.
    pub(super) at: usize,
    /// From the first level to the last.
    pub(super) change: Change,
}

/// `rows` is the number of series that share the chance of a false alarm.
pub(super) fn lasting_shift(values: &[u128], rows: usize) -> Option<Shift> {
    let all = levels(values, rows);
    let level = |range: &Range<usize>| &values[range.clone()];
    let (first, last) = (level(all.first()?), level(all.last()?));
    let base = median(first);
    let change = Change::between(base, median(last));
    let is_away = |range: &&Range<usize>| {
        let step = Change::between(base, median(level(range)));
        step.stands_out()
            && step.direction() == change.direction()
            && step.size() * 100 >= base * LEAST_PERCENT
    };
    let next = all.iter().rev().take_while(is_away).last()?;
    let (at, step) = (next.start, Change::between(base, median(level(next))));
    // A bump cuts flat noise into levels too, whose medians then differ by chance.
    let ends_differ = differ(first, last, rows);
    let streak = chance_of_a_streak(values, at, step);
    (ends_differ && streak * rows as f64 <= STREAK_ALPHA).then_some(Shift { at, change })
}

fn differ(first: &[u128], last: &[u128], rows: usize) -> bool {
    let (both, join) = (0..first.len() + last.len(), first.len()..first.len() + 1);
    let scales = Scale::both(&[first, last].concat());
    let tests = splits(&both).len() * scales.len() * rows;
    (scales
        .iter()
        .filter_map(|scale| scale.best_split(&both, join.clone())))
    .any(|split| split.stands_out_among(tests))
}

/// A t-test takes a few outliers in a row for a level. This is the chance of the shorter side of
/// `at`, going by how often the longer side gets halfway there.
fn chance_of_a_streak(values: &[u128], at: usize, step: Change) -> f64 {
    let (before, after) = values.split_at(at);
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
fn levels(values: &[u128], rows: usize) -> Vec<Range<usize>> {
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

/// All of `range`, and ever smaller parts that overlap: one step can hide another.
fn windows(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let shortest = (range.len() / SMALLEST_WINDOW_ONE_IN).max(2 * SHORTEST_LEVEL);
    let lengths = iter::successors(Some(range.len()), |length| Some(length * 2 / 3));
    (lengths.take_while(move |&length| length >= shortest)).flat_map(move |length| {
        let slack = range.len() - length;
        let steps = (slack * 3).div_ceil(length);
        let starts = (0..=steps).map(move |step| range.start + slack * step / steps.max(1));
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

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn stairs(levels: &[(u128, usize)]) -> Vec<u128> {
        (levels.iter().flat_map(|&(value, count)| vec![value; count])).collect()
    }

    fn shift(levels: &[(u128, usize)]) -> Option<(usize, u128, u128)> {
        let Shift { at, change } = lasting_shift(&stairs(levels), 10)?;
        Some((at, change.old, change.new))
    }

    fn normal(rng: &mut Rng) -> f64 {
        (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
    }

    #[test]
    fn a_step_that_lasts_is_found_at_its_first_value() {
        assert_eq!(shift(&[(100, 3), (110, 3)]), Some((3, 100, 110)));
        assert_eq!(shift(&[(100, 90), (50, 4)]), Some((90, 100, 50)));
        assert_eq!(shift(&[(0, 9), (7, 9)]), Some((9, 0, 7)));
        assert_eq!(shift(&[(10, 4), (20, 4), (40, 4)]), Some((4, 10, 40)));
        let after_a_bump = [(10, 10), (50, 5), (10, 10), (20, 10)];
        assert_eq!(shift(&after_a_bump), Some((25, 10, 20)));
    }

    #[test]
    fn what_is_small_short_or_undone_is_no_change() {
        assert_eq!(shift(&[]), None);
        assert_eq!(shift(&[(0, 50)]), None);
        assert_eq!(shift(&[(100, 20), (109, 20)]), None);
        assert_eq!(shift(&[(100, 20), (900, 1)]), None);
        assert_eq!(shift(&[(900, 1), (100, 20)]), None);
        assert_eq!(shift(&[(10, 10), (90, 30), (10, 3)]), None);
    }

    #[test]
    fn flat_noise_names_no_change() {
        let noises: [fn(&mut Rng) -> f64; 5] = [
            |rng| 1e6 * (0.03 * normal(rng)).exp(),
            |rng| 1e6 * (0.5 * normal(rng)).exp(),
            |rng| 1e6 * rng.f64(),
            |rng| 1e6 / rng.f64(),
            |rng| f64::from(rng.u8(0..4)),
        ];
        let mut rng = Rng::with_seed(1);
        for (kind, noise) in noises.into_iter().enumerate() {
            for files in [12, 30, 200] {
                let mut row = || {
                    (0..files)
                        .map(|_| noise(&mut rng) as u128)
                        .collect::<Vec<_>>()
                };
                let alarms = (0..100).filter_map(|_| lasting_shift(&row(), 100));
                assert_eq!(alarms.count(), 0, "noise {kind} over {files} files");
            }
        }
    }

    #[test]
    fn a_step_in_noise_is_found_despite_outliers() {
        let mut rng = Rng::with_seed(2);
        for _ in 0..100 {
            let at = rng.usize(15..45);
            let level = |file| if file < at { 1e6 } else { 1.2e6 };
            let mut values: Vec<u128> = (0..60)
                .map(|file| (level(file) * (1.0 + 0.03 * normal(&mut rng))) as u128)
                .collect();
            values[5] *= 20;
            values[50] *= 20;
            let found = lasting_shift(&values, 100).unwrap();
            assert!(found.at.abs_diff(at) <= 1, "{at}: {found:?}");
        }
    }
}
