//! Bounds what all open calls together spend on remembering their children.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

const BYTES: usize = 32_000_000;

/// One buffer's account with the budget. The default belongs to no budget, and is never refused.
#[derive(Default)]
pub(super) struct Budget {
    bytes: usize,
    spent_by_all: Option<Arc<AtomicUsize>>,
}

impl Budget {
    pub(super) fn new() -> Self {
        Self {
            bytes: 0,
            spent_by_all: Some(Arc::default()),
        }
    }

    pub(super) fn new_account(&self) -> Self {
        Self {
            bytes: 0,
            spent_by_all: self.spent_by_all.clone(),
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
        let more = bytes.wrapping_sub(mem::replace(&mut self.bytes, bytes));
        if more != 0
            && let Some(spent) = &self.spent_by_all
        {
            spent.fetch_add(more, Relaxed);
        }
    }

    #[inline]
    fn spent(&self) -> usize {
        let spent = self.spent_by_all.as_ref();
        spent.map_or(0, |spent| spent.load(Relaxed))
    }
}

/// A snapshot's copy is soon gone, and must not take from the recording.
impl Clone for Budget {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.set(0);
    }
}
