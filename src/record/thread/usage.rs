//! Charges CPU time and allocations to a thread's open entries.

use crate::{
    allocator, os,
    profile::{Measured, Usage},
    record::span::SpanId,
};

/// A thread's CPU clocks and allocation counts at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reading {
    usage: Usage,
    /// The highest net bytes since the previous reading.
    peak_bytes: i64,
}

impl Reading {
    /// `peak_bytes` is what this recorder has seen on this thread. It starts anew.
    #[inline(never)]
    pub(crate) fn take(measured: Measured, peak_bytes: &mut i64) -> Self {
        let (allocations, allocated_bytes, net_bytes) = allocator::totals();
        let read =
            |wanted: bool, clock: fn() -> Option<u64>| wanted.then(clock).flatten().unwrap_or(0);
        let usage = Usage {
            cpu: read(measured.cpu, os::thread_cpu),
            system: read(measured.user_and_system, os::thread_system_cpu),
            allocations,
            allocated_bytes,
            net_bytes,
        };
        let peak_bytes = std::mem::replace(peak_bytes, net_bytes);
        Self { usage, peak_bytes }
    }
}

/// What a row's entries used.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowUsage {
    pub(crate) inclusive: Usage,
    pub(crate) own: Usage,
    pub(crate) peak_bytes: u64,
}

impl RowUsage {
    pub(super) fn add(&mut self, other: &Self) {
        self.inclusive = self.inclusive.plus(other.inclusive);
        self.own = self.own.plus(other.own);
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
    }
}

/// What an open entry has used so far.
#[derive(Clone, Debug)]
struct EntryUsage {
    span: SpanId,
    /// The thread's total when the entry began.
    start: Usage,
    own: Usage,
    /// The highest total net bytes while it was the innermost, or within entries that have ended.
    peak_bytes: i64,
}

#[derive(Clone, Debug)]
pub(super) struct ThreadUsage {
    /// What the thread has used inside spans and outside pauses.
    total: Usage,
    last: Usage,
    cpu_clock: Option<os::ThreadClock>,
    /// Those that count, the innermost last.
    entries: Vec<EntryUsage>,
}

impl ThreadUsage {
    pub(super) fn of_this_thread(measured: Measured) -> Self {
        Self {
            total: Usage::default(),
            last: Usage::default(),
            cpu_clock: measured.cpu.then(os::ThreadClock::of_this_thread).flatten(),
            entries: Vec::new(),
        }
    }

    /// As much of a reading as another thread can take: on Linux, the CPU time.
    pub(super) fn read_from_outside(&self) -> Reading {
        let cpu = self.cpu_clock.and_then(os::ThreadClock::read);
        Reading {
            usage: Usage {
                cpu: cpu.unwrap_or(self.last.cpu),
                ..self.last
            },
            peak_bytes: self.last.net_bytes,
        }
    }

    /// Charges what was used since the last reading to the innermost entry.
    pub(super) fn advance(&mut self, reading: Reading, is_paused: bool) {
        let used = reading.usage.minus(self.last);
        let rise = reading.peak_bytes.saturating_sub(self.last.net_bytes);
        // A reading from outside may have overtaken this one.
        self.last = reading.usage.at_least(self.last);
        if let Some(innermost) = self.entries.last_mut().filter(|_| !is_paused) {
            let peak_bytes = self.total.net_bytes.saturating_add(rise);
            innermost.peak_bytes = innermost.peak_bytes.max(peak_bytes);
            innermost.own = innermost.own.plus(used);
            self.total = self.total.plus(used);
        }
    }

    pub(super) fn begin_entry(&mut self, span: SpanId) {
        self.entries.push(EntryUsage {
            span,
            start: self.total,
            own: Usage::default(),
            peak_bytes: self.total.net_bytes,
        });
    }

    /// An entry that lies within another of its row adds only what it used itself.
    pub(super) fn end_entry(&mut self, span: SpanId, is_outermost: bool, row: &mut RowUsage) {
        let Some(position) = self.entries.iter().rposition(|entry| entry.span == span) else {
            return;
        };
        let entry = self.entries.remove(position);
        let (outer, inner) = self.entries.split_at_mut(position);
        if let Some(outer) = outer.last_mut() {
            outer.peak_bytes = outer.peak_bytes.max(entry.peak_bytes);
        }
        let inner_peaks = inner.iter().map(|entry| entry.peak_bytes);
        let peak_bytes = inner_peaks.fold(entry.peak_bytes, i64::max);
        let inclusive = is_outermost.then(|| self.total.minus(entry.start));
        row.add(&RowUsage {
            inclusive: inclusive.unwrap_or_default(),
            own: entry.own,
            peak_bytes: peak_bytes.saturating_sub(entry.start.net_bytes).max(0) as u64,
        });
    }

    pub(super) fn forget_entries(&mut self) {
        self.entries.clear();
    }
}
