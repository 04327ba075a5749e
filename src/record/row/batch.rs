//! One thread's samples for one row, until they go to the row's histograms.

use super::{
    RowId,
    histograms::{Counted, Histograms, Series},
};

/// A batch starts small, since a thread may have many rows, and grows to this.
const FULL: usize = 16;
/// A row that fills this many batches on one thread is hot there.
const HOT_BATCHES: u8 = 16;

#[derive(Default)]
pub(crate) struct Samples {
    /// The time of the last entry. It waits, in case the next latency is the same.
    last_entry: Option<u64>,
    /// By [`Series`].
    batches: [Vec<u64>; 3],
    full_batches: u8,
    /// A hot row counts its samples here instead, for a quarter of the instructions and no lock.
    counted: Option<Box<[Counted; 3]>>,
}

impl Samples {
    #[inline(always)]
    pub(crate) fn add_entry_time(&mut self, time: u64, row: RowId, histograms: &Histograms) {
        if let Some(earlier) = self.last_entry.replace(time) {
            self.add(Series::EntryTime, earlier, row, histograms);
        }
    }

    #[inline(always)]
    pub(crate) fn add_latency(&mut self, latency: u64, row: RowId, histograms: &Histograms) {
        match self.last_entry.take_if(|time| *time == latency) {
            Some(_) => self.add(Series::Both, latency, row, histograms),
            None => self.add(Series::Latency, latency, row, histograms),
        }
    }

    pub(crate) fn move_to(mut self, row: RowId, histograms: &Histograms) {
        self.batches[Series::EntryTime as usize].extend(self.last_entry);
        for (series, batch) in Series::ALL.into_iter().zip(&mut self.batches) {
            histograms.take(row, series, batch);
        }
        if let Some(counted) = self.counted {
            histograms.end_hot_row(row, &counted);
        }
    }

    #[inline(always)]
    fn add(&mut self, series: Series, sample: u64, row: RowId, histograms: &Histograms) {
        match &mut self.counted {
            Some(counted) => counted[series as usize].add(sample),
            None => self.add_to_batch(series, sample, row, histograms),
        }
    }

    #[cold]
    #[inline(never)]
    fn add_to_batch(&mut self, series: Series, sample: u64, row: RowId, histograms: &Histograms) {
        let batch = &mut self.batches[series as usize];
        // During a snapshot it grows instead, so that the snapshot gets no sample without its counters.
        if batch.len() >= FULL && !histograms.is_frozen() {
            histograms.take(row, series, batch);
            self.full_batches = self.full_batches.saturating_add(1);
            if self.full_batches >= HOT_BATCHES && histograms.begin_hot_row() {
                self.counted = Some(Box::default());
            }
        }
        batch.push(sample);
    }
}
