//! A future under `timed`, as the recorder sees it: it knows its wakes, and where it ends.
//!
//! The waker of `sync/relay.rs` passes each wake on, and this notes when and in which row that was. At
//! the next enter, `thread/resuming.rs` splits the gap by cause.

use std::{
    num::NonZeroU64,
    sync::Arc,
    task::{Context, Waker},
};

use super::{
    clock::WallTime,
    local::{self, Local},
    recorder::Recorder,
    row::{RowId, Site},
    span::{Blame, Call, Span, SpanHint, SpanId},
    this_thread::ThisThread,
    thread::{Polling, Thread, Wake},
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
    ready_since: Option<u64>,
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
                    ..Wake::unknown(recorder.tables.resets())
                };
                Some(Self {
                    relay: Relay::new(Arc::clone(recorder), Some(wake)),
                    polling: Polling::new(&recorder.tables),
                    span: span.id,
                    ready_since: Some(now),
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
    #[inline]
    pub(crate) fn poll<T>(
        &mut self,
        host: &Waker,
        poll: impl FnOnce(&mut Context<'_>, &dyn Fn()) -> T,
    ) -> T {
        let (recorder, id) = (&**self.relay.observer(), self.span);
        let ready_since = self.ready_since.take();
        self.host = host.data().addr();
        let may_be_spawned = ready_since.filter(|_| !Polling::is_under_way());
        self.relay.poll(host, |context, wake| {
            self.polling.during(wake, |polling| {
                let has_entered = || {
                    if ready_since.is_some() || !polling.has_entered.get() {
                        catch_up(recorder, id, polling, may_be_spawned, host);
                    }
                };
                poll(context, &has_entered)
            })
        })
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

/// For the first poll, and for a span that its middleware had entered before the poll.
#[inline(never)]
fn catch_up(
    recorder: &Recorder,
    id: SpanId,
    polling: &Polling,
    ready_since: Option<u64>,
    host: &Waker,
) {
    let (Some(span), tables) = (recorder.span(id), &recorder.tables) else {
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
        match (has_gaps, ready_since) {
            (Some(true), _) if !polling.has_entered.get() => thread.explain_wait(tables, span),
            (Some(false), Some(since)) if tables.explains => {
                let since = since.max(tables.epoch()).max(thread.idle_until);
                // One that is awaited after another was not spawned.
                let (last_host, ended) = thread.last_task;
                let follows = last_host == host.data().addr() && ended >= since;
                thread.explain_first_wait(tables, span, if follows { u64::MAX } else { since });
            }
            _ => {}
        }
        polling.note_first_entry(thread.stack.last, thread.exits);
    });
}

impl Observer for Arc<Recorder> {
    type Note = Wake;

    #[inline(always)]
    fn note(&self, how: WokenBy, wakers: usize) -> Wake {
        let (recorder, clock) = (&**self, &self.clock);
        let mut wake = Wake::unknown(recorder.tables.resets());
        wake.may_be_of_pool = wakers >= WAKERS_OF_ACQUIRE;
        let noted = local::if_joined(
            recorder,
            #[inline(always)]
            move |local| match local {
                Some(local) => {
                    let now = clock.time(&mut local.last_reading);
                    (now, blame_waker(recorder, local, now, how))
                }
                None => (clock.time(&mut WallTime::default()), Some(Blame::EXTERNAL)),
            },
        );
        if let Some((now, blame)) = noted {
            (wake.at, wake.blame) = (now, blame);
            if blame.is_some_and(|it| it.by.is_some()) {
                wake.held = Polling::with(&self.tables, |polling| polling?.held_since(wake.resets));
            }
        }
        wake
    }
}

/// `None` while a snapshot holds this thread: a wake waits for nothing.
#[inline(always)]
fn blame_waker(recorder: &Recorder, local: &Local, now: u64, how: WokenBy) -> Option<Blame> {
    local.thread.with_unless_held(
        #[inline(always)]
        |thread| {
            let last_row = thread.last_row.take();
            if !thread.stack.frames.is_empty()
                && let Some(frame) = thread.stack.innermost().filter(|it| !it.runs_executor)
            {
                return frame.row.map(Blame::woken);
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
            Some(task.map_or(Blame::EXTERNAL, Blame::woken))
        },
    )?
}

/// Whether the thread's last span, of that row, has closed and was no request.
fn has_ended_task(recorder: &Recorder, local: &Local, row: RowId) -> bool {
    let has_closed = |span: SpanHint| !recorder.tables.spans.is_open(span.id);
    local.latest_span.is_some_and(has_closed) && !recorder.tables.awaiting.has_middleware_in(row)
}
