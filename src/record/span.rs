//! An open span.

use std::{
    num::NonZeroU64,
    sync::atomic::{
        AtomicU32, AtomicU64,
        Ordering::{AcqRel, Acquire, Relaxed, Release},
    },
};

use super::{
    rows::RowId,
    site::{AtomicSite, Site},
    timing::Timing,
};

/// A slot and which of its uses is meant, so that a closed span's id finds nothing. The generation
/// is odd, as the slot's is while that span is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SpanId(NonZeroU64);

impl SpanId {
    /// Any bits will do: at worst they name no open span.
    #[inline]
    pub(crate) fn from_bits(bits: NonZeroU64) -> Self {
        Self(bits)
    }

    #[inline]
    pub(crate) fn to_bits(self) -> NonZeroU64 {
        self.0
    }

    #[inline]
    fn new(slot: u32, generation: u32) -> Self {
        Self(NonZeroU64::MIN | u64::from(slot) << 32 | u64::from(generation))
    }

    #[inline]
    pub(super) fn slot(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    #[inline]
    fn generation(self) -> u32 {
        self.0.get() as u32 | 1
    }
}

/// Every field is atomic, so a front end that breaks `tracing`'s rules can only spoil figures.
#[derive(Default)]
pub(super) struct Slot {
    /// Odd while a span is open here.
    generation: AtomicU32,
    /// Counted for the subscriber only: under the layer, the `Registry` counts.
    references: AtomicU32,
    site: AtomicSite,
    parent: AtomicU64,
    timing: Timing,
}

#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    id: SpanId,
    slot: &'a Slot,
}

impl<'a> Span<'a> {
    #[inline]
    pub(super) fn new(index: u32, slot: &'a Slot) -> Self {
        let id = SpanId::new(index, slot.generation.load(Acquire));
        Self { id, slot }
    }

    /// The span with this id, if it is still open in the slot.
    #[inline]
    pub(super) fn if_open(id: SpanId, slot: &'a Slot) -> Option<Self> {
        (slot.generation.load(Acquire) == id.generation()).then_some(Self { id, slot })
    }

    #[inline]
    pub(crate) fn slot(self) -> u32 {
        self.id.slot()
    }

    #[inline]
    pub(crate) fn id(self) -> SpanId {
        self.id
    }

    #[inline]
    pub(crate) fn site(self) -> Site {
        self.slot.site.get()
    }

    #[inline]
    pub(crate) fn parent(self) -> Option<SpanId> {
        NonZeroU64::new(self.slot.parent.load(Relaxed)).map(SpanId)
    }

    /// Adds a reference, unless the last one is already gone.
    #[inline]
    pub(crate) fn retain(self) -> bool {
        let one_more = |count: u32| (count > 0).then(|| count.saturating_add(1));
        (self
            .slot
            .references
            .fetch_update(Relaxed, Relaxed, one_more))
        .is_ok()
    }

    /// Drops a reference, and returns whether it was the last.
    #[inline]
    pub(crate) fn release(self) -> bool {
        // Nobody can copy the only reference while its owner drops it.
        self.slot.references.load(Acquire) == 1 || self.slot.references.fetch_sub(1, AcqRel) == 1
    }

    #[inline]
    pub(super) fn open(self, site: Site, parent: Option<SpanId>) {
        self.slot.site.set(site);
        (self.slot.parent).store(parent.map_or(0, |parent| parent.0.get()), Relaxed);
        self.slot.references.store(1, Relaxed);
        self.slot.generation.store(self.id.generation(), Release);
    }

    /// The call stays in the slot, as a finished one, until the slot is reclaimed.
    #[inline]
    pub(super) fn mark_closed(self) {
        (self.slot.generation).store(self.id.generation().wrapping_add(1), Release);
    }

    #[inline]
    pub(super) fn is_open(self) -> bool {
        self.slot.generation.load(Acquire) == self.id.generation()
    }

    #[inline]
    pub(super) fn row(self) -> Option<RowId> {
        RowId::from_bits(self.slot.timing.row.load(Acquire))
    }

    #[inline]
    pub(super) fn set_row(self, row: Option<RowId>) {
        self.slot.timing.row.store(RowId::to_bits(row), Release);
    }

    /// Gives the span this row, unless another thread was first. Needs the timing's lock.
    #[inline]
    pub(super) fn settle(self, row: RowId) -> RowId {
        self.row().unwrap_or_else(|| {
            self.set_row(Some(row));
            row
        })
    }

    #[inline]
    pub(super) fn timing(self) -> &'a Timing {
        &self.slot.timing
    }
}
