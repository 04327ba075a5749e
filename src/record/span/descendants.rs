//! The calls that have closed beneath an open one, in case it turns out to be among the slowest.

use std::mem;

use rustc_hash::FxHashMap;

use super::{Calls, Captured, Fields, budget::Budget};
use crate::{profile::limit::CALLS_PER_TREE, record::row::RowId};

/// So many may be listed, and so many rows merged, however little memory is left.
const ALWAYS_LISTED: usize = 8;
const ALWAYS_MERGED: usize = 12;
/// A larger table is not kept for the next call.
const MOST_SPARE_ROWS: usize = 256;

/// They are listed one by one while there is room, and from then on all merged by row.
#[derive(Clone, Default)]
pub(crate) struct Descendants {
    /// Each after its own descendants.
    listed: Vec<Calls>,
    /// In the order of `listed`.
    pub(crate) captured: Captured,
    merged: Vec<Calls>,
    /// Where each row is in `merged`.
    positions: FxHashMap<RowId, usize>,
    budget: Budget,
}

impl Descendants {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            budget,
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn is_merged(&self) -> bool {
        !self.merged.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.listed.len() + self.merged.len()
    }

    /// Each after its own descendants. Empty once they are merged.
    pub(crate) fn listed(&self) -> &[Calls] {
        &self.listed
    }

    /// One for each row. Empty while they are listed.
    pub(crate) fn merged(&self) -> &[Calls] {
        &self.merged
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Calls> {
        self.listed.iter().chain(&self.merged)
    }

    /// Adds a child, and returns its position. It is made right where it goes, which saves a copy.
    #[inline(always)]
    pub(crate) fn add(&mut self, row: RowId, child: impl Fn() -> Calls) -> u8 {
        if self.is_merged() {
            self.add_to_row(row, child);
            return 0;
        }
        if self.listed.len() == self.listed.capacity() {
            return self.add_to_full_list(child());
        }
        self.listed.push(child());
        (self.listed.len() - 1) as u8
    }

    #[cold]
    #[inline(never)]
    fn add_to_full_list(&mut self, child: Calls) -> u8 {
        if !self.make_room(1) {
            self.add_to_any_row(child);
            return 0;
        }
        self.listed.push(child);
        (self.listed.len() - 1) as u8
    }

    /// Gives a child its share of the critical path.
    pub(crate) fn grant(&mut self, position: u8, row: RowId, share: u64) {
        let merged = self.positions.get(&row).map(|&at| &mut self.merged[at]);
        if let Some(calls) = self.listed.get_mut(usize::from(position)).or(merged) {
            calls.critical = calls.critical.saturating_add(share);
        }
    }

    pub(crate) fn merge(&mut self) {
        for position in 0..self.listed.len() {
            let calls = self.listed[position];
            self.add_to_row(calls.row, || calls);
        }
        self.clear_list();
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.clear_list();
        if self.is_merged() {
            self.merged.clear();
            self.positions.clear();
            if self.merged.capacity() > MOST_SPARE_ROWS || self.budget.is_short() {
                (self.merged, self.positions) = Default::default();
                self.charge();
            }
        }
    }

    /// Moves in what lies beneath the next child, and its fields. Returns how many of each are listed.
    #[inline(never)]
    pub(crate) fn take_over(&mut self, below: &mut Self, fields: &Fields) -> (u8, u8) {
        let count = below.listed.len();
        // The list moves up a chain of only children, and nothing is copied.
        if self.len() == 0 && count > 0 {
            mem::swap(&mut self.listed, &mut below.listed);
            self.charge();
            below.charge();
        }
        if self.is_merged() || below.is_merged() || !self.make_room(below.listed.len() + 1) {
            self.merge_with(below);
            return (0, 0);
        }
        self.listed.extend_from_slice(&below.listed);
        if fields.is_empty() && below.captured.is_empty() {
            return (count as u8, 0);
        }
        self.captured.add(&below.captured);
        let own = self.captured.add_fields(fields);
        self.charge();
        if self.listed.len() > ALWAYS_LISTED && self.budget.is_spent() {
            self.merge();
        }
        (count as u8, own)
    }

    pub(crate) fn merge_with(&mut self, below: &mut Self) {
        self.merge();
        // What memory is left goes to the direct children, which include all beneath them.
        if self.budget.is_spent() {
            return;
        }
        if below.merged.len() > self.merged.len() {
            mem::swap(&mut self.merged, &mut below.merged);
            mem::swap(&mut self.positions, &mut below.positions);
            self.charge();
            below.charge();
        }
        for &calls in below.iter() {
            self.add_to_row(calls.row, || calls);
        }
    }

    #[inline(always)]
    fn add_to_row(&mut self, row: RowId, calls: impl Fn() -> Calls) {
        // A loop adds to the newest row again and again.
        match &mut self.merged[..] {
            [.., sums] if sums.row == row => sums.add(&calls()),
            _ => self.add_to_any_row(calls()),
        }
    }

    #[inline(never)]
    fn add_to_any_row(&mut self, mut calls: Calls) {
        if let Some(&position) = self.positions.get(&calls.row) {
            return self.merged[position].add(&calls);
        }
        let is_full = self.merged.len() >= self.merged.capacity().max(ALWAYS_MERGED);
        if !is_full || !self.budget.is_spent() {
            (calls.descendants, calls.fields) = (0, 0);
            self.positions.insert(calls.row, self.merged.len());
            self.merged.push(calls);
            self.charge();
        }
    }

    fn charge(&mut self) {
        let calls = (self.listed.capacity() + self.merged.capacity()) * size_of::<Calls>();
        let positions = self.positions.capacity() * size_of::<(RowId, usize)>();
        self.budget.set(calls + positions + self.captured.bytes());
    }

    /// If there is no room for `more`, it merges the list and returns false.
    #[inline]
    fn make_room(&mut self, more: usize) -> bool {
        let needed = self.listed.len() + more;
        needed <= self.listed.capacity() || self.grow_or_merge(needed)
    }

    #[cold]
    fn grow_or_merge(&mut self, needed: usize) -> bool {
        // The call that they all stand beneath takes one place in a tree.
        let most = CALLS_PER_TREE - 1;
        if needed > most || (needed > ALWAYS_LISTED && self.budget.is_spent()) {
            self.merge();
            return false;
        }
        let capacity = needed.next_power_of_two().min(most);
        self.listed.reserve_exact(capacity - self.listed.len());
        self.charge();
        true
    }

    #[inline(always)]
    fn clear_list(&mut self) {
        self.listed.clear();
        self.captured.clear();
        if self.listed.capacity() > ALWAYS_LISTED && self.budget.is_short() {
            (self.listed, self.captured) = Default::default();
            self.charge();
        }
    }
}
