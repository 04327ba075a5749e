//! Calls added up by row. Rows are numbered densely, so their numbers serve as hashes.

use super::{Calls, allowance::Allowance};
use crate::record::row::RowId;

/// A larger table is not kept for the next call.
const MOST_SPARE: usize = 256;
/// A table may grow to this however little memory is left. Then it takes no more rows.
const ALWAYS_PLACES: usize = 16;

#[derive(Clone, Default)]
pub(super) struct ByRow {
    /// None at all, or a power of two of which some are free. A row is at its number or just after.
    places: Vec<Option<Calls>>,
    len: usize,
    allowance: Allowance,
}

impl ByRow {
    pub(super) fn new(allowance: Allowance) -> Self {
        Self {
            allowance,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Calls> {
        self.places.iter().flatten()
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, row: RowId) -> Option<&mut Calls> {
        let place = self.place_of(row);
        self.places.get_mut(place)?.as_mut()
    }

    #[inline(always)]
    pub(super) fn add(&mut self, row: RowId, calls: impl Fn() -> Calls) {
        match self.get_mut(row) {
            Some(sums) => sums.add(&calls()),
            None => self.insert(calls()),
        }
    }

    #[cold]
    pub(super) fn clear(&mut self) {
        self.len = 0;
        self.places.fill(None);
        if self.places.len() > MOST_SPARE || self.allowance.is_short() {
            self.places = Vec::new();
            self.allowance.set(0);
        }
    }

    #[inline(always)]
    fn place_of(&self, row: RowId) -> usize {
        let mask = self.places.len().wrapping_sub(1);
        let (mut place, mut step) = (row.number() & mask, 0);
        while let Some(Some(other)) = self.places.get(place)
            && other.row != row
        {
            // Ever longer steps leave a run of neighbours quickly, and still reach every place.
            step += 1;
            place = (place + step) & mask;
        }
        place
    }

    #[cold]
    #[inline(never)]
    fn insert(&mut self, mut calls: Calls) {
        (calls.descendants, calls.fields) = (0, 0);
        if 4 * (self.len + 1) > 3 * self.places.len() {
            if self.places.len() >= ALWAYS_PLACES && self.allowance.is_spent() {
                return;
            }
            let larger = vec![None; (2 * self.places.len()).max(4)];
            let all = std::mem::replace(&mut self.places, larger);
            all.into_iter().flatten().for_each(|calls| self.put(calls));
            self.allowance.set(size_of_val(&*self.places));
        }
        self.len += 1;
        self.put(calls);
    }

    fn put(&mut self, calls: Calls) {
        let place = self.place_of(calls.row);
        self.places[place] = Some(calls);
    }
}
