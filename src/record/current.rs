//! What `Span::current()` is on one thread. It follows the `Registry`'s rules,
//! so that both front ends give a span the same parent.

use super::{Recorder, SpanId};

#[derive(Default)]
pub(super) struct CurrentSpans {
    /// Each enter that has had no exit on this thread, and whether it was the span's first here.
    entered: Vec<(SpanId, bool)>,
}

impl CurrentSpans {
    #[inline(always)]
    pub(super) fn push(&mut self, recorder: &Recorder, span: SpanId, is_first: bool) {
        // `Vec::push` asks the same, so this costs nothing.
        if self.entered.len() == self.entered.capacity() {
            self.make_room_and_push(recorder, span, is_first);
        } else {
            self.entered.push((span, is_first));
        }
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, span: SpanId) {
        if self.entered.pop_if(|(last, _)| *last == span).is_none() {
            self.remove_out_of_order(span);
        }
    }

    /// For the exit of a span that has closed, or that we never knew.
    #[inline(never)]
    pub(super) fn remove_closed(&mut self, recorder: &Recorder) {
        self.entered
            .pop_if(|(last, _)| recorder.span(*last).is_none());
    }

    /// It may have closed, if its guard left the thread.
    #[inline(always)]
    pub(super) fn innermost(&self) -> Option<SpanId> {
        let &(id, _) = self.entered.iter().rfind(|&&(_, is_first)| is_first)?;
        Some(id)
    }

    #[cold]
    fn remove_out_of_order(&mut self, span: SpanId) {
        if let Some(position) = self.entered.iter().rposition(|&(id, _)| id == span) {
            self.entered.remove(position);
        }
    }

    /// A guard that moved to another thread leaves its span here for good. One such span hides
    /// those beneath it as well as many do, so the rest can go.
    #[cold]
    #[inline(never)]
    fn make_room_and_push(&mut self, recorder: &Recorder, span: SpanId, is_first: bool) {
        let is_closed = |id| recorder.span(id).is_none();
        (self.entered).retain(|&(id, is_first)| is_first || !is_closed(id));
        (self.entered)
            .dedup_by(|above, beneath| is_closed(above.0) && is_closed(beneath.0) && beneath.1);
        // With as much room again, the pushes until the next time pay for this one.
        self.entered.reserve(self.entered.len());
        self.entered.push((span, is_first));
    }
}

#[cfg(all(test, not(timetree_loom)))]
mod tests {
    use crate::record::{Clock, Config, Recorder, site};

    #[test]
    fn guards_that_left_the_thread_do_not_pile_up() {
        let recorder = Recorder::new(Config::default(), Clock::os(), Box::new(drop));
        let open_and_enter = || {
            let span = recorder.on_hot_path(|thread| thread.open(&site::UNNAMED, None));
            recorder.enter(move || span);
            span.unwrap()
        };
        open_and_enter();
        for _ in 0..1_000 {
            let span = open_and_enter();
            recorder.on_hot_path(|thread| thread.close(span));
        }
        recorder
            .on_this_thread(|thread| {
                assert!(thread.local.current_spans.entered.len() < 16);
                assert!(thread.current_span().is_none());
                Some(())
            })
            .unwrap();
    }
}
