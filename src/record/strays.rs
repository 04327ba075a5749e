//! Ends the entries that get no exit on their own thread: a guard moved or was forgotten, its thread
//! ended, or the exit came while the layer was reloaded out.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    recorder::Recorder,
    span::{Span, SpanId},
    this_thread::ThisThread,
};

/// Ends up to `most` of the span's entries, oldest first, on whichever threads they are.
#[cold]
#[inline(never)]
pub(super) fn end_entries(this: &ThisThread, span: Span, most: usize, now: u64) {
    let Recorder {
        threads,
        tables,
        clock,
        ..
    } = this.recorder;
    if !is_entered(this, span) {
        return;
    }
    threads.end_departed(tables, None);
    let mut holders: Vec<_> = (threads.all())
        .filter_map(|(_, holder)| {
            let stack = &holder.lock().stack;
            Some((stack.frames[stack.entry_of(span.id)?].start, holder))
        })
        .collect();
    holders.sort_by_key(|&(start, _)| start);
    for (_, holder) in holders.into_iter().take(most) {
        let mut holder = holder.lock();
        if let Some(position) = holder.stack.entry_of(span.id) {
            holder.stack.advance_usage(None, clock.is_paused());
            holder.end_stray(tables, position, now);
        }
    }
}

/// A span that seems to be running may be so on a thread that has ended, and has waited since.
/// Returns whether it seemed to be running.
#[cold]
#[inline(never)]
pub(super) fn end_departed_if_inside(this: &ThisThread, span: Span) -> bool {
    let seems_running = is_entered(this, span);
    if seems_running {
        (this.recorder.threads).end_departed(&this.recorder.tables, None);
    }
    seems_running
}

fn is_entered(this: &ThisThread, span: Span) -> bool {
    this.reach(span);
    let mut thread = this.lock();
    span.call(&mut thread.owner)
        .is_some_and(|call| call.is_entered())
}

impl ThisThread<'_> {
    /// Whether enters or exits may have passed us by since this thread's stack was last checked.
    #[inline(always)]
    pub(crate) fn doubts_stack(&self) -> bool {
        self.seat.checked_reloads != self.recorder.tables.reloads.load(Relaxed)
    }

    /// Ends the entries that this thread cannot be inside, given the `Registry`'s current span: none,
    /// or one that we may or may not know.
    #[cold]
    pub(crate) fn check_stack(&mut self, current: Option<Option<SpanId>>) {
        let (tables, reloads) = (
            &self.recorder.tables,
            self.recorder.tables.reloads.load(Relaxed),
        );
        let mut thread = self.lock_now();
        let now = thread.stack.last;
        let kept = match current.map(|current| thread.stack.position(current?)) {
            // The `Registry` has no current span either while the last one entered has closed.
            None => (thread.stack.frames.iter())
                .rposition(|frame| frame.is_gone(&tables.spans))
                .map_or(0, |gone| gone + 1),
            Some(Some(position)) => position + 1,
            Some(None) => return,
        };
        for position in (kept..thread.stack.frames.len()).rev() {
            if !thread.stack.frames[position].is_ours {
                thread.end_stray(tables, position, now);
                thread.stack.frames.remove(position);
            }
        }
        // A span that was entered since the reload says nothing of those beneath it.
        let is_older = |position: usize| thread.stack.frames[position].reloads != reloads;
        let is_settled = kept == 0 || is_older(kept - 1) || !is_older(0);
        drop(thread);
        if is_settled {
            self.seat.checked_reloads = reloads;
        }
    }

    /// The spans that any thread is inside.
    #[cold]
    pub(crate) fn entered_spans(&self) -> Vec<SpanId> {
        let mut spans = Vec::new();
        for (_, thread) in self.recorder.threads.all() {
            let thread = thread.lock();
            spans
                .extend((thread.stack.entries().filter(|f| !f.is_ours)).map(|frame| frame.span.id));
        }
        spans
    }
}
