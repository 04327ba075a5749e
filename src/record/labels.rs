//! Numbers the distinct labels of each span name, up to the limit.

use std::{collections::HashMap, sync::Arc};

use rustc_hash::FxHashMap;

use super::{Recorder, annex::Value};
use crate::profile::{Labels, limit};

/// A span's labels, among those of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LabelId(pub(super) u32);

impl LabelId {
    pub(super) const NONE: Self = Self(0);
    pub(super) const OTHERS: Self = Self(u32::MAX);

    pub(super) fn labels(self, fields: &[Box<str>], values: &[Value]) -> Labels {
        if self == Self::OTHERS {
            return Labels::Others;
        }
        let pairs = (fields.iter().zip(values))
            .filter_map(|(field, value)| Some((field.clone(), value.get()?.into())));
        Labels::Values(pairs.collect())
    }
}

/// The values can come from outside the program, but there are too few for a flood to matter.
type LabelIds = FxHashMap<Box<[Value]>, LabelId>;

#[derive(Default)]
pub(super) struct LabelBook {
    by_name: HashMap<Box<str>, Arc<LabelIds>>,
}

impl LabelBook {
    /// The id of `values`, and all ids of this name.
    pub(super) fn admit(&mut self, name: &str, values: &[Value]) -> (LabelId, &Arc<LabelIds>) {
        let ids = self.by_name.entry(name.into()).or_default();
        let id = match ids.get(values) {
            Some(&id) => id,
            None if ids.len() >= limit::LABELS_PER_NAME => LabelId::OTHERS,
            None => {
                let id = LabelId(ids.len() as u32 + 1);
                Arc::make_mut(ids).insert(values.into(), id);
                id
            }
        };
        (id, ids)
    }
}

/// One thread's copy of the ids that it has met.
#[derive(Default)]
pub(super) struct LabelCache {
    by_name: FxHashMap<&'static str, Arc<LabelIds>>,
}

impl LabelCache {
    pub(super) fn id(
        &mut self,
        recorder: &Recorder,
        name: &'static str,
        values: &[Value],
    ) -> LabelId {
        if values.iter().all(|value| value.get().is_none()) {
            return LabelId::NONE;
        }
        let known = self.by_name.entry(name).or_default();
        if let Some(&id) = known.get(values) {
            return id;
        }
        // With the full set at hand, an endless stream of new values takes no shared lock.
        if known.len() >= limit::LABELS_PER_NAME {
            return LabelId::OTHERS;
        }
        let mut rows = recorder.rows.lock();
        let (id, all) = rows.labels.admit(name, values);
        if all.len() >= limit::LABELS_PER_NAME {
            *known = Arc::clone(all);
        } else {
            Arc::make_mut(known).insert(values.into(), id);
        }
        id
    }
}
