//! All that one thread records, and what a snapshot, a pause or a reset does with it.

use std::{
    mem,
    sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use super::{BandScratch, Counters, Executor, Nodes, ShortChildren, Stack, Stalls};
use crate::{
    profile::{Nanos, ThreadName, limit},
    record::{
        row::{Awaiting, Bands, Histograms, RecentCohorts, RowCache, RowId, SharedTree},
        span::{Call, SharedFields, SpanHint, SpanId, SpanTable, SpareDetails},
    },
    sync::Owner,
};

/// What all threads share.
#[repr(C)]
pub(crate) struct Tables {
    pub(crate) spans: SpanTable,
    pub(crate) rows: SharedTree,
    pub(crate) histograms: Histograms,
    pub(crate) bands: Bands,
    pub(crate) awaiting: Awaiting,
    /// The setting `nest=stack`.
    pub(crate) nests_by_stack: bool,
    /// The setting `explain`.
    pub(crate) explains: bool,
    /// How often the layer may have been taken out of its subscriber and put back.
    pub(crate) reloads: AtomicU32,
    /// The time of the last reset. It changes only while all threads are held.
    pub(crate) epoch: AtomicU64,
    /// Likewise, how many there have been.
    pub(crate) resets: AtomicU32,
    pub(crate) executor: Executor,
    /// Whether any thread has gathered [`ShortChildren`].
    pub(crate) has_gathered: AtomicBool,
}

impl Tables {
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    #[inline]
    pub(crate) fn resets(&self) -> u32 {
        self.resets.load(Relaxed)
    }
}

/// It lies behind a lock, which also guards the calls that belong to `owner`. The alignment keeps two
/// threads' locks off one cache line.
#[repr(align(128))]
pub(crate) struct Thread {
    pub(crate) owner: Owner,
    /// `None` while no thread has this place in the list.
    pub(crate) name: Option<ThreadName>,
    /// The number in `name`, or zero if it has none that fits.
    pub(crate) shown_number: u16,
    /// Counts its exits, less those after which the span closed at once. While the count is what it was
    /// at a call's last exit, nothing has run since but calls that ended.
    pub(crate) exits: u32,
    pub(crate) stack: Stack,
    pub(crate) nodes: Nodes,
    pub(crate) cache: RowCache,
    pub(crate) spare_details: SpareDetails,
    pub(crate) short_children: ShortChildren,
    pub(crate) extras: Extras,
    pub(crate) stalls: Stalls,
    /// The span of its last open or exit, which its next callback is likely to be for.
    pub(crate) latest_span: Option<SpanHint>,
    /// The row of its last exit.
    pub(crate) last_row: Option<RowId>,
    /// The data of the executor's waker for the last `timed` future to end here, and when it did.
    pub(crate) last_task: (usize, u64),
    /// When it last came back from a sleep outside all spans. No task was ready before.
    pub(crate) idle_until: u64,
}

/// What a thread counts beside its rows.
#[derive(Default)]
pub(crate) struct Extras {
    /// The part of its Self that was measured elsewhere and given to `Handle::record`.
    pub(crate) recorded: Nanos,
    pub(crate) stray_entries: u64,
    pub(crate) cohorts: RecentCohorts,
    pub(crate) band_scratch: BandScratch,
    /// The calls that closed after the present snapshot had read them, with their first entries.
    pub(crate) closed_after_reading: Vec<(SpanId, u64)>,
    /// The calls that settled children meanwhile, with their first entries and settled sums.
    pub(crate) settled_after_reading: Vec<(SpanId, u64, u64)>,
}

/// What a thread has counted since the last snapshot.
pub(crate) struct Counts {
    pub(crate) nodes: Nodes,
    pub(crate) extras: Extras,
}

impl Thread {
    /// Takes the entries that do not count out of their calls.
    pub(crate) fn leave_waiting_entries(&mut self, tables: &Tables) {
        for frame in self.stack.entries().filter(|frame| frame.row.is_none()) {
            if let Some(mut call) = tables.spans.call(frame.span.id, &mut self.owner) {
                call.remove_thread();
            }
        }
    }

    /// Enters them anew, so that they count from `now`. Returns spans to release.
    pub(crate) fn start_waiting_entries(&mut self, tables: &Tables, now: u64) -> Vec<SpanId> {
        let mut released = Vec::new();
        self.stack.advance(now);
        for old in self.stack.take_frames() {
            if !old.is_under_way() || old.row.is_some() {
                self.stack.put_back(old);
                continue;
            }
            if let Some(span) = tables.spans.get(old.span.id) {
                released.extend(self.enter(tables, span, false));
            }
            if let Some(new) = self
                .stack
                .innermost()
                .filter(|new| new.span.id == old.span.id)
            {
                (new.is_blocked, new.began_unwinding) = (old.is_blocked, old.began_unwinding);
                (new.reentries, new.reloads) = (old.reentries, old.reloads);
                if old.reentries > 0 || old.began_unwinding {
                    new.make_unusual();
                }
            }
        }
        released
    }

    /// The captured values of a call's ancestors, the outermost first.
    pub(crate) fn inherited_fields(&mut self, tables: &Tables, child: &Call) -> Vec<SharedFields> {
        let (mut next, mut latest_start) = (child.parent, child.latest_start_of_parent());
        let mut inherited = Vec::new();
        // A chain of tasks can be of any length.
        for _ in 0..limit::DEPTH {
            let call = next.and_then(|id| tables.spans.call(id, &mut self.owner));
            let Some(mut call) = call.filter(|call| call.first_entry <= latest_start) else {
                break;
            };
            if !call.site.fields().is_empty() {
                inherited.push(self.spare_details.of(&mut call.details).share_fields());
            }
            (next, latest_start) = (call.parent, call.latest_start_of_parent());
        }
        inherited.reverse();
        inherited
    }

    pub(crate) fn take_counts(&mut self) -> Counts {
        // A thread is listed only if it has rows, and all that it has may be an entry under way.
        for row in self.stack.entries().filter_map(|frame| frame.row) {
            self.nodes.of(row);
        }
        let (nodes, extras) = (mem::take(&mut self.nodes), mem::take(&mut self.extras));
        Counts { nodes, extras }
    }

    /// What each open entry would add to its row if it ended with the stack's last event, and its
    /// length.
    pub(crate) fn running(&self) -> impl Iterator<Item = (RowId, Counters, u64)> + use<> {
        let mut stack = self.stack.clone();
        (0..stack.frames.len()).rev().filter_map(move |position| {
            let (frame, mut counters) = (stack.frames[position], Counters::default());
            let row = frame.row?;
            let time = stack.end_nesting_and_usage(&frame, row, &mut counters);
            frame.add_to(&mut counters, time);
            Some((row, counters, stack.last - frame.start))
        })
    }

    /// Drops all that was counted. The open entries wait to be started again.
    pub(crate) fn clear(&mut self) {
        self.stack.stop_counting();
        (self.nodes, self.cache, self.extras) = Default::default();
        (self.stalls, self.last_row, self.short_children) = Default::default();
    }
}
