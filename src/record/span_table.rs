//! The slots of all open spans. Threads borrow free slots in batches, so the pool's lock is rare.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{
    Segmented,
    span::{Slot, Span, SpanId},
};

pub(super) const BATCH: usize = 32;
/// More than most threads ever use. The rest keeps a core's prefetcher off its neighbour's slots.
const FRESH_BATCH: u32 = 128;

#[derive(Default)]
pub(super) struct SpanTable {
    slots: Segmented<Slot, 1024>,
    /// How many slots were ever handed out. Grows under the pool's lock.
    used: AtomicU32,
    pool: Mutex<Vec<u32>>,
}

impl SpanTable {
    #[inline(always)]
    pub(super) fn in_slot(&self, slot: u32) -> Option<Span<'_>> {
        Some(Span::new(slot, self.slots.get(slot)?))
    }

    #[inline(always)]
    pub(super) fn get(&self, id: SpanId) -> Option<Span<'_>> {
        Span::if_open(id, self.slots.get(id.slot())?)
    }

    pub(super) fn used(&self) -> u32 {
        self.used.load(Relaxed)
    }

    /// Every slot that may hold a span.
    pub(super) fn all(&self) -> impl Iterator<Item = Span<'_>> {
        (0..self.used()).filter_map(|slot| self.in_slot(slot))
    }

    /// Returns a free slot, unless four billion spans are open, and adds more to `free`.
    #[cold]
    pub(super) fn lend(&self, free: &mut Vec<u32>) -> Option<u32> {
        let mut pool = self.pool.lock();
        if pool.is_empty() {
            let first = self.used.load(Relaxed);
            if let Some(end) = first.checked_add(FRESH_BATCH) {
                (first..end).for_each(|slot| _ = self.slots.get_or_grow(slot));
                self.used.store(end, Relaxed);
                free.extend((first..end).rev());
            }
        } else {
            let kept = pool.len().saturating_sub(BATCH);
            free.extend(pool.drain(kept..));
        }
        free.pop()
    }

    pub(super) fn take_back(&self, slots: impl Iterator<Item = u32>) {
        self.pool.lock().extend(slots);
    }
}
