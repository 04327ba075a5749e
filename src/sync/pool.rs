//! Things to use again. Each thread keeps a few in a list of its own, and trades them in batches.

use super::Mutex;

const BATCH: usize = 32;

pub(crate) struct Pool<T> {
    spare: Mutex<Vec<T>>,
    /// Any beyond this many are dropped.
    most: usize,
}

impl<T> Pool<T> {
    pub(crate) fn new(most: usize) -> Self {
        let spare = Mutex::default();
        Self { spare, most }
    }

    #[inline]
    pub(crate) fn take(&self, local: &mut Vec<T>) -> Option<T> {
        local.pop().or_else(|| self.refill(local))
    }

    #[inline]
    pub(crate) fn give(&self, local: &mut Vec<T>, thing: T) {
        local.push(thing);
        // A thread that ends what others begin would otherwise collect them all.
        if local.len() > 4 * BATCH {
            self.take_back(local, 2 * BATCH);
        }
    }

    /// Takes all but `left` of a thread's things.
    #[cold]
    pub(crate) fn take_back(&self, local: &mut Vec<T>, left: usize) {
        let mut spare = self.spare.lock();
        let room = self.most - spare.len();
        spare.extend(local.drain(left..).take(room));
    }

    #[cold]
    fn refill(&self, local: &mut Vec<T>) -> Option<T> {
        let mut spare = self.spare.lock();
        let left = spare.len().saturating_sub(BATCH);
        local.extend(spare.drain(left..));
        local.pop()
    }
}
