//! Bounds what all open calls together spend on remembering their children.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

const BYTES: usize = 32_000_000;

/// One buffer's part of the allowance. The default belongs to none, and is never refused.
#[derive(Default)]
pub(super) struct Allowance {
    bytes: usize,
    spent_by_all: Option<Arc<AtomicUsize>>,
}

impl Allowance {
    pub(super) fn new() -> Self {
        let spent_by_all = Some(Arc::default());
        Self {
            bytes: 0,
            spent_by_all,
        }
    }

    /// Another part of the same allowance.
    pub(super) fn sibling(&self) -> Self {
        let spent_by_all = self.spent_by_all.clone();
        Self {
            bytes: 0,
            spent_by_all,
        }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.spent() >= BYTES
    }

    /// Whether buffers that are not in use should be given up.
    #[inline]
    pub(super) fn is_short(&self) -> bool {
        self.bytes > 0 && self.spent() >= BYTES / 2
    }

    pub(super) fn set(&mut self, bytes: usize) {
        let more = bytes.wrapping_sub(std::mem::replace(&mut self.bytes, bytes));
        if let Some(spent) = self.spent_by_all.as_ref().filter(|_| more != 0) {
            spent.fetch_add(more, Relaxed);
        }
    }

    #[inline]
    fn spent(&self) -> usize {
        (self.spent_by_all.as_ref()).map_or(0, |spent| spent.load(Relaxed))
    }
}

/// A snapshot's copy is soon gone, and must not take from the recording.
impl Clone for Allowance {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        self.set(0);
    }
}
