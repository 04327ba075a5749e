//! One thread's way to a span's row. It locks the shared tree only for a path that it has not met.

use std::ptr;

use rustc_hash::FxHashMap;

use super::{
    RowId, Site,
    labels::{LabelId, LabelIds, LabelValues},
    site,
    tree::SharedTree,
};
use crate::profile::{Labels, RowKey};

/// A parent row and labels in one word, and the address of a site.
type Path = (u64, usize);

const RECENT_BITS: u32 = 8;

/// The calls that a new one begins within.
pub(crate) trait Enclosing {
    fn site_in(&self, row: RowId) -> Option<Site>;
}

/// Where a call is to stand.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) parent: Option<RowId>,
    pub(crate) site: Site,
}

#[derive(Clone, Copy)]
struct Recent {
    path: Path,
    row: RowId,
}

impl Recent {
    /// No site has that address.
    const NONE: Self = Self {
        path: (0, 0),
        row: RowId::FIRST,
    };
}

pub(crate) struct RowCache {
    /// By a hash of the path. A lookup here is a third of one in `rows`.
    recent: Box<[Recent; 1 << RECENT_BITS]>,
    rows: FxHashMap<Path, RowId>,
    /// By the address of a site.
    labels: FxHashMap<usize, LabelIds>,
    values: LabelValues,
    parents: FxHashMap<RowId, Option<RowId>>,
}

impl Default for RowCache {
    fn default() -> Self {
        Self {
            recent: Box::new([Recent::NONE; 1 << RECENT_BITS]),
            rows: FxHashMap::default(),
            labels: FxHashMap::default(),
            values: LabelValues::default(),
            parents: FxHashMap::default(),
        }
    }
}

impl RowCache {
    #[inline(always)]
    pub(crate) fn row(&mut self, tree: &SharedTree, place: Place, stack: &dyn Enclosing) -> RowId {
        self.find(tree, place, stack, LabelId::NONE)
    }

    /// `label` gives the value of the label field at an index.
    #[inline(never)]
    pub(crate) fn labelled_row<'a>(
        &mut self,
        tree: &SharedTree,
        place: Place,
        stack: &dyn Enclosing,
        label: impl Fn(usize) -> Option<&'a str>,
    ) -> RowId {
        let mut id = LabelId::NONE;
        if (self.values).set((0..tree.rules.label_fields.len()).map(label)) {
            let known = self.labels.get(&ptr::from_ref(place.site).addr());
            id = (known.and_then(|known| known.get(&self.values)))
                .unwrap_or_else(|| self.learn_labels(tree, place.site));
        }
        self.find(tree, place, stack, id)
    }

    pub(crate) fn parent_of(&mut self, tree: &SharedTree, row: RowId) -> Option<RowId> {
        *(self.parents.entry(row)).or_insert_with(|| tree.lock().get(row).parent)
    }

    #[inline(always)]
    fn find(
        &mut self,
        tree: &SharedTree,
        place: Place,
        stack: &dyn Enclosing,
        labels: LabelId,
    ) -> RowId {
        let path = path(place, labels);
        let recent = &self.recent[recent_index(path)];
        match recent.path == path {
            true => recent.row,
            false => self.look_up(tree, place, stack, labels),
        }
    }

    #[cold]
    #[inline(never)]
    fn look_up(
        &mut self,
        tree: &SharedTree,
        place: Place,
        stack: &dyn Enclosing,
        labels: LabelId,
    ) -> RowId {
        let path = path(place, labels);
        let row = self.rows.get(&path).copied().unwrap_or_else(|| {
            // Under `(overflow)` there is no end to the paths that lead to the same few rows.
            if self.rows.len() > 2 * tree.rules.max_rows as usize + 10_000 {
                self.rows.clear();
            }
            let row = self.learn_row(tree, place, stack, labels);
            self.rows.insert(path, row);
            row
        });
        self.recent[recent_index(path)] = Recent { path, row };
        row
    }

    #[cold]
    fn learn_labels(&mut self, tree: &SharedTree, site: Site) -> LabelId {
        let mut tree = tree.lock();
        let (id, all) = tree.labels.admit(site.name(), &self.values);
        let known = self.labels.entry(ptr::from_ref(site).addr()).or_default();
        known.learn(all, &self.values, id);
        id
    }

    #[inline(never)]
    fn learn_row(
        &self,
        tree: &SharedTree,
        place: Place,
        stack: &dyn Enclosing,
        labels: LabelId,
    ) -> RowId {
        let (rules, site) = (&tree.rules, place.site);
        let key = RowKey {
            labels: match labels {
                LabelId::NONE => Labels::default(),
                LabelId::OTHERS => Labels::Others,
                _ => self.values.to_labels(&rules.label_fields),
            },
            line: site.line().filter(|_| rules.lines),
            ..site::bare_key(site)
        };
        let mut tree = tree.lock();
        let known_rows = tree.all().len();
        let row = tree.place(place.parent, key, site::location(site));
        if row.index() >= known_rows {
            tree.check_recursion(row, |above| stack.site_in(above).map(site::location));
        }
        for field in site.fields() {
            (tree.field_names.entry(site.name()).or_default()).insert(field.name());
        }
        row
    }
}

#[inline(always)]
fn path(place: Place, labels: LabelId) -> Path {
    let above = u64::from(RowId::to_bits(place.parent)) | u64::from(labels.0) << 32;
    (above, ptr::from_ref(place.site).addr())
}

#[inline(always)]
fn recent_index((above, site): Path) -> usize {
    let hash = (above ^ site as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (hash >> (u64::BITS - RECENT_BITS)) as usize
}
