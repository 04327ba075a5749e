//! The finished samples of every row.
//!
//! A histogram takes 2 to 64 KB, so there is one per row, built only once the row has many samples.
//! Threads hand it theirs a [`Batch`] at a time.

use std::cmp::Reverse;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{Acquire, Release},
};

use parking_lot::Mutex;

use super::{
    Segmented,
    batch::{Batch, Exact},
    rows::RowId,
};
use crate::profile::Histogram;

/// With one more batch, that is as many bytes as the smallest histogram.
const MOST_PLAIN_SAMPLES: usize = 224;
/// One preempted call would stretch a histogram tenfold, so the longest few stay out of it.
const OUTLIERS: usize = 16;
const SIGNIFICANT_DIGITS: u8 = 2;

/// Which of a row's distributions a sample is for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Series {
    /// Both: the call had one entry.
    Both,
    Latency,
    EntryTime,
}

/// By [`Series`].
pub(super) type Batches = [Batch; 3];

#[derive(Default)]
struct Samples {
    plain: Vec<u64>,
    dense: Option<Box<Dense>>,
}

impl Samples {
    /// Moves all samples out of `batch`, which keeps its memory.
    fn take_from(&mut self, batch: &mut Batch) {
        for sample in batch.plain.drain(..) {
            match &mut self.dense {
                Some(dense) if sample <= dense.exact.max => dense.record(sample),
                _ => self.plain.push(sample),
            }
        }
        let is_crowded = self.plain.len() > MOST_PLAIN_SAMPLES;
        if self.dense.is_none() && (is_crowded || batch.counted.is_some()) {
            self.dense = Dense::new();
        }
        let Some(dense) = &mut self.dense else { return };
        if is_crowded {
            self.plain
                .select_nth_unstable_by_key(OUTLIERS, |&sample| Reverse(sample));
            self.plain
                .drain(OUTLIERS..)
                .for_each(|sample| dense.record(sample));
        }
        if let Some(counted) = &mut batch.counted {
            let exact = counted.drain(|value, count| _ = dense.buckets.record_n(value, count));
            dense.exact.add(exact);
        }
    }

    fn histogram(&self) -> Histogram {
        let mut histogram = Histogram::of(&self.plain);
        if let Some(dense) = &self.dense {
            histogram.add(&dense.histogram());
        }
        histogram
    }
}

struct Dense {
    buckets: hdrhistogram::Histogram<u64>,
    exact: Exact,
}

impl Dense {
    fn new() -> Option<Box<Self>> {
        Some(Box::new(Self {
            buckets: hdrhistogram::Histogram::new(SIGNIFICANT_DIGITS).ok()?,
            exact: Exact::EMPTY,
        }))
    }

    fn record(&mut self, sample: u64) {
        // It grows to fit any value, so it cannot refuse one.
        let _ = self.buckets.record(sample);
        self.exact.add(Exact::of(sample));
    }

    /// Walks from the minimum to the maximum; `iter_recorded` starts at zero and does more per step.
    fn histogram(&self) -> Histogram {
        let Exact { sum, min, max } = self.exact;
        let counts = (Histogram::index_of(min)..=Histogram::index_of(max))
            .map(Histogram::value_at)
            .map(|value| (value, self.buckets.count_at(value)))
            .filter(|&(_, count)| count > 0);
        Histogram::from_counts(counts.collect(), sum, min, max)
    }
}

#[derive(Default)]
pub(super) struct SampleStore {
    rows: Segmented<Mutex<[Samples; 3]>>,
    /// Set while a snapshot reads the store. Threads then let their batches grow.
    frozen: AtomicBool,
}

impl SampleStore {
    pub(super) fn take_from(&self, row: RowId, batches: &mut Batches) {
        if batches.iter().all(Batch::is_empty) {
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

    pub(super) fn take_series(&self, row: RowId, series: Series, batches: &mut Batches) {
        self.row(row).lock()[series as usize].take_from(&mut batches[series as usize]);
    }

    /// The row's latencies and entry times.
    pub(super) fn histograms(&self, row: RowId) -> (Histogram, Histogram) {
        let [both, mut latency, mut entry_time] =
            self.row(row).lock().each_ref().map(Samples::histogram);
        latency.add(&both);
        if entry_time.count() == 0 {
            return (latency, both);
        }
        entry_time.add(&both);
        (latency, entry_time)
    }

    pub(super) fn clear(&self, row: RowId) {
        *self.row(row).lock() = Default::default();
    }

    pub(super) fn is_frozen(&self) -> bool {
        self.frozen.load(Acquire)
    }

    /// Freezing needs every timeline locked.
    pub(super) fn set_frozen(&self, frozen: bool) {
        self.frozen.store(frozen, Release);
    }

    fn row(&self, row: RowId) -> &Mutex<[Samples; 3]> {
        self.rows.get_or_grow(row.index() as u32)
    }
}
