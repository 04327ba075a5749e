//! Numbers the distinct labels of each span name, up to the limit.

use std::{collections::HashMap, sync::Arc};

use rustc_hash::FxHashMap;

use crate::profile::{Labels, limit};

/// Bytes that UTF-8 never has.
const ABSENT: u8 = 0xfe;
const END: u8 = 0xff;

/// A span's labels, among those of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LabelId(pub(super) u32);

impl LabelId {
    pub(super) const NONE: Self = Self(0);
    pub(super) const OTHERS: Self = Self(u32::MAX);
}

/// The values of all label fields, in one piece.
#[derive(Default)]
pub(super) struct LabelValues(Vec<u8>);

impl LabelValues {
    /// Returns whether any value is there.
    #[inline]
    pub(super) fn set<'a>(&mut self, values: impl Iterator<Item = Option<&'a str>>) -> bool {
        self.0.clear();
        let mut has_any = false;
        for value in values {
            has_any |= value.is_some();
            self.0
                .extend_from_slice(value.map_or(&[ABSENT], str::as_bytes));
            self.0.push(END);
        }
        has_any
    }

    /// For a single value, which comes in pieces.
    #[inline]
    pub(super) fn set_text(&mut self, pieces: &[&str]) {
        self.0.clear();
        for piece in pieces {
            self.0.extend_from_slice(piece.as_bytes());
        }
    }

    pub(super) fn to_labels(&self, fields: &[Box<str>]) -> Labels {
        let pairs = (fields.iter().zip(self.0.split(|&byte| byte == END)))
            .filter_map(|(field, value)| Some((field.clone(), str::from_utf8(value).ok()?.into())));
        Labels::Values(pairs.collect())
    }
}

/// Those of one span name. The values can come from outside the program, but there are too few for
/// a flood of collisions to matter.
#[derive(Clone, Default)]
pub(super) struct LabelIds(Arc<FxHashMap<Box<[u8]>, LabelId>>);

impl LabelIds {
    /// `None` if the values are new here, and there is room for them.
    #[inline]
    pub(super) fn get(&self, values: &LabelValues) -> Option<LabelId> {
        let known = self.0.get(&*values.0).copied();
        known.or_else(|| self.is_full().then_some(LabelId::OTHERS))
    }

    /// Copies what `all` knows of `values`. With the full set at hand, an endless stream of new
    /// values takes no shared lock.
    pub(super) fn learn(&mut self, all: &Self, values: &LabelValues, id: LabelId) {
        if all.is_full() {
            self.clone_from(all);
        } else {
            self.insert(values, id);
        }
    }

    fn is_full(&self) -> bool {
        self.0.len() >= limit::LABELS_PER_NAME
    }

    fn insert(&mut self, values: &LabelValues, id: LabelId) {
        Arc::make_mut(&mut self.0).insert(values.0.as_slice().into(), id);
    }
}

#[derive(Default)]
pub(super) struct LabelBook {
    by_name: HashMap<Box<str>, LabelIds>,
}

impl LabelBook {
    /// The id of `values`, and all ids of this name.
    pub(super) fn admit(&mut self, name: &str, values: &LabelValues) -> (LabelId, &LabelIds) {
        let ids = self.by_name.entry(name.into()).or_default();
        let id = ids.get(values).unwrap_or_else(|| {
            let id = LabelId(ids.0.len() as u32 + 1);
            ids.insert(values, id);
            id
        });
        (id, ids)
    }
}
