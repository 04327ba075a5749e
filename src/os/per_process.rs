//! A static that a forked child does not inherit.

use std::{
    marker::PhantomData,
    ptr,
    sync::atomic::{AtomicPtr, Ordering},
};

/// Made on first use in each process. The parent's value may be locked, or half changed, by a
/// thread that the child does not have; so may a `OnceLock`.
pub(crate) struct PerProcess<T> {
    /// Null, or leaked for good.
    current: AtomicPtr<(Process, T)>,
    make: fn() -> T,
    shares: PhantomData<T>,
}

/// An id can repeat in a new namespace, and a raw `clone` is not counted as a fork.
type Process = (Option<u32>, u32);

impl<T: Send + Sync> PerProcess<T> {
    pub(crate) const fn new(make: fn() -> T) -> Self {
        Self {
            current: AtomicPtr::new(ptr::null_mut()),
            make,
            shares: PhantomData,
        }
    }

    pub(crate) fn get(&'static self) -> &'static T {
        super::watch_forks();
        let this_process = (super::pid(), super::forks());
        loop {
            let current = self.current.load(Ordering::Acquire);
            // SAFETY: a pointer that was stored comes from a box, and is never freed or written to.
            if let Some((_, value)) = unsafe { current.as_ref() }.filter(|it| it.0 == this_process)
            {
                return value;
            }
            let new = Box::into_raw(Box::new((this_process, (self.make)())));
            let stored =
                (self.current).compare_exchange(current, new, Ordering::Release, Ordering::Relaxed);
            if stored.is_err() {
                // SAFETY: it comes from the box above, and no other thread has seen it.
                drop(unsafe { Box::from_raw(new) });
            }
        }
    }
}
