//! From another subscriber's span ids to our slots.
//!
//! The `Registry` builds an id from the creating thread, a small dense index and a generation. Such
//! ids go into a table per thread that needs no lock. Any id that does not fit there goes into a
//! locked map, so the layout decides only the speed.

use std::collections::HashMap;
#[cfg(not(all(test, timetree_loom)))]
use std::sync::atomic::AtomicU64;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{Acquire, Relaxed, Release},
};

#[cfg(all(test, timetree_loom))]
use loom::sync::atomic::AtomicU64;
use parking_lot::Mutex;

use crate::record::Segmented;

const INDEX_BITS: u32 = if usize::BITS == 64 { 38 } else { 22 };
const THREAD_BITS: u32 = if usize::BITS == 64 { 13 } else { 8 };

/// A table may always grow to this index. Further only as far as the open spans justify.
const FREE_GROWTH: u32 = 4_096;

#[derive(Default)]
pub(super) struct IdMap {
    /// A cell is zero, or a generation and a slot.
    tables: Segmented<Segmented<AtomicU64, 64>, 16>,
    /// Written under the lock. Whoever holds an id has seen all that came before its insertion.
    has_misfits: AtomicBool,
    misfits: Mutex<HashMap<u64, u32>>,
}

/// All of an id's bits, taken apart.
#[derive(Clone, Copy)]
struct Place {
    thread: u32,
    index: u32,
    /// Never zero.
    tag: u32,
}

impl Place {
    #[inline(always)]
    fn of(id: u64) -> Option<Self> {
        Some(Self {
            thread: (id >> INDEX_BITS) as u32 & ((1 << THREAD_BITS) - 1),
            index: u32::try_from(id & ((1 << INDEX_BITS) - 1)).ok()?,
            tag: u32::try_from((id >> (INDEX_BITS + THREAD_BITS)) + 1).ok()?,
        })
    }
}

impl IdMap {
    /// Returns the slot that had this id before, whose close we must have missed.
    #[inline(always)]
    pub(super) fn insert(
        &self,
        id: u64,
        slot: u32,
        slots_in_use: impl FnOnce() -> u32,
    ) -> Option<u32> {
        if !self.has_misfits.load(Relaxed) && self.claim_cell(id, slot) {
            return None;
        }
        self.insert_slowly(id, slot, slots_in_use())
    }

    #[inline(always)]
    pub(super) fn get(&self, id: u64) -> Option<u32> {
        match self.find(id) {
            Some((_, slot)) => Some(slot),
            None => self.with_misfits(move |misfits| misfits.get(&id).copied()),
        }
    }

    #[inline(always)]
    pub(super) fn remove(&self, id: u64) -> Option<u32> {
        match self.find(id) {
            Some((cell, slot)) => {
                cell.store(0, Release);
                Some(slot)
            }
            None => self.with_misfits(move |misfits| misfits.remove(&id)),
        }
    }

    #[inline(always)]
    fn cell(&self, id: u64) -> Option<(&AtomicU64, u32)> {
        let place = Place::of(id)?;
        Some((self.tables.get(place.thread)?.get(place.index)?, place.tag))
    }

    #[inline(always)]
    fn find(&self, id: u64) -> Option<(&AtomicU64, u32)> {
        let (cell, tag) = self.cell(id)?;
        let value = cell.load(Acquire);
        ((value >> 32) as u32 == tag).then_some((cell, value as u32))
    }

    #[inline(always)]
    fn claim_cell(&self, id: u64, slot: u32) -> bool {
        let Some((cell, tag)) = self.cell(id) else {
            return false;
        };
        let value = u64::from(tag) << 32 | u64::from(slot);
        cell.compare_exchange(0, value, Release, Relaxed).is_ok()
    }

    #[cold]
    fn insert_slowly(&self, id: u64, slot: u32, slots_in_use: u32) -> Option<u32> {
        let earlier = self.remove(id);
        let may_grow = |place: &Place| place.index < FREE_GROWTH || place.index / 4 < slots_in_use;
        if let Some(place) = Place::of(id).filter(may_grow) {
            self.tables
                .get_or_grow(place.thread)
                .get_or_grow(place.index);
        }
        if !self.claim_cell(id, slot) {
            let mut misfits = self.misfits.lock();
            misfits.insert(id, slot);
            self.has_misfits.store(true, Relaxed);
        }
        earlier
    }

    #[cold]
    #[inline(never)]
    fn with_misfits(
        &self,
        action: impl FnOnce(&mut HashMap<u64, u32>) -> Option<u32>,
    ) -> Option<u32> {
        if !self.has_misfits.load(Relaxed) {
            return None;
        }
        let mut misfits = self.misfits.lock();
        let slot = action(&mut misfits);
        self.has_misfits.store(!misfits.is_empty(), Relaxed);
        slot
    }
}

#[cfg(all(test, not(timetree_loom)))]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn behaves_as_a_map_whatever_the_layout(
            steps in vec((any::<bool>(), 1..4u64, 0..3u64, prop::sample::select(vec![0, 20, 33, 38, 51, 62])), 0..100)
        ) {
            let (map, mut model) = (IdMap::default(), HashMap::new());
            for (slot, (insert, low, high, shift)) in (0..).zip(steps) {
                let id = low | high << shift;
                if insert {
                    prop_assert_eq!(map.insert(id, slot, || 0), model.insert(id, slot));
                } else {
                    prop_assert_eq!(map.remove(id), model.remove(&id));
                }
                for (&id, &slot) in &model {
                    prop_assert_eq!(map.get(id), Some(slot));
                }
            }
        }
    }
}

#[cfg(all(test, timetree_loom))]
mod loom_tests {
    use std::sync::Arc;

    use loom::thread;

    use super::*;

    #[test]
    fn two_ids_that_race_for_a_cell_both_stay() {
        loom::model(|| {
            let (first, second) = (1, 1 | 1 << 51);
            // The tables are too large for loom's usual stack.
            let roomy = thread::Builder::new().stack_size(1 << 18);
            let map = roomy
                .spawn(|| Arc::new(IdMap::default()))
                .unwrap()
                .join()
                .unwrap();
            let shared = Arc::clone(&map);
            let other = thread::spawn(move || shared.insert(first, 7, || 0));
            assert_eq!(map.insert(second, 8, || 0), None);
            assert_eq!(other.join().unwrap(), None);
            assert_eq!((map.get(first), map.get(second)), (Some(7), Some(8)));
        });
    }
}
