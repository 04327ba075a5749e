//! A recorder as the calling thread sees it.

use super::{
    local::{self, Local},
    recorder::Recorder,
    span::Span,
    thread::Thread,
};
use crate::sync::Guard;

pub(crate) struct ThisThread<'a> {
    pub(super) recorder: &'a Recorder,
    pub(super) local: &'a mut Local,
}

impl ThisThread<'_> {
    /// Runs `action`, unless this thread is already inside a recorder or this is a forked child.
    #[inline(always)]
    pub(crate) fn with<T>(recorder: &Recorder, action: impl FnOnce(ThisThread) -> T) -> Option<T> {
        local::with_local(
            recorder,
            #[inline(always)]
            move |recorder, local| action(ThisThread { recorder, local }),
        )
    }

    /// For a call of a cold function. Two words are passed in registers, and a reference would not be.
    #[inline]
    pub(crate) fn reborrow(&mut self) -> ThisThread<'_> {
        let (recorder, local) = (self.recorder, &mut *self.local);
        ThisThread { recorder, local }
    }

    /// Takes this thread's lock. With it, the thread can use its own calls and the shared ones.
    #[inline(always)]
    pub(super) fn lock(&self) -> Guard<'_, Thread> {
        self.local.thread.lock()
    }

    /// As [`ThisThread::lock`], and charges the time up to now.
    pub(super) fn lock_now(&mut self) -> Guard<'_, Thread> {
        self.local.lock_now(self.recorder)
    }

    /// Has the span's slot and its ancestors shared if they are another thread's. No lock may be held.
    #[inline]
    pub(super) fn share_if_foreign(&self, span: Span) {
        if let Some(owner) = span.owner()
            && owner != self.local.number
        {
            share(self.recorder, span, owner);
        }
    }
}

#[cold]
#[inline(never)]
fn share(recorder: &Recorder, span: Span, owner: u32) {
    if let Some(thread) = recorder.threads.get(owner) {
        recorder.tables.spans.share(span, &mut thread.lock().owner);
    }
}
