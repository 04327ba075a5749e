//! Pause, resume and reset, each with every thread held still.

use std::{collections::HashMap, sync::atomic::Ordering::Relaxed};

use super::{
    Recorder,
    clock::WallTime,
    local::{self, ThreadToken},
    meter::Reading,
    owned_lock::{OwnedLock, Visit},
    roster::Roster,
    rows::{RowId, RowTree},
    timeline::Timeline,
};
use crate::profile::ThreadName;

/// What a thread must read for itself before it, or a helper on its behalf, looks at a recording.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(super) thread: ThreadToken,
    pub(super) wall_time: WallTime,
    reading: Option<Reading>,
}

pub(super) struct HeldThread<'a> {
    pub(super) name: &'a ThreadName,
    pub(super) timeline: Visit<'a, Timeline>,
}

impl Recorder {
    pub(crate) fn is_paused(&self) -> bool {
        self.paused.load(Relaxed)
    }

    pub(crate) fn pause(&self) {
        self.control(|roster, moment| {
            let _threads = self.hold_threads(roster, moment);
            if !self.paused.swap(true, Relaxed) {
                self.clock.pause(self.clock.refresh(moment.wall_time));
            }
        });
    }

    pub(crate) fn resume(&self) {
        self.control(|roster, moment| {
            let mut threads = self.hold_threads(roster, moment);
            if self.paused.swap(false, Relaxed) {
                let wall_time = self.clock.refresh(moment.wall_time);
                self.clock.resume(wall_time);
                self.begin_waiting_entries(&mut threads, self.clock.at(wall_time));
            }
        });
    }

    pub(crate) fn reset(&self) {
        self.control(|roster, moment| {
            let mut threads = self.hold_threads(roster, moment);
            for thread in &mut threads {
                thread.timeline.clear();
            }
            self.replace_rows();
            self.stray_entries.store(0, Relaxed);
            let now = self.clock.at(self.clock.refresh(moment.wall_time));
            for thread in &mut threads {
                thread.timeline.epoch = now;
            }
            if !self.is_paused() {
                self.begin_waiting_entries(&mut threads, now);
            }
            drop(threads);
            roster.forget_ended();
            roster.epoch = now;
            roster.resets += 1;
        });
    }

    /// `None` if this thread is inside a recorder, or this is a forked child.
    pub(crate) fn moment(&self) -> Option<Moment> {
        if self.is_inherited() {
            return None;
        }
        local::exclusively(|locals| {
            locals.share_peak();
            let local = locals.0.iter_mut().find(|local| local.belongs_to(self));
            let mut unknown = i64::MIN;
            let peak_bytes = local.map_or(&mut unknown, |local| &mut local.peak_bytes);
            Moment {
                thread: ThreadToken::of_this_thread(),
                wall_time: self.clock.wall_time(),
                reading: self
                    .metered
                    .then(|| Reading::take(self.measured, peak_bytes)),
            }
        })
    }

    pub(super) fn with_roster<T>(
        &self,
        moment: Moment,
        action: impl FnOnce(&mut Roster) -> T,
    ) -> Option<T> {
        local::exclusively(|_| {
            let mut roster = self.roster.lock();
            roster.retire_ended(self, Some(moment.thread));
            action(&mut roster)
        })
    }

    /// Locks every timeline, and brings its meter up to date.
    pub(super) fn hold_threads<'a>(
        &self,
        roster: &'a Roster,
        moment: Moment,
    ) -> Vec<HeldThread<'a>> {
        let hold = |(token, name, timeline): (_, _, &'a OwnedLock<Timeline>)| {
            let mut timeline = timeline.visit();
            timeline.advance_meter(self, moment.reading.filter(|_| token == moment.thread));
            HeldThread { name, timeline }
        };
        roster.threads().map(hold).collect()
    }

    fn control(&self, action: impl FnOnce(&mut Roster, Moment)) {
        if let Some(moment) = self.moment() {
            self.with_roster(moment, |roster| action(roster, moment));
        }
    }

    fn begin_waiting_entries(&self, threads: &mut [HeldThread], now: u64) {
        // All must leave before any begins, or a span would seem to have been running meanwhile.
        let frames = threads.iter().flat_map(|thread| &thread.timeline.frames);
        for span in frames
            .filter(|frame| frame.row.is_none())
            .filter_map(|frame| self.span(frame.span))
        {
            span.timing().lock().remove_thread();
        }
        for thread in threads {
            thread.timeline.begin_waiting_entries(self, now);
        }
    }

    /// Starts a new tree with just the paths of the open spans, whose calls begin anew.
    fn replace_rows(&self) {
        let mut rows = RowTree::new(self.config.max_rows);
        let old = std::mem::replace(&mut *self.rows.lock(), RowTree::new(0));
        let mut copies = HashMap::new();
        for span in self.spans.all() {
            let Some(row) = span.row() else { continue };
            let copy = || rows.copy_path(&old, row, &self.config.label_fields);
            span.set_row(
                span.is_open()
                    .then(|| *copies.entry(row).or_insert_with(copy)),
            );
            span.timing().forget_call();
            if let Some(mut annex) = self.annex(span) {
                annex.self_time = 0;
            }
        }
        for index in 0..old.all().len() {
            self.samples.clear(RowId::from_index(index));
        }
        *self.rows.lock() = rows;
    }
}
