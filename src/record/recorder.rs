//! What a recording consists of.

use std::sync::{
    Arc, OnceLock, Weak,
    atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use super::{
    clock::{Clock, WallTime},
    observe::{Notice, Slowest},
    pool::PoolUses,
    row::{RowRules, SharedTree},
    span::{Ids, SpanId, SpanTable},
    thread::{Archive, Tables, Threads},
};
use crate::{allocator, os, profile::Measured, sync::Mutex};

static IS_ANY_ON: AtomicBool = AtomicBool::new(false);

/// Whether the process has made a recorder that is not switched off.
#[cfg(feature = "tower")]
pub(crate) fn is_any_on() -> bool {
    IS_ANY_ON.load(Relaxed)
}

/// What to record.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub(crate) is_on: bool,
    pub(crate) ids: Ids,
    pub(crate) rows: RowRules,
    pub(crate) nests_by_stack: bool,
    pub(crate) cpu: bool,
    /// In nanoseconds of a call's own Self.
    pub(crate) slow: Option<u64>,
    pub(crate) slow_latency: Option<u64>,
    pub(crate) blocked_trace: bool,
    pub(crate) explains: bool,
    pub(crate) adopts: bool,
    pub(crate) conventions: bool,
    /// How many calls each row keeps.
    pub(crate) slowest: usize,
    pub(crate) has_captures: bool,
    pub(crate) has_outcomes: bool,
}

/// Whether nothing but these descendants keeps a span open.
type HasOnlyChildren = dyn Fn(SpanId, &[SpanId]) -> bool + Send + Sync;
type Listener = Box<dyn Fn(Notice) + Send + Sync>;

/// With the tables first, a callback needs one register for both.
#[repr(C)]
pub(crate) struct Recorder {
    pub(super) tables: Tables,
    pub(super) this: Weak<Self>,
    pub(super) config: Config,
    /// Whether a setting wants a look at every call that ends.
    pub(super) watches_endings: bool,
    pub(super) measured: Measured,
    pub(super) clock: Clock,
    pub(super) threads: Threads,
    pub(super) slowest: Slowest,
    pub(super) pool_uses: PoolUses,
    #[cfg(feature = "tower")]
    pub(super) probe: super::probe::Probe,
    /// Held for the whole of a snapshot, so no callback ever waits for it.
    pub(super) archive: Mutex<Archive>,
    /// In nanoseconds per span.
    pub(super) overhead: OnceLock<u64>,
    /// In nanoseconds since the Unix epoch.
    pub(super) started: Option<u64>,
    /// Whether new spans wait for the last report.
    pub(super) is_ending: AtomicBool,
    /// Set where the `Registry` counts the references to a span.
    pub(super) has_only_children: OnceLock<Box<HasOnlyChildren>>,
    listener: Listener,
    forks: u32,
}

impl Recorder {
    pub(crate) fn new(config: Config, clock: Clock, listener: Listener) -> Arc<Self> {
        os::watch_forks();
        IS_ANY_ON.fetch_or(config.is_on, Relaxed);
        let cpu = config.cpu && os::thread_cpu().is_some();
        let measured = Measured {
            cpu,
            user_and_system: cpu && os::thread_system_cpu().is_some(),
            memory: allocator::is_installed(),
            split: config.explains,
            failures: true,
        };
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            watches_endings: config.has_outcomes || config.slow.or(config.slow_latency).is_some(),
            measured,
            clock,
            tables: Tables {
                spans: SpanTable::new(config.ids),
                rows: SharedTree::new(config.rows.clone()),
                histograms: Default::default(),
                bands: Default::default(),
                awaiting: Default::default(),
                nests_by_stack: config.nests_by_stack,
                explains: config.explains,
                reloads: AtomicU32::new(0),
                epoch: AtomicU64::new(0),
                resets: AtomicU32::new(0),
                executor: Default::default(),
                has_gathered: AtomicBool::new(false),
            },
            threads: Threads::new(measured, config.conventions),
            slowest: Slowest::new(config.slowest, config.slow_latency.is_some()),
            pool_uses: PoolUses::default(),
            #[cfg(feature = "tower")]
            probe: Default::default(),
            archive: Mutex::default(),
            overhead: OnceLock::new(),
            started: os::unix_time(),
            is_ending: AtomicBool::new(false),
            has_only_children: OnceLock::new(),
            listener,
            forks: os::forks(),
            config,
        })
    }

    pub(crate) fn ask_registry_with(&self, has_only_children: Box<HasOnlyChildren>) {
        let _ = self.has_only_children.set(has_only_children);
    }

    /// Bands need each call's descendants, which are listed only for the slowest calls' sake.
    pub(super) fn keeps_bands(&self) -> bool {
        self.config.explains && self.config.slowest > 0
    }

    pub(crate) fn measures_cpu(&self) -> bool {
        self.measured.cpu
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.clock.is_paused()
    }

    pub(crate) fn has_paused(&self) -> bool {
        self.clock.has_paused()
    }

    /// Whether any span has opened.
    pub(crate) fn has_met_a_span(&self) -> bool {
        self.tables.spans.was_used()
    }

    /// After a fork, a lock may be held for good by a thread that the child does not have. So the
    /// child leaves an inherited recorder alone.
    #[inline]
    pub(crate) fn is_inherited(&self) -> bool {
        os::forks() != self.forks
    }

    /// Callbacks may have been missed, so each thread must check its stack.
    pub(crate) fn suspect_reload(&self) {
        self.tables.reloads.fetch_add(1, Relaxed);
    }

    /// The listener is the user's code, so the calling thread must not be inside the recorder.
    #[cold]
    pub(crate) fn notify(&self, notice: Notice) {
        (self.listener)(notice);
    }

    /// In nanoseconds since the Unix epoch. The user's clock counts on from the recording's start.
    pub(super) fn date_of(&self, recent: WallTime) -> Option<u64> {
        if self.clock.is_custom() {
            self.started?.checked_add(recent.nanos())
        } else {
            os::unix_time()
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if !self.is_inherited() {
            self.threads.vacate_all();
        }
    }
}
