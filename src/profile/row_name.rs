//! Refers to a row from another row, in a way that outlasts every transform.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use super::RowKey;

/// Names a row in any profile that has its path, so that no transform has to renumber it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RowName {
    pub(crate) key: Arc<RowKey>,
    hash_of_path: u64,
}

impl RowName {
    /// The names of rows of which each has its parent before it.
    pub(crate) fn of_all<'a>(
        rows: impl Iterator<Item = (Option<usize>, &'a Arc<RowKey>)>,
    ) -> Vec<Self> {
        let mut names: Vec<Self> = Vec::new();
        for (parent, key) in rows {
            let mut hasher = DefaultHasher::new();
            (parent.map(|parent| names[parent].hash_of_path), key).hash(&mut hasher);
            names.push(Self {
                key: Arc::clone(key),
                hash_of_path: hasher.finish(),
            });
        }
        names
    }
}

/// Finds the rows that are blamed.
#[derive(Default)]
pub(super) struct RowFinder {
    names: Vec<RowName>,
    by_path: HashMap<u64, usize>,
    by_key: HashMap<Arc<RowKey>, usize>,
}

impl RowFinder {
    pub(super) fn new(names: Vec<RowName>) -> Self {
        let numbered = || names.iter().enumerate().rev();
        Self {
            by_path: numbered().map(|(row, it)| (it.hash_of_path, row)).collect(),
            by_key: numbered().map(|(row, it)| (it.key.clone(), row)).collect(),
            names,
        }
    }

    /// Folding and flattening change a row's path, and leave its key.
    pub(super) fn find(&self, name: &RowName) -> Option<usize> {
        let row = self.by_path.get(&name.hash_of_path);
        row.or_else(|| self.by_key.get(&name.key)).copied()
    }

    pub(super) fn present_name(&self, name: RowName) -> RowName {
        self.find(&name).map_or(name, |row| self.names[row].clone())
    }
}
