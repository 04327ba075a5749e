//! The hot path: turns enters and exits into counters, and counters into a [`Profile`].
//!
//! A span lives in a slot of the [`SpanTable`]. A thread keeps its open entries and its counters in
//! a [`Timeline`] behind a lock of its own, and changes a slot's timing only while it holds that
//! lock. So whoever holds every timeline's lock sees, and may change, one consistent state: that is
//! how snapshots, pauses and resets work.
//!
//! Locks are taken in this order: the roster, timelines in roster order, a slot, a span's annex,
//! the row tree, a row's samples.
//!
//! [`Profile`]: crate::Profile
//! [`Timeline`]: timeline::Timeline

mod annex;
mod batch;
mod clock;
mod control;
mod current;
mod labels;
mod local;
mod meter;
mod overhead;
mod owned_lock;
mod placement;
mod roster;
mod rows;
mod samples;
mod segmented;
mod shortcut;
mod site;
mod snapshot;
mod span;
mod span_table;
mod tally;
mod this_thread;
mod timeline;
mod timing;

use std::{
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, AtomicU64},
    },
    time::SystemTime,
};

use parking_lot::Mutex;

use self::{
    annex::Annex, roster::Roster, rows::RowTree, samples::SampleStore, span_table::SpanTable,
};
pub(crate) use self::{
    annex::FieldUse,
    clock::Clock,
    control::Moment,
    local::recorders_on_this_thread,
    segmented::Segmented,
    site::Site,
    span::{Span, SpanId},
    this_thread::ThisThread,
};
use crate::{allocator, os, profile::Measured};

/// What to record.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    /// The fields that split rows, in the order of their labels.
    pub(crate) label_fields: Vec<Box<str>>,
    pub(crate) lines: bool,
    pub(crate) nest_by_stack: bool,
    pub(crate) cpu: bool,
    /// In nanoseconds of a call's own Self.
    pub(crate) slow: Option<u64>,
    pub(crate) blocked_trace: bool,
    pub(crate) max_rows: u32,
}

/// Something to tell the user at once. The recorder holds no lock when it does.
pub(crate) enum Notice {
    SlowCall {
        name: &'static str,
        subject: Option<String>,
        self_time: u64,
    },
    Blocked {
        nanos: u64,
    },
}

type Listener = Box<dyn Fn(Notice) + Send + Sync>;

pub(crate) struct Recorder {
    this: Weak<Self>,
    config: Config,
    measured: Measured,
    /// Whether entries read more than the clock.
    metered: bool,
    /// Whether an entry needs only the clock and the span's site and parent.
    has_plain_entries: bool,
    clock: Clock,
    listener: Listener,
    /// Changes only while every timeline is locked.
    paused: AtomicBool,

    spans: SpanTable,
    /// By the spans' slots. Only the settings `field` and `slow` need them.
    annexes: Option<Box<Segmented<Mutex<Annex>>>>,
    rows: Mutex<RowTree>,
    samples: SampleStore,
    roster: Mutex<Roster>,
    /// Whether the roster may hold an ended thread that left entries open.
    has_departed: AtomicBool,
    stray_entries: AtomicU64,

    /// In nanoseconds per span.
    overhead: OnceLock<u64>,
    started: SystemTime,
    forks: u32,
}

impl Recorder {
    pub(crate) fn new(config: Config, clock: Clock, listener: Listener) -> Arc<Self> {
        os::watch_forks();
        let cpu = config.cpu && os::thread_cpu().is_some();
        let measured = Measured {
            cpu,
            user_and_system: cpu && os::thread_system_cpu().is_some(),
            memory: allocator::is_installed(),
        };
        let needs_annexes = !config.label_fields.is_empty() || config.slow.is_some();
        let metered = measured.cpu || measured.memory;
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            measured,
            metered,
            has_plain_entries: !metered && !needs_annexes && !config.nest_by_stack,
            clock,
            listener,
            paused: AtomicBool::new(false),
            spans: SpanTable::default(),
            annexes: needs_annexes.then(Box::default),
            rows: Mutex::new(RowTree::new(config.max_rows)),
            samples: SampleStore::default(),
            roster: Mutex::default(),
            has_departed: AtomicBool::new(false),
            stray_entries: AtomicU64::new(0),
            overhead: OnceLock::new(),
            started: SystemTime::now(),
            forks: os::forks(),
            config,
        })
    }

    pub(crate) fn measures_cpu(&self) -> bool {
        self.measured.cpu
    }

    /// After a fork, a lock may be held for good by a thread that the child does not have. So the
    /// child leaves an inherited recorder alone.
    #[inline]
    pub(crate) fn is_inherited(&self) -> bool {
        os::forks() != self.forks
    }

    /// The span in a slot that the caller knows to be open.
    #[inline(always)]
    pub(crate) fn span_in(&self, slot: u32) -> Option<Span<'_>> {
        self.spans.in_slot(slot)
    }

    /// About the most spans that were ever open at once.
    pub(crate) fn slots_in_use(&self) -> u32 {
        self.spans.used()
    }

    /// The span with this id, unless it has closed.
    #[inline(always)]
    pub(crate) fn span(&self, id: SpanId) -> Option<Span<'_>> {
        self.spans.get(id)
    }

    #[inline(always)]
    pub(crate) fn notify(&self, notice: Option<Box<Notice>>) {
        if let Some(notice) = notice {
            self.tell_listener(notice);
        }
    }

    #[cold]
    #[allow(
        clippy::boxed_local,
        reason = "the box is ours, and must be freed uncounted"
    )]
    fn tell_listener(&self, notice: Box<Notice>) {
        let _ours = allocator::Uncounted::begin();
        (self.listener)(*{ notice });
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if !self.is_inherited() {
            self.roster.get_mut().free_timelines();
        }
    }
}
