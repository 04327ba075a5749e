//! A span's way through the recorder: open, enter, exit, close.

use std::mem::{self, ManuallyDrop};

use super::{
    ending::{Afterwards, end_call},
    observe::Ended,
    recorder::Recorder,
    row::Site,
    span::{Call, Fields, Ids, Span, SpanId, SpareDetails},
    strays,
    this_thread::ThisThread,
};
use crate::{allocator::Uncounted, sync::Access};

/// Leaked clones of a span stop counting here, which leaves room for the holds of its children.
const MOST_HANDLES: u32 = u32::MAX / 2;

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
        let span = spans.find_or_grow(id, self.seat.likely_span);
        if !self.reach_slot(span) {
            (span.occupant().into_iter()).for_each(|old| self.by_value().close_missed(old.id));
        }
        let given = match parent {
            Parent::Current => None,
            Parent::Given(id) => Some(
                id.and_then(|id| spans.get(id))
                    .inspect(|&parent| _ = self.reach(parent)),
            ),
        };

        self.seat.likely_span = Some(span.bookmark());
        let mut thread = self.lock();
        let parent = given.unwrap_or_else(|| Some(spans.at(thread.stack.current()?)));
        let mut call = Call::new(site, parent.map(|parent| parent.id));
        if recorder.config.ids == Ids::Ours {
            hold(
                parent.and_then(|parent| parent.call(&mut thread.owner)),
                &mut call,
            );
        }
        if recorder.config.adopts && call.parent.is_none() {
            drop(thread);
            call.parent = (recorder.threads).builders_span(&recorder.tables, self.seat.number);
            call.set_loose_parent(true);
            thread = self.lock();
        }
        if let Some(fields) = fields.filter(|fields| !fields.is_empty()) {
            thread
                .spare_details
                .of(&mut call.details)
                .fields
                .update(fields);
        }
        span.open(&mut thread.owner, call).map(|()| id)
    }

    /// `None` for a span that is not open. One that it no longer holds is left in `released`.
    #[inline(always)]
    pub(super) fn enter(&mut self, id: SpanId, released: &mut Option<SpanId>) -> Option<()> {
        let tables = &self.recorder.tables;
        let span = tables.spans.find(id, self.seat.likely_span)?;
        match self.try_now(
            #[inline(always)]
            |thread, now, _| thread.enter_plainly(tables, span, now),
        ) {
            true => Some(()),
            false => self.by_value().enter_any(span, released),
        }
    }

    /// At the last reading of the clock, unless it has to wait for another thread first.
    #[cold]
    #[inline(never)]
    fn enter_any(self, span: Span, released: &mut Option<SpanId>) -> Option<()> {
        let recorder = self.recorder;
        let mut has_waited = span.owner().is_some_and(|owner| owner != self.seat.number);
        self.reach(span).then_some(())?;
        if recorder.threads.has_departed() {
            has_waited |= strays::end_departed_if_inside(&self, span);
        }
        let mut thread = match has_waited {
            true => self.seat.lock_now(recorder),
            false => self.seat.lock_and_advance(recorder),
        };
        *released = thread.enter(&recorder.tables, span, recorder.clock.is_paused());
        Some(())
    }

    #[inline(always)]
    pub(super) fn exit(&mut self, id: SpanId) {
        let tables = &self.recorder.tables;
        if !self.try_now(
            #[inline(always)]
            |thread, now, left| thread.exit_plainly(tables, id, now, left),
        ) {
            self.by_value().exit_any(id);
        }
    }

    /// At the last reading of the clock.
    #[cold]
    #[inline(never)]
    fn exit_any(self, id: SpanId) {
        // A span that is not timed must not cost a reading of the thread's usage.
        if self.recorder.span(id).is_none() && self.lock().stack.position(id).is_none() {
            return;
        }
        let mut thread = self.seat.lock_and_advance(self.recorder);
        let (was_inside, now) = (thread.exit(&self.recorder.tables, id), thread.stack.last);
        drop(thread);
        if !was_inside && let Some(span) = self.recorder.span(id) {
            strays::end_entries(&self, span, 1, now);
        }
    }

    /// Drops a hold on the span, and closes it if that was the last. Returns whether it did.
    #[inline(always)]
    pub(super) fn release(&mut self, id: SpanId, afterwards: &mut Afterwards) -> Option<()> {
        let recorder = self.recorder;
        let span = recorder.tables.spans.find(id, self.seat.likely_span)?;
        let mut thread = self.lock();
        let is_ready = |call: &mut Access<Call>| !call.is_entered() || *call.holds() > 1;
        let mut call = span.call(&mut thread.owner);
        if !call.as_mut().is_some_and(is_ready) {
            drop(call);
            drop(thread);
            self.by_value().prepare_close(span)?;
            thread = self.lock();
            call = span.call(&mut thread.owner);
        }
        let mut call = call?;
        drop_unless_last_hold(&mut call)?;
        let (signature, mut slot) = (call.signature(), call.retire());
        end_call(
            recorder,
            &mut thread,
            Ended::new(id, signature, slot.value()),
            afterwards,
        );
        drop(slot);
        drop(thread);
        let next = span.successor();
        self.seat.likely_span = Some(next.bookmark());
        (recorder.tables.spans).recycle_id(next.id, &mut self.seat.free_ids);
        Some(())
    }

    /// For a span that is another thread's, or about to close while it is entered. A hold that is not
    /// the last is dropped here, before it can become so, and the answer is `None`.
    #[cold]
    #[inline(never)]
    fn prepare_close(mut self, span: Span) -> Option<()> {
        if self.with_call(span, |call, _| {
            drop_unless_last_hold(call).map(|()| call.is_entered())
        })?? {
            let now = self.lock_now().stack.last;
            strays::end_entries(&self, span, usize::MAX, now);
        }
        Some(())
    }

    /// Adds a hold on a span, unless it has closed.
    #[inline]
    pub(crate) fn retain(&mut self, span: Span) -> Option<()> {
        self.with_call(span, |call, _| {
            *call.holds() += u32::from(*call.holds() < MOST_HANDLES)
        })
    }

    pub(crate) fn site(&mut self, span: Span) -> Option<Site> {
        self.with_call(span, |call, _| call.site)
    }

    pub(crate) fn set_fields(&mut self, span: Span, fields: &mut Fields) -> Option<()> {
        self.with_call(span, |call, spare| {
            spare.of(&mut call.details).update_fields(fields)
        })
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
        let id = thread.stack.current()?.id;
        Some((
            id,
            self.recorder.tables.spans.call(id, &mut thread.owner)?.site,
        ))
    }

    /// For a span whose close never reached us.
    #[cold]
    #[inline(never)]
    pub(crate) fn close_missed(&mut self, id: SpanId) {
        self.release(id, &mut Afterwards::default());
    }
}

impl Recorder {
    /// The slot of an open span.
    #[inline(always)]
    pub(crate) fn span(&self, id: SpanId) -> Option<Span<'_>> {
        self.tables.spans.get(id).filter(|span| span.is_open())
    }

    /// Returns whether the entry is recorded.
    #[inline(always)]
    pub(crate) fn enter(&self, id: SpanId) -> bool {
        let mut parent = None;
        let released = &mut parent;
        let entered = ThisThread::with(
            self,
            #[inline(always)]
            move |mut this| this.enter(id, released),
        );
        if parent.is_some() {
            self.follow_up(&mut Afterwards {
                parent,
                notices: None,
            });
        }
        entered.is_some()
    }

    #[inline(always)]
    pub(crate) fn exit(&self, id: SpanId) {
        ThisThread::with(
            self,
            #[inline(always)]
            move |mut this| {
                this.exit(id);
                Some(())
            },
        );
    }

    /// Drops a hold on a span, and returns whether that closed it. Its ancestors may close in turn.
    #[inline(always)]
    pub(crate) fn release(&self, id: SpanId) -> bool {
        let mut afterwards = ManuallyDrop::new(Afterwards::default());
        let has_closed = self.release_one(id, &mut afterwards);
        if afterwards.parent.is_some() || afterwards.notices.is_some() {
            self.follow_up(&mut afterwards);
        }
        has_closed
    }

    #[inline(always)]
    fn release_one(&self, id: SpanId, afterwards: &mut Afterwards) -> bool {
        ThisThread::with(
            self,
            #[inline(always)]
            move |mut this| this.release(id, afterwards),
        )
        .is_some()
    }

    /// Leaves `afterwards` empty. A loop, so that a long chain of parents needs no stack.
    #[inline(never)]
    fn follow_up(&self, afterwards: &mut Afterwards) {
        let _ours = Uncounted::begin();
        loop {
            let Afterwards { parent, notices } = mem::take(afterwards);
            (notices.into_iter().flat_map(|all| *all)).for_each(|notice| self.notify(notice));
            let Some(parent) = parent else { return };
            self.release_one(parent, afterwards);
        }
    }
}

/// `None` if a hold was dropped.
#[inline(always)]
fn drop_unless_last_hold(call: &mut Access<Call>) -> Option<()> {
    if *call.holds() > 1 {
        *call.holds() -= 1;
        return None;
    }
    Some(())
}

/// A child keeps its parent open, as on the `Registry`.
#[inline(always)]
fn hold(parent: Option<Access<Call>>, child: &mut Call) {
    match parent {
        Some(mut parent) => {
            *parent.holds() = parent.holds().wrapping_add(1);
            child.depth = parent.depth.saturating_add(1);
            child.set_holds_parent(true);
        }
        None => child.parent = None,
    }
}
