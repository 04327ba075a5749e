//! The profile's clock: nanoseconds since recording began, less pauses.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

/// Set in [`Clock::state`] during a pause. Readings stay below it, which is 292 years.
const PAUSED: u64 = 1 << 63;

pub(crate) struct Clock {
    source: Source,
    /// During a pause, the time at which it began. Otherwise the length of all pauses.
    state: AtomicU64,
}

enum Source {
    Cycles(Cycles),
    Os {
        origin: Instant,
    },
    Custom {
        read: Box<dyn Fn() -> u64 + Send + Sync>,
        origin: u64,
    },
}

/// `quanta` calibrates the counter. Its own conversion is not inlined, and costs as much as the read.
#[derive(Clone)]
struct Cycles {
    counter: quanta::Clock,
    origin: u64,
    /// Nanoseconds in 2^32 cycles.
    scale: u64,
}

impl Cycles {
    #[inline(always)]
    fn nanos(&self) -> u64 {
        let cycles = crate::os::cycle_count(&self.counter).saturating_sub(self.origin);
        ((u128::from(cycles) * u128::from(self.scale)) >> 32) as u64
    }
}

/// A reading that takes no account of pauses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WallTime(u64);

impl Clock {
    /// The cycle counter where the OS trusts it, else the OS's clock.
    pub(crate) fn fastest() -> Self {
        if !crate::os::trusts_cycle_counter() {
            return Self::os();
        }
        let counter = quanta::Clock::new();
        let (origin, scale) = (counter.raw(), counter.delta_as_nanos(0, 1 << 32));
        // Where `quanta` does not trust the counter it reads the OS's clock, and scales nothing.
        if scale == 1 << 32 {
            return Self::os();
        }
        Self::new(Source::Cycles(Cycles {
            counter,
            origin,
            scale,
        }))
    }

    pub(crate) fn os() -> Self {
        let origin = Instant::now();
        Self::new(Source::Os { origin })
    }

    pub(crate) fn custom(read: Box<dyn Fn() -> u64 + Send + Sync>) -> Self {
        let origin = read_custom(&read);
        Self::new(Source::Custom { read, origin })
    }

    /// Another clock of the same cost, unless this one is the user's.
    pub(super) fn twin(&self) -> Option<Self> {
        Some(Self::new(match &self.source {
            Source::Cycles(cycles) => Source::Cycles(cycles.clone()),
            Source::Os { origin } => Source::Os { origin: *origin },
            Source::Custom { .. } => return None,
        }))
    }

    fn new(source: Source) -> Self {
        let state = AtomicU64::new(0);
        Self { source, state }
    }

    /// May run the user's code, so no lock may be held.
    #[inline(always)]
    pub(super) fn now(&self) -> u64 {
        self.at(self.wall_time())
    }

    /// May run the user's code, so no lock may be held.
    #[inline(always)]
    pub(super) fn wall_time(&self) -> WallTime {
        match &self.source {
            Source::Cycles(cycles) => WallTime(cycles.nanos()),
            _ => self.slow_wall_time(),
        }
    }

    #[cold]
    fn slow_wall_time(&self) -> WallTime {
        let nanos = match &self.source {
            Source::Cycles(cycles) => cycles.nanos(),
            Source::Os { origin } => origin.elapsed().as_nanos() as u64,
            Source::Custom { read, origin } => read_custom(read).saturating_sub(*origin),
        };
        WallTime(nanos.min(PAUSED - 1))
    }

    /// A newer reading than `earlier`, if that can be had under a lock.
    pub(super) fn refresh(&self, earlier: WallTime) -> WallTime {
        match self.source {
            Source::Custom { .. } => earlier,
            _ => self.wall_time(),
        }
    }

    #[inline(always)]
    pub(super) fn at(&self, wall: WallTime) -> u64 {
        match self.state.load(Relaxed) {
            pauses @ ..PAUSED => wall.0.saturating_sub(pauses),
            frozen => frozen - PAUSED,
        }
    }

    pub(super) fn pause(&self, wall: WallTime) {
        self.state.store(PAUSED | self.at(wall), Relaxed);
    }

    pub(super) fn resume(&self, wall: WallTime) {
        (self.state).store(wall.0.saturating_sub(self.at(wall)), Relaxed);
    }
}

/// A clock that panics reads as one that stepped back.
fn read_custom(read: &dyn Fn() -> u64) -> u64 {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or(0)
}
