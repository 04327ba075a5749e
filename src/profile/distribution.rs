use std::{borrow::Cow, fmt, ops::RangeInclusive, time::Duration};

use super::{Histogram, duration};

/// The spread of a row's [latencies](crate::Row::latency) or
/// [entry times](crate::Row::entry_time).
///
/// Count, sum, minimum and maximum are exact. A call or entry that has not ended counts with its
/// time so far. Without samples, every figure is zero.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Distribution {
    /// Samples that will never change.
    pub(crate) finished: Histogram,
    /// Unclosed calls or running entries.
    pub(crate) provisional: Histogram,
}

impl Distribution {
    /// The number of samples.
    pub fn count(&self) -> u64 {
        (self.finished.count()).saturating_add(self.provisional.count())
    }

    /// The sum of the samples.
    pub fn sum(&self) -> Duration {
        duration((self.finished.sum()).saturating_add(self.provisional.sum()))
    }

    /// The shortest sample.
    pub fn min(&self) -> Duration {
        Duration::from_nanos(self.all().min())
    }

    /// The longest sample.
    pub fn max(&self) -> Duration {
        Duration::from_nanos(self.all().max())
    }

    /// The arithmetic mean, rounded down to a nanosecond.
    pub fn mean(&self) -> Duration {
        duration(self.all().mean())
    }

    /// The sample at a quantile from 0 to 1, by nearest rank: `quantile(0.99)` is the p99.
    ///
    /// It is within 1% of the true sample, and never outside the minimum and maximum. A quantile
    /// above 1 gives the maximum; one below 0, or NaN, gives the minimum.
    pub fn quantile(&self, quantile: f64) -> Duration {
        Duration::from_nanos(self.all().quantile(quantile))
    }

    /// The population standard deviation. It comes from the [buckets](Distribution::buckets), so a
    /// spread of less than 1% of the samples' length is lost.
    #[must_use]
    pub fn standard_deviation(&self) -> Duration {
        Duration::from_nanos(self.all().standard_deviation())
    }

    /// The histogram: each range of lengths that holds a sample, with their number, shortest first.
    ///
    /// No range is wider than 1% of its start.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// let handle = tracing_timetree::builder().layer().handle();
    /// for millis in [3, 4, 250] {
    ///     handle.record("query", Duration::from_millis(millis));
    /// }
    /// let profile = handle.snapshot();
    /// let slow: u64 = (profile.get(&["query"]).unwrap().latency().buckets())
    ///     .filter(|(range, _)| *range.start() > Duration::from_millis(100))
    ///     .map(|(_, count)| count)
    ///     .sum();
    /// assert_eq!(slow, 1);
    /// ```
    pub fn buckets(&self) -> impl Iterator<Item = (RangeInclusive<Duration>, u64)> + use<'_> {
        let all = self.all();
        (0..all.buckets().len()).map(move |index| {
            let (lowest, count) = all.buckets()[index];
            let highest = *Histogram::bucket_of(lowest).end();
            (
                Duration::from_nanos(lowest)..=Duration::from_nanos(highest),
                count,
            )
        })
    }

    pub(crate) fn all(&self) -> Cow<'_, Histogram> {
        let mut all = Cow::Borrowed(&self.finished);
        if self.provisional.count() > 0 {
            all.to_mut().add(&self.provisional);
        }
        all
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.finished.add(&other.finished);
        self.provisional.add(&other.provisional);
    }
}

impl fmt::Debug for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Distribution")
            .field("count", &self.count())
            .field("min", &self.min())
            .field("mean", &self.mean())
            .field("max", &self.max())
            .finish_non_exhaustive()
    }
}
