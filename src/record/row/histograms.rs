//! The finished samples of every row.
//!
//! A histogram takes 2 to 64 KB, so there is one per row, built only once the row has many samples.
//! Threads hand it theirs a batch at a time.

use std::{
    cmp::Reverse,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use parking_lot::Mutex;

use super::{
    RowId,
    batch::{Counted, Exact, Samples, Series},
};
use crate::{
    profile::Histogram,
    sync::{Segmented, lock},
};

/// With one more batch, that is as many bytes as a histogram that reaches a microsecond.
const MOST_PLAIN_SAMPLES: usize = 480;
/// One preempted call would stretch a histogram tenfold, so the longest few stay out of it.
const OUTLIERS: usize = 16;
const SIGNIFICANT_DIGITS: u8 = 2;

#[derive(Default)]
struct Store {
    plain: Vec<u64>,
    dense: Option<Box<Dense>>,
}

impl Store {
    fn add_counted(&mut self, counted: &Counted) {
        if counted.buckets().next().is_some()
            && let Some(dense) = Dense::get_or_make(&mut self.dense, counted.exact.max)
        {
            (counted.buckets()).for_each(|(value, n)| _ = dense.buckets.record_n(value, n));
            dense.exact.add(counted.exact);
        }
    }

    /// Moves all samples out of a batch, which keeps its memory.
    fn take_from(&mut self, samples: &mut Vec<u64>) {
        for sample in samples.drain(..) {
            match &mut self.dense {
                Some(dense) if sample <= dense.exact.max => dense.record(sample),
                _ => self.plain.push(sample),
            }
        }
        let most = if self.dense.is_some() {
            2 * OUTLIERS
        } else {
            MOST_PLAIN_SAMPLES
        };
        if self.plain.len() <= most {
            return;
        }
        let (_, &mut highest, _) =
            (self.plain).select_nth_unstable_by_key(OUTLIERS, |&sample| Reverse(sample));
        if let Some(dense) = Dense::get_or_make(&mut self.dense, highest) {
            (self.plain.drain(OUTLIERS..)).for_each(|sample| dense.record(sample));
            self.plain.shrink_to(4 * OUTLIERS);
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
    /// A new one has room for `highest`, since growing doubles its memory.
    fn get_or_make(dense: &mut Option<Box<Self>>, highest: u64) -> Option<&mut Self> {
        if dense.is_none() {
            let mut buckets =
                hdrhistogram::Histogram::new_with_max(highest.max(2), SIGNIFICANT_DIGITS).ok()?;
            buckets.auto(true);
            *dense = Some(Box::new(Self {
                buckets,
                exact: Exact::default(),
            }));
        }
        dense.as_deref_mut()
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
pub(crate) struct Histograms {
    /// By row, then by [`Series`].
    rows: Segmented<Mutex<[Store; 3]>>,
    is_frozen: AtomicBool,
}

impl Histograms {
    /// Takes a thread's full batch, unless a snapshot is under way. The batch then grows instead,
    /// so that the snapshot gets no sample without its counters.
    pub(crate) fn offer(&self, row: RowId, series: Series, samples: &mut Samples) {
        if !self.is_frozen.load(Relaxed) {
            lock(self.row(row.index()))[series as usize].take_from(samples.batch(series));
        }
    }

    pub(crate) fn take_all(&self, row: RowId, samples: Samples) {
        let mut stores = lock(self.row(row.index()));
        let (batches, counted) = samples.into_parts();
        for (store, counted) in stores
            .iter_mut()
            .zip(counted.iter().flat_map(|all| all.iter()))
        {
            store.add_counted(counted);
        }
        for (store, mut batch) in stores.iter_mut().zip(batches) {
            store.take_from(&mut batch);
        }
    }

    /// The latencies and entry times of the row at `index`.
    pub(crate) fn read(&self, index: usize) -> (Histogram, Histogram) {
        let [both, mut latency, mut entry_time] =
            lock(self.row(index)).each_ref().map(Store::histogram);
        latency.add(&both);
        if entry_time.count() == 0 {
            return (latency, both);
        }
        entry_time.add(&both);
        (latency, entry_time)
    }

    pub(crate) fn clear(&self) {
        (self.rows.iter()).for_each(|(_, stores)| *lock(stores) = Default::default());
    }

    /// A thread sees this at the latest when it next takes its own lock after a visit.
    pub(crate) fn set_frozen(&self, is_frozen: bool) {
        self.is_frozen.store(is_frozen, Relaxed);
    }

    pub(crate) fn is_frozen(&self) -> bool {
        self.is_frozen.load(Relaxed)
    }

    fn row(&self, index: usize) -> &Mutex<[Store; 3]> {
        self.rows.get_or_grow(index as u32)
    }
}
