//! The cohorts of all requests, within one budget of memory.
//!
//! A thread adds up the cohorts that it has met lately, and comes to a row's lock only to make room.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::RowId;
use crate::{
    profile::{
        Cohort, CohortKey, Cohorts, Nanos, Part,
        limit::{BAND_BYTES, WAITS_PER_COHORT},
    },
    sync::{Mutex, Segmented},
};

/// From here on, a cohort takes only large new parts. Slow calls are rare, so their cohorts come late.
const BYTES_FOR_ALL_PARTS: usize = BAND_BYTES / 4 * 3;
/// A large part is one in this many of its calls' latency.
const LARGE_PART: Nanos = 8;
const SLOTS: usize = 64;
/// A thread does not hold on to a larger list of parts.
const MOST_SPARE_PARTS: usize = 256;

#[derive(Default)]
pub(crate) struct Bands {
    /// Each in the order of the keys.
    rows: Segmented<Mutex<Vec<Cohort>>>,
    bytes: AtomicUsize,
}

impl Bands {
    pub(crate) fn has(&self, row: RowId) -> bool {
        let cohorts = self.rows.get(row.index() as u32);
        cohorts.is_some_and(|cohorts| !cohorts.lock().is_empty())
    }

    pub(crate) fn read(&self) -> Cohorts {
        let mut all = Vec::new();
        for (_, cohorts) in self.rows.iter() {
            all.extend_from_slice(&cohorts.lock());
        }
        Cohorts(all)
    }

    /// Needs every thread held.
    pub(crate) fn clear(&self) {
        for (_, cohorts) in self.rows.iter() {
            *cohorts.lock() = Vec::new();
        }
        self.bytes.store(0, Relaxed);
    }

    #[inline(never)]
    fn add(&self, new: &Cohort) {
        let spent = self.bytes.load(Relaxed);
        let mut cohorts = self.rows.get_or_grow(new.key.row as u32).lock();
        let at = match cohorts.binary_search_by_key(&new.key, |cohort| cohort.key) {
            Ok(at) => at,
            Err(_) if spent >= BAND_BYTES => return,
            Err(at) => {
                let empty = Cohort {
                    key: new.key,
                    ..Cohort::default()
                };
                cohorts.reserve_exact(1);
                cohorts.insert(at, empty);
                self.bytes.fetch_add(size_of::<Cohort>(), Relaxed);
                at
            }
        };
        let cohort = &mut cohorts[at];
        let (parts_before, waits_before) = (cohort.parts.len(), cohort.waits.len());
        let most_waits = if spent < BAND_BYTES {
            WAITS_PER_COHORT
        } else {
            0
        };
        let is_large = |part: &Part| Nanos::from(part.own) * LARGE_PART >= new.latency;
        cohort.add_where(new, most_waits, |part| {
            spent < BYTES_FOR_ALL_PARTS || spent < BAND_BYTES && is_large(part)
        });
        if cohort.parts.len() > parts_before || cohort.waits.len() > waits_before {
            cohort.parts.shrink_to_fit();
            cohort.waits.shrink_to_fit();
            let more = size_of_val(&cohort.parts[parts_before..])
                + size_of_val(&cohort.waits[waits_before..]);
            self.bytes.fetch_add(more, Relaxed);
        }
    }
}

/// What one thread has not yet added to the [`Bands`]. A slot without calls is free.
#[derive(Default)]
pub(crate) struct RecentCohorts(Vec<Cohort>);

impl RecentCohorts {
    #[inline]
    pub(crate) fn add(&mut self, call: &Cohort, bands: &Bands) {
        if self.0.is_empty() {
            self.0.resize_with(SLOTS, Cohort::default);
        }
        let slot = &mut self.0[slot_of(call.key)];
        if slot.key != call.key {
            vacate(slot, bands);
            slot.key = call.key;
        }
        slot.add(call);
        if slot.parts.len() > MOST_SPARE_PARTS {
            vacate(slot, bands);
            slot.parts = Vec::new();
        }
    }

    pub(crate) fn move_to(mut self, bands: &Bands) {
        for slot in &mut self.0 {
            vacate(slot, bands);
        }
    }
}

/// The neighbouring bands of a row, which are busy together, never share a slot.
fn slot_of(key: CohortKey) -> usize {
    let row = key.main_row.map_or(key.row, |main| main + 7);
    (row * 5 + key.band.position() + 32 * usize::from(key.bad_end.is_some())) % SLOTS
}

fn vacate(slot: &mut Cohort, bands: &Bands) {
    if slot.calls > 0 {
        bands.add(slot);
        (slot.calls, slot.latency) = (0, 0);
        slot.parts.clear();
        slot.waits.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::BandIndex;

    /// One call of a route with 50 rows, of which the last takes all but 49 ns.
    fn call(route: usize, latency: u64) -> Cohort {
        let part = |step| Part {
            row: route * 50 + step,
            calls: 1,
            own: if step == 49 { latency - 49 } else { 1 },
            waiting: 0,
        };
        let key = CohortKey {
            row: route * 50,
            band: BandIndex::of(latency),
            ..CohortKey::default()
        };
        Cohort {
            key,
            calls: 1,
            latency: latency.into(),
            parts: (0..50).map(part).collect(),
            ..Cohort::default()
        }
    }

    #[test]
    fn past_their_budget_late_bands_keep_their_large_parts() {
        let bands = Bands::default();
        for latency in (3..15).map(|power| 10u64.pow(power)) {
            (0..1_000).for_each(|route| bands.add(&call(route, latency)));
        }
        let mut bytes = 0;
        for (_, cohorts) in bands.rows.iter() {
            let cohorts = cohorts.lock();
            let parts: usize = cohorts.iter().map(|it| it.parts.capacity()).sum();
            bytes += cohorts.capacity() * size_of::<Cohort>() + parts * size_of::<Part>();
        }
        assert!(
            (BYTES_FOR_ALL_PARTS..BAND_BYTES).contains(&bytes),
            "{bytes}"
        );

        let all = bands.read();
        let parts = Vec::from_iter(all.of_row(999 * 50).iter().map(|it| it.parts.len()));
        assert_eq!((parts.len(), parts[0], parts[11]), (12, 50, 1));
    }

    #[test]
    fn at_their_budget_they_stop_growing_and_go_on_counting() {
        let bands = Bands::default();
        bands.add(&call(0, 100));
        bands.bytes.store(BAND_BYTES, Relaxed);
        bands.add(&call(0, 100));
        bands.add(&call(0, 5_000));
        assert!(bands.read().0.iter().map(|it| it.calls).eq([2]));
    }
}
