//! A future under `timed`, as the recorder sees it: it knows its wakes, and where it ends.
//!
//! The waker of `sync/relay.rs` passes each wake on, and this notes when and in which row that was. At
//! the next enter, `thread/resuming.rs` splits the gap by cause.

use std::{
    cell::Cell,
    num::NonZeroU64,
    sync::Arc,
    task::{Context, Waker},
};

use super::{
    clock::WallTime,
    local::{self, Local},
    recorder::Recorder,
    row::{RowId, Site},
    span::{Call, Span, SpanHint, SpanId},
    this_thread::ThisThread,
    thread::{Polling, Source, Thread, Wake},
};
use crate::{
    allocator::Uncounted,
    sync::{Observer, Relay, WokenBy},
};

/// An executor wakes whoever awaits a task right after that task's span has closed.
const JOIN_NANOS: u64 = 50_000;
/// On a thread that polls no task, nothing else could do the waking.
const BLOCKING_JOIN_NANOS: u64 = 1_000_000;
/// A wait for sqlx's pool leaves a waker with its queue, with its timeout and with its end.
const WAKERS_OF_ACQUIRE: usize = 3;

pub(crate) struct Task {
    relay: Relay<Arc<Recorder>>,
    polling: Polling,
    pub(super) span: SpanId,
    /// Until its first poll: since when it has been ready.
    ready_since: Cell<Option<u64>>,
    /// The data of the executor's waker, at the last poll.
    host: usize,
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
                    host: 0,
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
        self.host = host.data().addr();
        let waker = self.relay.lend(host, self.polling.prepare());
        self.polling.during(|is_nested| {
            let has_entered = || {
                if self.ready_since.get().is_some() || !self.polling.has_entered.get() {
                    self.catch_up(is_nested);
                }
            };
            poll(&mut waker.context(), &has_entered)
        })
    }

    /// For the first poll, and for a span that its middleware had entered before the poll.
    #[inline(never)]
    fn catch_up(&self, is_nested: bool) {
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
                call.has_begun.then(|| call.history.has_gaps())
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
                    let follows = last_host == self.host && ended >= since;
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
            thread.last_task = (self.host, now);
            if let Some(mut call) = span.call(&mut thread.owner)
                && call.has_begun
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

impl Observer for Arc<Recorder> {
    type Note = Wake;

    #[inline(always)]
    fn note(&self, how: WokenBy, wakers: usize) -> Wake {
        let (recorder, clock) = (&**self, &self.clock);
        let noted = local::if_joined(
            recorder,
            #[inline(always)]
            move |local| match local {
                Some(local) => {
                    let at = clock.time(&mut local.last_reading);
                    (at, find_waking_call(recorder, local, at, how))
                }
                None => (clock.time(&mut WallTime::default()), Waking::Other),
            },
        );
        let (at, waking) = noted.unwrap_or((u64::MAX, Waking::Unknown));
        let source = match waking {
            Waking::Unknown => Source::Unknown,
            Waking::Other => Source::External {
                may_be_pool: wakers >= WAKERS_OF_ACQUIRE,
                may_be_join: how == WokenBy::Reference,
            },
            Waking::Call(row) => {
                let resets = self.tables.resets();
                let held = Polling::with(&self.tables, |polling| polling?.held_since(resets));
                Source::Call { row, resets, held }
            }
        };
        Wake { at, source }
    }
}

/// What a thread is doing as it wakes a task.
#[derive(Clone, Copy)]
enum Waking {
    /// A snapshot holds it, and a wake waits for nothing.
    Unknown,
    Call(RowId),
    Other,
}

#[inline(always)]
fn find_waking_call(recorder: &Recorder, local: &Local, now: u64, how: WokenBy) -> Waking {
    let waking = local.thread.with_unless_held(
        #[inline(always)]
        |thread| {
            let last_row = thread.last_row.take();
            if let Some(frame) = thread.stack.innermost().filter(|it| !it.runs_executor) {
                return frame.row.map_or(Waking::Unknown, Waking::Call);
            }
            // tokio's timers and sockets wake by value, and its `JoinHandle` by reference.
            let limit = if thread.stalls.has_polled {
                JOIN_NANOS
            } else {
                BLOCKING_JOIN_NANOS
            };
            let may_be_join =
                how == WokenBy::Reference && now.saturating_sub(thread.stack.last) <= limit;
            let task = last_row.filter(|&row| may_be_join && has_ended_task(recorder, local, row));
            task.map_or(Waking::Other, Waking::Call)
        },
    );
    waking.unwrap_or(Waking::Unknown)
}

/// Whether the thread's last span, of that row, has closed and was no request.
fn has_ended_task(recorder: &Recorder, local: &Local, row: RowId) -> bool {
    let has_closed = |span: SpanHint| !recorder.tables.spans.is_open(span.id);
    local.latest_span.is_some_and(has_closed) && !recorder.tables.awaiting.has_middleware_in(row)
}
