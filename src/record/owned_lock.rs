//! A lock that one thread takes all the time, and others seldom.
//!
//! The owner pays one atomic operation, where a mutex that parks needs two: it must look for
//! sleepers as it unlocks. Here only visitors can make anyone wait long, so only they hold such a
//! mutex, and the owner parks on that.

#![allow(unsafe_code)]

#[cfg(not(all(test, timetree_loom)))]
use std::sync::atomic::AtomicBool;
use std::{
    cell::UnsafeCell,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    sync::atomic::Ordering::{Acquire, Relaxed, Release},
};

#[cfg(all(test, timetree_loom))]
use loom::sync::{Mutex, MutexGuard, atomic::AtomicBool};
#[cfg(not(all(test, timetree_loom)))]
use parking_lot::{Mutex, MutexGuard};

use super::timing::back_off;

#[cfg(not(all(test, timetree_loom)))]
type Turn<'a> = MutexGuard<'a, ()>;
#[cfg(all(test, timetree_loom))]
type Turn<'a> = std::sync::LockResult<MutexGuard<'a, ()>>;

pub(super) struct OwnedLock<T> {
    /// This alone gives the exclusion, so it does not matter for soundness who locks which way.
    is_held: AtomicBool,
    visit: Mutex<()>,
    value: UnsafeCell<T>,
}

// SAFETY: `is_held` lets one thread at a time reach the value, as in any mutex.
unsafe impl<T: Send> Sync for OwnedLock<T> {}

impl<T> OwnedLock<T> {
    pub(super) fn new(value: T) -> Self {
        Self {
            is_held: AtomicBool::new(false),
            visit: Mutex::new(()),
            value: UnsafeCell::new(value),
        }
    }

    /// For the owner, which must not hold it long.
    #[inline(always)]
    pub(super) fn lock(&self) -> Guard<'_, T> {
        if !self.try_acquire() {
            self.wait_for_visitor();
        }
        Guard {
            lock: self,
            value: PhantomData,
        }
    }

    pub(super) fn visit(&self) -> Visit<'_, T> {
        let turn = self.visit.lock();
        self.acquire();
        let guard = Guard {
            lock: self,
            value: PhantomData,
        };
        Visit { guard, _turn: turn }
    }

    #[cold]
    fn wait_for_visitor(&self) {
        let _turn = self.visit.lock();
        self.acquire();
    }

    #[inline(always)]
    fn try_acquire(&self) -> bool {
        self.is_held
            .compare_exchange(false, true, Acquire, Relaxed)
            .is_ok()
    }

    fn acquire(&self) {
        let mut attempts = 0;
        while !self.try_acquire() {
            back_off(&mut attempts);
        }
    }
}

pub(super) struct Guard<'a, T> {
    lock: &'a OwnedLock<T>,
    value: PhantomData<&'a mut T>,
}

pub(super) struct Visit<'a, T> {
    /// Released first, so that the owner finds the lock free when it wakes.
    guard: Guard<'a, T>,
    _turn: Turn<'a>,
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

impl<T> Deref for Visit<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for Visit<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

#[cfg(all(test, timetree_loom))]
mod loom_tests {
    use loom::{cell::Cell, sync::Arc, thread};

    use super::*;

    /// loom's `Cell` fails the test if two accesses are not ordered.
    #[test]
    fn the_owner_and_a_visitor_never_overlap() {
        loom::model(|| {
            let count = Arc::new(OwnedLock::new(Cell::new(0)));
            let increment = |cell: &Cell<u32>| cell.set(cell.get() + 1);
            let shared = Arc::clone(&count);
            let visitor = thread::spawn(move || increment(&shared.visit()));
            increment(&count.lock());
            visitor.join().unwrap();
            assert_eq!(count.lock().get(), 2);
        });
    }
}
