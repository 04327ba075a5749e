//! A span's way through the recorder: open, enter, exit, close.

use std::{sync::atomic::Ordering::Relaxed, thread, time::Duration};

use super::{
    call_end,
    ending::{Afterwards, end_call},
    local::LatestLocal,
    missed_exits,
    observe::{Ended, short_children},
    recorder::Recorder,
    row::Site,
    span::{Call, Fields, Ids, Route, Span, SpanId, SpareDetails, Status},
    this_thread::ThisThread,
    thread::Thread,
};
use crate::{allocator::Uncounted, sync::Guard};

/// Leaked clones of a span stop counting here, which leaves room for the references of its children.
const MOST_CLONES: u32 = u32::MAX / 2;

/// A new span waits for the last report in so many steps at most: the report may be waiting for it.
const ENDING_STEPS: u32 = 100;
const ENDING_STEP: Duration = Duration::from_millis(20);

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
        let Recorder {
            tables,
            config,
            threads,
            ..
        } = self.recorder;
        if self.recorder.is_ending.load(Relaxed) {
            self.recorder.wait_for_last_report();
        }
        let id = id.or_else(|| tables.spans.issue_id(&mut self.local.free_ids))?;
        let span = tables.spans.get_or_grow(id);
        if !span.is_free_for(self.local.number) {
            self.reborrow().clear_slot(span);
        }
        if let Parent::Given(Some(parent)) = parent
            && let Some(parent) = tables.spans.get(parent)
        {
            self.share_if_foreign(parent);
        }

        let mut thread = self.lock();
        thread.latest_span = Some(span.hint());
        let mut parent = match parent {
            Parent::Current => thread.stack.current(),
            Parent::Given(parent) => parent,
        };
        let mut depth = 0;
        if config.ids == Ids::Ours {
            // A child keeps its parent open, as on the `Registry`.
            let found = parent.and_then(|id| thread.stack.find(id, tables));
            match found.and_then(|found| found.call(&mut thread.owner)) {
                Some(mut call) => depth = call.add_holder(),
                None => parent = None,
            }
        }
        let has_loose_parent = config.adopts && parent.is_none();
        if has_loose_parent {
            drop(thread);
            parent = threads.builders_span(tables, self.local.number);
            thread = self.lock();
        }
        let thread = &mut *thread;
        let is_open = tables.spans.open(
            span,
            site,
            &mut thread.owner,
            #[inline(always)]
            |call| {
                (call.parent, call.has_loose_parent) = (parent, has_loose_parent);
                (call.depth, call.holds_parent) = (depth, depth > 0);
                if let Some(fields) = fields {
                    let details = thread.spare_details.of(&mut call.details);
                    details.fields.update(fields);
                }
            },
        );
        is_open.then_some(id)
    }

    /// For a slot that is shared or another thread's, or whose last span's close never reached us.
    #[cold]
    #[inline(never)]
    fn clear_slot(mut self, span: Span) {
        self.share_if_foreign(span);
        if let Some(earlier) = span.occupant() {
            self.close_missed(earlier.id);
        }
    }

    /// Returns a span to which this one has given up its reference, for the caller to release.
    pub(super) fn enter(&mut self, span: Span) -> Option<SpanId> {
        let recorder = self.recorder;
        self.share_if_foreign(span);
        if recorder.threads.has_departed() {
            missed_exits::end_departed_if_inside(self, span);
        }
        let mut thread = self.lock_now();
        thread.enter(&recorder.tables, span, recorder.clock.is_paused())
    }

    pub(super) fn exit(&mut self, id: SpanId) {
        let recorder = self.recorder;
        let Some(span) = recorder.tables.spans.get(id) else {
            return;
        };
        // A span that is not timed must not cost a reading of the thread's usage.
        if !span.is_open() && self.lock().stack.position(span.id).is_none() {
            return;
        }
        let mut thread = self.lock_now();
        let (was_inside, now) = (thread.exit(&recorder.tables, span), thread.stack.last);
        let is_sqlx_worker = thread.stack.is_sqlx_worker;
        drop(thread);
        if !was_inside && !is_sqlx_worker {
            missed_exits::end_entries(self, span, 1, now);
        }
    }

    /// Drops a reference to the span, and closes it if that was the last. Returns whether it did.
    #[inline(always)]
    fn release(&mut self, id: SpanId, afterwards: &mut Afterwards) -> bool {
        let (recorder, tables) = (self.recorder, &self.recorder.tables);
        let mut thread = self.lock();
        let Some(span) = thread.find(id, tables) else {
            return false;
        };
        let exits = thread.exits;
        let mut call = span.call(&mut thread.owner);
        let needs_preparing = match &call {
            Some(call) if call.references > 1 => false,
            Some(call) if !call.is_entered() => {
                let now = || recorder.clock.time_under_lock();
                !call_end::is_plain(call, exits, now, &tables.awaiting)
            }
            _ => true,
        };
        if needs_preparing {
            drop(call);
            drop(thread);
            if !self.reborrow().prepare_close(span) {
                return false;
            }
            thread = self.lock();
            call = span.call(&mut thread.owner);
        }
        let Some(mut call) = ({ call }) else {
            return false;
        };
        if call.drop_reference_unless_last() {
            return false;
        }
        let mut slot = tables.spans.close(id, call);
        thread.exits = thread
            .exits
            .wrapping_sub(u32::from(slot.value().exits == thread.exits));
        let ended = Ended::new(id, slot.value());
        end_call(recorder, &mut thread, ended, afterwards);
        drop(slot);
        drop(thread);
        tables.spans.recycle_id(id, &mut self.local.free_ids);
        true
    }

    /// For a span that is another thread's, or is entered, or whose end is yet to be decided. A reference
    /// that is not the last is dropped here, before it can become so, and then the answer is false.
    #[cold]
    #[inline(never)]
    fn prepare_close(mut self, span: Span) -> bool {
        let tables = &self.recorder.tables;
        if !span.is_open() {
            return false;
        }
        self.share_if_foreign(span);
        let mut thread = self.lock_now();
        let Some(mut call) = span.call(&mut thread.owner) else {
            return false;
        };
        if call.drop_reference_unless_last() {
            return false;
        }
        let (is_entered, has_gathered) = (call.is_entered(), call.has_gathered_children);
        drop(call);
        if is_entered || has_gathered {
            let now = thread.stack.last;
            drop(thread);
            missed_exits::end_entries(&self, span, usize::MAX, now);
            if has_gathered {
                let Recorder {
                    threads, slowest, ..
                } = self.recorder;
                short_children::collect(span.id, threads, tables, slowest);
            }
            thread = self.lock();
        }
        let (exits, now) = (thread.exits, thread.stack.last);
        let is_plain =
            |call: &Call| call_end::is_plain(call, exits, || Some(now), &tables.awaiting);
        if span
            .call(&mut thread.owner)
            .is_some_and(|call| !is_plain(&call))
        {
            call_end::decide_at_close(&mut thread, tables, span);
        }
        true
    }

    /// For a span whose close never reached us.
    #[cold]
    #[inline(never)]
    pub(crate) fn close_missed(&mut self, id: SpanId) {
        self.release(id, &mut Afterwards::default());
    }

    /// Adds a reference to a span. Returns false if it has closed.
    pub(crate) fn retain(&mut self, span: Span) -> bool {
        let add = |call: &mut Call, _: &mut _| {
            call.references += u32::from(call.references < MOST_CLONES);
        };
        self.with_call(span, add).is_some()
    }

    pub(crate) fn site(&mut self, span: Span) -> Option<Site> {
        self.with_call(span, |call, _| call.site)
    }

    pub(crate) fn has_begun(&mut self, span: Span) -> bool {
        self.with_call(span, |call, _| call.has_begun()) == Some(true)
    }

    pub(crate) fn set_fields(&mut self, span: Span, fields: &mut Fields) {
        self.with_call(span, |call, spare| {
            spare.of(&mut call.details).update_fields(fields);
        });
    }

    pub(crate) fn fail(&mut self, span: Span) {
        self.with_call(span, |call, _| call.fail());
    }

    /// Takes the parts of `route` that are known.
    pub(crate) fn describe(&mut self, span: Span, route: &mut Route, status: Status) {
        self.share_if_foreign(span);
        let mut thread = self.lock();
        if let Some(mut call) = span.call(&mut thread.owner) {
            call.set_status(status);
        }
        if !route.is_empty() {
            thread.update_route(&self.recorder.tables, span, route);
        }
    }

    /// `None` if the span has closed.
    fn with_call<T>(
        &mut self,
        span: Span,
        action: impl FnOnce(&mut Call, &mut SpareDetails) -> T,
    ) -> Option<T> {
        self.share_if_foreign(span);
        let thread = &mut *self.lock();
        let mut call = span.call(&mut thread.owner)?;
        Some(action(&mut call, &mut thread.spare_details))
    }

    /// The span that this thread is inside, as `Span::current` tells it.
    pub(crate) fn current(&mut self) -> Option<(SpanId, Site)> {
        let thread = &mut *self.lock();
        let id = thread.stack.current()?;
        let call = self.recorder.tables.spans.call(id, &mut thread.owner)?;
        Some((id, call.site))
    }
}

impl Recorder {
    /// The slot of an open span.
    #[inline]
    pub(crate) fn span(&self, id: SpanId) -> Option<Span<'_>> {
        self.tables.spans.get(id).filter(|span| span.is_open())
    }

    /// Runs `attempt` with the time, if this thread's last callback was for this recorder. It must
    /// decline a time that is out of order. If it does not succeed, this runs `otherwise`.
    #[inline(always)]
    fn usually(&self, attempt: impl FnOnce(&mut Thread, u64) -> bool, otherwise: impl FnOnce()) {
        if !thread::panicking()
            && let Some(mut latest) = LatestLocal::of(self)
        {
            let local = latest.get();
            let wall_time = self.clock.read_unchecked(&mut local.last_reading);
            local.read_clocks_if_due(self, wall_time);
            let mut thread = local.thread.lock();
            if attempt(&mut thread, self.clock.running_at(wall_time)) {
                return;
            }
            unlock(thread);
        }
        otherwise();
    }

    /// Enters the span if that is a usual event, and else runs `otherwise`.
    #[inline(always)]
    pub(crate) fn enter_or(&self, id: SpanId, otherwise: impl FnOnce()) {
        self.usually(
            #[inline(always)]
            |thread, now| thread.try_usual_enter(&self.tables, id, now),
            otherwise,
        );
    }

    /// In any case. Returns whether the entry is recorded.
    #[cold]
    #[inline(never)]
    pub(crate) fn enter(&self, id: SpanId) -> bool {
        let Some(span) = self.span(id) else {
            return false;
        };
        let entered = ThisThread::with(self, |mut this| this.enter(span));
        if let Some(parent) = entered.flatten() {
            self.release(parent);
        }
        entered.is_some()
    }

    /// Leaves the span if that is a usual event, and else runs `otherwise`.
    #[inline(always)]
    pub(crate) fn exit_or(&self, id: SpanId, otherwise: impl FnOnce()) {
        self.usually(
            #[inline(always)]
            |thread, now| thread.try_usual_exit(&self.tables, id, now),
            otherwise,
        );
    }

    /// In any case.
    #[cold]
    #[inline(never)]
    pub(crate) fn exit(&self, id: SpanId) {
        ThisThread::with(self, |mut this| this.exit(id));
    }

    /// Drops a reference to a span, and returns whether that closed it.
    #[inline(always)]
    pub(crate) fn release(&self, id: SpanId) -> bool {
        let mut afterwards = Afterwards::default();
        let has_closed = self.release_one(id, &mut afterwards);
        if afterwards.parent.is_some() || afterwards.notices.is_some() {
            self.follow_up(afterwards);
        }
        has_closed
    }

    #[inline(always)]
    fn release_one(&self, id: SpanId, afterwards: &mut Afterwards) -> bool {
        let has_closed = ThisThread::with(
            self,
            #[inline(always)]
            move |mut this| this.release(id, afterwards),
        );
        has_closed == Some(true)
    }

    #[cold]
    #[inline(never)]
    fn wait_for_last_report(&self) {
        for _ in 0..ENDING_STEPS {
            if !self.is_ending.load(Relaxed) {
                return;
            }
            thread::sleep(ENDING_STEP);
        }
        self.is_ending.store(false, Relaxed);
    }

    /// Ancestors may close in turn. This is a loop, so that a long chain of them needs no stack.
    #[cold]
    #[inline(never)]
    pub(super) fn follow_up(&self, mut afterwards: Afterwards) {
        let _ours = Uncounted::begin();
        loop {
            for notice in afterwards.notices.take().into_iter().flat_map(|all| *all) {
                self.notify(notice);
            }
            let Some(parent) = afterwards.parent.take() else {
                return;
            };
            self.release_one(parent, &mut afterwards);
        }
    }
}

/// As a function of its own, it keeps the way of a declined event apart from that of a usual one.
#[cold]
#[inline(never)]
fn unlock(_: Guard<Thread>) {}
