//! Keeps the page small: whatever repeats is written once and referred to by its index.

use std::{collections::HashMap, hash::Hash};

use serde::{Serialize, Serializer};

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

/// A string of JSON, for what can be most of the file: the page parses only the ones that it shows.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Deferred(Box<str>);

impl Deferred {
    pub(super) fn of(item: &impl Serialize) -> Self {
        let json = serde_json::to_string(item).expect("it holds only lists, numbers and texts");
        Self(json.as_str().into())
    }
}
