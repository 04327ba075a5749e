//! Keeps the page small: whatever repeats is written once and referred to by its index.

use std::{collections::HashMap, hash::Hash};

use serde::{Serialize, Serializer, ser::Error};

/// An index into a [`Pool`].
pub(crate) type Id = usize;

/// The pool of all texts.
pub(crate) type Texts = Pool<String>;

/// Serializes as an array of its distinct items.
pub(crate) struct Pool<T>(HashMap<T, Id>);

impl<T: Hash + Eq> Pool<T> {
    pub(crate) fn add(&mut self, item: impl Into<T>) -> Id {
        let next = self.0.len();
        *self.0.entry(item.into()).or_insert(next)
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Serialize> Serialize for Pool<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items: Vec<(&T, &Id)> = self.0.iter().collect();
        items.sort_unstable_by_key(|&(_, id)| id);
        serializer.collect_seq(items.into_iter().map(|(item, _)| item))
    }
}

/// Serializes as a string of JSON, for what can be most of the file: the page parses only the ones
/// that it shows.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Deferred<T>(pub(super) T);

impl<T: Serialize> Serialize for Deferred<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(&self.0).map_err(S::Error::custom)?)
    }
}
