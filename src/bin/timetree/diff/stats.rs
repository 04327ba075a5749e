//! Tells a change from noise: the Mann-Whitney rank test, and Holm's correction for many rows.

use std::{collections::HashMap, f64::consts::SQRT_2};

/// The accepted chance that noise passes for a change in any of the rows.
pub(super) const ALPHA: f64 = 0.05;

/// The test is exact while the smaller sample's size times that of both is within this: up to 25
/// runs a side. The work grows with its square.
const EXACT_UP_TO: usize = 25 * 50;

/// Rounded down; zero without values.
pub(super) fn median(values: &[u128]) -> u128 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    match sorted.len() {
        0 => 0,
        len => sorted[(len - 1) / 2].midpoint(sorted[len / 2]),
    }
}

/// Remembers the exact distributions that it has worked out, since most rows share one.
#[derive(Debug, Default)]
pub(super) struct RankTest {
    ways: HashMap<(Vec<usize>, usize), Vec<f64>>,
}

impl RankTest {
    /// The two-sided chance of samples at least this far apart, if they differ only by noise.
    pub(super) fn p_value(&mut self, a: &[u128], b: &[u128]) -> f64 {
        let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        let mut all = [few, many].concat();
        all.sort_unstable();
        if few.is_empty() || all.first() == all.last() {
            return 1.0;
        }
        // Tied values share the mean of their ranks, which is whole once doubled.
        let doubled_rank = |value: &u128| {
            all.partition_point(|other| other < value) + all.partition_point(|other| other <= value)
        };
        let ranks: Vec<usize> = all.iter().map(doubled_rank).collect();
        let sum = few.iter().map(doubled_rank).sum();
        let one_sided = if few.len().saturating_mul(all.len()) <= EXACT_UP_TO {
            self.exact_tail(ranks, few.len(), sum)
        } else {
            normal_tail(&ranks, few.len(), sum)
        };
        (2.0 * one_sided).min(1.0)
    }

    fn exact_tail(&mut self, ranks: Vec<usize>, drawn: usize, sum: usize) -> f64 {
        let ways = (self.ways.entry((ranks, drawn)))
            .or_insert_with_key(|(ranks, drawn)| ways_to_each_sum(ranks, *drawn));
        let total = |ways: &[f64]| ways.iter().sum::<f64>();
        total(&ways[..=sum]).min(total(&ways[sum..])) / total(ways)
    }

    /// Whether even the clearest change in one of `rows` rows could be told from noise.
    pub(super) fn can_judge(&mut self, old_runs: usize, new_runs: usize, rows: usize) -> bool {
        let apart: Vec<u128> = (0..).take(old_runs + new_runs).collect();
        let (old, new) = apart.split_at(old_runs);
        self.p_value(old, new) * rows as f64 <= ALPHA
    }

    /// The fewest runs a side that can judge `rows` rows.
    pub(super) fn runs_needed(&mut self, rows: usize) -> usize {
        let mut runs = 2;
        while !self.can_judge(runs, runs, rows) {
            runs += 1;
        }
        runs
    }
}

/// For each sum, the number of ways to draw `drawn` of the ascending `ranks` that add up to it.
fn ways_to_each_sum(ranks: &[usize], drawn: usize) -> Vec<f64> {
    let highest: usize = ranks.iter().rev().take(drawn).sum();
    let mut ways = vec![vec![0.0; highest + 1]; drawn + 1];
    ways[0][0] = 1.0;
    for &rank in ranks {
        for taken in (1..=drawn).rev() {
            let (fewer, more) = ways.split_at_mut(taken);
            for (with, without) in more[0][rank..].iter_mut().zip(&fewer[taken - 1]) {
                *with += without;
            }
        }
    }
    ways.swap_remove(drawn)
}

/// The variance comes from the ranks themselves, which allows for ties.
fn normal_tail(ranks: &[usize], drawn: usize, sum: usize) -> f64 {
    let (all, drawn) = (ranks.len() as f64, drawn as f64);
    let mean = ranks.iter().sum::<usize>() as f64 / all;
    let squares: f64 = ranks.iter().map(|&r| (r as f64 - mean).powi(2)).sum();
    let variance = drawn * (all - drawn) / (all * (all - 1.0)) * squares;
    // Less half a step, for continuity.
    let distance = ((sum as f64 - drawn * mean).abs() - 1.0).max(0.0);
    libm::erfc(distance / variance.sqrt() / SQRT_2) / 2.0
}

/// Holm's adjusted p-values: by noise alone, any of them is within [`ALPHA`] with at most that
/// chance, however the rows depend on each other.
pub(super) fn corrected(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![1.0; p_values.len()];
    let mut highest = 0.0f64;
    for (passed, index) in order.into_iter().enumerate() {
        highest = highest.max(p_values[index] * (p_values.len() - passed) as f64);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn p_value(a: &[u128], b: &[u128]) -> f64 {
        RankTest::default().p_value(a, b)
    }

    /// Deals the values into two hands in every way, and counts pairs rather than ranks.
    fn by_enumeration(a: &[u128], b: &[u128]) -> f64 {
        let all = [a, b].concat();
        let wins = |hand: u32| -> i32 {
            let (ours, theirs): (Vec<_>, Vec<_>) = (0..all.len()).partition(|i| hand >> i & 1 == 1);
            let pairs = (ours.iter()).flat_map(|&x| theirs.iter().map(move |&y| (x, y)));
            pairs.map(|(x, y)| all[x].cmp(&all[y]) as i32).sum()
        };
        let hands = (0..1u32 << all.len()).filter(|hand| hand.count_ones() as usize == a.len());
        let (dealt, seen): (Vec<i32>, _) = (hands.map(wins).collect(), wins((1 << a.len()) - 1));
        let below = dealt.iter().filter(|&&wins| wins <= seen).count();
        let above = dealt.iter().filter(|&&wins| wins >= seen).count();
        (2.0 * below.min(above) as f64 / dealt.len() as f64).min(1.0)
    }

    #[test]
    fn medians() {
        assert_eq!(median(&[9, 1, 5]), 5);
        assert_eq!(median(&[10, 1, 4, 7]), 5);
        assert_eq!(median(&[u128::MAX; 2]), u128::MAX);
    }

    #[test]
    fn samples_that_do_not_overlap_are_two_deals_among_all() {
        assert_eq!(p_value(&[1; 10], &[2; 10]), 2.0 / 184_756.0);
        assert_eq!(p_value(&[7; 40], &[7; 40]), 1.0);
    }

    #[test]
    fn the_approximation_takes_over_smoothly() {
        let a: Vec<u128> = (0..26).map(|run| run / 2).collect();
        let b: Vec<u128> = a.iter().map(|value| value + 2).collect();
        let mut all = [&a[..], &b[..]].concat();
        all.sort_unstable();
        let rank = |v: &u128| all.iter().map(|o| (v.cmp(o) as i8 + 1) as usize).sum();
        let (ranks, sum) = (all.iter().map(rank).collect(), a.iter().map(rank).sum());
        let exact = 2.0 * RankTest::default().exact_tail(ranks, a.len(), sum);
        assert!((0.01..0.2).contains(&exact), "{exact}");
        assert!((p_value(&a, &b) / exact - 1.0).abs() < 0.02);
    }

    #[test]
    fn more_rows_need_more_runs() {
        let needed = |rows| RankTest::default().runs_needed(rows);
        let most_rows = [1, 6, 23, 85, 321, 1_215, 4_618];
        assert_eq!(most_rows.map(needed), [4, 5, 6, 7, 8, 9, 10]);
        assert_eq!(most_rows.map(|n| needed(n + 1)), [5, 6, 7, 8, 9, 10, 11]);
    }

    #[test]
    fn holm_steps_down_and_keeps_the_order() {
        let adjusted = corrected(&[0.125, 0.03125, 0.75, 0.140625]);
        assert_eq!(adjusted, [0.375, 0.125, 0.75, 0.375]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn is_exact_with_ties(a in vec(0..6u128, 1..6), b in vec(0..8u128, 1..7)) {
            prop_assert!((p_value(&a, &b) - by_enumeration(&a, &b)).abs() < 1e-12);
        }
    }
}
