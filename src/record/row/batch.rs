//! One thread's samples for one row, until they go to the row's histograms.

use crate::profile::{Histogram, Nanos};

const FULL: usize = 32;

/// What buckets can't tell exactly.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    pub(super) sum: Nanos,
    pub(super) min: u64,
    pub(super) max: u64,
}

impl Exact {
    pub(super) const EMPTY: Self = Self {
        sum: 0,
        min: u64::MAX,
        max: 0,
    };

    #[inline(always)]
    pub(super) fn of(sample: u64) -> Self {
        Self {
            sum: sample.into(),
            min: sample,
            max: sample,
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }
}

/// Which of a row's distributions a sample is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Series {
    /// Both, as for a call with one entry.
    Both,
    Latency,
    EntryTime,
}

#[derive(Clone, Default)]
pub(crate) struct Samples {
    /// The time of the last entry. It waits, in case the next latency is the same.
    last_entry: Option<u64>,
    /// By [`Series`].
    batches: [Batch; 3],
}

impl Samples {
    /// Returns the series whose batch is full.
    #[inline(always)]
    pub(crate) fn add_entry_time(&mut self, time: u64) -> Option<Series> {
        let earlier = self.last_entry.replace(time)?;
        self.push(Series::EntryTime, earlier)
    }

    /// Returns the series whose batch is full.
    #[inline(always)]
    pub(crate) fn add_latency(&mut self, latency: u64) -> Option<Series> {
        match self.last_entry.take_if(|time| *time == latency) {
            Some(_) => self.push(Series::Both, latency),
            None => self.push(Series::Latency, latency),
        }
    }

    /// From now on the series is counted here, and never full.
    pub(crate) fn start_counting(&mut self, series: Series) {
        let (counts, exact) = (Vec::new(), Exact::EMPTY);
        let counted = Batch::Counted(Box::new(Counted { counts, exact }));
        if let Batch::Plain(samples) = std::mem::replace(self.batch(series), counted) {
            (samples.into_iter()).for_each(|sample| _ = self.push(series, sample));
        }
    }

    #[inline(always)]
    pub(super) fn batch(&mut self, series: Series) -> &mut Batch {
        &mut self.batches[series as usize]
    }

    pub(super) fn into_batches(mut self) -> [Batch; 3] {
        if let Some(time) = self.last_entry {
            self.push(Series::EntryTime, time);
        }
        self.batches
    }

    #[inline(always)]
    fn push(&mut self, series: Series, sample: u64) -> Option<Series> {
        match self.batch(series) {
            Batch::Plain(samples) => {
                samples.push(sample);
                (samples.len() % FULL == 0).then_some(series)
            }
            Batch::Counted(counted) => {
                counted.count(sample);
                None
            }
        }
    }
}

#[derive(Clone)]
pub(super) enum Batch {
    Plain(Vec<u64>),
    /// For a hot row, which then needs no shared lock at all.
    Counted(Box<Counted>),
}

impl Default for Batch {
    fn default() -> Self {
        Self::Plain(Vec::new())
    }
}

/// Counts by [`Histogram::index_of`]: a third of the instructions of `hdrhistogram`'s `record`.
#[derive(Clone)]
pub(super) struct Counted {
    counts: Vec<u64>,
    exact: Exact,
}

impl Counted {
    #[inline(always)]
    fn count(&mut self, sample: u64) {
        let Exact { sum, min, max } = &mut self.exact;
        *sum += Nanos::from(sample);
        if sample < *min || sample > *max {
            return self.count_extreme(sample);
        }
        self.counts[Histogram::index_of(sample)] += 1;
    }

    /// Gives each bucket's value and count to `take`, and keeps the memory.
    pub(super) fn drain(&mut self, mut take: impl FnMut(u64, u64)) -> Exact {
        for (index, count) in self
            .counts
            .iter_mut()
            .enumerate()
            .filter(|(_, count)| **count > 0)
        {
            take(Histogram::value_at(index), std::mem::take(count));
        }
        std::mem::replace(&mut self.exact, Exact::EMPTY)
    }

    #[cold]
    #[inline(never)]
    fn count_extreme(&mut self, sample: u64) {
        self.exact.add(Exact {
            sum: 0,
            ..Exact::of(sample)
        });
        let index = Histogram::index_of(sample);
        self.counts.resize(self.counts.len().max(index + 1), 0);
        self.counts[index] += 1;
    }
}
