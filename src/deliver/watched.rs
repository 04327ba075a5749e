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
pub(super) struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    /// For a look, or a change that nobody waits for.
    pub(super) fn lock(&self) -> MutexGuard<'_, T> {
        lock(&self.value)
    }

    pub(super) fn change<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    /// Returns the value once it `is_ready`, or as it is when `patience` has run out.
    pub(super) fn wait(
        &self,
        patience: Duration,
        is_ready: impl Fn(&T) -> bool,
    ) -> MutexGuard<'_, T> {
        if !os::HAS_THREADS {
            return self.lock();
        }
        let waited = (self.changed).wait_timeout_while(self.lock(), patience, |it| !is_ready(it));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// A panic under one of our locks is no reason to panic in the program.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
