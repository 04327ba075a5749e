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

#[derive(Default)]
pub(crate) struct RowCache {
    rows: FxHashMap<Path, RowId>,
    /// By the address of a site.
    labels: FxHashMap<usize, LabelIds>,
    values: LabelValues,
    parents: FxHashMap<RowId, Option<RowId>>,
}

impl RowCache {
    #[inline(always)]
    pub(crate) fn row(&mut self, tree: &SharedTree, parent: Option<RowId>, site: Site) -> RowId {
        self.find(tree, parent, site, LabelId::NONE)
    }

    /// `label` gives the value of the label field at an index.
    #[inline]
    pub(crate) fn labelled_row<'a>(
        &mut self,
        tree: &SharedTree,
        parent: Option<RowId>,
        site: Site,
        label: impl Fn(usize) -> Option<&'a str>,
    ) -> RowId {
        let mut id = LabelId::NONE;
        if (self.values).set((0..tree.rules.label_fields.len()).map(label)) {
            let known = self.labels.get(&ptr::from_ref(site).addr());
            id = (known.and_then(|known| known.get(&self.values)))
                .unwrap_or_else(|| self.learn_labels(tree, site));
        }
        self.find(tree, parent, site, id)
    }

    pub(crate) fn parent_of(&mut self, tree: &SharedTree, row: RowId) -> Option<RowId> {
        *(self.parents.entry(row)).or_insert_with(|| tree.lock().get(row).parent)
    }

    #[inline(always)]
    fn find(&mut self, tree: &SharedTree, parent: Option<RowId>, site: Site, id: LabelId) -> RowId {
        match self.rows.get(&path(parent, site, id)) {
            Some(&row) => row,
            None => self.learn_row(tree, parent, site, id),
        }
    }

    #[cold]
    fn learn_labels(&mut self, tree: &SharedTree, site: Site) -> LabelId {
        let mut tree = tree.lock();
        let (id, all) = tree.labels.admit(site.name(), &self.values);
        let known = self.labels.entry(ptr::from_ref(site).addr()).or_default();
        known.learn(all, &self.values, id);
        id
    }

    #[cold]
    #[inline(never)]
    fn learn_row(
        &mut self,
        tree: &SharedTree,
        parent: Option<RowId>,
        site: Site,
        id: LabelId,
    ) -> RowId {
        let rules = &tree.rules;
        let key = RowKey {
            labels: match id {
                LabelId::NONE => Labels::default(),
                LabelId::OTHERS => Labels::Others,
                _ => self.values.to_labels(&rules.label_fields),
            },
            line: site.line().filter(|_| rules.lines),
            ..site::bare_key(site)
        };
        let mut tree = tree.lock();
        let row = tree.place(parent, key, site::location(site));
        for field in site.fields() {
            (tree.field_names.entry(site.name()).or_default()).insert(field.name());
        }
        drop(tree);
        // Under `(overflow)` there is no end to the paths that lead to the same few rows.
        if self.rows.len() > 2 * rules.max_rows as usize + 10_000 {
            self.rows.clear();
        }
        self.rows.insert(path(parent, site, id), row);
        row
    }
}

#[inline(always)]
fn path(parent: Option<RowId>, site: Site, labels: LabelId) -> Path {
    let above = u64::from(RowId::to_bits(parent)) | u64::from(labels.0) << 32;
    (above, ptr::from_ref(site).addr())
}
