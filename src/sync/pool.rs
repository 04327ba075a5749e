//! Things to use again. Each thread keeps a few at hand, and trades them in batches.

use parking_lot::Mutex;

use super::lock;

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

    #[inline(always)]
    pub(crate) fn take(&self, at_hand: &mut Vec<T>) -> Option<T> {
        at_hand.pop().or_else(|| self.refill(at_hand))
    }

    #[inline(always)]
    pub(crate) fn give(&self, at_hand: &mut Vec<T>, thing: T) {
        at_hand.push(thing);
        // A thread that ends what others begin must not hoard.
        if at_hand.len() > 4 * BATCH {
            self.take_back(at_hand, 2 * BATCH);
        }
    }

    /// Takes all but `left` of the things at hand.
    #[cold]
    pub(crate) fn take_back(&self, at_hand: &mut Vec<T>, left: usize) {
        let mut spare = lock(&self.spare);
        let room = self.most - spare.len();
        spare.extend(at_hand.drain(left..).take(room));
    }

    #[cold]
    fn refill(&self, at_hand: &mut Vec<T>) -> Option<T> {
        let mut spare = lock(&self.spare);
        let left = spare.len().saturating_sub(BATCH);
        at_hand.extend(spare.drain(left..));
        at_hand.pop()
    }
}
