use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One of a few values, which any thread can read or change without a lock.
pub(crate) struct AtomicChoice<T: 'static> {
    all: &'static [T],
    index: AtomicUsize,
}

impl<T: Copy + PartialEq> AtomicChoice<T> {
    pub(crate) fn new(all: &'static [T], value: T) -> Self {
        let index = AtomicUsize::new(0);
        let choice = Self { all, index };
        choice.set(value);
        choice
    }

    #[inline]
    pub(crate) fn get(&self) -> T {
        self.all[self.index.load(Relaxed)]
    }

    /// A value that is not among the choices changes nothing.
    pub(crate) fn set(&self, value: T) {
        if let Some(index) = self.all.iter().position(|&choice| choice == value) {
            self.index.store(index, Relaxed);
        }
    }
}
