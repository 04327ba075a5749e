//! A sparse histogram with an exact count, sum, minimum and maximum.

use std::{ops::RangeInclusive, sync::Arc};

use super::Nanos;

/// A bucket keeps this many leading bits of a value, as `hdrhistogram` does at two significant
/// digits. No bucket is wider than 0.8% of its values.
const SIGNIFICANT_BITS: u32 = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Histogram {
    /// The lowest value of each occupied bucket and its count, in ascending order. A row's latencies
    /// and entry times are often the same, and then share them.
    buckets: Arc<[(u64, u64)]>,
    count: u64,
    sum: Nanos,
    min: u64,
    max: u64,
}

impl Histogram {
    pub(crate) fn of(samples: &[u64]) -> Self {
        if samples.is_empty() {
            return Self::default();
        }
        let mut lowest: Vec<u64> = (samples.iter())
            .map(|&sample| *Self::bucket_of(sample).start())
            .collect();
        lowest.sort_unstable();
        let runs = lowest.chunk_by(u64::eq);
        Self {
            buckets: runs.map(|run| (run[0], run.len() as u64)).collect(),
            count: samples.len() as u64,
            sum: samples.iter().map(|&sample| Nanos::from(sample)).sum(),
            min: samples.iter().copied().min().unwrap_or(0),
            max: samples.iter().copied().max().unwrap_or(0),
        }
    }

    /// Takes values and their counts in any order. Any value within a bucket may stand for it.
    pub(crate) fn from_counts(mut counts: Vec<(u64, u64)>, sum: Nanos, min: u64, max: u64) -> Self {
        counts.retain(|&(_, count)| count > 0);
        if counts.is_empty() {
            return Self::default();
        }
        for (value, _) in &mut counts {
            *value = *Self::bucket_of(*value).start();
        }
        // The stable sort merges sorted runs in linear time, which is the usual input.
        counts.sort_by_key(|&(value, _)| value);
        counts.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                earlier.1 = earlier.1.saturating_add(later.1);
            }
            same
        });
        Self {
            count: (counts.iter()).fold(0, |sum, &(_, count)| count.saturating_add(sum)),
            buckets: counts.into(),
            sum,
            min,
            max,
        }
    }

    pub(crate) fn record(&mut self, sample: u64) {
        self.add_to_buckets(&[(*Self::bucket_of(sample).start(), 1)]);
        self.min = if self.count == 0 {
            sample
        } else {
            self.min.min(sample)
        };
        self.max = self.max.max(sample);
        self.count += 1;
        self.sum += Nanos::from(sample);
    }

    /// The values that share a bucket with `value`.
    pub(crate) fn bucket_of(value: u64) -> RangeInclusive<u64> {
        let dropped_bits = (u64::BITS - value.leading_zeros()).saturating_sub(SIGNIFICANT_BITS);
        let dropped = (1 << dropped_bits) - 1;
        value & !dropped..=value | dropped
    }

    /// The position of `value`'s bucket among all buckets.
    #[inline(always)]
    pub(crate) fn index_of(value: u64) -> usize {
        let dropped_bits = (value >> (SIGNIFICANT_BITS - 1) | 1).ilog2() as usize;
        (value >> dropped_bits) as usize + (dropped_bits << (SIGNIFICANT_BITS - 1))
    }

    /// The lowest value of the bucket at `index`.
    pub(crate) fn value_at(index: usize) -> u64 {
        let dropped_bits = (index >> (SIGNIFICANT_BITS - 1)).saturating_sub(1);
        ((index - (dropped_bits << (SIGNIFICANT_BITS - 1))) as u64) << dropped_bits
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn sum(&self) -> Nanos {
        self.sum
    }

    pub(crate) fn min(&self) -> u64 {
        self.min
    }

    pub(crate) fn max(&self) -> u64 {
        self.max
    }

    /// The lowest value of each occupied bucket and its count, in ascending order.
    pub(crate) fn buckets(&self) -> &[(u64, u64)] {
        &self.buckets
    }

    /// The best estimate of each bucket's samples, and their count, in ascending order.
    pub(crate) fn estimates(&self) -> impl Iterator<Item = (u64, u64)> {
        self.buckets().iter().map(|&(lowest, count)| {
            let bucket = Self::bucket_of(lowest);
            // Where a sample of the bucket is known exactly, repeats of it come out exact too.
            let known = [self.max, self.min]
                .into_iter()
                .find(|v| bucket.contains(v));
            (known.unwrap_or(lowest.midpoint(*bucket.end())), count)
        })
    }

    /// What samples in these buckets, and within the minimum and maximum, can add up to.
    pub(crate) fn possible_sums(&self) -> RangeInclusive<Nanos> {
        let sum_at = |edge: &dyn Fn(u64) -> u64| {
            (self.buckets.iter())
                .map(|&(lowest, count)| Nanos::from(edge(lowest)) * Nanos::from(count))
                .fold(0, Nanos::saturating_add)
        };
        sum_at(&|lowest| lowest.max(self.min))..=sum_at(&|lowest| {
            self.max.min(*Self::bucket_of(lowest).end())
        })
    }

    /// By nearest rank, for a `quantile` from 0 to 1.
    pub(crate) fn quantile(&self, quantile: f64) -> u64 {
        // 0.07 * 100 is a hair over 7 in floating point, and must not round up to rank 8.
        let rank = (quantile * self.count as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as u64;
        if rank <= 1 {
            return self.min;
        }
        let mut seen = 0u64;
        let found = self.estimates().find(|&(_, count)| {
            seen = seen.saturating_add(count);
            seen >= rank
        });
        found.map_or(self.max, |(value, _)| value)
    }

    pub(crate) fn mean(&self) -> Nanos {
        self.sum.checked_div(self.count.into()).unwrap_or(0)
    }

    /// The population standard deviation, from the buckets.
    pub(crate) fn standard_deviation(&self) -> u64 {
        let average = |term: &dyn Fn(f64) -> f64| {
            let terms = (self.estimates()).map(|(value, count)| term(value as f64) * count as f64);
            terms.sum::<f64>() / self.count.max(1) as f64
        };
        let mean = average(&|value| value);
        average(&|value| (value - mean).powi(2)).sqrt().round() as u64
    }

    pub(crate) fn add(&mut self, other: &Self) {
        if self.count == 0 {
            self.clone_from(other);
        } else if other.count > 0 {
            self.add_to_buckets(&other.buckets);
            self.count = self.count.saturating_add(other.count);
            self.sum = self.sum.saturating_add(other.sum);
            self.min = self.min.min(other.min);
            self.max = self.max.max(other.max);
        }
    }

    fn add_to_buckets(&mut self, mut more: &[(u64, u64)]) {
        // The sum of many is far fuller than each, and is not worth copying for one.
        if more.len() <= self.buckets.len().div_ceil(8) {
            let buckets = Arc::make_mut(&mut self.buckets);
            while let [(lowest, count), rest @ ..] = more
                && let Ok(index) = buckets.binary_search_by_key(lowest, |&(value, _)| value)
            {
                buckets[index].1 = buckets[index].1.saturating_add(*count);
                more = rest;
            }
        }
        if !more.is_empty() {
            self.buckets = united(&self.buckets, more).into();
        }
    }

    /// The samples that came after `earlier`. An extreme that did not move is known only to its
    /// bucket.
    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let count_earlier = |value: u64| {
            let found = (earlier.buckets).binary_search_by_key(&value, |&(value, _)| value);
            found.map_or(0, |index| earlier.buckets[index].1)
        };
        let counts: Vec<_> = (self.buckets.iter())
            .map(|&(value, count)| (value, count.saturating_sub(count_earlier(value))))
            .filter(|&(_, count)| count > 0)
            .collect();
        let (Some(&(lowest, _)), Some(&(highest, _))) = (counts.first(), counts.last()) else {
            return Self::default();
        };
        let min = lowest.max(self.min);
        let max = (*Self::bucket_of(highest).end()).min(self.max);
        let mut interval =
            Self::from_counts(counts, self.sum.saturating_sub(earlier.sum), min, max);
        let (least, most) = interval.possible_sums().into_inner();
        // Only profiles of different recordings can need this.
        interval.sum = interval.sum.max(least).min(most);
        if interval.count == 1 {
            interval.min = interval.sum as u64;
            interval.max = interval.min;
        }
        interval
    }
}

/// The sum of two ascending lists of buckets. Merging many profiles spends its time here.
fn united(mut a: &[(u64, u64)], mut b: &[(u64, u64)]) -> Vec<(u64, u64)> {
    let mut both = Vec::with_capacity(a.len() + b.len());
    while let (Some(&(a_value, a_count)), Some(&(b_value, b_count))) = (a.first(), b.first()) {
        let (in_a, in_b) = (a_value <= b_value, b_value <= a_value);
        let count = (a_count * u64::from(in_a)).saturating_add(b_count * u64::from(in_b));
        both.push((a_value.min(b_value), count));
        (a, b) = (&a[usize::from(in_a)..], &b[usize::from(in_b)..]);
    }
    both.extend(a.iter().chain(b));
    both
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn samples() -> impl Strategy<Value = Vec<u64>> {
        vec(
            (any::<u64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift),
            1..200,
        )
    }

    #[test]
    fn ranks_are_not_disturbed_by_floating_point() {
        let histogram = Histogram::of(&(1..=100).collect::<Vec<_>>());
        for percent in 1..=100 {
            assert_eq!(histogram.quantile(percent as f64 / 100.0), percent);
        }
    }

    #[test]
    fn standard_deviation_of_known_samples() {
        assert_eq!(
            Histogram::of(&[2, 4, 4, 4, 5, 5, 7, 9]).standard_deviation(),
            2
        );
        assert_eq!(Histogram::of(&[7_654_321; 3]).standard_deviation(), 0);
    }

    proptest! {
        #![proptest_config(crate::seeded::config(256))]

        #[test]
        fn quantiles_are_within_one_percent(mut samples in samples(), per_mille in 0..=1000usize) {
            let found = Histogram::of(&samples).quantile(per_mille as f64 / 1000.0);
            samples.sort_unstable();
            let exact = samples[(per_mille * samples.len()).div_ceil(1000).max(1) - 1];
            prop_assert!(found.abs_diff(exact) <= exact / 100, "{found} for {exact}");
            prop_assert!((samples[0]..=samples[samples.len() - 1]).contains(&found));
        }

        #[test]
        fn since_undoes_add(early in samples(), late in samples()) {
            let mut both = Histogram::of(&early);
            both.add(&Histogram::of(&late));
            prop_assert_eq!(&both, &Histogram::of(&[&early[..], &late[..]].concat()));

            let (interval, late) = (both.since(&Histogram::of(&early)), Histogram::of(&late));
            prop_assert_eq!(interval.buckets(), late.buckets());
            prop_assert_eq!(interval.sum(), late.sum());
            prop_assert!(interval.min() <= late.min() && late.max() <= interval.max());
        }

        #[test]
        fn buckets_are_those_of_hdrhistogram(samples in samples()) {
            let reference = hdrhistogram::Histogram::<u64>::new(2).unwrap();
            for value in samples {
                let bucket = Histogram::bucket_of(value);
                prop_assert_eq!(Histogram::value_at(Histogram::index_of(value)), *bucket.start());
                prop_assert_eq!(*bucket.start(), reference.lowest_equivalent(value));
                prop_assert_eq!(bucket.end() - bucket.start() + 1, reference.equivalent_range(value));
            }
        }
    }
}
