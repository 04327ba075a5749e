//! One figure in each run of a side.

use super::{rank::RankTest, sides::Sides};
use crate::cli::change::Change;

/// The zeros are only counted: a row may be in few of thousands of runs, and is zero in the rest.
#[derive(Debug)]
pub(super) struct Values {
    zeros: usize,
    ascending: Vec<u128>,
}

impl Values {
    /// Of so many `runs`. Those that `known` has no value for count as zero.
    pub(super) fn new(known: impl Iterator<Item = u128>, runs: usize) -> Self {
        let mut ascending: Vec<u128> = known.collect();
        ascending.sort_unstable();
        Self {
            zeros: runs - ascending.len(),
            ascending,
        }
    }

    pub(super) fn runs(&self) -> usize {
        self.zeros + self.ascending.len()
    }

    /// Rounded down; zero without runs.
    pub(super) fn median(&self) -> u128 {
        let at = |position: usize| {
            let known = position
                .checked_sub(self.zeros)
                .and_then(|index| self.ascending.get(index));
            known.copied().unwrap_or(0)
        };
        at(self.runs().saturating_sub(1) / 2).midpoint(at(self.runs() / 2))
    }

    pub(super) fn sum(&self) -> u128 {
        self.ascending.iter().sum()
    }

    /// Each value with a number of runs that have it. A value can come several times.
    pub(super) fn counts(&self) -> impl Iterator<Item = (u128, usize)> {
        let zeros = (self.zeros > 0).then_some((0, self.zeros));
        zeros
            .into_iter()
            .chain(self.ascending.iter().map(|&value| (value, 1)))
    }
}

impl Sides<Values> {
    /// Without a test, noise is not judged.
    pub(super) fn change(&self, test: &mut Option<RankTest>) -> Change {
        Change {
            old: self.old.median(),
            new: self.new.median(),
            p_value: test.as_mut().map(|test| test.p_value(&self.old, &self.new)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_counts_missing_runs_as_zero() {
        let median = |runs| Values::new([9, 4, 5].into_iter(), runs).median();
        assert_eq!([3, 4, 5, 6, 7].map(median), [5, 4, 4, 2, 0]);
    }
}
