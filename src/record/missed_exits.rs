//! Ends the entries that get no exit on their own thread: a guard moved or was forgotten, its thread
//! ended, or the exit came while the layer was reloaded out.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    span::{Span, SpanId},
    this_thread::ThisThread,
};

/// The `Registry`'s current span.
#[derive(Clone, Copy)]
pub(crate) enum CurrentSpan {
    None,
    NotTimed,
    Timed(SpanId),
}

/// Ends up to `most` of the span's entries, oldest first, on whichever threads they are.
#[cold]
pub(super) fn end_entries(this: &ThisThread, span: Span, most: usize, now: u64) {
    let (recorder, tables) = (this.recorder, &this.recorder.tables);
    if !is_entered(this, span) {
        return;
    }
    recorder.threads.end_departed(tables, None);
    let mut holders = Vec::new();
    for (_, holder) in recorder.threads.all() {
        let stack = &holder.lock().stack;
        if let Some(position) = stack.entry_of(span.id) {
            holders.push((stack.frames[position].start, holder));
        }
    }
    holders.sort_by_key(|&(start, _)| start);
    for (_, holder) in holders.into_iter().take(most) {
        let mut holder = holder.lock();
        if let Some(position) = holder.stack.entry_of(span.id) {
            holder.stack.advance_usage(None, recorder.clock.is_paused());
            holder.end_without_exit(tables, position, now);
        }
    }
}

/// A span that seems to be running may be so on a thread that has ended, and has waited since.
pub(super) fn end_departed_if_inside(this: &ThisThread, span: Span) {
    let recorder = this.recorder;
    if is_entered(this, span) {
        recorder.threads.end_departed(&recorder.tables, None);
    }
}

fn is_entered(this: &ThisThread, span: Span) -> bool {
    this.share_if_foreign(span);
    let mut thread = this.lock();
    span.call(&mut thread.owner)
        .is_some_and(|call| call.is_entered())
}

impl ThisThread<'_> {
    /// Whether enters or exits may have passed us by since this thread's stack was last checked.
    #[inline]
    pub(crate) fn doubts_stack(&self) -> bool {
        self.local.checked_reloads != self.recorder.tables.reloads.load(Relaxed)
    }

    /// Ends the entries that this thread cannot be inside.
    #[cold]
    pub(crate) fn check_stack(&mut self, current: CurrentSpan) {
        let tables = &self.recorder.tables;
        let reloads = tables.reloads.load(Relaxed);
        let mut thread = self.lock_now();
        thread.stack.compact(&tables.spans);
        let (now, frames) = (thread.stack.last, &thread.stack.frames);
        let kept = match current {
            // The `Registry` has no current span either while the last one entered has closed.
            CurrentSpan::None => {
                let gone = frames.iter().rposition(|f| f.is_gone(&tables.spans));
                gone.map_or(0, |gone| gone + 1)
            }
            CurrentSpan::NotTimed => return,
            CurrentSpan::Timed(id) => match thread.stack.position(id) {
                Some(position) => position + 1,
                None => return,
            },
        };
        // A span that was entered since the reload says nothing of those beneath it.
        let is_older = |position: usize| frames[position].reloads != reloads;
        let is_settled = kept == 0 || is_older(kept - 1) || !is_older(0);
        for position in (kept..frames.len()).rev() {
            if !thread.stack.frames[position].is_blocked {
                thread.end_without_exit(tables, position, now);
                thread.stack.remove(position);
            }
        }
        drop(thread);
        if is_settled {
            self.local.checked_reloads = reloads;
        }
    }

    /// The spans that any thread is inside.
    #[cold]
    pub(crate) fn entered_spans(&self) -> Vec<SpanId> {
        let mut spans = Vec::new();
        for (_, thread) in self.recorder.threads.all() {
            let thread = thread.lock();
            let entries = thread.stack.entries().filter(|frame| !frame.is_blocked);
            spans.extend(entries.map(|frame| frame.span.id));
        }
        spans
    }
}
