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

/// Paths by a hash of theirs. A lookup here is a third of one in a hash table.
struct Recent(Box<[(Path, RowId); 1 << RECENT_BITS]>);

impl Default for Recent {
    fn default() -> Self {
        // No site has that address.
        Self(Box::new([((0, 0), RowId::new(0, false)); 1 << RECENT_BITS]))
    }
}

impl Recent {
    #[inline]
    fn place_of(&mut self, (above, site): Path) -> &mut (Path, RowId) {
        let hash = (above ^ site as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        &mut self.0[(hash >> (u64::BITS - RECENT_BITS)) as usize]
    }
}

#[derive(Default)]
pub(crate) struct RowCache {
    recent: Recent,
    rows: FxHashMap<Path, RowId>,
    /// By the address of a site.
    labels: FxHashMap<usize, LabelIds>,
    values: LabelValues,
    parents: FxHashMap<RowId, Option<RowId>>,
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
        let (mut id, fields) = (LabelId::NONE, 0..tree.rules.label_fields.len());
        if self.values.set(fields.map(label)) {
            id = self.id_of_values(tree, place.site);
        }
        self.find(tree, place, stack, id)
    }

    /// The row for those calls of `row`, with this `site`, that have a route.
    pub(crate) fn routed_row(
        &mut self,
        tree: &SharedTree,
        row: RowId,
        site: Site,
        route: [&str; 3],
    ) -> RowId {
        self.values.set_text(&route);
        let id = self.id_of_values(tree, site);
        let place = Place {
            parent: Some(row),
            site: &site::ROUTE,
        };
        self.find_or_add(tree, path(place, id), || {
            let route = (id != LabelId::OTHERS).then(|| route.concat());
            tree.lock().place_route(row, route, &tree.rules)
        })
    }

    pub(crate) fn query_row(&mut self, tree: &SharedTree, place: Place, name: &str) -> RowId {
        self.values.set_text(&[name]);
        let id = self.id_of_values(tree, place.site);
        self.find_or_add(tree, path(place, id), || {
            let mut key = site::bare_key(place.site);
            if id != LabelId::OTHERS {
                key.name = name.into();
            }
            tree.lock().place(place.parent, key, None)
        })
    }

    #[inline]
    fn id_of_values(&mut self, tree: &SharedTree, site: Site) -> LabelId {
        let of_site = self.labels.get(&ptr::from_ref(site).addr());
        let known = of_site.and_then(|known| known.get(&self.values));
        known.unwrap_or_else(|| self.learn_labels(tree, site))
    }

    fn find_or_add(&mut self, tree: &SharedTree, path: Path, add: impl FnOnce() -> RowId) -> RowId {
        let known = self.rows.get(&path).copied();
        known.unwrap_or_else(|| self.remember(tree, path, add()))
    }

    fn remember(&mut self, tree: &SharedTree, path: Path, row: RowId) -> RowId {
        // Under `(overflow)` there is no end to the paths that lead to the same few rows.
        if self.rows.len() > 2 * tree.rules.max_rows as usize + 10_000 {
            self.rows.clear();
        }
        self.rows.insert(path, row);
        row
    }

    pub(crate) fn parent_of(&mut self, tree: &SharedTree, row: RowId) -> Option<RowId> {
        let look_up = || tree.lock().get(row).parent;
        *self.parents.entry(row).or_insert_with(look_up)
    }

    #[inline(always)]
    fn find(
        &mut self,
        tree: &SharedTree,
        place: Place,
        stack: &dyn Enclosing,
        labels: LabelId,
    ) -> RowId {
        match *self.recent.place_of(path(place, labels)) {
            (recent, row) if recent == path(place, labels) => row,
            _ => self.look_up(tree, place, stack, labels),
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
        let known = self.rows.get(&path).copied();
        let row = known.unwrap_or_else(|| {
            let row = self.learn_row(tree, place, stack, labels);
            self.remember(tree, path, row)
        });
        *self.recent.place_of(path) = (path, row);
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

    #[cold]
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
        // Those of `RequestLayer` tell no call from another.
        for field in site
            .fields()
            .iter()
            .filter(|_| site.target() != "tracing_timetree")
        {
            let names = tree.field_names.entry(site.name()).or_default();
            names.insert(field.name());
        }
        row
    }
}

#[inline]
fn path(place: Place, labels: LabelId) -> Path {
    let above = u64::from(RowId::to_bits(place.parent)) | u64::from(labels.0) << 32;
    (above, ptr::from_ref(place.site).addr())
}
