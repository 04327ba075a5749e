//! One thread's samples for one row, until they go to the [`SampleStore`](super::SampleStore).

use crate::profile::{Histogram, Nanos};

const FULL: usize = 32;

/// What buckets can't tell exactly.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    pub(super) sum: Nanos,
    pub(super) min: u64,
    pub(super) max: u64,
}

impl Exact {
    pub(super) const EMPTY: Self = Self {
        sum: 0,
        min: u64::MAX,
        max: 0,
    };

    #[inline(always)]
    pub(super) fn of(sample: u64) -> Self {
        Self {
            sum: sample.into(),
            min: sample,
            max: sample,
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) plain: Vec<u64>,
    /// Takes the place of `plain` in a hot row, so that the row needs no shared lock at all.
    pub(super) counted: Option<Box<Counted>>,
}

/// Counts by [`Histogram::index_of`]: a third of the instructions of `hdrhistogram`'s `record`.
pub(super) struct Counted {
    counts: Vec<u64>,
    exact: Exact,
}

impl Batch {
    /// Returns whether the batch is full.
    #[inline(always)]
    pub(super) fn push(&mut self, sample: u64) -> bool {
        let Some(counted) = &mut self.counted else {
            self.plain.push(sample);
            return self.plain.len() >= FULL;
        };
        counted.exact.add(Exact::of(sample));
        match counted.counts.get_mut(Histogram::index_of(sample)) {
            Some(count) => *count += 1,
            None => counted.grow_to(sample),
        }
        false
    }

    pub(super) fn start_counting(&mut self) {
        let (counts, exact) = (Vec::new(), Exact::EMPTY);
        self.counted = Some(Box::new(Counted { counts, exact }));
        for sample in std::mem::take(&mut self.plain) {
            self.push(sample);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        let has_counts = |counted: &Counted| counted.exact.min <= counted.exact.max;
        self.plain.is_empty() && !self.counted.as_deref().is_some_and(has_counts)
    }
}

impl Counted {
    /// Gives each bucket's value and count to `take`, and keeps the memory.
    pub(super) fn drain(&mut self, mut take: impl FnMut(u64, u64)) -> Exact {
        for (index, count) in self
            .counts
            .iter_mut()
            .enumerate()
            .filter(|(_, count)| **count > 0)
        {
            take(Histogram::value_at(index), std::mem::take(count));
        }
        std::mem::replace(&mut self.exact, Exact::EMPTY)
    }

    #[cold]
    fn grow_to(&mut self, sample: u64) {
        self.counts.resize(Histogram::index_of(sample), 0);
        self.counts.push(1);
    }
}
