//! When a call began and last ran, shared by the threads that enter its span.
//!
//! The lock is one bit of the state. It is held for a few instructions and is released by a plain
//! store, which halves the atomic operations of a general mutex.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
#[cfg(not(all(test, timetree_loom)))]
use std::sync::atomic::{AtomicU32, AtomicU64};

#[cfg(all(test, timetree_loom))]
use loom::sync::atomic::{AtomicU32, AtomicU64};

const LOCKED: u32 = 1;
/// The call has had an entry.
const BEGUN: u32 = 1 << 1;
/// The call has had a second entry, so its latency and its entry times are different samples.
const REPEATED: u32 = 1 << 2;
/// The remaining bits count the threads that are inside the span.
const ONE_THREAD: u32 = 1 << 3;

#[derive(Default)]
pub(super) struct Timing {
    state: AtomicU32,
    /// The span's row. It is settled under the lock, and may be read without.
    pub(super) row: AtomicU32,
    first_entry: AtomicU64,
    last_exit: AtomicU64,
}

/// What an entry is to its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    First,
    Later {
        waited: u64,
        /// The first entry's time. It was held back in case it should be the call's only one.
        held_sample: Option<u64>,
    },
}

/// A call that has had an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Call {
    pub(super) first_entry: u64,
    pub(super) last_exit: u64,
    pub(super) repeated: bool,
}

impl Call {
    #[inline]
    pub(super) fn latency(self) -> u64 {
        self.last_exit.saturating_sub(self.first_entry)
    }
}

impl Timing {
    /// Whether any thread is inside the span.
    #[inline]
    pub(super) fn is_entered(&self) -> bool {
        self.state.load(Acquire) >= ONE_THREAD
    }

    /// Needs the span to be still: closed, or with every timeline locked.
    #[inline]
    pub(super) fn call(&self) -> Option<Call> {
        let state = self.state.load(Acquire);
        (state & BEGUN != 0).then(|| Call {
            first_entry: self.first_entry.load(Relaxed),
            last_exit: self.last_exit.load(Relaxed),
            repeated: state & REPEATED != 0,
        })
    }

    /// Forgets the call, but not which threads are inside. Needs the span to be still.
    #[inline]
    pub(super) fn forget_call(&self) {
        let state = self.state.load(Relaxed);
        self.state.store(state & !(BEGUN | REPEATED), Release);
    }

    /// The call's first entry, if no thread has been inside and `is_ready`, asked under the lock.
    #[inline(always)]
    pub(super) fn enter_first(&self, now: u64, is_ready: impl FnOnce() -> bool) -> Option<()> {
        self.state
            .compare_exchange(0, LOCKED, Acquire, Relaxed)
            .ok()?;
        let mut locked = LockedTiming {
            timing: self,
            state: 0,
        };
        is_ready().then(|| _ = locked.enter(now))
    }

    #[inline(always)]
    pub(super) fn lock(&self) -> LockedTiming<'_> {
        let state = self.try_lock().unwrap_or_else(|| self.wait_for_lock());
        LockedTiming {
            timing: self,
            state,
        }
    }

    #[inline(always)]
    fn try_lock(&self) -> Option<u32> {
        let free = self.state.load(Relaxed) & !LOCKED;
        self.state
            .compare_exchange(free, free | LOCKED, Acquire, Relaxed)
            .ok()
    }

    #[cold]
    fn wait_for_lock(&self) -> u32 {
        let mut attempts = 0;
        loop {
            if let Some(state) = self.try_lock() {
                return state;
            }
            back_off(&mut attempts);
        }
    }
}

#[cold]
#[cfg(not(all(test, timetree_loom)))]
pub(super) fn back_off(attempts: &mut u32) {
    *attempts = attempts.saturating_add(1);
    match attempts {
        ..32 => std::hint::spin_loop(),
        32..64 => std::thread::yield_now(),
        // A holder of lower priority than ours runs again only if we sleep.
        64.. => std::thread::sleep(std::time::Duration::from_micros(50)),
    }
}

#[cfg(all(test, timetree_loom))]
pub(super) fn back_off(_: &mut u32) {
    loom::thread::yield_now();
}

pub(super) struct LockedTiming<'a> {
    timing: &'a Timing,
    state: u32,
}

impl LockedTiming<'_> {
    #[inline(always)]
    pub(super) fn enter(&mut self, now: u64) -> Entry {
        let Timing {
            first_entry,
            last_exit,
            ..
        } = self.timing;
        let before = self.state;
        self.add_thread();
        if before & BEGUN == 0 {
            self.state |= BEGUN;
            first_entry.store(now, Relaxed);
            last_exit.store(now, Relaxed);
            return Entry::First;
        }
        self.state |= REPEATED;
        let (first, last) = (first_entry.load(Relaxed), last_exit.load(Relaxed));
        let was_idle = before < ONE_THREAD;
        if now < first && !was_idle {
            // Two threads raced for the first entry, and the one that read the clock first lost.
            first_entry.store(now, Relaxed);
        }
        Entry::Later {
            waited: if was_idle {
                now.saturating_sub(last)
            } else {
                0
            },
            held_sample: (was_idle && before & REPEATED == 0).then(|| last.saturating_sub(first)),
        }
    }

    /// Returns whether the entry's time is a sample of its own. If not, it is held back.
    #[inline]
    pub(super) fn exit(&mut self, now: u64) -> bool {
        self.remove_thread();
        let last_exit = &self.timing.last_exit;
        last_exit.store(last_exit.load(Relaxed).max(now), Relaxed);
        self.state & REPEATED != 0
    }

    /// For an entry that does not count, during a pause.
    #[inline]
    pub(super) fn add_thread(&mut self) {
        self.state = self.state.wrapping_add(ONE_THREAD);
    }

    #[inline]
    pub(super) fn remove_thread(&mut self) {
        self.state = self.state.wrapping_sub(ONE_THREAD);
    }
}

impl Drop for LockedTiming<'_> {
    #[inline]
    fn drop(&mut self) {
        self.timing.state.store(self.state, Release);
    }
}

#[cfg(all(test, timetree_loom))]
mod loom_tests {
    use loom::{sync::Arc, thread};

    use super::*;

    #[test]
    fn two_threads_make_one_call_and_two_entry_samples() {
        loom::model(|| {
            let timing = Arc::new(Timing::default());
            let run = |timing: &Timing, start: u64, end: u64| {
                let entry = timing.lock().enter(start);
                let own_sample = timing.lock().exit(end);
                let released = matches!(
                    entry,
                    Entry::Later {
                        held_sample: Some(_),
                        ..
                    }
                );
                (
                    u32::from(entry == Entry::First),
                    u32::from(own_sample) + u32::from(released),
                )
            };
            let shared = Arc::clone(&timing);
            let other = thread::spawn(move || run(&shared, 10, 40));
            let (ours, theirs) = (run(&timing, 10, 30), other.join().unwrap());

            assert_eq!((ours.0 + theirs.0, ours.1 + theirs.1), (1, 2));
            assert!(!timing.is_entered());
            assert_eq!(timing.call().unwrap().latency(), 30);
        });
    }

    #[test]
    fn whoever_sees_the_span_left_sees_its_last_exit() {
        loom::model(|| {
            let timing = Arc::new(Timing::default());
            timing.lock().enter(10);
            let shared = Arc::clone(&timing);
            let other = thread::spawn(move || shared.lock().exit(25));
            if !timing.is_entered() {
                assert_eq!(timing.call().unwrap().latency(), 15);
            }
            other.join().unwrap();
        });
    }
}
