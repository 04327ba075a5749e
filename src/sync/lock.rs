//! A lock that one thread takes all the time, and others seldom.
//!
//! It costs one atomic operation. A mutex needs a second to look for sleepers as it unlocks.

#![allow(unsafe_code)]

use std::{
    cell::UnsafeCell,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    sync::atomic::Ordering::{Acquire, Relaxed, Release},
};

use super::atomic::AtomicBool;

/// How often a waiter tries before it sleeps.
#[cfg(not(all(test, timetree_loom)))]
const SPINS: u32 = 64;

/// The alignment keeps two threads' locks off one cache line.
#[repr(C, align(128))]
pub(crate) struct SpinLock<T> {
    is_held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `is_held` lets one thread at a time reach the value, as in any mutex.
unsafe impl<T: Send> Sync for SpinLock<T> {}

impl<T> SpinLock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self {
            is_held: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    #[inline(always)]
    pub(crate) fn lock(&self) -> Guard<'_, T> {
        self.try_lock().unwrap_or_else(|| self.wait())
    }

    #[inline(always)]
    pub(crate) fn try_lock(&self) -> Option<Guard<'_, T>> {
        (self.is_held.compare_exchange(false, true, Acquire, Relaxed)).ok()?;
        Some(Guard {
            lock: self,
            value: PhantomData,
        })
    }

    #[cold]
    #[inline(never)]
    fn wait(&self) -> Guard<'_, T> {
        let mut attempts = 0;
        loop {
            back_off(&mut attempts);
            if let Some(guard) = self.try_lock() {
                return guard;
            }
        }
    }
}

pub(crate) struct Guard<'a, T> {
    lock: &'a SpinLock<T>,
    value: PhantomData<&'a mut T>,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: a guard exists only while its thread has set `is_held`.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: a guard exists only while its thread has set `is_held`, and is borrowed mutably.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lock.is_held.store(false, Release);
    }
}

/// Waits a little longer at each attempt.
#[cold]
#[cfg(not(all(test, timetree_loom)))]
pub(crate) fn back_off(attempts: &mut u32) {
    *attempts = attempts.saturating_add(1);
    match attempts {
        ..SPINS => std::hint::spin_loop(),
        // A holder of lower priority than ours runs again only if we sleep. A yield would put us
        // behind every busy thread.
        SPINS.. => std::thread::sleep(std::time::Duration::from_micros(20)),
    }
}

#[cfg(all(test, timetree_loom))]
pub(crate) fn back_off(_: &mut u32) {
    loom::thread::yield_now();
}

#[cfg(all(test, timetree_loom))]
mod loom_tests {
    use loom::{cell::Cell, sync::Arc, thread};

    use super::*;

    /// loom's `Cell` fails the test if two accesses are not ordered.
    #[test]
    fn two_holders_never_overlap() {
        loom::model(|| {
            let count = Arc::new(SpinLock::new(Cell::new(0)));
            let increment = |cell: &Cell<u32>| cell.set(cell.get() + 1);
            let shared = Arc::clone(&count);
            let other = thread::spawn(move || increment(&shared.lock()));
            increment(&count.lock());
            other.join().unwrap();
            assert_eq!(count.lock().get(), 2);
        });
    }
}
