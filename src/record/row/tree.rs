//! The tree of rows that all threads share, and its limits.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    hash::BuildHasher,
    sync::Arc,
};

use rustc_hash::FxBuildHasher;

use super::{
    RowId,
    labels::{LabelBook, LabelValues},
};
use crate::{
    profile::{Labels, Limits, Location, Outcome, ROUTE_LABEL, RowKey, RowKind, limit},
    sync::{Mutex, MutexGuard},
};

/// What tells rows apart, and how many there may be.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowRules {
    /// The fields that split rows, in the order of their labels.
    pub(crate) label_fields: Vec<Box<str>>,
    pub(crate) lines: bool,
    pub(crate) max_rows: u32,
}

pub(crate) struct SharedTree {
    pub(crate) rules: RowRules,
    tree: Mutex<RowTree>,
}

impl SharedTree {
    pub(crate) fn new(rules: RowRules) -> Self {
        let tree = Mutex::new(RowTree::new(rules.max_rows));
        Self { rules, tree }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, RowTree> {
        self.tree.lock()
    }
}

#[derive(Clone)]
pub(crate) struct RowInfo {
    pub(crate) key: Arc<RowKey>,
    pub(crate) parent: Option<RowId>,
    pub(crate) location: Option<Location>,
    /// A row above has its key and location, but for another callsite than the one that called it.
    pub(crate) only_looks_recursive: bool,
    key_hash: u64,
    /// The outermost row whose callsite and key come again on the path to here.
    cycle_start: Option<RowId>,
    depth: usize,
}

pub(crate) struct RowTree {
    rows: Vec<RowInfo>,
    children: HashMap<(Option<RowId>, Arc<RowKey>), RowId>,
    pub(super) labels: LabelBook,
    pub(crate) limits_hit: Limits,
    /// By span name.
    pub(crate) field_names: BTreeMap<&'static str, BTreeSet<&'static str>>,
    outcomes: HashMap<RowId, Vec<Outcome>>,
    max_rows: u32,
    ordinary_rows: u32,
    recursive_rows: u32,
    overflow_names: HashSet<Arc<RowKey>>,
    overflow_rows: u32,
}

impl RowTree {
    pub(crate) fn new(max_rows: u32) -> Self {
        Self {
            rows: Vec::new(),
            children: HashMap::new(),
            labels: LabelBook::default(),
            limits_hit: Limits::default(),
            field_names: BTreeMap::new(),
            outcomes: HashMap::new(),
            max_rows,
            ordinary_rows: 0,
            recursive_rows: 0,
            overflow_names: HashSet::new(),
            overflow_rows: 0,
        }
    }

    pub(crate) fn all(&self) -> &[RowInfo] {
        &self.rows
    }

    pub(crate) fn get(&self, row: RowId) -> &RowInfo {
        &self.rows[row.index()]
    }

    /// The row for a span with this key under `parent`: its own, or one under `(overflow)`.
    pub(crate) fn place(
        &mut self,
        parent: Option<RowId>,
        key: RowKey,
        location: Option<Location>,
    ) -> RowId {
        let key = Arc::new(key);
        let overflowed = parent.filter(|parent| parent.is_overflowed());
        if let Some(overflow) = overflowed.and_then(|parent| self.get(parent).parent) {
            return self.place_in_overflow(overflow, &key, location);
        }
        if let Some(&row) = self.children.get(&(parent, Arc::clone(&key))) {
            return row;
        }
        let cycle_start = self.cycle_start(parent, &key, &location);
        if !self.admit(parent, cycle_start.is_some()) {
            let overflow = self.child(cycle_start, Arc::new(RowKey::overflow()), None);
            return self.place_in_overflow(overflow, &key, location);
        }
        if key.labels == Labels::Others {
            self.limits_hit.labels.insert(key.name.to_string());
        }
        let row = self.child(parent, key, location);
        self.rows[row.index()].cycle_start = cycle_start;
        row
    }

    /// The sibling of `row` that has this route, which is `None` past the limit on labels.
    pub(super) fn place_route(
        &mut self,
        row: RowId,
        route: Option<String>,
        rules: &RowRules,
    ) -> RowId {
        let RowInfo {
            key,
            parent,
            location,
            ..
        } = self.get(row).clone();
        let is_chosen_route = |(field, _): (&str, &str)| {
            [ROUTE_LABEL, "http.route"].contains(&field)
                && rules.label_fields.iter().any(|chosen| **chosen == *field)
        };
        if row.is_overflowed() || key.labels.values().any(is_chosen_route) {
            return row;
        }
        let mut key = key.unrouted();
        match (&mut key.labels, route) {
            (Labels::Values(values), Some(route)) => {
                values.push((ROUTE_LABEL.into(), route.into()))
            }
            (labels, _) => *labels = Labels::Others,
        }
        self.place(parent, key, location)
    }

    /// Callsites of one name share a row, which has the location of just one. `running_in` gives the
    /// location of the call that is running in a row, where that is known.
    pub(super) fn check_recursion(
        &mut self,
        new: RowId,
        running_in: impl Fn(RowId) -> Option<Option<Location>>,
    ) {
        let row = self.get(new);
        let mut lookalikes = std::iter::successors(row.parent, |&above| self.get(above).parent)
            .filter(|&above| self.get(above).location == row.location)
            .peekable();
        let is_another = |above| running_in(above).is_some_and(|at| at != row.location);
        let only_looks_so = lookalikes.peek().is_some() && lookalikes.all(is_another);
        self.rows[new.index()].only_looks_recursive = only_looks_so;
    }

    /// Adds an outcome if the row has room for it, and returns all that the row has.
    pub(crate) fn admit_outcome(&mut self, row: RowId, field: &str, value: &str) -> &[Outcome] {
        let (field, value) = (field.into(), Some(value.into()));
        let (all, outcome) = (
            self.outcomes.entry(row).or_default(),
            Outcome { field, value },
        );
        if all.len() < limit::OUTCOMES_PER_ROW && !all.contains(&outcome) {
            all.push(outcome);
        }
        all
    }

    /// Makes the row at the same path as `row` of `old`, with the labels that it needs.
    pub(crate) fn copy_path(&mut self, old: &Self, row: RowId, fields: &[Box<str>]) -> RowId {
        let upwards = std::iter::successors(old.get(row).parent, |&above| old.get(above).parent);
        let ancestors: Vec<RowId> = upwards.collect();
        let mut parent = None;
        for &above in ancestors.iter().rev() {
            parent = Some(self.copy_row(old, above, parent, fields));
        }
        self.copy_row(old, row, parent, fields)
    }

    fn copy_row(
        &mut self,
        old: &Self,
        row: RowId,
        parent: Option<RowId>,
        fields: &[Box<str>],
    ) -> RowId {
        let RowInfo { key, location, .. } = old.get(row).clone();
        if key.is_overflow() {
            // A span that is still open there keeps the row, and so the footnote that explains it.
            self.limits_hit = Limits {
                labels: std::mem::take(&mut self.limits_hit.labels),
                ..old.limits_hit.clone()
            };
            return self.child(parent, key, None);
        }
        if row.is_overflowed()
            && let Some(overflow) = parent
        {
            return self.place_in_overflow(overflow, &key, location);
        }
        let value_of = |field: &str| key.labels.values().find(|(name, _)| *name == field);
        let mut values = LabelValues::default();
        if values.set(fields.iter().map(|field| Some(value_of(field)?.1))) {
            self.labels.admit(&key.name, &values);
        }
        self.place(parent, RowKey::clone(&key), location)
    }

    fn cycle_start(
        &self,
        parent: Option<RowId>,
        key: &RowKey,
        location: &Option<Location>,
    ) -> Option<RowId> {
        let hash = FxBuildHasher.hash_one(key);
        std::iter::successors(parent, |&above| self.get(above).parent)
            .filter(|&above| self.get(above).key_hash == hash && *self.get(above).key == *key)
            .filter(|&above| self.get(above).location == *location)
            .chain(parent.and_then(|parent| self.get(parent).cycle_start))
            .min_by_key(|&above| self.get(above).depth)
    }

    /// Counts one more ordinary row, or notes the limit that forbids it.
    fn admit(&mut self, parent: Option<RowId>, recursive: bool) -> bool {
        if parent.is_some_and(|parent| self.get(parent).depth + 1 >= limit::DEPTH) {
            self.limits_hit.depth = true;
        } else if self.ordinary_rows >= self.max_rows {
            self.limits_hit.rows = Some(self.max_rows);
        } else if recursive && self.recursive_rows >= self.max_rows / 2 {
            self.limits_hit.recursive_rows = Some(self.max_rows);
        } else {
            self.ordinary_rows += 1;
            self.recursive_rows += u32::from(recursive);
            return true;
        }
        false
    }

    fn place_in_overflow(
        &mut self,
        overflow: RowId,
        key: &RowKey,
        location: Option<Location>,
    ) -> RowId {
        let key = Arc::new(key.bare());
        if let Some(&row) = self.children.get(&(Some(overflow), Arc::clone(&key))) {
            return row;
        }
        // Each recursive row can have an `(overflow)` of its own, so their rows need a bound too.
        let has_room = self.overflow_rows < self.max_rows.max(limit::OVERFLOW_NAMES as u32)
            && (self.overflow_names.len() < limit::OVERFLOW_NAMES
                || self.overflow_names.contains(&key));
        if has_room {
            self.overflow_rows += 1;
            self.overflow_names.insert(Arc::clone(&key));
            self.child(Some(overflow), key, location)
        } else {
            self.limits_hit.overflow_names = true;
            let others = RowKey::new(RowKind::Overflow, "(other spans)", "");
            self.child(Some(overflow), Arc::new(others), None)
        }
    }

    fn child(
        &mut self,
        parent: Option<RowId>,
        key: Arc<RowKey>,
        location: Option<Location>,
    ) -> RowId {
        let above = parent.map(|parent| self.get(parent));
        let is_overflowed = above.is_some_and(|above| above.key.is_overflow());
        let row = RowInfo {
            depth: above.map_or(0, |above| above.depth + 1),
            key_hash: FxBuildHasher.hash_one(&key),
            key: Arc::clone(&key),
            cycle_start: None,
            only_looks_recursive: false,
            parent,
            location,
        };
        *self.children.entry((parent, key)).or_insert_with(|| {
            self.rows.push(row);
            RowId::new(self.rows.len() - 1, is_overflowed)
        })
    }
}
