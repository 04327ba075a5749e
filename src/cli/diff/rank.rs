//! The Mann-Whitney rank test.

use std::{collections::HashMap, f64::consts::SQRT_2};

use super::values::Values;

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
    pub(super) fn p_value(&mut self, a: &Values, b: &Values) -> f64 {
        let (few, many) = if a.runs() <= b.runs() { (a, b) } else { (b, a) };
        let of_few = few.counts().map(|(value, runs)| (value, runs, runs));
        let of_many = many.counts().map(|(value, runs)| (value, runs, 0));
        let mut ties = Tie::all(of_few.chain(of_many).collect());
        if few.runs() == 0 || ties.len() == 1 {
            return 1.0;
        }
        let mut deck = Deck::of(&ties);
        let sum_of_few = |ties: &[Tie]| ties.iter().map(|tie| tie.rank * tie.drawn).sum();
        if deck.is_smooth() && deck.work() > QUICK_WORK {
            return (2.0 * deck.normal_tail(sum_of_few(&ties))).min(1.0);
        }
        // With a few runs against thousands, neighbours share a rank. The count is exact for those.
        let mut shared = 1;
        while deck.work() > MOST_WORK {
            shared *= 2;
            let coarser = |tie: &Tie| ((tie.rank / shared) as u128, tie.runs, tie.drawn);
            ties = Tie::all(ties.iter().map(coarser).collect());
            deck = Deck::of(&ties);
        }
        let sum = sum_of_few(&ties);
        let ways = self.known.entry(deck).or_insert_with_key(Deck::ways);
        let total = |wanted: &dyn Fn(usize) -> bool| -> f64 {
            let ways = ways.iter().filter(|&&(sum, _)| wanted(sum));
            ways.fold(0.0, |total, (_, ways)| total + ways)
        };
        let tail = total(&|other| other <= sum).min(total(&|other| other >= sum));
        (2.0 * tail / total(&|_| true)).min(1.0)
    }
}

/// The runs of both sides that have one value.
struct Tie {
    /// The mean of their ranks, which is whole once doubled.
    rank: usize,
    runs: usize,
    /// How many of them are on the smaller side.
    drawn: usize,
}

impl Tie {
    /// In ascending order, from values that each come with their `runs` and `drawn`.
    fn all(mut values: Vec<(u128, usize, usize)>) -> Vec<Self> {
        values.sort_unstable();
        let (mut ties, mut below) = (Vec::new(), 0);
        for tied in values.chunk_by(|a, b| a.0 == b.0) {
            let runs = tied.iter().map(|&(_, runs, _)| runs).sum();
            ties.push(Self {
                rank: 2 * below + runs,
                runs,
                drawn: tied.iter().map(|&(.., drawn)| drawn).sum(),
            });
            below += runs;
        }
        ties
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
    fn of(all: &[Tie]) -> Self {
        let mut ties: Vec<_> = all.iter().map(|tie| (tie.rank, tie.runs)).collect();
        if let Some(commonest) = (0..ties.len()).max_by_key(|&tie| ties[tie].1) {
            ties[commonest..].rotate_left(1);
        }
        Self {
            ties,
            runs: all.iter().map(|tie| tie.runs).sum(),
            drawn: all.iter().map(|tie| tie.drawn).sum(),
        }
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
            // Many hands have the same size and sum: those of `taken` runs have at most
            // `2 * taken * (seen - taken) + 1` sums. This adds that up for `taken` from 0 to `most`.
            let most = seen.min(self.drawn) as f64;
            let sums = (most + 1.0) * (most * (seen as f64 - (2.0 * most + 1.0) / 3.0) + 1.0);
            hands = (hands * choices).min(sums);
        }
        work
    }

    fn ways(&self) -> Ways {
        // By the number of runs taken from the ties so far.
        let mut hands: Vec<Ways> = vec![Vec::new(); self.drawn + 1];
        hands[0].push((0, 1.0));
        let mut seen = 0;
        for &(rank, size) in &self.ties {
            let choices = self.choices(size);
            // A hand that the runs left cannot fill is of no more use.
            let fewest = self.drawn.saturating_sub(self.runs - seen - size);
            for taken in (fewest..=self.drawn.min(seen + size)).rev() {
                let mut ways = Ways::new();
                for more in taken.saturating_sub(seen)..=size.min(taken) {
                    let grown =
                        |&(sum, ways): &(usize, f64)| (sum + more * rank, ways * choices[more]);
                    ways.extend(hands[taken - more].iter().map(grown));
                }
                hands[taken] = add_up_equal_sums(ways);
            }
            seen += size;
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

    /// The variance comes from the ranks themselves, which allows for ties.
    fn normal_tail(&self, sum: usize) -> f64 {
        let (all, drawn) = (self.runs as f64, self.drawn as f64);
        // Doubled ranks lie evenly around the number of runs.
        let square = |&(rank, size): &(usize, usize)| size as f64 * (rank as f64 - all).powi(2);
        let squares: f64 = self.ties.iter().map(square).sum();
        let variance = drawn * (all - drawn) / (all * (all - 1.0)) * squares;
        // Less half a step, for continuity.
        let distance = ((sum as f64 - drawn * all).abs() - 1.0).max(0.0);
        libm::erfc(distance / variance.sqrt() / SQRT_2) / 2.0
    }
}

fn add_up_equal_sums(mut ways: Ways) -> Ways {
    let sums = ways.iter().map(|&(sum, _)| sum);
    let (least, most) = (sums.clone().min().unwrap_or(0), sums.max().unwrap_or(0));
    // A table of all sums is faster, unless large ties leave wide gaps between them.
    if most - least < 4 * ways.len() {
        let mut by_sum = vec![0.0; most - least + 1];
        for (sum, more) in ways {
            by_sum[sum - least] += more;
        }
        return (least..)
            .zip(by_sum)
            .filter(|&(_, ways)| ways > 0.0)
            .collect();
    }
    ways.sort_by_key(|&(sum, _)| sum);
    let added = |equal: &[(usize, f64)]| (equal[0].0, equal.iter().map(|&(_, ways)| ways).sum());
    ways.chunk_by(|a, b| a.0 == b.0).map(added).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn p_value(a: &[u128], b: &[u128]) -> f64 {
        // Zeros stand for the runs that lack a row.
        let values =
            |all: &[u128]| Values::new(all.iter().copied().filter(|&value| value > 0), all.len());
        RankTest::default().p_value(&values(a), &values(b))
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
    fn two_values_in_thousands_of_runs_are_counted_exactly() {
        let a = repeated(&[(1, 3_600), (2, 3_600)]);
        let b = repeated(&[(1, 3_480), (2, 3_720)]);
        // Twice the tail of the hypergeometric distribution.
        assert_near(p_value(&a, &b), 0.047296, 1e-4);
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
        let values = a
            .iter()
            .map(|&value| (value, 1, 1))
            .chain(b.iter().map(|&value| (value, 1, 0)));
        let deck = Deck::of(&Tie::all(values.collect()));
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
