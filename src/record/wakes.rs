//! Notes when a `timed` future is woken, and by what.

use std::sync::Arc;

use super::{
    clock::WallTime,
    local::{self, LatestLocal, Local},
    recorder::Recorder,
    row::RowId,
    span::SpanHint,
    thread::{Polling, Source, Thread, Wake},
};
use crate::sync::{Observer, WokenBy};

/// An executor wakes whoever awaits a task right after that task's span has closed.
const JOIN_NANOS: u64 = 50_000;
/// On a thread that polls no task, nothing else could do the waking.
const BLOCKING_JOIN_NANOS: u64 = 1_000_000;
/// A wait for sqlx's pool leaves a waker with its queue, with its timeout and with its end.
const WAKERS_OF_ACQUIRE: usize = 3;

/// What a thread is doing as it wakes a task.
#[derive(Clone, Copy)]
enum Doing {
    /// A snapshot holds it, and a wake waits for nothing.
    Unknown,
    Call(RowId),
    Other,
}

impl Observer for Arc<Recorder> {
    type Note = Wake;

    #[inline(always)]
    fn on_wake(&self, how: WokenBy, wakers: usize, pass_on: impl FnOnce(Wake)) {
        let Some(mut latest) = LatestLocal::of(self) else {
            return on_wake_on_any_thread(self, how, wakers, pass_on);
        };
        let (at, doing) = look(self, latest.get(), how);
        drop(latest);
        match doing {
            Doing::Other => pass_on(Wake {
                at,
                source: external(how, wakers),
            }),
            _ => pass_on_with_source(self, (at, doing), how, wakers, pass_on),
        }
    }
}

/// A thread that has not met the recorder is left so, and takes no lock.
#[cold]
#[inline(never)]
fn on_wake_on_any_thread(
    recorder: &Recorder,
    how: WokenBy,
    wakers: usize,
    pass_on: impl FnOnce(Wake),
) {
    let seen = local::if_joined(recorder, |local| match local {
        Some(local) => look(recorder, local, how),
        None => (recorder.clock.time(&mut WallTime::default()), Doing::Other),
    });
    let seen = seen.unwrap_or((u64::MAX, Doing::Unknown));
    pass_on_with_source(recorder, seen, how, wakers, pass_on);
}

/// A call's note is the largest. Made in line, its size would count for every wake.
#[inline(never)]
fn pass_on_with_source(
    recorder: &Recorder,
    (at, doing): (u64, Doing),
    how: WokenBy,
    wakers: usize,
    pass_on: impl FnOnce(Wake),
) {
    let source = match doing {
        Doing::Unknown => Source::Unknown,
        Doing::Other => external(how, wakers),
        Doing::Call(row) => {
            let resets = recorder.tables.resets();
            let held = Polling::with(&recorder.tables, |polling| polling?.held_since(resets));
            Source::Call { row, resets, held }
        }
    };
    pass_on(Wake { at, source });
}

#[inline(always)]
fn external(how: WokenBy, wakers: usize) -> Source {
    Source::External {
        may_be_pool: wakers >= WAKERS_OF_ACQUIRE,
        may_be_join: how == WokenBy::Reference,
    }
}

/// The time, and what the thread is doing.
#[inline(always)]
fn look(recorder: &Recorder, local: &mut Local, how: WokenBy) -> (u64, Doing) {
    // The time is later moved into the wait that the wake has ended, so a step back does no harm.
    let clock = &recorder.clock;
    let now = clock.at(clock.read_unchecked(&mut local.last_reading)).time;
    let doing = local.thread.with_unless_held(
        #[inline(always)]
        |thread| {
            let last_row = thread.last_row.take();
            if let Some(frame) = thread.stack.innermost().filter(|it| !it.runs_executor) {
                return frame.row.map_or(Doing::Unknown, Doing::Call);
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
            task.map_or(Doing::Other, Doing::Call)
        },
    );
    (now, doing.unwrap_or(Doing::Unknown))
}

/// Whether the thread's last span, of that row, has closed and was no request.
fn has_ended_task(recorder: &Recorder, thread: &Thread, row: RowId) -> bool {
    let has_closed = |span: SpanHint| !recorder.tables.spans.is_open(span.id);
    thread.latest_span.is_some_and(has_closed) && !recorder.tables.awaiting.has_middleware_in(row)
}
