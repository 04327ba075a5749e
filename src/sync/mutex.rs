//! The lock for what all threads share.

#![allow(unsafe_code)]

use parking_lot::lock_api::{self, GuardNoSend, RawMutex};

use super::parking;

pub(crate) type Mutex<T> = lock_api::Mutex<ForkSafe, T>;
pub(crate) type MutexGuard<'a, T> = lock_api::MutexGuard<'a, ForkSafe, T>;

/// `parking_lot`'s lock, whose waiters sleep in [`parking`] and not in its global table.
pub(crate) struct ForkSafe(parking_lot::RawMutex);

// SAFETY: `lock` returns only after the inner lock's `try_lock` has succeeded.
unsafe impl RawMutex for ForkSafe {
    const INIT: Self = Self(parking_lot::RawMutex::INIT);
    type GuardMarker = GuardNoSend;

    fn lock(&self) {
        if !self.try_lock() {
            parking::wait_for(self, || self.try_lock().then_some(()));
        }
    }

    fn try_lock(&self) -> bool {
        self.0.try_lock()
    }

    unsafe fn unlock(&self) {
        // SAFETY: the caller holds the lock.
        unsafe { self.0.unlock() };
        parking::wake(self);
    }
}

#[cfg(all(test, not(timetree_loom)))]
mod tests {
    use std::thread;

    use super::*;

    /// The holder gives up its core, so that the others run out of spins.
    #[test]
    fn threads_that_sleep_on_it_all_get_their_turn() {
        let count = Mutex::new(0);
        thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| {
                    for _ in 0..200 {
                        let mut count = count.lock();
                        let before = *count;
                        thread::yield_now();
                        *count = before + 1;
                    }
                });
            }
        });
        assert_eq!(count.into_inner(), 16 * 200);
    }
}
