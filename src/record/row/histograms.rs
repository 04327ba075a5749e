//! The finished samples of every row.
//!
//! A histogram takes 2 to 64 KB, so there is one per row, built only once the row has many samples.
//! Threads hand it theirs a batch at a time.

use std::{
    cmp::Reverse,
    ops::Range,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use super::RowId;
use crate::{
    profile::{Histogram, Nanos},
    sync::{Mutex, Segmented},
};

/// With one more batch, that is as many bytes as a histogram that reaches a microsecond.
const MOST_PLAIN_SAMPLES: usize = 480;
/// One preempted call would stretch a histogram tenfold, so the longest few stay out of it.
const OUTLIERS: usize = 16;
const SIGNIFICANT_DIGITS: u8 = 2;
/// Of all threads together. Each takes up to 40 KB.
const MOST_HOT_ROWS: usize = 1_024;

/// Which of a row's distributions a sample is for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Series {
    /// Both, as for a call with one entry.
    Both,
    Latency,
    EntryTime,
}

impl Series {
    pub(super) const ALL: [Self; 3] = [Self::Both, Self::Latency, Self::EntryTime];
}

/// A thread's own counts, by [`Histogram::index_of`].
#[derive(Default)]
pub(super) struct Counted {
    counts: Vec<u64>,
    sum: Nanos,
    /// From the minimum to one past the maximum.
    range: Range<u64>,
}

impl Counted {
    #[inline(always)]
    pub(super) fn add(&mut self, sample: u64) {
        if !self.range.contains(&sample) {
            self.widen_to(sample);
        }
        self.sum += Nanos::from(sample);
        self.counts[Histogram::index_of(sample)] += 1;
    }

    #[cold]
    fn widen_to(&mut self, sample: u64) {
        let is_first = self.counts.is_empty();
        let min = if is_first { sample } else { self.range.start };
        self.range = min.min(sample)..self.range.end.max(sample.saturating_add(1));
        let buckets = self.counts.len().max(Histogram::index_of(sample) + 1);
        self.counts.resize(buckets, 0);
    }
}

#[derive(Default)]
struct Store {
    plain: Vec<u64>,
    dense: Option<Box<Dense>>,
}

impl Store {
    fn add(&mut self, samples: &[u64]) {
        let Some(dense) = &mut self.dense else {
            self.plain.extend(samples);
            if self.plain.len() > MOST_PLAIN_SAMPLES {
                self.count_all_but_outliers();
            }
            return;
        };
        for &sample in samples {
            if sample <= dense.max {
                dense.record(sample);
            } else {
                self.plain.push(sample);
            }
        }
        if self.plain.len() > 2 * OUTLIERS {
            self.count_all_but_outliers();
        }
    }

    fn add_counted(&mut self, counted: &Counted) {
        if !counted.counts.is_empty()
            && let Some(dense) = Dense::reaching(&mut self.dense, counted.range.end - 1)
        {
            for (index, &count) in counted.counts.iter().enumerate() {
                if count > 0 {
                    let _ = dense.buckets.record_n(Histogram::value_at(index), count);
                }
            }
            dense.sum += counted.sum;
            dense.min = dense.min.min(counted.range.start);
        }
    }

    #[cold]
    fn count_all_but_outliers(&mut self) {
        let plain = &mut self.plain;
        let (_, &mut highest, _) = plain.select_nth_unstable_by_key(OUTLIERS, |&it| Reverse(it));
        if let Some(dense) = Dense::reaching(&mut self.dense, highest) {
            for sample in plain.drain(OUTLIERS..) {
                dense.record(sample);
            }
            plain.shrink_to(4 * OUTLIERS);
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

/// Buckets, and what they can't tell exactly.
struct Dense {
    buckets: hdrhistogram::Histogram<u64>,
    sum: Nanos,
    min: u64,
    max: u64,
}

impl Dense {
    /// For samples of which the highest is `max`. A new one has room for it, since growing doubles
    /// its memory.
    fn reaching(dense: &mut Option<Box<Self>>, max: u64) -> Option<&mut Self> {
        if dense.is_none() {
            let buckets = hdrhistogram::Histogram::new_with_max(max.max(2), SIGNIFICANT_DIGITS);
            let mut buckets = buckets.ok()?;
            buckets.auto(true);
            *dense = Some(Box::new(Self {
                buckets,
                sum: 0,
                min: max,
                max,
            }));
        }
        let dense = dense.as_deref_mut()?;
        dense.max = dense.max.max(max);
        Some(dense)
    }

    /// `sample` is no more than `max`.
    #[inline]
    fn record(&mut self, sample: u64) {
        // It grows to fit any value, so it cannot refuse one.
        let _ = self.buckets.record(sample);
        self.sum += Nanos::from(sample);
        self.min = self.min.min(sample);
    }

    /// Walks from the minimum to the maximum; `iter_recorded` starts at zero and does more per step.
    fn histogram(&self) -> Histogram {
        let counts = (Histogram::index_of(self.min)..=Histogram::index_of(self.max))
            .map(Histogram::value_at)
            .map(|value| (value, self.buckets.count_at(value)))
            .filter(|&(_, count)| count > 0);
        Histogram::from_counts(counts.collect(), self.sum, self.min, self.max)
    }
}

#[derive(Default)]
pub(crate) struct Histograms {
    /// By row, then by [`Series`].
    rows: Segmented<Mutex<[Store; 3]>>,
    is_frozen: AtomicBool,
    hot_rows: AtomicUsize,
}

impl Histograms {
    /// Moves all samples out of a batch, which keeps its memory.
    #[inline(never)]
    pub(super) fn take(&self, row: RowId, series: Series, batch: &mut Vec<u64>) {
        if !batch.is_empty() {
            self.row(row.index()).lock()[series as usize].add(batch);
            batch.clear();
        }
    }

    /// Returns whether a thread may count one more row's samples by itself.
    pub(super) fn begin_hot_row(&self) -> bool {
        let one_more = |rows| (rows < MOST_HOT_ROWS).then_some(rows + 1);
        self.hot_rows
            .fetch_update(Relaxed, Relaxed, one_more)
            .is_ok()
    }

    pub(super) fn end_hot_row(&self, row: RowId, counted: &[Counted; 3]) {
        for (store, counted) in self.row(row.index()).lock().iter_mut().zip(counted) {
            store.add_counted(counted);
        }
        self.hot_rows.fetch_sub(1, Relaxed);
    }

    /// The latencies and entry times of the row at `index`.
    pub(crate) fn read(&self, index: usize) -> (Histogram, Histogram) {
        let stores = self.row(index).lock();
        let [both, mut latency, mut entry_time] = stores.each_ref().map(Store::histogram);
        drop(stores);
        latency.add(&both);
        if entry_time.count() == 0 {
            return (latency, both);
        }
        entry_time.add(&both);
        (latency, entry_time)
    }

    /// The threads have dropped their samples.
    pub(crate) fn clear(&self) {
        self.hot_rows.store(0, Relaxed);
        for (_, stores) in self.rows.iter() {
            *stores.lock() = Default::default();
        }
    }

    /// For a snapshot. A thread sees this at the latest when it next takes its own lock after a visit.
    pub(crate) fn set_frozen(&self, is_frozen: bool) {
        self.is_frozen.store(is_frozen, Relaxed);
    }

    #[inline]
    pub(crate) fn is_frozen(&self) -> bool {
        self.is_frozen.load(Relaxed)
    }

    fn row(&self, index: usize) -> &Mutex<[Store; 3]> {
        self.rows.get_or_grow(index as u32)
    }
}
