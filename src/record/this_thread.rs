//! A recorder as the calling thread sees it: its own lock, and the spans that it can reach.

use super::{
    recorder::Recorder,
    seat::{self, Seat},
    span::{Bookmark, Span},
    thread::Thread,
};
use crate::sync::Guard;

pub(crate) struct ThisThread<'a> {
    pub(super) recorder: &'a Recorder,
    pub(super) seat: &'a mut Seat,
}

impl ThisThread<'_> {
    /// Runs `action`, unless this thread is already inside a recorder or this is a forked child.
    #[inline(always)]
    pub(crate) fn with<T>(
        recorder: &Recorder,
        action: impl FnOnce(ThisThread) -> Option<T>,
    ) -> Option<T> {
        seat::with_seat(
            recorder,
            #[inline(always)]
            move |recorder, seat| action(ThisThread { recorder, seat }),
        )
    }

    /// The same by value. Two words go to a cold function in registers, and a reference would not.
    #[inline(always)]
    pub(crate) fn by_value(&mut self) -> ThisThread<'_> {
        let (recorder, seat) = (self.recorder, &mut *self.seat);
        ThisThread { recorder, seat }
    }

    /// Takes this thread's lock, with which it can use the spans that it has [reached](Self::reach).
    #[inline(always)]
    pub(super) fn lock(&self) -> Guard<'_, Thread> {
        self.seat.thread.lock()
    }

    /// As [`ThisThread::lock`], and the stack's last event is now.
    pub(super) fn lock_now(&mut self) -> Guard<'_, Thread> {
        self.seat.lock_now(self.recorder)
    }

    /// Reads the clock, and has the thread try `event` at that time unless this is a pause.
    #[inline(always)]
    pub(super) fn try_now(
        &mut self,
        event: impl FnOnce(&mut Thread, u64, &mut Option<Bookmark>) -> bool,
    ) -> bool {
        let clock = &self.recorder.clock;
        let wall_time = clock.read(&mut self.seat.last_reading);
        let mut thread = self.seat.thread.lock();
        match clock.running_at(wall_time) {
            Some(now) => event(&mut thread, now, &mut self.seat.likely_span),
            None => false,
        }
    }

    /// Has the span and its ancestors shared if they are another thread's. Returns whether the span
    /// is open. No lock may be held.
    #[inline(always)]
    pub(super) fn reach(&self, span: Span) -> bool {
        span.belongs_to(self.seat.badge) || share(self.recorder, span, self.seat.number)
    }

    /// As [`ThisThread::reach`], for a slot in which a span is about to open. Returns whether it is
    /// free.
    #[inline(always)]
    pub(super) fn reach_slot(&self, span: Span) -> bool {
        span.is_free_for(self.seat.badge) || {
            share(self.recorder, span, self.seat.number);
            span.occupant().is_none()
        }
    }
}

#[cold]
#[inline(never)]
fn share(recorder: &Recorder, span: Span, asking: u32) -> bool {
    let owner = span.owner().filter(|&owner| owner != asking);
    if let Some(owner) = owner.and_then(|owner| recorder.threads.get(owner)) {
        recorder.tables.spans.share(span, &mut owner.lock().owner);
    }
    span.is_open()
}
