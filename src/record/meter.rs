//! Charges CPU time and allocations to a thread's open entries.

use crate::{
    allocator, os,
    profile::{Measured, Usage},
};

/// A thread's counters at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    usage: Usage,
    /// The highest net bytes since the previous reading.
    peak_bytes: i64,
}

impl Reading {
    /// `peak_bytes` is what this recorder has seen on this thread. It starts anew.
    #[inline(never)]
    pub(super) fn take(measured: Measured, peak_bytes: &mut i64) -> Self {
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

/// What entries used.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Charge {
    pub(super) inclusive: Usage,
    pub(super) own: Usage,
    pub(super) peak_bytes: u64,
}

impl Charge {
    pub(super) fn add(&mut self, other: &Self) {
        self.inclusive = self.inclusive.plus(other.inclusive);
        self.own = self.own.plus(other.own);
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
    }

    /// For an entry that lies within another one of the same row.
    pub(super) fn nested(self) -> Self {
        let inclusive = Usage::default();
        Self { inclusive, ..self }
    }
}

#[derive(Clone, Debug)]
struct OpenEntry {
    /// [`Meter::total`] when it began.
    start: Usage,
    own: Usage,
    /// The highest total net bytes while it was the innermost, or within entries that have ended.
    peak_bytes: i64,
}

#[derive(Clone, Debug)]
pub(super) struct Meter {
    /// In step with the timeline's frames.
    entries: Vec<OpenEntry>,
    /// What the thread has used outside pauses.
    total: Usage,
    last: Usage,
    cpu_clock: Option<os::ThreadClock>,
}

impl Meter {
    pub(super) fn for_this_thread(measured: Measured) -> Self {
        Self {
            entries: Vec::new(),
            total: Usage::default(),
            last: Usage::default(),
            cpu_clock: measured.cpu.then(os::ThreadClock::of_this_thread).flatten(),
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

    /// Charges what was used since the last reading, unless that was during a pause.
    pub(super) fn advance(&mut self, reading: Reading, paused: bool) {
        let used = reading.usage.minus(self.last);
        let rise = reading.peak_bytes.saturating_sub(self.last.net_bytes);
        // A reading from outside may have overtaken this one.
        self.last = reading.usage.at_least(self.last);
        if let Some(innermost) = self.entries.last_mut().filter(|_| !paused) {
            let peak_bytes = self.total.net_bytes.saturating_add(rise);
            innermost.peak_bytes = innermost.peak_bytes.max(peak_bytes);
            innermost.own = innermost.own.plus(used);
            self.total = self.total.plus(used);
        }
    }

    pub(super) fn begin_entry(&mut self) {
        self.entries.push(OpenEntry {
            start: self.total,
            own: Usage::default(),
            peak_bytes: self.total.net_bytes,
        });
    }

    pub(super) fn end_entry(&mut self, position: usize) -> Charge {
        let peaks = self.entries[position..]
            .iter()
            .map(|entry| entry.peak_bytes);
        let peak_bytes = peaks.max().unwrap_or(0);
        let entry = self.entries.remove(position);
        if let Some(outer) = self.entries[..position].last_mut() {
            outer.peak_bytes = outer.peak_bytes.max(entry.peak_bytes);
        }
        Charge {
            inclusive: self.total.minus(entry.start),
            own: entry.own,
            peak_bytes: peak_bytes.saturating_sub(entry.start.net_bytes).max(0) as u64,
        }
    }

    /// Lets the open entries count from now.
    pub(super) fn restart_entries(&mut self) {
        for _ in 0..std::mem::take(&mut self.entries).len() {
            self.begin_entry();
        }
    }
}
