//! How large a profile may be. The reader and the merge share these bounds, so that whatever can be
//! saved can be read.

use std::fmt;

use super::{Figures, Nanos, Profile, Row, limit};
use crate::text::units::count;

/// Room for a recording at the highest `max_rows`, with an `(overflow)` row or two for each row.
pub(crate) const MAX_ROWS: usize = 4 * limit::MOST_ROWS as usize;
/// `(overflow)` and its children can stand below the deepest recorded row.
pub(crate) const MAX_DEPTH: usize = limit::DEPTH + 2;
/// Over all histograms of a profile.
pub(crate) const MAX_BUCKETS: usize = 100_000_000;
pub(crate) const MAX_THREADS: usize = 1_000_000;
/// Over all kept trees. It is many times what their budget has room for.
pub(crate) const MAX_KEPT_CALLS: usize = 2_000_000;
/// The cohorts of all bands, and their parts. It is ten times what their budget has room for.
pub(crate) const MAX_BAND_PARTS: usize = 5_000_000;

/// Sums over all rows stay below these, so no transform or export can overflow.
const MAX_COUNT: u128 = i64::MAX as u128;
const MAX_NANOS: Nanos = i64::MAX as Nanos * 1_000_000_000;

/// The bound that a profile passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excess {
    Rows,
    Depth,
    Buckets,
    Threads,
    KeptCalls,
    BandParts,
    Sums,
}

/// Completes "the profile has …".
impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bound, things) = match self {
            Self::Rows => (MAX_ROWS, "rows"),
            Self::Depth => (MAX_DEPTH, "levels of rows"),
            Self::Buckets => (MAX_BUCKETS, "histogram buckets"),
            Self::Threads => (MAX_THREADS, "threads"),
            Self::KeptCalls => (MAX_KEPT_CALLS, "kept calls"),
            Self::BandParts => (MAX_BAND_PARTS, "parts of bands"),
            Self::Sums => return f.write_str("sums that overflow"),
        };
        write!(f, "more than {} {things}", count(bound as u64))
    }
}

impl Profile {
    pub(crate) fn check_bounds(&self) -> Result<(), Excess> {
        let sum =
            |figure: &dyn Fn(&Figures) -> u128| total(self.rows(), |row| figure(row.figures()));
        let threads = &self.run().threads;
        let counts: [fn(&Figures) -> u64; 7] = [
            |row| row.calls.max(row.running).max(row.latency.count()),
            Figures::entries,
            |row| row.usage.cpu.max(row.self_usage.cpu),
            |row| row.usage.system.max(row.self_usage.system),
            |row| row.usage.allocations.max(row.self_usage.allocations),
            |row| (row.usage.allocated_bytes).max(row.self_usage.allocated_bytes),
            |row| (row.usage.net_bytes.unsigned_abs()).max(row.self_usage.net_bytes.unsigned_abs()),
        ];
        let times: [fn(&Figures) -> Nanos; 8] = [
            Figures::elapsed,
            |row| row.latency.sum().as_nanos(),
            |row| row.entry_time.sum().as_nanos(),
            |row| total(&row.shares, |share| share.time),
            |row| row.split.awaited.max(row.split.critical),
            |row| row.failed.sum().as_nanos(),
            |row| row.cancelled.sum().as_nanos(),
            |row| total(row.outcomes.values(), |some| some.sum().as_nanos()),
        ];
        if self.rows().len() > MAX_ROWS {
            Err(Excess::Rows)
        } else if self.rows().any(|row| row.depth() >= MAX_DEPTH) {
            Err(Excess::Depth)
        } else if self.rows().map(buckets).sum::<usize>() > MAX_BUCKETS {
            Err(Excess::Buckets)
        } else if threads.len() > MAX_THREADS {
            Err(Excess::Threads)
        } else if self.kept().trees().map(|t| t.calls.len()).sum::<usize>() > MAX_KEPT_CALLS {
            Err(Excess::KeptCalls)
        } else if self.cohorts().size() > MAX_BAND_PARTS {
            Err(Excess::BandParts)
        } else if self.run().total >= MAX_NANOS
            || total(&self.cohorts().0, |cohort| cohort.latency) >= MAX_NANOS
            || total(&self.cohorts().0, |cohort| cohort.calls.into()) >= MAX_COUNT
            || total(threads, |thread| thread.busy) >= MAX_NANOS
            || total(threads, |thread| thread.count.into()) >= MAX_COUNT
            || sum(&|row| total(&row.shares, |share| share.calls.into())) >= MAX_COUNT
            || counts
                .iter()
                .any(|of| sum(&|row| of(row).into()) >= MAX_COUNT)
            || times.iter().any(|of| sum(of) >= MAX_NANOS)
        {
            Err(Excess::Sums)
        } else {
            Ok(())
        }
    }
}

fn total<T>(items: impl IntoIterator<Item = T>, figure: impl Fn(T) -> u128) -> u128 {
    items.into_iter().map(figure).fold(0, u128::saturating_add)
}

fn buckets(row: Row) -> usize {
    (row.figures().distributions())
        .map(|samples| samples.finished.buckets().len() + samples.provisional.buckets().len())
        .sum()
}
