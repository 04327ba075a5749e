//! A future under `timed`, as the recorder sees it: it knows its wakes, and where it ends.
//!
//! The waker of `sync/relay.rs` passes each wake on, and `wakes.rs` notes when and in which row that was.
//! At the next enter, `thread/resuming.rs` splits the gap by cause.

use std::{
    cell::Cell,
    num::NonZeroU64,
    sync::Arc,
    task::{Context, Waker},
};

use super::{
    local,
    recorder::Recorder,
    row::Site,
    span::{Call, Span, SpanId},
    this_thread::ThisThread,
    thread::{Polling, Source, Thread, Wake},
};
use crate::{allocator::Uncounted, sync::Relay};

pub(crate) struct Task {
    relay: Relay<Arc<Recorder>>,
    polling: Polling,
    pub(super) span: SpanId,
    /// Until its first poll: since when it has been ready.
    ready_since: Cell<Option<u64>>,
    /// The data of the executor's waker, at the first poll.
    host: Cell<usize>,
    pub(super) is_request: bool,
    #[cfg(feature = "tower")]
    pub(super) is_in_flight: bool,
}

/// How a task has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Finished,
    Dropped,
}

impl Task {
    /// For an open span with this id and site, if a recorder that this thread has met times it.
    pub(crate) fn of(id: NonZeroU64, site: Site) -> Option<Self> {
        let _ours = Uncounted::begin();
        local::recorders_on_this_thread()
            .iter()
            .find_map(|recorder| {
                let span = recorder.span(recorder.tables.spans.id_of(id)?)?;
                let now = ThisThread::with(recorder, |mut this| {
                    this.site(span).filter(|&found| std::ptr::eq(found, site))?;
                    Some(recorder.clock.time(&mut this.local.last_reading))
                })??;
                let wake = Wake {
                    at: now,
                    source: Source::Unknown,
                };
                Some(Self {
                    relay: Relay::new(Arc::clone(recorder), Some(wake)),
                    polling: Polling::new(&recorder.tables),
                    span: span.id,
                    ready_since: Cell::new(Some(now)),
                    host: Cell::new(0),
                    is_request: false,
                    #[cfg(feature = "tower")]
                    is_in_flight: false,
                })
            })
    }

    pub(crate) fn recorder(&self) -> &Arc<Recorder> {
        self.relay.observer()
    }

    /// Runs `poll` with our waker. That must be inside the span, and call its second argument, before
    /// it polls the future.
    #[inline(always)]
    pub(crate) fn poll<T>(
        &mut self,
        host: &Waker,
        poll: impl FnOnce(&mut Context<'_>, &dyn Fn()) -> T,
    ) -> T {
        let waker = self.relay.lend(host, self.polling.prepare());
        self.polling.during(|is_nested| {
            let has_entered = || {
                if self.ready_since.get().is_some() || !self.polling.has_entered.get() {
                    self.catch_up(host, is_nested);
                }
            };
            poll(&mut waker.context(), &has_entered)
        })
    }

    /// For the first poll, and for a span that its middleware had entered before the poll.
    #[inline(never)]
    fn catch_up(&self, host: &Waker, is_nested: bool) {
        self.host.set(host.data().addr());
        let (recorder, tables) = (&**self.recorder(), &self.recorder().tables);
        let spawned_at = self.ready_since.take().filter(|_| !is_nested);
        let Some(span) = recorder.span(self.span) else {
            return;
        };
        ThisThread::with(recorder, |this| {
            let thread = &mut *this.lock();
            let mark = |call: &mut Call| {
                if !std::mem::replace(&mut call.is_timed, true) {
                    tables.awaiting.add(call.row?, call.history.began_with_pair);
                }
                call.has_begun().then(|| call.history.has_gaps())
            };
            let has_gaps = span
                .call(&mut thread.owner)
                .and_then(|mut it| mark(&mut it));
            match (has_gaps, spawned_at) {
                (Some(true), _) if !self.polling.has_entered.get() => {
                    thread.explain_wait(tables, span);
                }
                (Some(false), Some(since)) if tables.explains => {
                    let since = since.max(tables.epoch()).max(thread.idle_until);
                    // One that is awaited after another was not spawned.
                    let (last_host, ended) = thread.last_task;
                    let follows = last_host == self.host.get() && ended >= since;
                    thread.explain_first_wait(tables, span, (!follows).then_some(since));
                }
                _ => {}
            }
            self.polling
                .note_first_entry(thread.stack.last, thread.exits);
        });
    }

    /// The call ends now, whatever becomes of its span.
    pub(crate) fn end(&mut self, end: End) {
        #[cfg(feature = "tower")]
        self.end_request();
        self.with_call(|thread, span| {
            let now = thread.stack.last;
            thread.last_task = (self.host.get(), now);
            if let Some(mut call) = span.call(&mut thread.owner)
                && call.has_begun()
            {
                call.end_exactly(now, end == End::Dropped, &mut thread.spare_details);
            }
        });
    }

    /// The close of its span takes a while, and whoever awaits the task is woken only then.
    pub(crate) fn note_close(&self) {
        if !self.is_request {
            ThisThread::with(self.recorder(), |mut this| drop(this.lock_now()));
        }
    }

    pub(super) fn with_call(&self, action: impl FnOnce(&mut Thread, Span)) {
        let recorder = &**self.recorder();
        if let Some(span) = recorder.span(self.span) {
            ThisThread::with(recorder, |mut this| {
                this.share_if_foreign(span);
                action(&mut this.lock_now(), span);
            });
        }
    }
}
