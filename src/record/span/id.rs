//! A span's id, which names its slot in the table.
//!
//! The layout is that of the `Registry`'s ids: a generation, the creating thread's shard, and a
//! small index. So the layer needs no map from its ids to ours.

use std::num::NonZeroU64;

use crate::sync::Tag;

const INDEX_BITS: u32 = 26;
const SHARD_SHIFT: u32 = 38;
const GENERATION_SHIFT: u32 = 51;
/// The `Registry` uses only the shards below this one.
pub(super) const REGISTRY_SHARDS: u32 = 4_096;
/// A slot is never freed, and the `Registry` can leak spans. So past this index we issue ids ourselves.
const REGISTRY_INDICES: u32 = 1 << 18;

/// A slot and which of its uses is meant, so that a closed span's id finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SpanId(NonZeroU64);

impl SpanId {
    /// No open span has it.
    pub(crate) const NONE: Self = Self(NonZeroU64::MAX);

    /// Any bits will do: at worst they name no open span.
    #[inline]
    pub(crate) fn from_bits(bits: NonZeroU64) -> Self {
        Self(bits)
    }

    #[inline]
    pub(crate) const fn to_bits(self) -> NonZeroU64 {
        self.0
    }

    /// Zero for `None`. Two of these compare in one instruction.
    #[inline(always)]
    pub(crate) fn bits_of(id: Option<Self>) -> u64 {
        id.map_or(0, |id| id.0.get())
    }

    /// `None` for an id that is not laid out as the `Registry`'s are, or is past [`REGISTRY_INDICES`].
    #[inline]
    pub(crate) fn of_registry(id: NonZeroU64) -> Option<Self> {
        Self::like_registry(id).filter(|it| it.is_below(REGISTRY_SHARDS, REGISTRY_INDICES))
    }

    /// As [`SpanId::of_registry`], but for other ids it may give one that names no span.
    #[inline]
    pub(crate) fn like_registry(id: NonZeroU64) -> Option<Self> {
        if usize::BITS < 64 {
            // There, the three parts have 2, 8 and 22 bits.
            let id = u32::try_from(id.get()).ok()?;
            return Self::new(id >> 22 & 0xff, id % (1 << 22), u64::from(id >> 30));
        }
        Some(Self(id))
    }

    /// Whether its shard and its index are all that names its slot.
    pub(super) fn is_well_formed(self) -> bool {
        self.is_below(2 * REGISTRY_SHARDS, 1 << INDEX_BITS)
    }

    /// For an id of the `Registry`: whether its thread has fewer than so many spans open, a power of two.
    #[inline]
    pub(crate) fn is_among_first(self, spans: u32) -> bool {
        self.is_below(REGISTRY_SHARDS, spans)
    }

    /// `None` for the one slot that has no id in its first generation.
    pub(super) fn new(shard: u32, index: u32, generation: u64) -> Option<Self> {
        let generation = generation << GENERATION_SHIFT;
        let bits = generation | u64::from(shard) << SHARD_SHIFT | u64::from(index);
        NonZeroU64::new(bits)
            .filter(|_| index >> INDEX_BITS == 0)
            .map(Self)
    }

    #[inline]
    pub(super) fn shard(self) -> u32 {
        (self.0.get() >> SHARD_SHIFT) as u32 % (2 * REGISTRY_SHARDS)
    }

    #[inline]
    pub(super) fn index(self) -> u32 {
        self.0.get() as u32 % (1 << INDEX_BITS)
    }

    /// Both bounds are powers of two.
    #[inline]
    pub(super) fn is_below(self, shards: u32, indices: u32) -> bool {
        let allowed = u64::from(shards - 1) << SHARD_SHIFT | u64::from(indices - 1);
        self.0.get() & !allowed & ((1 << GENERATION_SHIFT) - 1) == 0
    }

    /// The tag of the slot while this span is open.
    #[inline]
    pub(super) fn tag(self) -> Tag {
        Tag::new(self.0.get() >> GENERATION_SHIFT)
    }

    /// The id of the slot's next span.
    #[inline]
    pub(super) fn successor(self) -> Self {
        NonZeroU64::new(self.0.get().wrapping_add(1 << GENERATION_SHIFT)).map_or(self, Self)
    }
}
