//! One thread's samples for one row, until they go to the row's histograms.

use crate::profile::{Histogram, Nanos};

const FULL: usize = 16;

/// What buckets can't tell exactly.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    pub(super) sum: Nanos,
    pub(super) min: u64,
    pub(super) max: u64,
}

impl Default for Exact {
    fn default() -> Self {
        Self {
            sum: 0,
            min: u64::MAX,
            max: 0,
        }
    }
}

impl Exact {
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

/// A sample that there is no room for yet.
pub(crate) struct Spill {
    pub(crate) series: Series,
    sample: u64,
}

#[derive(Default)]
pub(crate) struct Samples {
    /// The time of the last entry. It waits, in case the next latency is the same.
    last_entry: Option<u64>,
    /// By [`Series`].
    batches: [Vec<u64>; 3],
    /// A hot row counts its samples here instead, so that it needs no shared lock at all.
    counted: Option<Box<[Counted; 3]>>,
}

impl Samples {
    #[inline(always)]
    pub(crate) fn add_entry_time(&mut self, time: u64) -> Option<Spill> {
        let earlier = self.last_entry.replace(time)?;
        self.push(Series::EntryTime, earlier)
    }

    #[inline(always)]
    pub(crate) fn add_latency(&mut self, latency: u64) -> Option<Spill> {
        match self.last_entry.take_if(|time| *time == latency) {
            Some(_) => self.push(Series::Both, latency),
            None => self.push(Series::Latency, latency),
        }
    }

    pub(crate) fn is_full(&self, series: Series) -> bool {
        self.batches[series as usize].len() >= FULL
    }

    /// Adds the sample after all. A batch that nobody has emptied grows.
    pub(crate) fn take_spill(&mut self, Spill { series, sample }: Spill) {
        match &mut self.counted {
            Some(counted) => counted[series as usize].add(sample),
            None => self.batches[series as usize].push(sample),
        }
    }

    pub(crate) fn is_counted(&self) -> bool {
        self.counted.is_some()
    }

    pub(crate) fn start_counting(&mut self) {
        self.counted.get_or_insert_default();
    }

    pub(super) fn batch(&mut self, series: Series) -> &mut Vec<u64> {
        &mut self.batches[series as usize]
    }

    /// By [`Series`].
    pub(super) fn into_parts(mut self) -> ([Vec<u64>; 3], Option<Box<[Counted; 3]>>) {
        self.batches[Series::EntryTime as usize].extend(self.last_entry);
        (self.batches, self.counted)
    }

    #[inline(always)]
    fn push(&mut self, series: Series, sample: u64) -> Option<Spill> {
        if let Some(counted) = &mut self.counted {
            return counted[series as usize]
                .try_add(sample)
                .is_none()
                .then_some(Spill { series, sample });
        }
        let batch = &mut self.batches[series as usize];
        if batch.len() == batch.capacity() {
            return Some(Spill { series, sample });
        }
        batch.push(sample);
        None
    }
}

/// Counts by [`Histogram::index_of`]: a third of the instructions of `hdrhistogram`'s `record`.
#[derive(Default)]
pub(super) struct Counted {
    counts: Vec<u64>,
    pub(super) exact: Exact,
}

impl Counted {
    /// `None` for a sample that is a new minimum or maximum.
    #[inline(always)]
    fn try_add(&mut self, sample: u64) -> Option<()> {
        (self.exact.min..=self.exact.max)
            .contains(&sample)
            .then_some(())?;
        *self.counts.get_mut(Histogram::index_of(sample))? += 1;
        self.exact.sum += Nanos::from(sample);
        Some(())
    }

    fn add(&mut self, sample: u64) {
        self.exact.add(Exact::of(sample));
        self.counts
            .resize(Histogram::index_of(self.exact.max) + 1, 0);
        self.counts[Histogram::index_of(sample)] += 1;
    }

    /// Each bucket's value and count.
    pub(super) fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        let in_use = self
            .counts
            .iter()
            .enumerate()
            .filter(|&(_, &count)| count > 0);
        in_use.map(|(index, &count)| (Histogram::value_at(index), count))
    }
}
