//! Tells a change from noise: how many runs that takes, and Holm's correction for many rows.

use super::{rank::RankTest, values::Values};
use crate::cli::change::ALPHA;

/// Whether even the clearest change in one of `rows` rows could be told from noise.
pub(super) fn can_judge(
    test: &mut RankTest,
    old_runs: usize,
    new_runs: usize,
    rows: usize,
) -> bool {
    let old = Values::new(0..old_runs as u128, old_runs);
    let new = Values::new((old_runs as u128..).take(new_runs), new_runs);
    test.p_value(&old, &new) * rows as f64 <= ALPHA
}

/// The fewest runs a side that can judge `rows` rows.
pub(super) fn runs_needed(test: &mut RankTest, rows: usize) -> usize {
    let mut runs = 2;
    while !can_judge(test, runs, runs, rows) {
        runs += 1;
    }
    runs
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
    use super::*;

    #[test]
    fn more_rows_need_more_runs() {
        let needed = |rows| runs_needed(&mut RankTest::default(), rows);
        let most_rows = [1, 6, 23, 85, 321, 1_215, 4_618];
        assert_eq!(most_rows.map(needed), [4, 5, 6, 7, 8, 9, 10]);
        assert_eq!(most_rows.map(|n| needed(n + 1)), [5, 6, 7, 8, 9, 10, 11]);
    }

    #[test]
    fn holm_steps_down_and_keeps_the_order() {
        let adjusted = corrected(&[0.125, 0.03125, 0.75, 0.140625]);
        assert_eq!(adjusted, [0.375, 0.125, 0.75, 0.375]);
    }
}
