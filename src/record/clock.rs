//! The profile's clock: nanoseconds since recording began, less pauses.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed},
    },
    time::Instant,
};

use crate::os;

/// Set in [`Clock::pauses`] during a pause. Readings stay below it, which is 292 years.
const PAUSED: u64 = 1 << 63;
/// Processors can disagree a little. A longer step back is taken for a restart of the source.
const LONGEST_SKEW: i64 = 100_000;

pub(crate) struct Clock {
    source: Source,
    /// What the source read when recording began. It moves if the source restarts.
    origin: AtomicU64,
    /// During a pause, the time at which it began. Otherwise the length of all pauses.
    pauses: AtomicU64,
}

enum Source {
    /// `quanta` calibrates the counter. Its own conversion is not inlined, and costs as much as the
    /// read.
    Cycles {
        counter: quanta::Clock,
        /// Nanoseconds in 2^32 cycles.
        scale: u64,
        began: Instant,
    },
    Os {
        began: Instant,
    },
    Custom {
        read: Box<dyn Fn() -> u64 + Send + Sync>,
        /// The latest wall time that any thread has read.
        latest: AtomicU64,
    },
}

/// A reading that takes no account of pauses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WallTime(i64);

impl WallTime {
    #[inline]
    pub(super) fn nanos(self) -> u64 {
        self.0 as u64
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Now {
    pub(super) time: u64,
    pub(super) is_paused: bool,
}

impl Clock {
    /// The cycle counter where the OS trusts it, else the OS's clock.
    pub(crate) fn fastest() -> Self {
        if !os::trusts_cycle_counter() {
            return Self::os();
        }
        let counter = quanta::Clock::new();
        match counter.delta_as_nanos(0, 1 << 32) {
            // Where `quanta` does not trust the counter it reads the OS's clock, and scales nothing.
            0x1_0000_0000 => Self::os(),
            scale => Self::new(Source::Cycles {
                counter,
                scale,
                began: Instant::now(),
            }),
        }
    }

    pub(crate) fn os() -> Self {
        let began = Instant::now();
        Self::new(Source::Os { began })
    }

    pub(crate) fn custom(read: Box<dyn Fn() -> u64 + Send + Sync>) -> Self {
        let latest = AtomicU64::new(0);
        Self::new(Source::Custom { read, latest })
    }

    /// Another clock of the same cost, unless this one is the user's.
    pub(super) fn twin(&self) -> Option<Self> {
        match &self.source {
            Source::Cycles { counter, scale, .. } => Some(Self::new(Source::Cycles {
                counter: counter.clone(),
                scale: *scale,
                began: Instant::now(),
            })),
            Source::Os { .. } => Some(Self::os()),
            Source::Custom { .. } => None,
        }
    }

    fn new(source: Source) -> Self {
        Self {
            origin: AtomicU64::new(source.read().unwrap_or(0)),
            pauses: AtomicU64::new(0),
            source,
        }
    }

    /// No earlier than `last`, the calling thread's previous reading, which it replaces.
    ///
    /// May run the user's code, so no lock may be held.
    #[inline]
    pub(super) fn read(&self, last: &mut WallTime) -> WallTime {
        let reading = self.read_unchecked(last);
        *last = if reading.0 >= last.0 {
            reading
        } else {
            self.read_any_source(*last)
        };
        *last
    }

    /// As [`Clock::read`], for a caller that itself rejects a step back.
    #[inline(always)]
    pub(super) fn read_unchecked(&self, last: &mut WallTime) -> WallTime {
        if let Source::Cycles { counter, scale, .. } = &self.source {
            let origin = self.origin.load(Acquire);
            return WallTime(nanos_of(counter, *scale).wrapping_sub(origin) as i64);
        }
        *last = self.read_any_source(*last);
        *last
    }

    /// As [`Clock::read`], less the pauses.
    #[inline]
    pub(super) fn time(&self, last: &mut WallTime) -> u64 {
        self.at(self.read(last)).time
    }

    /// A newer reading than `earlier`, if that can be had under a lock.
    pub(super) fn refresh(&self, mut earlier: WallTime) -> WallTime {
        if self.is_custom() {
            earlier
        } else {
            self.read(&mut earlier)
        }
    }

    /// `None` for the user's clock, which must not run under a lock.
    #[inline(never)]
    pub(super) fn time_under_lock(&self) -> Option<u64> {
        (!self.is_custom()).then(|| self.at(self.read_unchecked(&mut WallTime::default())).time)
    }

    pub(super) fn is_custom(&self) -> bool {
        matches!(self.source, Source::Custom { .. })
    }

    /// The time, or in a pause centuries more. A reading from before a pause ended gives too little, or wraps.
    #[inline]
    pub(super) fn running_at(&self, wall: WallTime) -> u64 {
        wall.nanos().wrapping_sub(self.pauses.load(Relaxed))
    }

    #[inline]
    pub(super) fn at(&self, wall: WallTime) -> Now {
        let pauses = self.pauses.load(Relaxed);
        let is_paused = pauses >= PAUSED;
        let time = if is_paused {
            pauses - PAUSED
        } else {
            wall.nanos().saturating_sub(pauses)
        };
        Now { time, is_paused }
    }

    #[inline]
    pub(super) fn is_paused(&self) -> bool {
        self.pauses.load(Relaxed) >= PAUSED
    }

    pub(super) fn has_paused(&self) -> bool {
        self.pauses.load(Relaxed) > 0
    }

    /// Needs every thread held.
    pub(super) fn pause(&self, wall: WallTime) {
        self.pauses.store(PAUSED | self.at(wall).time, Relaxed);
    }

    /// Needs every thread held.
    pub(super) fn resume(&self, wall: WallTime) {
        let pauses = wall.nanos().saturating_sub(self.at(wall).time);
        self.pauses.store(pauses, Relaxed);
    }

    #[cold]
    #[inline(never)]
    fn read_any_source(&self, last: WallTime) -> WallTime {
        let origin = self.origin.load(Acquire);
        let Some(reading) = self.source.read() else {
            return last;
        };
        let mut nanos = reading.wrapping_sub(origin) as i64;
        if nanos < last.0.saturating_sub(LONGEST_SKEW) {
            // As after a suspend. Time goes on from where it should be; one thread sees to that.
            nanos = last.0.max(self.source.time_by_other_means() as i64);
            let moved = reading.wrapping_sub(nanos as u64);
            let _ = self
                .origin
                .compare_exchange(origin, moved, Relaxed, Relaxed);
        }
        let nanos = nanos.max(last.0);
        if let Source::Custom { latest, .. } = &self.source {
            latest.fetch_max(nanos as u64, Relaxed);
        }
        WallTime(nanos)
    }
}

impl Source {
    /// `None` if the user's clock panics.
    fn read(&self) -> Option<u64> {
        match self {
            Self::Cycles { counter, scale, .. } => Some(nanos_of(counter, *scale)),
            Self::Os { began } => Some(began.elapsed().as_nanos() as u64),
            Self::Custom { read, .. } => catch_unwind(AssertUnwindSafe(read)).ok(),
        }
    }

    fn time_by_other_means(&self) -> u64 {
        match self {
            Self::Cycles { began, .. } | Self::Os { began } => began.elapsed().as_nanos() as u64,
            Self::Custom { latest, .. } => latest.load(Relaxed),
        }
    }
}

#[inline]
fn nanos_of(counter: &quanta::Clock, scale: u64) -> u64 {
    ((u128::from(os::cycle_count(counter)) * u128::from(scale)) >> 32) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An origin far ahead is what a restart of the counter looks like.
    #[test]
    fn the_real_clock_goes_on_after_its_counter_restarts() {
        const DAY: u64 = 86_400_000_000_000;
        let (clock, mut last) = (Clock::fastest(), WallTime::default());
        let before = clock.read(&mut last).0;
        let origin = clock.origin.fetch_add(DAY, Relaxed);
        let after = clock.read(&mut last).0;
        assert!((before..DAY as i64 / 2).contains(&after));
        assert!(
            clock
                .origin
                .load(Relaxed)
                .wrapping_sub(origin)
                .cast_signed()
                < DAY as i64 / 2
        );
    }
}
