//! An array that grows without moving its elements, so that reading it takes no lock.

use std::sync::OnceLock;

const FIRST_BITS: u32 = 6;
const SEGMENTS: usize = (u32::BITS - FIRST_BITS + 1) as usize;

/// Each segment is twice as long as the one before, and is filled with defaults when first needed.
pub(crate) struct Segmented<T> {
    segments: [OnceLock<Box<[T]>>; SEGMENTS],
}

impl<T> Default for Segmented<T> {
    fn default() -> Self {
        let segments = [const { OnceLock::new() }; SEGMENTS];
        Self { segments }
    }
}

impl<T: Default> Segmented<T> {
    #[inline]
    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        let (segment, offset) = locate(index);
        self.segments[segment].get()?.get(offset)
    }

    #[inline]
    pub(crate) fn get_or_grow(&self, index: u32) -> &T {
        let (segment, offset) = locate(index);
        let fill = || (0..length_of(segment)).map(|_| T::default()).collect();
        &self.segments[segment].get_or_init(fill)[offset]
    }

    /// The elements that there are, each with its index.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let filled = self
            .segments
            .iter()
            .enumerate()
            .filter_map(|(segment, all)| {
                let first = (length_of(segment) - length_of(0)) as u32;
                Some((first..).zip(all.get()?))
            });
        filled.flatten()
    }
}

fn length_of(segment: usize) -> u64 {
    1 << FIRST_BITS << segment
}

#[inline]
fn locate(index: u32) -> (usize, usize) {
    let shifted = u64::from(index) + (1 << FIRST_BITS);
    let top_bit = shifted.ilog2();
    (
        (top_bit - FIRST_BITS) as usize,
        (shifted ^ 1 << top_bit) as usize,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_follow_each_other_without_gaps() {
        let places = [0, 63, 64, 191, 192, u32::MAX].map(locate);
        assert_eq!(
            places,
            [
                (0, 0),
                (0, 63),
                (1, 0),
                (1, 127),
                (2, 0),
                (SEGMENTS - 1, 63)
            ]
        );
    }

    #[test]
    fn elements_are_listed_with_their_indices() {
        let table = Segmented::<OnceLock<u32>>::default();
        let indices = [1, 4, 67, 500];
        for index in indices {
            table.get_or_grow(index).set(index).unwrap();
        }
        let set = table
            .iter()
            .filter_map(|(index, cell)| Some((index, *cell.get()?)));
        assert!(set.eq(indices.map(|index| (index, index))));
    }
}
