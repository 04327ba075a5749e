//! What `Span::current()` is on one thread. It follows the `Registry`'s rules,
//! so that both front ends give a span the same parent.

use super::{Recorder, Span, SpanId};

#[derive(Default)]
pub(super) struct CurrentSpans {
    /// Each enter that has had no exit on this thread, and whether it was the span's first here.
    entered: Vec<(SpanId, bool)>,
}

impl CurrentSpans {
    #[inline(always)]
    pub(super) fn push(&mut self, span: SpanId, is_first: bool) {
        self.entered.push((span, is_first));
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

    #[inline(always)]
    pub(super) fn innermost<'a>(&mut self, recorder: &'a Recorder) -> Option<Span<'a>> {
        let &(id, _) = self.entered.iter().rfind(|&&(_, is_first)| is_first)?;
        let span = recorder.span(id);
        if span.is_none() {
            self.drop_closed(recorder);
        }
        span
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
    fn drop_closed(&mut self, recorder: &Recorder) {
        while let [.., (beneath, _), (last, _)] = self.entered[..]
            && recorder.span(beneath).is_none()
            && recorder.span(last).is_none()
        {
            self.entered.pop();
        }
    }
}
