//! A span's way through the recorder: open, enter, exit, close.

use std::sync::atomic::Ordering::Relaxed;

use super::{
    observe::{self, Notice},
    recorder::Recorder,
    row::Site,
    span::{Call, Fields, Ids, Span, SpanId},
    strays,
    this_thread::ThisThread,
    thread::Thread,
};

#[derive(Clone, Copy)]
pub(crate) enum Parent {
    /// The span that this thread is inside.
    Current,
    Given(Option<SpanId>),
}

/// What a close leaves to do once the thread is outside the recorder.
pub(super) struct Closed {
    /// A parent on which the span had the last hold.
    parent: Option<SpanId>,
    notice: Option<Box<Notice>>,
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
        let spans = &self.recorder.tables.spans;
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

        let thread = &mut *self.lock(Some(span));
        let mut call = match parent {
            Parent::Current => Call::new(site, thread.stack.current()),
            Parent::Given(parent) => Call::new(site, parent),
        };
        if self.recorder.config.ids == Ids::Ours {
            hold_parent(self.recorder, thread, &mut call);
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
        let call = call.close();
        let parent = call.parent.filter(|_| call.holds_parent());
        let notice = end_call(recorder, &mut thread, id, call);
        let parent = parent.filter(|&parent| !release_unless_last(recorder, &mut thread, parent));
        drop(thread);
        (recorder.tables.spans).recycle_id(id, &mut self.seat.free_ids);
        Some(Closed { parent, notice })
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
        thread.spare_details.of(&mut call).fields.update(fields);
        Some(())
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
        if closed.parent.is_some() || closed.notice.is_some() {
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
        while let Some(Closed { parent, notice }) = next {
            notice.into_iter().for_each(|notice| self.notify(notice));
            next = parent.and_then(|parent| self.release_one(parent));
        }
    }
}

/// The one place where a call is known to have ended.
#[inline(always)]
fn end_call(
    recorder: &Recorder,
    thread: &mut Thread,
    id: SpanId,
    mut call: Call,
) -> Option<Box<Notice>> {
    let tables = &recorder.tables;
    let mut notice = None;
    if let Some(row) = call.row.filter(|_| call.has_begun()) {
        let node = thread.nodes.id(row);
        (thread.nodes).add_latency(node, call.latency(), &tables.histograms);
        if call.was_read() && tables.histograms.is_frozen() {
            (thread.extras.closed_after_reading).push((id, call.first_entry));
        }
        if let Some(threshold) = recorder.config.slow {
            notice = observe::slow::notice(&call, threshold, &tables.rows);
        }
    }
    if let Some(details) = call.details.take() {
        thread.spare_details.recycle(details);
    }
    notice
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

/// Returns false if the hold is the last, which only a close may drop.
#[inline(always)]
fn release_unless_last(recorder: &Recorder, thread: &mut Thread, id: SpanId) -> bool {
    let Some(mut call) = recorder.tables.spans.call(id, &mut thread.owner) else {
        return true;
    };
    let has_others = *call.holds() > 1;
    *call.holds() -= u32::from(has_others);
    has_others
}
