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
    local::{self, LatestLocal, Local},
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

impl Observer for Arc<Recorder> {
    type Note = Wake;

    #[inline(always)]
    fn on_wake(&self, how: WokenBy, wakers: usize, pass_on: impl FnOnce(Wake)) {
        let Some(mut latest) = LatestLocal::of(self) else {
            return on_any_thread(self, how, wakers, pass_on);
        };
        let seen = look_from(self, latest.get(), how);
        drop(latest);
        tell(self, seen, how, wakers, pass_on);
    }
}

#[inline(always)]
fn tell(
    recorder: &Recorder,
    (at, waking): (u64, Waking),
    how: WokenBy,
    wakers: usize,
    pass_on: impl FnOnce(Wake),
) {
    if let Waking::Other = waking {
        let source = Source::External {
            may_be_pool: wakers >= WAKERS_OF_ACQUIRE,
            may_be_join: how == WokenBy::Reference,
        };
        return pass_on(Wake { at, source });
    }
    tell_of_call(recorder, at, waking, pass_on)
}

#[inline(never)]
fn tell_of_call(recorder: &Recorder, at: u64, waking: Waking, pass_on: impl FnOnce(Wake)) {
    let source = match waking {
        Waking::Call(row) => {
            let resets = recorder.tables.resets();
            let held = Polling::with(&recorder.tables, |polling| polling?.held_since(resets));
            Source::Call { row, resets, held }
        }
        _ => Source::Unknown,
    };
    pass_on(Wake { at, source })
}

/// What a thread is doing as it wakes a task.
#[derive(Clone, Copy)]
enum Waking {
    /// A snapshot holds it, and a wake waits for nothing.
    Unknown,
    Call(RowId),
    Other,
}

/// A thread that has not met the recorder is left so, and takes no lock.
#[cold]
#[inline(never)]
fn on_any_thread(recorder: &Recorder, how: WokenBy, wakers: usize, pass_on: impl FnOnce(Wake)) {
    let seen = local::if_joined(recorder, |local| match local {
        Some(local) => look_from(recorder, local, how),
        None => (recorder.clock.time(&mut WallTime::default()), Waking::Other),
    });
    tell(
        recorder,
        seen.unwrap_or((u64::MAX, Waking::Unknown)),
        how,
        wakers,
        pass_on,
    );
}

#[inline(always)]
fn look_from(recorder: &Recorder, local: &mut Local, how: WokenBy) -> (u64, Waking) {
    // The time of a wake is later moved into the wait that it has ended, so a step back does no harm.
    let clock = &recorder.clock;
    let now = clock.at(clock.read_unchecked(&mut local.last_reading)).time;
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
            let task = last_row.filter(|&row| may_be_join && has_ended_task(recorder, thread, row));
            task.map_or(Waking::Other, Waking::Call)
        },
    );
    (now, waking.unwrap_or(Waking::Unknown))
}

/// Whether the thread's last span, of that row, has closed and was no request.
fn has_ended_task(recorder: &Recorder, thread: &Thread, row: RowId) -> bool {
    let has_closed = |span: SpanHint| !recorder.tables.spans.is_open(span.id);
    thread.latest_span.is_some_and(has_closed) && !recorder.tables.awaiting.has_middleware_in(row)
}
