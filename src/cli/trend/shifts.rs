//! Which steps between the levels of a series are changes that lasted.
//!
//! A step is none if it was undone, or if it leads to a level that comes and goes, as each day's does.

use std::ops::Range;

use super::{
    cycle,
    levels::{self, SHORTEST_LEVEL},
};
use crate::cli::change::{Change, median};

/// Levels within so many percent of each other are the same.
pub(super) const LEAST_PERCENT: u128 = 10;
/// A level that the series had before is a change once it has lasted more than this many times as long.
const OUTLASTS_BY: usize = 2;
/// A level on the way between two others is part of the step, if both are this many times as long.
const PASSAGE_ONE_IN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shift {
    /// The position of the first value after the step.
    pub(super) at: usize,
    /// From the level before it to the level after it.
    pub(super) change: Change,
}

#[derive(Clone, Debug)]
struct Level {
    range: Range<usize>,
    value: u128,
}

/// The latest comes first. `rows` is the number of series that share the chance of a false alarm.
pub(super) fn lasting(values: &[u128], rows: usize) -> Vec<Shift> {
    let evened = cycle::without(values);
    let values = evened.as_deref().unwrap_or(values);
    let series = Series {
        levels: without_passages(distinct_levels(values, rows)),
        values,
        rows,
    };
    let steps = (1..series.levels.len()).rev();
    steps.filter_map(|level| series.shift_to(level)).collect()
}

/// Neighbours that are alike are joined, with the value of the latest, so that a drift adds up.
fn distinct_levels(values: &[u128], rows: usize) -> Vec<Level> {
    let mut all: Vec<Level> = Vec::new();
    for range in levels::of(values, rows).into_iter().rev() {
        let value = median(&values[range.clone()]);
        match all.last_mut() {
            Some(later) if are_alike(value, later.value) => later.range.start = range.start,
            _ => all.push(Level { range, value }),
        }
    }
    all.reverse();
    all
}

fn without_passages(levels: Vec<Level>) -> Vec<Level> {
    let mut kept: Vec<Level> = Vec::new();
    for mut next in levels {
        if let [.., before, between] = &kept[..] {
            let goes_on = (before.value < between.value) == (between.value < next.value);
            let shorter = before.range.len().min(next.range.len());
            if goes_on && between.range.len() * PASSAGE_ONE_IN <= shorter {
                next.range.start = between.range.start;
                kept.pop();
            }
        }
        kept.push(next);
    }
    kept
}

fn are_alike(earlier: u128, later: u128) -> bool {
    earlier == later || earlier.abs_diff(later) * 100 < earlier * LEAST_PERCENT
}

/// The length of the longest of `levels` that is like `level`.
fn longest_stay(levels: &[Level], level: &Level) -> usize {
    let alike = levels.iter().filter(|it| are_alike(it.value, level.value));
    alike.map(|it| it.range.len()).max().unwrap_or(0)
}

/// Whether `value` lies beyond one level, as seen from another.
fn is_past(value: u128, from: &Level, to: &Level) -> bool {
    (value > to.value) == (to.value > from.value)
}

/// Whether enough `values` do to make a level.
fn passes(values: &[u128], from: &Level, to: &Level) -> bool {
    let past = values.iter().filter(|&&value| is_past(value, from, to));
    past.count() >= SHORTEST_LEVEL
}

struct Series<'a> {
    values: &'a [u128],
    levels: Vec<Level>,
    rows: usize,
}

impl Series<'_> {
    fn shift_to(&self, position: usize) -> Option<Shift> {
        let (last, level) = (&self.levels[position - 1], &self.levels[position]);
        let usual = self.usual_before(position);
        let change = Change::between(usual.value, level.value);
        let is_change = !are_alike(change.old, change.new)
            && !self.is_undone(position, usual)
            && !self.comes_and_goes(position)
            && levels::is_beyond_noise(self.of(last), self.of(level), self.rows);
        is_change.then_some(Shift {
            at: level.range.start,
            change,
        })
    }

    /// The level before the step. If that is the short part of a cycle, such as the night, the long part.
    fn usual_before(&self, position: usize) -> &Level {
        let (last, level) = (&self.levels[position - 1], &self.levels[position]);
        let earlier = &self.levels[..position - 1];
        let Some(visit) = earlier
            .iter()
            .rposition(|it| are_alike(it.value, last.value))
        else {
            return last;
        };
        let cycle = self.levels[visit + 1..position].iter();
        let longest = cycle.max_by_key(|it| it.range.len()).unwrap_or(last);
        let agrees = (longest.value < level.value) == (last.value < level.value);
        if agrees { longest } else { last }
    }

    /// Whether the series came back from the level at `position` to `usual`, or went past it.
    fn is_undone(&self, position: usize, usual: &Level) -> bool {
        let level = &self.levels[position];
        let earlier = &self.levels[..position];
        let usual_stay = longest_stay(earlier, usual);
        let is_as_long = |length: usize| length * 4 > usual_stay * 3;
        let is_back = |value| are_alike(usual.value, value) || is_past(value, level, usual);
        // The short part of a cycle can happen to be where the long part was.
        let cycles = earlier
            .iter()
            .filter(|it| are_alike(it.value, usual.value))
            .count()
            > 1
            && self.levels[position + 1..]
                .iter()
                .any(|it| are_alike(it.value, level.value));
        let counts = |later: &&Level| !cycles || is_as_long(later.range.len());
        let mut later_levels = self.levels[position + 1..].iter().filter(counts);
        let returns = self.visits(level.range.start..self.values.len(), level, usual);
        let mut returns = returns.into_iter().filter(|it| is_as_long(it.len()));
        later_levels.any(|later| is_back(later.value))
            || returns.any(|visit| {
                let values = &self.values[visit];
                is_back(median(values)) || passes(values, level, usual)
            })
    }

    /// Whether the series was at the level at `position` before and left it: once, or twice on its way to beyond it.
    fn comes_and_goes(&self, position: usize) -> bool {
        let (last, level) = (&self.levels[position - 1], &self.levels[position]);
        let stay = longest_stay(&self.levels[position..], level);
        let mut times_passed = 0;
        for visit in self.visits(0..level.range.start, last, level) {
            // A program is often slower while it warms up, and that says nothing of what is usual.
            let is_warm_up =
                level.value > last.value && visit.start == 0 && visit.end * 2 <= last.range.len();
            let was_left = visit.end + SHORTEST_LEVEL <= level.range.start;
            // After a short bump, the series is only back to where it was, however long it stays.
            let is_outlasted = stay > visit.len() * OUTLASTS_BY && last.range.len() >= visit.len();
            if is_warm_up || !was_left || is_outlasted {
                continue;
            }
            let values = &self.values[visit];
            if are_alike(median(values), level.value)
                || !levels::differ(values, self.of(level), self.rows)
            {
                return true;
            }
            times_passed += usize::from(passes(values, last, level));
        }
        times_passed >= 2
    }

    /// The stretches `within` which the series is at least halfway from one level to another. This
    /// goes by the values, since the levels of a cycle are hard to find among its many steps.
    fn visits(&self, within: Range<usize>, from: &Level, to: &Level) -> Vec<Range<usize>> {
        let logarithm = |value: u128| (value as f64).ln_1p();
        let halfway = logarithm(from.value).midpoint(logarithm(to.value));
        let is_there = |at: usize| {
            // One stray value does not end a visit.
            let around = &self.values[at.saturating_sub(1)..self.values.len().min(at + 2)];
            (logarithm(median(around)) > halfway) == (to.value > from.value)
        };
        let is_there: Vec<bool> = within.clone().map(is_there).collect();
        let (mut visits, mut start) = (Vec::new(), within.start);
        for stretch in is_there.chunk_by(|a, b| a == b) {
            if stretch[0] && stretch.len() >= SHORTEST_LEVEL {
                visits.push(start..start + stretch.len());
            }
            start += stretch.len();
        }
        visits
    }

    fn of(&self, level: &Level) -> &[u128] {
        &self.values[level.range.clone()]
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use fastrand::Rng;

    use super::*;

    fn stairs(levels: &[(u128, usize)]) -> Vec<u128> {
        (levels.iter().flat_map(|&(value, count)| vec![value; count])).collect()
    }

    fn shifts(levels: &[(u128, usize)]) -> Vec<(usize, u128, u128)> {
        let all = lasting(&stairs(levels), 10).into_iter();
        all.map(|Shift { at, change }| (at, change.old, change.new))
            .collect()
    }

    fn normal(rng: &mut Rng) -> f64 {
        (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
    }

    #[test]
    fn a_step_that_lasts_is_found_at_its_first_value() {
        assert_eq!(shifts(&[(100, 3), (110, 3)]), [(3, 100, 110)]);
        assert_eq!(shifts(&[(100, 90), (50, 4)]), [(90, 100, 50)]);
        assert_eq!(shifts(&[(0, 9), (7, 9)]), [(9, 0, 7)]);
        let after_a_bump = [(10, 10), (50, 5), (10, 10), (20, 10)];
        assert_eq!(shifts(&after_a_bump), [(25, 10, 20)]);
        let before_a_bump = [(10, 10), (20, 10), (90, 5), (20, 10)];
        assert_eq!(shifts(&before_a_bump), [(10, 10, 20)]);
        assert_eq!(shifts(&[(100, 20), (140, 3), (200, 20)]), [(20, 100, 200)]);
        assert_eq!(shifts(&[(100, 20), (106, 20), (112, 20)]), [(20, 100, 112)]);
    }

    #[test]
    fn the_latest_step_comes_first() {
        let twice = [(10, 4), (20, 4), (40, 4)];
        assert_eq!(shifts(&twice), [(8, 20, 40), (4, 10, 20)]);
        let cold = [(300, 4), (100, 20), (175, 6)];
        assert_eq!(shifts(&cold), [(24, 100, 175), (4, 300, 100)]);
        let as_cold_again = [(175, 6), (100, 20), (175, 6)];
        assert_eq!(shifts(&as_cold_again), [(26, 100, 175)]);
    }

    #[test]
    fn what_is_small_short_or_undone_is_no_change() {
        assert_eq!(shifts(&[]), []);
        assert_eq!(shifts(&[(0, 50)]), []);
        assert_eq!(shifts(&[(100, 20), (109, 20)]), []);
        assert_eq!(shifts(&[(100, 20), (900, 1)]), []);
        assert_eq!(shifts(&[(900, 1), (100, 20)]), []);
        assert_eq!(shifts(&[(10, 10), (90, 30), (10, 3)]), []);
        assert_eq!(shifts(&[(10, 10), (90, 5), (10, 100)]), []);
    }

    #[test]
    fn a_level_that_came_and_went_is_a_change_once_it_stays() {
        assert_eq!(shifts(&[(10, 10), (20, 5), (10, 10), (20, 10)]), []);
        let stays = [(10, 10), (20, 5), (10, 10), (20, 11)];
        assert_eq!(shifts(&stays), [(25, 10, 20)]);
    }

    /// Hourly values from any hour to any hour, with `noise`.
    fn days(rng: &mut Rng, noise: f64, at_hour: impl Fn(usize) -> f64) -> Vec<u128> {
        let (first, hours) = (rng.usize(0..24), rng.usize(60..200));
        let value = |hour| 1e6 * at_hour(hour) * (noise * normal(rng)).exp();
        (first..first + hours)
            .map(value)
            .map(|it| it as u128)
            .collect()
    }

    fn lower_at_night(hour: usize) -> f64 {
        if hour % 24 < 8 { 0.6 } else { 1.0 }
    }

    #[test]
    fn a_daily_cycle_is_no_change_and_hides_few() {
        let wave = |hour: usize| 1.0 + 0.3 * (hour as f64 * TAU / 24.0).sin();
        let peak = |hour: usize| if hour % 24 < 4 { 2.0 } else { 1.0 };
        let shapes: [fn(usize) -> f64; 3] = [lower_at_night, wave, peak];
        let (mut rng, mut false_alarms, mut caught) = (Rng::with_seed(3), 0, 0);
        for shape in shapes {
            for noise in [[0.0; 100], [0.03; 100], [0.1; 100]].concat() {
                let mut values = days(&mut rng, noise, shape);
                false_alarms += usize::from(!lasting(&values, 10).is_empty());
                let step = values.len() - rng.usize(4..30);
                for value in &mut values[step..] {
                    *value = *value * 7 / 4;
                }
                let latest = lasting(&values, 10).first().copied();
                caught += usize::from(latest.is_some_and(|it| it.change.new > it.change.old));
            }
        }
        assert!(
            false_alarms <= 9 && caught >= 810,
            "{false_alarms}, {caught} of 900"
        );
    }

    #[test]
    fn a_step_shows_through_a_cycle_whose_peaks_are_higher() {
        let level = |hour| if hour < 100 { 100 } else { 150 };
        let values = (0..150).map(|hour| level(hour) * if hour % 24 < 4 { 2 } else { 1 });
        let change = Change::between(100, 150);
        assert_eq!(
            lasting(&Vec::from_iter(values), 10),
            [Shift { at: 100, change }]
        );
    }

    #[test]
    fn a_change_amid_a_daily_cycle_is_from_day_to_day() {
        let cycle = [(60, 8), (100, 16), (60, 8), (100, 16), (60, 8)];
        for rest in [&[(175, 8)][..], &[(175, 16), (105, 8), (175, 9)]] {
            assert_eq!(shifts(&[&cycle, rest].concat()), [(56, 100, 175)]);
        }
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
                let alarms = (0..100).filter(|_| !lasting(&row(), 100).is_empty());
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
            let [found] = lasting(&values, 100)[..] else {
                panic!("not one change in {values:?}")
            };
            assert!(found.at.abs_diff(at) <= 1, "{at}: {found:?}");
        }
    }
}
