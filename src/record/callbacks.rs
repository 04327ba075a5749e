//! A span's way through the recorder: open, enter, exit, close.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    ending::{Closed, end_call},
    recorder::Recorder,
    row::Site,
    span::{Call, Fields, Ids, Span, SpanId},
    strays,
    this_thread::ThisThread,
    thread::Thread,
};
use crate::allocator::Uncounted;

#[derive(Clone, Copy)]
pub(crate) enum Parent {
    /// The span that this thread is inside.
    Current,
    Given(Option<SpanId>),
}

impl ThisThread<'_> {
    /// Opens a span under the `Registry`'s id, or else under one of ours.
    #[inline(always)]
    pub(crate) fn open(
        &mut self,
        id: Option<SpanId>,
        site: Site,
        parent: Parent,
        fields: Option<&mut Fields>,
    ) -> Option<SpanId> {
        let (recorder, spans) = (self.recorder, &self.recorder.tables.spans);
        let id = id.or_else(|| spans.issue_id(&mut self.seat.free_ids))?;
        let span = spans.get_or_grow(id);
        if let Some(missed) = span.occupant() {
            self.close_missed(missed.id);
        }
        if let Parent::Given(Some(parent)) = parent {
            spans
                .get(parent)
                .into_iter()
                .for_each(|parent| self.reach(parent));
        }

        let mut thread = self.lock(Some(span));
        let mut call = match parent {
            Parent::Current => Call::new(site, thread.stack.current()),
            Parent::Given(parent) => Call::new(site, parent),
        };
        if recorder.config.ids == Ids::Ours {
            hold_parent(recorder, &mut thread, &mut call);
        }
        if recorder.config.adopts && call.parent.is_none() {
            drop(thread);
            call.parent = (recorder.threads).builders_span(&recorder.tables, self.seat.number);
            call.set_loose_parent(true);
            thread = self.lock(None);
        }
        if let Some(fields) = fields.filter(|fields| !fields.is_empty()) {
            thread.spare_details.of(&mut call).fields.update(fields);
        }
        span.open(&mut thread.owner, call).map(|()| id)
    }

    /// Returns a span that this one no longer holds, for [`Recorder::release`].
    #[inline(always)]
    pub(crate) fn enter(&mut self, span: Span) -> Option<SpanId> {
        let recorder = self.recorder;
        if recorder.threads.has_departed() {
            strays::end_departed_if_inside(self, span);
        }
        let reloads = recorder.reloads.load(Relaxed);
        let (mut thread, now) = self.lock_now(Some(span));
        thread.enter(&recorder.tables, span, now.is_paused, reloads)
    }

    #[inline(always)]
    pub(crate) fn exit(&mut self, span: Span) {
        let tables = &self.recorder.tables;
        let (mut thread, now) = self.lock_now(Some(span));
        let mut was_inside = false;
        if let Some(position) = thread.stack.position(span.id) {
            let frame = &mut thread.stack.frames[position];
            was_inside = !frame.is_over;
            if frame.reentries > 0 {
                frame.reentries -= 1;
            } else {
                if was_inside {
                    if std::thread::panicking() && !frame.began_unwinding {
                        fail(&mut thread, span);
                    }
                    thread.end(tables, Some(span), position);
                }
                thread.stack.remove(position);
            }
        }
        drop(thread);
        if !was_inside {
            strays::end_entries(self, span, 1, now.time);
        }
    }

    /// Drops a hold on the span, and closes it if that was the last.
    #[inline(always)]
    pub(super) fn release(&mut self, id: SpanId) -> Option<Closed> {
        let recorder = self.recorder;
        let span = recorder.tables.spans.get(id)?;
        let mut thread = self.lock(Some(span));
        let mut call = span.call(&mut thread.owner)?;
        if *call.holds() > 1 {
            *call.holds() -= 1;
            return None;
        }
        if call.is_entered() {
            drop(call);
            drop(thread);
            strays::end_all_entries(self, span);
            thread = self.lock(None);
            call = span.call(&mut thread.owner)?;
        }
        let (last_thread, call) = (call.signature(), call.close());
        let closed = end_call(recorder, &mut thread, id, call, last_thread);
        drop(thread);
        (recorder.tables.spans).recycle_id(id, &mut self.seat.free_ids);
        Some(closed)
    }

    /// Adds a hold on a span, unless it has closed.
    #[inline]
    pub(crate) fn retain(&mut self, span: Span) -> Option<()> {
        let mut thread = self.lock(Some(span));
        let mut call = span.call(&mut thread.owner)?;
        *call.holds() = call.holds().saturating_add(1);
        Some(())
    }

    pub(crate) fn site(&mut self, span: Span) -> Option<Site> {
        Some(span.call(&mut self.lock(Some(span)).owner)?.site)
    }

    pub(crate) fn set_fields(&mut self, span: Span, fields: &mut Fields) -> Option<()> {
        let thread = &mut *self.lock(Some(span));
        let mut call = span.call(&mut thread.owner)?;
        thread.spare_details.of(&mut call).update_fields(fields);
        Some(())
    }

    pub(crate) fn fail(&mut self, span: Span) {
        fail(&mut self.lock(Some(span)), span);
    }

    /// The span that this thread is inside, as `Span::current` tells it.
    pub(crate) fn current(&mut self) -> Option<(SpanId, Site)> {
        let thread = &mut *self.lock(None);
        let id = thread.stack.current()?;
        Some((
            id,
            self.recorder.tables.spans.call(id, &mut thread.owner)?.site,
        ))
    }

    /// For a span whose close never reached us.
    #[cold]
    #[inline(never)]
    pub(crate) fn close_missed(&mut self, id: SpanId) {
        self.release(id);
    }
}

impl Recorder {
    /// The slot of an open span.
    #[inline(always)]
    pub(crate) fn span(&self, id: SpanId) -> Option<Span<'_>> {
        self.tables.spans.get(id).filter(|span| span.is_open())
    }

    /// The slot of a span that may have closed.
    #[inline(always)]
    pub(crate) fn slot(&self, id: SpanId) -> Option<Span<'_>> {
        self.tables.spans.get(id)
    }

    /// Drops a hold on a span, and returns whether that closed it. Its ancestors may close in turn.
    #[inline(always)]
    pub(crate) fn release(&self, id: SpanId) -> bool {
        let Some(closed) = self.release_one(id) else {
            return false;
        };
        if closed.parent.is_some() || closed.notices.is_some() {
            self.follow_up(closed);
        }
        true
    }

    #[inline(always)]
    fn release_one(&self, id: SpanId) -> Option<Closed> {
        ThisThread::with(
            self,
            #[inline(always)]
            move |this| this.release(id),
        )
    }

    /// A loop, so that a long chain of parents needs no stack.
    #[inline(never)]
    fn follow_up(&self, closed: Closed) {
        let mut next = Some(closed);
        while let Some(Closed { parent, notices }) = next {
            let _ours = Uncounted::begin();
            (notices.into_iter().flat_map(|all| *all)).for_each(|notice| self.notify(notice));
            next = parent.and_then(|parent| self.release_one(parent));
        }
    }
}

#[cold]
fn fail(thread: &mut Thread, span: Span) {
    if let Some(mut call) = span.call(&mut thread.owner) {
        call.set_failed(true);
    }
}

/// A child keeps its parent open, as on the `Registry`.
#[inline(always)]
fn hold_parent(recorder: &Recorder, thread: &mut Thread, child: &mut Call) {
    let parent = child
        .parent
        .and_then(|id| recorder.tables.spans.call(id, &mut thread.owner));
    match parent {
        Some(mut parent) => {
            *parent.holds() = parent.holds().saturating_add(1);
            child.depth = parent.depth.saturating_add(1);
            child.set_holds_parent(true);
        }
        None => child.parent = None,
    }
}
