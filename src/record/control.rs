//! Pause, resume and reset, each with every thread held still.

use std::{collections::HashMap, sync::atomic::Ordering::Relaxed};

use super::{
    clock::WallTime,
    local::{outside_spans, with_locals},
    recorder::Recorder,
    row::RowTree,
    span::SpanId,
    thread::{Archive, Reading, Tables, Thread, ThreadKey},
};
use crate::{
    allocator::Uncounted,
    sync::{Guard, Owner},
};

/// What a thread must read for itself before it, or a helper on its behalf, looks at a recording.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    thread: ThreadKey,
    pub(super) wall_time: WallTime,
    reading: Option<Reading>,
}

impl Moment {
    /// Gives each thread, by its number, the reading that it took for itself, if any.
    pub(super) fn readings(self, recorder: &Recorder) -> impl Fn(u32) -> Option<Reading> + use<> {
        let own = recorder.threads.number_of(self.thread);
        move |number| self.reading.filter(|_| own == Some(number))
    }
}

impl Recorder {
    pub(crate) fn pause(&self) {
        self.control(|_, _, wall_time| {
            self.clock.pause(wall_time);
            Vec::new()
        });
    }

    pub(crate) fn resume(&self) {
        self.control(|_, threads, wall_time| {
            if !self.clock.is_paused() {
                return Vec::new();
            }
            self.clock.resume(wall_time);
            start_waiting_entries(&self.tables, threads, self.clock.at(wall_time).time)
        });
    }

    pub(crate) fn reset(&self) {
        self.control(|archive, threads, wall_time| {
            let now = self.clock.at(wall_time);
            archive.reset(now.time, self.date_of(wall_time));
            for thread in &mut *threads {
                thread.clear();
                // A thread that is waiting for us comes with an older reading.
                thread.stack.advance(now.time);
            }
            replace_rows(&self.tables, threads);
            self.tables.epoch.store(now.time, Relaxed);
            self.tables.resets.fetch_add(1, Relaxed);
            self.pool_uses.clear();
            self.slowest.clear();
            if now.is_paused {
                return Vec::new();
            }
            start_waiting_entries(&self.tables, threads, now.time)
        });
    }

    /// For the end of the process. Among hundreds of busy threads, the report would hardly get a core.
    pub(crate) fn set_ending(&self, is_ending: bool) {
        self.is_ending.store(is_ending, Relaxed);
    }

    /// `None` if this thread is inside a recorder, or this is a forked child.
    pub(crate) fn moment(&self) -> Option<Moment> {
        if self.is_inherited() {
            return None;
        }
        let _ours = Uncounted::begin();
        with_locals(|locals, _| {
            locals.share_peak();
            let mut unknown = (WallTime::default(), i64::MIN);
            let local = locals.0.iter_mut().find(|local| local.is_in(self));
            let (last_reading, peak_bytes) = match local {
                Some(local) => (&mut local.last_reading, &mut local.peak_bytes),
                None => (&mut unknown.0, &mut unknown.1),
            };
            let measures_usage = self.measured.cpu || self.measured.memory;
            Moment {
                thread: ThreadKey::of_this_thread(),
                wall_time: self.clock.read(last_reading),
                reading: measures_usage.then(|| Reading::take(self.measured, peak_bytes)),
            }
        })
    }

    /// Runs `action` on the archive, with the threads that have ended in it.
    pub(super) fn with_archive<T>(
        &self,
        moment: Moment,
        action: impl FnOnce(&mut Archive) -> T,
    ) -> Option<T> {
        outside_spans(|| {
            let mut archive = self.archive.lock();
            self.threads.end_departed(&self.tables, Some(moment.thread));
            self.threads.archive_ended(&self.tables, &mut archive);
            action(&mut archive)
        })
    }

    /// `action` returns spans to release.
    fn control(
        &self,
        action: impl FnOnce(&mut Archive, &mut [Guard<Thread>], WallTime) -> Vec<SpanId>,
    ) {
        let _ours = Uncounted::begin();
        let Some(moment) = self.moment() else { return };
        let released = self.with_archive(moment, |archive| {
            let reading = moment.readings(self);
            self.threads.hold_all(|threads| {
                for (number, thread) in (0..).zip(&mut *threads) {
                    let is_paused = self.clock.is_paused();
                    thread.stack.advance_usage(reading(number), is_paused);
                }
                action(archive, threads, self.clock.refresh(moment.wall_time))
            })
        });
        for span in released.unwrap_or_default() {
            self.release(span);
        }
    }
}

/// Lets the entries that did not count so far count from `now`. Returns spans to release.
fn start_waiting_entries(tables: &Tables, threads: &mut [Guard<Thread>], now: u64) -> Vec<SpanId> {
    // All must leave before any starts, or a span would seem to have been running meanwhile.
    for thread in &mut *threads {
        thread.leave_waiting_entries(tables);
    }
    let start = |thread: &mut Guard<Thread>| thread.start_waiting_entries(tables, now);
    threads.iter_mut().flat_map(start).collect()
}

/// Starts a new tree with just the paths of the open spans, whose calls begin anew.
fn replace_rows(tables: &Tables, threads: &mut [Guard<Thread>]) {
    let rules = &tables.rows.rules;
    let old = std::mem::replace(&mut *tables.rows.lock(), RowTree::new(0));
    let (mut rows, mut copies) = (RowTree::new(rules.max_rows), HashMap::new());
    let mut guest = Owner::guest();
    for span in tables.spans.open_spans() {
        let owner = span
            .owner()
            .map_or(&mut guest, |number| &mut threads[number as usize].owner);
        if let Some(mut call) = span.call(owner) {
            call.forget();
            call.row = call.row.map(|row| {
                let copy = || rows.copy_path(&old, row, &rules.label_fields);
                *copies.entry(row).or_insert_with(copy)
            });
        }
    }
    tables.histograms.clear();
    tables.bands.clear();
    tables.awaiting.forget_rows();
    rows.field_names = old.field_names;
    *tables.rows.lock() = rows;
}
