//! Our ids for spans whose own we can't use: the subscriber is no `Registry`, or has a great many open.

use rustc_hash::FxHashMap;
use tracing_core::span::Id;

use crate::{record::SpanId, sync::Mutex};

#[derive(Default)]
pub(super) struct ForeignIds(Mutex<FxHashMap<u64, SpanId>>);

impl ForeignIds {
    /// Returns the span that had this id before, whose close we must have missed.
    #[cold]
    pub(super) fn insert(&self, theirs: &Id, ours: SpanId) -> Option<SpanId> {
        self.0.lock().insert(theirs.into_u64(), ours)
    }

    #[cold]
    pub(super) fn get(&self, theirs: &Id) -> Option<SpanId> {
        self.0.lock().get(&theirs.into_u64()).copied()
    }

    #[cold]
    pub(super) fn remove(&self, theirs: &Id) -> Option<SpanId> {
        self.0.lock().remove(&theirs.into_u64())
    }
}
