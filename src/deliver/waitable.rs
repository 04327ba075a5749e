//! The one way in which our threads share state and wait.
//!
//! It rests on the standard library alone. A thread that waits in `parking_lot` is listed in a
//! global table, which a forked child inherits without the thread, and then crashes on.

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use crate::os;

/// A value whose changes can be waited for.
#[derive(Default)]
pub(super) struct Waitable<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Waitable<T> {
    /// To read the value, or for a change that nobody waits for.
    pub(super) fn lock(&self) -> MutexGuard<'_, T> {
        lock(&self.value)
    }

    pub(super) fn change<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    /// Returns the value once it `is_ready`, or as it is when `timeout` has run out.
    pub(super) fn wait(
        &self,
        timeout: Duration,
        is_ready: impl Fn(&T) -> bool,
    ) -> MutexGuard<'_, T> {
        if !os::HAS_THREADS {
            return self.lock();
        }
        let is_pending = |value: &mut T| !is_ready(value);
        let waited = self
            .changed
            .wait_timeout_while(self.lock(), timeout, is_pending);
        let (value, _) = waited.unwrap_or_else(PoisonError::into_inner);
        value
    }
}

/// A panic under one of our locks is no reason to panic in the program.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
