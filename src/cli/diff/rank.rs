//! The Mann-Whitney rank test.

use std::{collections::HashMap, f64::consts::SQRT_2};

/// The normal approximation is sound once the smaller side can expect more than this many runs
/// outside the commonest value.
const SMOOTH_ABOVE: usize = 25;
/// The steps that an exact count may take where the approximation is sound,
const QUICK_WORK: f64 = 1e7;
/// and where it is not.
const MOST_WORK: f64 = 2e8;

/// Remembers the exact distributions that it has worked out, since most rows share one.
#[derive(Debug, Default)]
pub(super) struct RankTest {
    known: HashMap<Deck, Ways>,
}

/// Sums of doubled ranks, ascending, each with the number of ways to draw it.
type Ways = Vec<(usize, f64)>;

impl RankTest {
    /// The two-sided chance of samples at least this far apart, if they differ only by noise.
    pub(super) fn p_value(&mut self, a: &[u128], b: &[u128]) -> f64 {
        let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        let mut values = [few, many].concat();
        let (mut deck, mut ranks) = Deck::of(&values, few.len());
        if few.is_empty() || deck.ties.len() == 1 {
            return 1.0;
        }
        let sum_of_few = |ranks: &[usize]| ranks[..few.len()].iter().sum();
        if deck.is_smooth() && deck.work() > QUICK_WORK {
            return (2.0 * normal_tail(&ranks, few.len(), sum_of_few(&ranks))).min(1.0);
        }
        // With a few runs against thousands, neighbours share a rank. The count is exact for those.
        let mut shared = 1;
        while deck.work() > MOST_WORK {
            shared *= 2;
            values = ranks.iter().map(|rank| (rank / shared) as u128).collect();
            (deck, ranks) = Deck::of(&values, few.len());
        }
        let sum = sum_of_few(&ranks);
        let ways = self.known.entry(deck).or_insert_with_key(Deck::ways);
        let total = |wanted: &dyn Fn(usize) -> bool| -> f64 {
            let ways = ways.iter().filter(|&&(sum, _)| wanted(sum));
            ways.fold(0.0, |total, (_, ways)| total + ways)
        };
        let tail = total(&|other| other <= sum).min(total(&|other| other >= sum));
        (2.0 * tail / total(&|_| true)).min(1.0)
    }
}

/// The runs of both sides, from which noise would draw the smaller side at random.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Deck {
    /// Each doubled rank and how many runs share it, with the commonest last.
    ties: Vec<(usize, usize)>,
    runs: usize,
    drawn: usize,
}

impl Deck {
    /// With each value's rank. Tied values share the mean of their ranks, which is whole once doubled.
    fn of(values: &[u128], drawn: usize) -> (Self, Vec<usize>) {
        let mut sorted = values.to_vec();
        sorted.sort_unstable();
        let rank = |value: &u128| {
            sorted.partition_point(|other| other < value)
                + sorted.partition_point(|other| other <= value)
        };
        let mut ties: Vec<_> = (sorted.chunk_by(|a, b| a == b))
            .map(|tied| (rank(&tied[0]), tied.len()))
            .collect();
        if let Some(commonest) = (0..ties.len()).max_by_key(|&tie| ties[tie].1) {
            ties[commonest..].rotate_left(1);
        }
        let runs = values.len();
        (
            Self { ties, runs, drawn },
            values.iter().map(rank).collect(),
        )
    }

    fn is_smooth(&self) -> bool {
        let commonest = self.ties.last().map_or(0, |&(_, size)| size);
        self.drawn * (self.runs - commonest) > SMOOTH_ABOVE * self.runs
    }

    /// About how many steps [`Deck::ways`] takes.
    fn work(&self) -> f64 {
        let (mut work, mut hands, mut seen) = (0.0, 1.0f64, 0);
        for &(_, size) in self.ties.iter().take(self.ties.len() - 1) {
            let choices = (size.min(self.drawn) + 1) as f64;
            work += hands * choices;
            seen += size;
            // Many hands have the same size and sum.
            let sums = (0..=seen.min(self.drawn)).map(|taken| 2 * taken * (seen - taken) + 1);
            hands = (hands * choices).min(sums.map(|sums| sums as f64).sum());
        }
        work
    }

    fn ways(&self) -> Ways {
        // By the number of runs taken from the ties so far.
        let mut hands: Vec<Ways> = vec![Vec::new(); self.drawn + 1];
        hands[0].push((0, 1.0));
        let (mut left, mut by_sum) = (self.runs, Vec::new());
        for &(rank, size) in &self.ties {
            left -= size;
            let choices = self.choices(size);
            // A hand that the runs left cannot fill is of no more use.
            for taken in (self.drawn.saturating_sub(left)..=self.drawn).rev() {
                let sources = || (0..=size.min(taken)).map(|more| (more, &hands[taken - more]));
                let ends = sources().flat_map(|(more, hand)| {
                    (hand.first().into_iter().chain(hand.last()))
                        .map(move |(sum, _)| sum + more * rank)
                });
                let Some((least, most)) = ends.clone().min().zip(ends.max()) else {
                    continue;
                };
                by_sum.clear();
                by_sum.resize(most - least + 1, 0.0);
                for (more, hand) in sources() {
                    for (sum, ways) in hand {
                        by_sum[sum + more * rank - least] += ways * choices[more];
                    }
                }
                let sums = (least..).zip(by_sum.iter().copied());
                hands[taken] = sums.filter(|&(_, ways)| ways > 0.0).collect();
            }
        }
        hands.swap_remove(self.drawn)
    }

    /// The ways to take 0, 1, 2 … of `size` tied runs. If the counts could overflow, these are
    /// binomial chances instead, which scale every full hand by the same factor.
    fn choices(&self, size: usize) -> Vec<f64> {
        let ln_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
        let ln_choose = |n, k| ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k);
        let takes = 0..=size.min(self.drawn);
        if ln_choose(self.runs, self.drawn) < f64::MAX.ln() / 2.0 {
            let count = |ways: &mut f64, taken: usize| {
                Some(std::mem::replace(
                    ways,
                    *ways * (size - taken) as f64 / (taken + 1) as f64,
                ))
            };
            return takes.scan(1.0, count).collect();
        }
        let share = self.drawn as f64 / self.runs as f64;
        let chance = |taken: usize| {
            let ln_odds = taken as f64 * share.ln() + (size - taken) as f64 * (1.0 - share).ln();
            (ln_choose(size, taken) + ln_odds).exp()
        };
        takes.map(chance).collect()
    }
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

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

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

    fn repeated(counts: &[(u128, usize)]) -> Vec<u128> {
        (counts.iter().flat_map(|&(value, count)| vec![value; count])).collect()
    }

    #[track_caller]
    fn assert_near(found: f64, expected: f64, tolerance: f64) {
        assert!(
            (found / expected - 1.0).abs() < tolerance,
            "{found} is not {expected}"
        );
    }

    #[test]
    fn samples_that_do_not_overlap_are_two_deals_among_all() {
        assert_eq!(p_value(&[1; 10], &[2; 10]), 2.0 / 184_756.0);
        assert_eq!(p_value(&[7; 40], &[7; 40]), 1.0);
    }

    #[test]
    fn one_odd_run_is_as_likely_on_a_side_as_the_side_is_large() {
        for (many, few) in [(116, 10), (300, 40), (5_000, 700)] {
            let p = p_value(&vec![5; many], &repeated(&[(5, few - 1), (9, 1)]));
            assert_near(p, 2.0 * few as f64 / (many + few) as f64, 1e-9);
        }
    }

    #[test]
    fn a_small_side_is_counted_exactly() {
        let many: Vec<u128> = (0..700).collect();
        assert_near(
            p_value(&many, &[800, 900]),
            2.0 / (702.0 * 701.0 / 2.0),
            1e-9,
        );
    }

    #[test]
    fn the_approximation_takes_over_smoothly() {
        let a: Vec<u128> = (0..60).map(|run| run * 2).collect();
        let b: Vec<u128> = a.iter().map(|value| value + 13).collect();
        let (deck, _) = Deck::of(&[&a[..], &b[..]].concat(), a.len());
        assert!(deck.is_smooth() && deck.work() > QUICK_WORK);
        // From `scipy.stats.mannwhitneyu` with `method="exact"`.
        assert_near(p_value(&a, &b), 0.052874, 0.02);
    }

    proptest! {
        #![proptest_config(crate::seeded::config(256))]

        #[test]
        fn is_exact_with_ties(a in vec(0..6u128, 1..6), b in vec(0..8u128, 1..7)) {
            prop_assert!((p_value(&a, &b) - by_enumeration(&a, &b)).abs() < 1e-12);
        }
    }
}
