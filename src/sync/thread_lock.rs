//! A lock that one thread takes all the time, and others seldom. It costs one atomic operation.

#![allow(unsafe_code)]

use std::{
    cell::UnsafeCell,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst},
    thread,
    time::Duration,
};

use super::{atomic::AtomicBool, parking};

/// Between the rounds of [`visit_each`].
const PAUSE: Duration = Duration::from_micros(20);

pub(crate) struct ThreadLock<T> {
    is_held: AtomicBool,
    /// A visitor has found it held. Whoever unlocks it then waits until the visitor has had it.
    is_reserved: AtomicBool,
    /// Another thread waits, or is about to. Whoever unlocks it then has more to do.
    is_wanted: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `is_held` lets one thread at a time reach the value, as in any mutex.
unsafe impl<T: Send> Sync for ThreadLock<T> {}

impl<T> ThreadLock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self {
            is_held: AtomicBool::new(false),
            is_reserved: AtomicBool::new(false),
            is_wanted: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    #[inline(always)]
    pub(crate) fn lock(&self) -> Guard<'_, T> {
        match self.try_lock() {
            Some(guard) => guard,
            None => self.wait_for(|| self.try_lock()),
        }
    }

    #[inline]
    pub(crate) fn try_lock(&self) -> Option<Guard<'_, T>> {
        if self
            .is_held
            .compare_exchange(false, true, Acquire, Relaxed)
            .is_err()
        {
            return None;
        }
        Some(Guard {
            lock: self,
            value: PhantomData,
        })
    }

    /// Runs `action` if the lock is free. It waits neither for the lock nor for a visitor afterwards.
    #[inline(always)]
    pub(crate) fn with_unless_held<R>(&self, action: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut guard = self.try_lock()?;
        let result = action(&mut guard);
        std::mem::forget(guard);
        self.is_held.store(false, Release);
        if self.is_wanted.load(Relaxed) {
            parking::wake(self);
        }
        Some(result)
    }

    #[cold]
    #[inline(never)]
    fn wake_and_give_way(&self) {
        self.is_wanted.store(false, SeqCst);
        parking::wake(self);
        if self.is_reserved.load(Relaxed) {
            self.wait_for(|| (!self.is_reserved.load(Relaxed)).then_some(()));
        }
    }

    #[inline]
    fn wait_for<R>(&self, attempt: impl Fn() -> Option<R>) -> R {
        parking::wait_for(self, || {
            self.is_wanted.store(true, SeqCst);
            attempt()
        })
    }
}

/// Calls `visit` on each item with its lock held. Only one thread may be doing so at a time.
///
/// A thread that loses its core inside a callback keeps its lock for long, and is as likely to do so
/// again. So the free locks go first, and the others are reserved meanwhile.
pub(crate) fn visit_each<'a, T, Item>(
    items: Vec<(&'a ThreadLock<T>, Item)>,
    mut visit: impl FnMut(Guard<'a, T>, &Item),
) {
    let mut unvisited = Unvisited(items);
    loop {
        unvisited.0.retain(|(lock, item)| {
            let guard = lock.try_lock();
            lock.is_reserved.store(guard.is_none(), Relaxed);
            let Some(guard) = guard else {
                lock.is_wanted.store(true, SeqCst);
                return true;
            };
            visit(guard, item);
            false
        });
        if unvisited.0.is_empty() {
            return;
        }
        thread::sleep(PAUSE);
    }
}

/// Gives up their reservations if a visit panics.
struct Unvisited<'a, T, Item>(Vec<(&'a ThreadLock<T>, Item)>);

impl<T, Item> Drop for Unvisited<'_, T, Item> {
    fn drop(&mut self) {
        for (lock, _) in &self.0 {
            lock.is_reserved.store(false, Relaxed);
            parking::wake(*lock);
        }
    }
}

pub(crate) struct Guard<'a, T> {
    lock: &'a ThreadLock<T>,
    value: PhantomData<&'a mut T>,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: a guard exists only while its thread has set `is_held`.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: a guard exists only while its thread has set `is_held`, and is borrowed mutably.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lock.is_held.store(false, Release);
        if self.lock.is_wanted.load(Relaxed) {
            self.lock.wake_and_give_way();
        }
    }
}

#[cfg(all(test, timetree_loom))]
mod loom_tests {
    use loom::{cell::Cell, sync::Arc, thread};

    use super::*;

    /// loom's `Cell` fails the test if two accesses are not ordered.
    #[test]
    fn two_holders_never_overlap() {
        loom::model(|| {
            let count = Arc::new(ThreadLock::new(Cell::new(0)));
            let increment = |cell: &Cell<u32>| cell.set(cell.get() + 1);
            let shared = Arc::clone(&count);
            let other = thread::spawn(move || increment(&shared.lock()));
            increment(&count.lock());
            other.join().unwrap();
            assert_eq!(count.lock().get(), 2);
        });
    }

    /// A snapshot holds the lock until the wake has returned.
    #[test]
    fn a_wake_does_not_wait_for_the_holder() {
        loom::model(|| {
            let count = Arc::new(ThreadLock::new(Cell::new(0)));
            let shared = Arc::clone(&count);
            let waking = thread::spawn(move || shared.with_unless_held(|it| it.set(1)));
            let held = count.lock();
            let has_run = waking.join().unwrap().is_some();
            assert_eq!(held.get(), u32::from(has_run));
        });
    }
}
