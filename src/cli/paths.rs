//! Numbers the paths of rows, so that a row is found again in another profile.

use std::{
    collections::{BTreeSet, HashMap},
    iter,
    sync::Arc,
};

use crate::{
    Profile, Row, RowKey,
    profile::{Run, TreeBuilder},
};

/// Stands for a path of keys, in whichever profile. They count up from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct PathId(pub(super) usize);

/// A parent's path, and a key below it.
type Step = (Option<PathId>, Arc<RowKey>);

#[derive(Debug, Default)]
pub(super) struct Paths {
    ids: HashMap<Step, PathId>,
    steps: Vec<Step>,
}

/// A row and its place in the tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed<'a> {
    pub(super) row: Row<'a>,
    pub(super) path: PathId,
    /// The parent's position in the same list.
    pub(super) parent: Option<usize>,
}

impl Paths {
    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    /// The rows of `profile`, depth first.
    pub(super) fn place<'a>(&mut self, profile: &'a Profile) -> Vec<Placed<'a>> {
        place_rows(profile, |step| {
            *self.ids.entry(step).or_insert_with_key(|step| {
                self.steps.push(step.clone());
                PathId(self.steps.len() - 1)
            })
        })
    }

    /// As [`Paths::place`], for a profile that has no new path.
    pub(super) fn find<'a>(&self, profile: &'a Profile) -> Vec<Placed<'a>> {
        place_rows(profile, |step| self.ids[&step])
    }

    /// A row without figures for each path, siblings in the order in which they were met.
    pub(super) fn outline(&self) -> Profile {
        let mut tree = TreeBuilder::with_capacity(self.len());
        for (order, (parent, key)) in (0..).zip(&self.steps) {
            let row = tree.row(parent.map(|parent| parent.0), key);
            tree.figures(row).first_entry = Some(order);
        }
        tree.finish(Run::default())
    }
}

fn place_rows(profile: &Profile, mut path_of: impl FnMut(Step) -> PathId) -> Vec<Placed<'_>> {
    let mut placed: Vec<Placed> = Vec::with_capacity(profile.rows().len());
    for row in profile.rows() {
        let parent = row.parent().map(|parent| parent.index());
        let above = parent.map(|above| placed[above].path);
        let path = path_of((above, Arc::clone(row.shared_key())));
        placed.push(Placed { row, path, parent });
    }
    placed
}

/// The positions of the rows to show, in order. Each of `ranking` is taken with its ancestors, if
/// the rows then come to no more than the number beside it.
pub(super) fn with_ancestors(
    ranking: impl Iterator<Item = (usize, usize)>,
    parent: impl Fn(usize) -> Option<usize>,
) -> BTreeSet<usize> {
    let mut shown = BTreeSet::new();
    for (position, most) in ranking {
        let upwards = iter::successors(Some(position), |&row| parent(row));
        let missing: Vec<usize> = upwards.take_while(|row| !shown.contains(row)).collect();
        if shown.len() + missing.len() <= most {
            shown.extend(missing);
        }
    }
    shown
}
