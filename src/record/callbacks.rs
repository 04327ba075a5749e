//! A span's way through the recorder: open, enter, exit, close.

use super::{
    ending::{Closed, end_call},
    observe::Ended,
    recorder::Recorder,
    row::Site,
    span::{Call, Fields, Ids, Span, SpanId, SpareDetails},
    strays,
    this_thread::ThisThread,
    thread::Thread,
};
use crate::{allocator::Uncounted, sync::Access};

#[derive(Clone, Copy)]
pub(crate) enum Parent {
    /// The span that this thread is inside.
    Current,
    Given(Option<SpanId>),
}

pub(crate) struct Entered {
    /// A span that the entered one no longer holds, for [`Recorder::release`].
    pub(crate) released: Option<SpanId>,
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
        if !self.reach_slot(span) {
            (span.occupant().into_iter()).for_each(|missed| self.close_missed(missed.id));
        }
        if let Parent::Given(Some(parent)) = parent
            && let Some(parent) = spans.get(parent)
        {
            self.reach(parent);
        }

        let mut thread = self.lock();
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
            thread = self.lock();
        }
        if let Some(fields) = fields.filter(|fields| !fields.is_empty()) {
            thread.spare_details.of(&mut call).fields.update(fields);
        }
        span.open(&mut thread.owner, call).map(|()| id)
    }

    /// `None` for a span that is not open.
    #[inline(always)]
    pub(crate) fn enter(&mut self, id: SpanId) -> Option<Entered> {
        let recorder = self.recorder;
        let span = (recorder.tables.spans.get(id)).filter(|&span| self.reach(span))?;
        if recorder.threads.has_departed() {
            strays::end_departed_if_inside(self, span);
        }
        let (mut thread, now) = self.lock_now();
        let released = thread.enter(&recorder.tables, span, now);
        Some(Entered { released })
    }

    #[inline(always)]
    pub(crate) fn exit(&mut self, id: SpanId) {
        let tables = &self.recorder.tables;
        let Some(span) = tables.spans.get(id) else {
            return;
        };
        if !self.reach(span) {
            return strays::exit_closed(self, span);
        }
        let (mut thread, now) = self.lock_now();
        if !thread.exit(tables, span, now.time) {
            drop(thread);
            strays::end_entries(self, span, 1, now.time);
        }
    }

    /// Drops a hold on the span, and closes it if that was the last.
    #[inline(always)]
    pub(super) fn release(&mut self, id: SpanId) -> Option<Closed> {
        let recorder = self.recorder;
        let span = (recorder.tables.spans.get(id)).filter(|&span| self.reach(span))?;
        let mut thread = self.lock();
        let mut call = span.call(&mut thread.owner)?;
        if *call.holds() > 1 {
            *call.holds() -= 1;
            return None;
        }
        if call.is_entered() {
            drop(call);
            drop(thread);
            strays::end_all_entries(self, span);
            thread = self.lock();
            call = span.call(&mut thread.owner)?;
        }
        let mut ended = Ended::new(id, call.signature(), call.close());
        let closed = end_call(recorder, &mut thread, &mut ended);
        drop(thread);
        (recorder.tables.spans).recycle_id(id, &mut self.seat.free_ids);
        Some(closed)
    }

    /// Adds a hold on a span, unless it has closed.
    #[inline]
    pub(crate) fn retain(&mut self, span: Span) -> Option<()> {
        self.with_call(span, |call, _| {
            *call.holds() = call.holds().saturating_add(1)
        })
    }

    pub(crate) fn site(&mut self, span: Span) -> Option<Site> {
        self.with_call(span, |call, _| call.site)
    }

    pub(crate) fn set_fields(&mut self, span: Span, fields: &mut Fields) -> Option<()> {
        self.with_call(span, |call, spare| spare.of(call).update_fields(fields))
    }

    pub(crate) fn fail(&mut self, span: Span) -> Option<()> {
        self.with_call(span, |call, _| call.set_failed(true))
    }

    #[inline(always)]
    fn with_call<T>(
        &mut self,
        span: Span,
        action: impl FnOnce(&mut Access<Call>, &mut SpareDetails) -> T,
    ) -> Option<T> {
        let thread = &mut *self.reach(span).then(|| self.lock())?;
        Some(action(
            &mut span.call(&mut thread.owner)?,
            &mut thread.spare_details,
        ))
    }

    /// The span that this thread is inside, as `Span::current` tells it.
    pub(crate) fn current(&mut self) -> Option<(SpanId, Site)> {
        let thread = &mut *self.lock();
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
