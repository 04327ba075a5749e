//! Samples on their way into a row's distributions.
//!
//! A histogram takes 2 to 64 KB, so there is one per row, built only once the row has many samples.
//! Threads collect small batches for it, and keep histograms of their own for a few hot rows only.

use std::sync::atomic::{
    AtomicBool,
    Ordering::{Acquire, Release},
};

use parking_lot::Mutex;

use super::{Segmented, rows::RowId};
use crate::profile::{Histogram, Nanos};

pub(super) const BATCH: usize = 32;
/// A row keeps this many plain samples: as many bytes as the smallest histogram.
const MOST_PLAIN_SAMPLES: usize = 256;
const SIGNIFICANT_DIGITS: u8 = 2;

/// Which of a row's distributions a sample is for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Series {
    /// Both: the call had one entry.
    Both,
    Latency,
    EntryTime,
}

pub(super) type AllSeries = [Samples; 3];

#[derive(Default)]
pub(super) struct Samples {
    plain: Vec<u64>,
    dense: Option<Box<Dense>>,
}

impl Samples {
    /// Returns whether a batch is full.
    #[inline]
    pub(super) fn push(&mut self, sample: u64) -> bool {
        match &mut self.dense {
            Some(dense) => {
                dense.record(sample);
                false
            }
            None => {
                self.plain.push(sample);
                self.plain.len() >= BATCH
            }
        }
    }

    pub(super) fn make_dense(&mut self) {
        if self.dense.is_none()
            && let Some(mut dense) = Dense::new()
        {
            for sample in std::mem::take(&mut self.plain) {
                dense.record(sample);
            }
            self.dense = Some(dense);
        }
    }

    fn is_empty(&self) -> bool {
        self.plain.is_empty()
            && self
                .dense
                .as_ref()
                .is_none_or(|dense| dense.buckets.is_empty())
    }

    /// Moves all samples out of `other`, which keeps its memory.
    fn take_from(&mut self, other: &mut Self) {
        if other.dense.is_some() || self.plain.len() + other.plain.len() > MOST_PLAIN_SAMPLES {
            self.make_dense();
        }
        for sample in other.plain.drain(..) {
            self.push(sample);
        }
        if let (Some(ours), Some(theirs)) = (&mut self.dense, &mut other.dense) {
            ours.take_from(theirs);
        }
    }

    fn histogram(&self) -> Histogram {
        (self.dense.as_ref()).map_or_else(|| Histogram::of(&self.plain), |dense| dense.histogram())
    }
}

/// `hdrhistogram` knows its sum and extremes only to a bucket, so exact ones stand beside it.
struct Dense {
    buckets: hdrhistogram::Histogram<u64>,
    sum: Nanos,
    min: u64,
    max: u64,
}

impl Dense {
    fn new() -> Option<Box<Self>> {
        Some(Box::new(Self {
            buckets: hdrhistogram::Histogram::new(SIGNIFICANT_DIGITS).ok()?,
            sum: 0,
            min: u64::MAX,
            max: 0,
        }))
    }

    #[inline]
    fn record(&mut self, sample: u64) {
        // It grows to fit any value, so it cannot refuse one.
        let _ = self.buckets.record(sample);
        self.sum += Nanos::from(sample);
        self.min = self.min.min(sample);
        self.max = self.max.max(sample);
    }

    fn take_from(&mut self, other: &mut Self) {
        for (value, count) in other.counts() {
            let _ = self.buckets.record_n(value, count);
        }
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        other.buckets.reset();
        (other.sum, other.min, other.max) = (0, u64::MAX, 0);
    }

    /// Walks from the minimum to the maximum; `iter_recorded` starts at zero and does more per step.
    fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let within = |value: u64| (value <= self.max).then_some(value);
        let next = move |&value: &u64| within(Histogram::bucket_of(value).end().checked_add(1)?);
        std::iter::successors(within(self.min), next)
            .map(|value| (value, self.buckets.count_at(value)))
            .filter(|&(_, count)| count > 0)
    }

    fn histogram(&self) -> Histogram {
        Histogram::from_counts(self.counts().collect(), self.sum, self.min, self.max)
    }
}

/// The finished samples of every row.
#[derive(Default)]
pub(super) struct SampleStore {
    rows: Segmented<Mutex<AllSeries>>,
    /// Set while a snapshot reads the store. Threads then let their batches grow.
    frozen: AtomicBool,
}

impl SampleStore {
    pub(super) fn take_from(&self, row: RowId, batches: &mut AllSeries) {
        if batches.iter().all(Samples::is_empty) {
            return;
        }
        let mut stored = self.row(row).lock();
        for (stored, batch) in stored
            .iter_mut()
            .zip(batches)
            .filter(|(_, b)| !b.is_empty())
        {
            stored.take_from(batch);
        }
    }

    pub(super) fn take_series(&self, row: RowId, series: Series, batches: &mut AllSeries) {
        self.row(row).lock()[series as usize].take_from(&mut batches[series as usize]);
    }

    /// The row's latencies and entry times.
    pub(super) fn histograms(&self, row: RowId) -> (Histogram, Histogram) {
        let [both, mut latency, mut entry_time] =
            self.row(row).lock().each_ref().map(Samples::histogram);
        latency.add(&both);
        entry_time.add(&both);
        (latency, entry_time)
    }

    pub(super) fn clear(&self, row: RowId) {
        *self.row(row).lock() = AllSeries::default();
    }

    pub(super) fn is_frozen(&self) -> bool {
        self.frozen.load(Acquire)
    }

    /// Freezing needs every timeline locked.
    pub(super) fn set_frozen(&self, frozen: bool) {
        self.frozen.store(frozen, Release);
    }

    fn row(&self, row: RowId) -> &Mutex<AllSeries> {
        self.rows.get_or_grow(row.index() as u32)
    }
}
