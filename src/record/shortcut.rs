//! The commonest entry, with few branches: a new span, entered directly inside its parent on a path
//! that this thread has run before, and left in order.
//!
//! Each shortcut does just what the general code of [`Timeline`] would, or else leaves the rest to it.

use std::{ptr, sync::atomic::Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::{
    Recorder, Site, Span,
    rows::RowId,
    samples::Series,
    tally::{KnownChild, TallyId},
    timeline::{Frame, Timeline},
};
use crate::profile::Nanos;

/// By the address of a site and the parent's row. Has no rows under `(overflow)`, and none at all
/// under a setting that needs more work at an entry.
#[derive(Default)]
pub(super) struct KnownPaths(FxHashMap<(usize, u32), KnownChild>);

impl KnownPaths {
    pub(super) fn learn(&mut self, parent: Option<RowId>, span: Span, row: RowId, tally: TallyId) {
        let site = span.site();
        self.0
            .insert(path(parent, site), KnownChild { site, row, tally });
    }
}

#[inline(always)]
fn path(parent: Option<RowId>, site: Site) -> (usize, u32) {
    (ptr::from_ref(site).addr(), RowId::to_bits(parent))
}

impl Timeline {
    #[inline(always)]
    pub(super) fn enter_by_shortcut(
        &mut self,
        recorder: &Recorder,
        span: Span,
        now: u64,
    ) -> Option<()> {
        if span.row().is_some() || recorder.paused.load(Relaxed) {
            return None;
        }
        let site = span.site();
        let KnownChild { row, tally, .. } = match self.frames.last_mut() {
            Some(parent) if span.parent() == Some(parent.span) && parent.is_plain => {
                let last_child = &mut self.tallies.get(parent.tally).last_child;
                let child = match last_child {
                    Some(child) if ptr::eq(child.site, site) => *child,
                    _ => *last_child.insert(*self.known_paths.0.get(&path(parent.row, site))?),
                };
                // The general code would begin with this too.
                parent.self_time += now.checked_sub(self.last)?;
                child
            }
            None if span.parent().is_none() => *self.known_paths.0.get(&path(None, site))?,
            _ => return None,
        };
        self.last = now;
        span.timing().enter_first(now, || span.settle(row) == row)?;
        self.tallies.get(tally).counters.calls += 1;
        self.frames.push(Frame {
            span: span.id(),
            row: Some(row),
            tally,
            reentries: 0,
            is_plain: true,
            start: now,
            self_time: 0,
        });
        Some(())
    }

    #[inline(always)]
    pub(super) fn exit_by_shortcut(
        &mut self,
        recorder: &Recorder,
        span: Span,
        now: u64,
    ) -> Option<()> {
        let &frame = self.frames.last()?;
        if frame.span != span.id() || !frame.is_plain || frame.reentries > 0 {
            return None;
        }
        let since_last = now.checked_sub(self.last)?;
        self.frames.truncate(self.frames.len() - 1);
        self.last = now;

        let time = now - frame.start;
        let counters = &mut self.tallies.get(frame.tally).counters;
        counters.time += Nanos::from(time);
        counters.self_time += Nanos::from(frame.self_time + since_last);
        let is_sample = span.timing().lock().exit(now);
        if is_sample {
            self.tallies
                .sample(recorder, frame.tally, Series::EntryTime, time);
        }
        Some(())
    }
}
