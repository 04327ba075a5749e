//! One thread's counters for each row that it has run.

use super::{
    Recorder, Site,
    meter::Charge,
    rows::RowId,
    samples::{Batches, Series},
};
use crate::profile::{Figures, Nanos};

/// A row that fills this many batches on one thread gets a histogram there.
const HOT_BATCHES: u8 = 8;
/// Which bounds those histograms to about a megabyte per thread.
const HOT_HISTOGRAMS: usize = 64;

/// The part of a row's figures that adds up over threads.
#[derive(Clone, Debug)]
pub(super) struct Counters {
    pub(super) calls: u64,
    pub(super) time: Nanos,
    pub(super) self_time: Nanos,
    pub(super) waiting: Nanos,
    /// The part of `self_time` that was measured elsewhere and given to `Handle::record`.
    pub(super) recorded: Nanos,
    pub(super) first_entry: u64,
    pub(super) detached: bool,
    pub(super) charge: Option<Box<Charge>>,
}

impl Default for Counters {
    fn default() -> Self {
        Self {
            calls: 0,
            time: 0,
            self_time: 0,
            waiting: 0,
            recorded: 0,
            first_entry: u64::MAX,
            detached: false,
            charge: None,
        }
    }
}

impl Counters {
    pub(super) fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.time += other.time;
        self.self_time += other.self_time;
        self.waiting += other.waiting;
        self.recorded += other.recorded;
        self.first_entry = self.first_entry.min(other.first_entry);
        self.detached |= other.detached;
        if let Some(charge) = &other.charge {
            self.charge.get_or_insert_default().add(charge);
        }
    }

    /// Adds to a row of a profile that began at `epoch`, as the share of `thread`.
    pub(super) fn add_to(&self, figures: &mut Figures, thread: usize, epoch: u64) {
        figures.calls += self.calls;
        figures.time += self.time;
        figures.self_time += self.self_time;
        figures.waiting += self.waiting;
        let first_entry = self.first_entry.saturating_sub(epoch);
        figures.first_entry = Some(first_entry.min(figures.first_entry.unwrap_or(u64::MAX)));
        figures.detached |= self.detached;
        if let Some(charge) = &self.charge {
            figures.usage = figures.usage.plus(charge.inclusive);
            figures.self_usage = figures.self_usage.plus(charge.own);
            figures.peak_bytes = figures.peak_bytes.max(charge.peak_bytes);
        }
        if self.calls > 0 || self.time > 0 || self.self_time > 0 {
            let share = figures.share_mut(thread);
            share.calls += self.calls;
            share.time += self.time;
            share.self_time += self.self_time;
        }
    }
}

pub(super) struct Tally {
    pub(super) row: RowId,
    pub(super) parent_row: Option<RowId>,
    pub(super) counters: Counters,
    /// Under `(overflow)`, nested spans share a row. Its Time is then the time that any was open.
    pub(super) nesting: Option<Nesting>,
    /// The child that was entered last, which is most often the next one too.
    pub(super) last_child: Option<KnownChild>,
    batches: Batches,
    full_batches: u8,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    pub(super) open_entries: u32,
    since: u64,
}

impl Nesting {
    /// Ends an entry. If it was the last, returns when the first began.
    #[inline]
    pub(super) fn leave(&mut self) -> Option<u64> {
        self.open_entries = self.open_entries.saturating_sub(1);
        (self.open_entries == 0).then_some(self.since)
    }
}

impl Tally {
    #[inline]
    pub(super) fn begin_entry(&mut self, now: u64) {
        self.counters.first_entry = self.counters.first_entry.min(now);
        if let Some(nesting) = &mut self.nesting {
            if nesting.open_entries == 0 {
                nesting.since = now;
            }
            nesting.open_entries += 1;
        }
    }

    /// Returns whether the entry adds to the figures that include descendants.
    #[inline]
    pub(super) fn end_entry(&mut self, start: u64, now: u64, self_time: u64) -> bool {
        self.counters.self_time += Nanos::from(self_time);
        let Some(start) = self.nesting.as_mut().map_or(Some(start), Nesting::leave) else {
            return false;
        };
        self.counters.time += Nanos::from(now.saturating_sub(start));
        true
    }
}

#[derive(Clone, Copy)]
pub(super) struct KnownChild {
    pub(super) site: Site,
    pub(super) row: RowId,
    pub(super) tally: TallyId,
}

/// An index into one thread's [`Tallies`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TallyId(u32);

#[derive(Default)]
pub(super) struct Tallies {
    tallies: Vec<Tally>,
    /// By row: one more than the index of its tally, or zero.
    positions: Vec<u32>,
    hot_histograms: usize,
}

impl Tallies {
    #[inline(always)]
    pub(super) fn id(&mut self, recorder: &Recorder, row: RowId) -> TallyId {
        match self.positions.get(row.index()) {
            Some(&position @ 1..) => TallyId(position - 1),
            _ => self.add(recorder, row),
        }
    }

    #[inline(always)]
    pub(super) fn get(&mut self, id: TallyId) -> &mut Tally {
        &mut self.tallies[id.0 as usize]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Tally> {
        self.tallies.iter()
    }

    #[inline(always)]
    pub(super) fn sample(&mut self, recorder: &Recorder, id: TallyId, series: Series, nanos: u64) {
        if self.get(id).batches[series as usize].push(nanos) {
            self.hand_over_batch(recorder, id, series);
        }
    }

    /// Moves every sample into the store, which must not be frozen.
    pub(super) fn hand_over_samples(&mut self, recorder: &Recorder) {
        for tally in &mut self.tallies {
            recorder.samples.take_from(tally.row, &mut tally.batches);
        }
    }

    #[cold]
    fn hand_over_batch(&mut self, recorder: &Recorder, id: TallyId, series: Series) {
        let tally = &mut self.tallies[id.0 as usize];
        tally.full_batches = tally.full_batches.saturating_add(1);
        if tally.full_batches >= HOT_BATCHES && self.hot_histograms < HOT_HISTOGRAMS {
            self.hot_histograms += 1;
            tally.batches[series as usize].start_counting();
        } else if !recorder.samples.is_frozen() {
            recorder
                .samples
                .take_series(tally.row, series, &mut tally.batches);
        }
    }

    #[cold]
    fn add(&mut self, recorder: &Recorder, row: RowId) -> TallyId {
        let rows = recorder.rows.lock();
        let info = rows.get(row);
        self.tallies.push(Tally {
            row,
            parent_row: info.parent,
            counters: Counters::default(),
            nesting: info.overflowed.then(Nesting::default),
            batches: Batches::default(),
            last_child: None,
            full_batches: 0,
        });
        if self.positions.len() <= row.index() {
            self.positions.resize(row.index() + 1, 0);
        }
        self.positions[row.index()] = self.tallies.len() as u32;
        TallyId(self.tallies.len() as u32 - 1)
    }
}
