//! The calls of one band that were alike, and how such groups add up and subtract.

use super::{BandIndex, CohortWait};
use crate::profile::{BadEnd, Nanos, limit};

/// What the calls of a cohort have in common. Rows are known by their indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CohortKey {
    pub(crate) row: usize,
    pub(crate) band: BandIndex,
    pub(crate) bad_end: Option<BadEnd>,
    /// The row that had more than half of each call's latency to itself. It keeps calls apart that are
    /// equally slow for different reasons.
    pub(crate) main_row: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cohort {
    pub(crate) key: CohortKey,
    pub(crate) calls: u64,
    pub(crate) latency: Nanos,
    /// No call began before the one or after the other, in nanoseconds since recording began or was reset.
    pub(crate) first_start: u64,
    pub(crate) last_start: u64,
    /// By row, with the cohort's own. They add up to `latency`, unless a limit left some out.
    pub(crate) parts: Vec<Part>,
    /// They add up to no more than the parts' waiting.
    pub(crate) waits: Vec<CohortWait>,
}

/// What the calls of a cohort did in one row, without its children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Part {
    pub(crate) row: usize,
    pub(crate) calls: u64,
    /// The row's own latency, as far as the cohort's calls waited for it.
    pub(crate) own: u64,
    /// The part of `own` beyond Self.
    pub(crate) waiting: u64,
}

impl Part {
    #[inline]
    pub(crate) fn add(&mut self, other: &Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.own = self.own.saturating_add(other.own);
        self.waiting = self.waiting.saturating_add(other.waiting);
    }

    fn subtract(&mut self, other: &Self) {
        self.calls = self.calls.saturating_sub(other.calls);
        self.own = self.own.saturating_sub(other.own);
        self.waiting = self.waiting.saturating_sub(other.waiting).min(self.own);
    }

    /// Leaves one for each row, in order.
    #[inline]
    pub(crate) fn unite(parts: &mut Vec<Self>) {
        if !parts.is_sorted_by(|a, b| a.row < b.row) {
            Self::sort_and_unite(parts);
        }
    }

    #[inline(never)]
    fn sort_and_unite(parts: &mut Vec<Self>) {
        parts.sort_unstable_by_key(|part| part.row);
        parts.dedup_by(|next, kept| {
            let is_same = next.row == kept.row;
            if is_same {
                kept.add(next);
            }
            is_same
        });
    }
}

impl Cohort {
    /// Adds `other`. Of its parts in rows that are new here, it takes those that it `admits`, and
    /// new waits while it has fewer than `most_waits`.
    #[inline(always)]
    pub(crate) fn add_where(
        &mut self,
        other: &Self,
        most_waits: usize,
        admits: impl Fn(&Part) -> bool,
    ) {
        if self.calls == 0 {
            (self.first_start, self.last_start) = (other.first_start, other.last_start);
        }
        self.calls = self.calls.saturating_add(other.calls);
        self.latency = self.latency.saturating_add(other.latency);
        self.first_start = self.first_start.min(other.first_start);
        self.last_start = self.last_start.max(other.last_start);
        for wait in &other.waits {
            wait.add_to(&mut self.waits, most_waits);
        }

        // Up to the first row that is new here, one pass over both lists does.
        let mut known = self.parts.iter_mut();
        let mut rest = &other.parts[..];
        while let [part, later @ ..] = rest {
            let Some(same) = known.find(|known| known.row == part.row) else {
                return self.add_parts(rest, &admits);
            };
            same.add(part);
            rest = later;
        }
    }

    #[inline(never)]
    fn add_parts(&mut self, parts: &[Part], admits: &dyn Fn(&Part) -> bool) {
        let known = self.parts.len();
        for part in parts {
            match self.parts[..known].binary_search_by_key(&part.row, |it| it.row) {
                Ok(at) => self.parts[at].add(part),
                Err(_) if admits(part) => self.parts.push(*part),
                Err(_) => {}
            }
        }
        self.parts.sort_unstable_by_key(|part| part.row);
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, other: &Self) {
        self.add_where(other, limit::WAITS_PER_COHORT, |_| true);
    }

    pub(crate) fn part(&self, row: usize) -> Option<&Part> {
        let at = self.parts.binary_search_by_key(&row, |part| part.row);
        Some(&self.parts[at.ok()?])
    }

    pub(crate) fn mean(&self) -> Nanos {
        self.latency / Nanos::from(self.calls.max(1))
    }

    /// Takes out those that are `factor` times as slow as the median call of all, or slower.
    pub(crate) fn split_off_slowest<'a>(all: &mut Vec<&'a Self>, factor: Nanos) -> Vec<&'a Self> {
        all.sort_by_key(|cohort| cohort.mean());
        let (calls, mut seen) = (all.iter().map(|it| u128::from(it.calls)).sum::<u128>(), 0);
        let median = all.iter().find(|cohort| {
            seen += u128::from(cohort.calls);
            2 * seen >= calls
        });
        let bar = median.map_or(0, |median| median.mean().max(1).saturating_mul(factor));
        all.split_off(all.partition_point(|cohort| cohort.mean() < bar))
    }

    fn subtract(&mut self, earlier: &Self) {
        self.calls = self.calls.saturating_sub(earlier.calls);
        self.latency = self.latency.saturating_sub(earlier.latency);
        self.parts.retain_mut(|part| {
            if let Some(before) = earlier.part(part.row) {
                part.subtract(before);
            }
            part.calls > 0 || part.own > 0
        });
        self.waits.retain_mut(|wait| {
            if let Ok(at) = earlier
                .waits
                .binary_search_by_key(&wait.key(), CohortWait::key)
            {
                wait.time = wait.time.saturating_sub(earlier.waits[at].time);
            }
            wait.time > 0
        });
    }
}

/// All of a profile. Once it is finished, they are in the order of their keys, and no key comes twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cohorts(pub(crate) Vec<Cohort>);

impl Cohorts {
    pub(crate) fn of_row(&self, row: usize) -> &[Cohort] {
        let before = |row| self.0.partition_point(|cohort| cohort.key.row < row);
        &self.0[before(row)..before(row + 1)]
    }

    /// The cohorts, their parts and their waits together.
    pub(crate) fn size(&self) -> usize {
        self.0
            .iter()
            .map(|cohort| 1 + cohort.parts.len() + cohort.waits.len())
            .sum()
    }

    /// Gives all the rows that `row_of` gives for their present ones, drops those for which it gives none,
    /// and restores the order.
    pub(crate) fn moved(mut self, row_of: impl Fn(usize) -> Option<usize>) -> Self {
        let renumber = |row: &mut usize| row_of(*row).map(|new| *row = new).is_some();
        self.0.retain_mut(|cohort| {
            cohort.parts.retain_mut(|part| renumber(&mut part.row));
            for wait in &mut cohort.waits {
                wait.by = wait.by.and_then(&row_of);
            }
            cohort.key.main_row = cohort.key.main_row.and_then(&row_of);
            cohort.calls > 0 && renumber(&mut cohort.key.row)
        });
        self.unite();
        self
    }

    /// For a profile that began at `epoch` on the recorder's clock.
    pub(crate) fn counted_from(mut self, epoch: u64) -> Self {
        for cohort in &mut self.0 {
            cohort.first_start = cohort.first_start.saturating_sub(epoch);
            cohort.last_start = cohort.last_start.saturating_sub(epoch);
        }
        self
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.0.extend(other.0);
        self.unite();
    }

    /// Both are in order, and number their rows alike.
    pub(crate) fn since(mut self, earlier: &Self) -> Self {
        self.0.retain_mut(|cohort| {
            if let Ok(at) = earlier.0.binary_search_by_key(&cohort.key, |it| it.key) {
                cohort.subtract(&earlier.0[at]);
            }
            cohort.calls > 0
        });
        self
    }

    fn unite(&mut self) {
        self.0.sort_by_key(|cohort| cohort.key);
        let mut united = Vec::with_capacity(self.0.len());
        for same in self.0.chunk_by_mut(|a, b| a.key == b.key) {
            // The lists are united once, however many cohorts there are.
            let (mut sum, mut parts, mut waits) = (Cohort::default(), Vec::new(), Vec::new());
            sum.key = same[0].key;
            for cohort in same {
                parts.append(&mut cohort.parts);
                waits.append(&mut cohort.waits);
                sum.add(cohort);
            }
            Part::unite(&mut parts);
            CohortWait::unite(&mut waits);
            united.push(Cohort {
                parts,
                waits,
                ..sum
            });
        }
        self.0 = united;
    }
}
