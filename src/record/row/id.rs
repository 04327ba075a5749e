use std::num::NonZeroU32;

const OVERFLOWED: u32 = 1 << 31;

/// A row's place in the tree, and whether it is a child of an `(overflow)` row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RowId(NonZeroU32);

impl RowId {
    pub(super) fn new(index: usize, is_overflowed: bool) -> Self {
        let overflowed = if is_overflowed { OVERFLOWED } else { 0 };
        Self(NonZeroU32::MIN.saturating_add(index as u32) | overflowed)
    }

    /// Parents come before their children.
    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0.get() & !OVERFLOWED) as usize - 1
    }

    /// In such a row, nested spans stand side by side.
    #[inline]
    pub(crate) fn is_overflowed(self) -> bool {
        self.0.get() & OVERFLOWED != 0
    }

    #[inline]
    pub(super) fn to_bits(row: Option<Self>) -> u32 {
        row.map_or(0, |row| row.0.get())
    }
}
