//! The split of a folded tree.
//!
//! Own latency is exact wherever a call goes. A row that has given descendants up is awaited for
//! what it has left, and as much of that is critical as was before.

use crate::profile::{Nanos, Profile, Split, TreeBuilder};

/// `placed` tells where each row of `recorded` went. `gave_up` marks rows that have lost descendants
/// otherwise than by standing between a row and the ancestor that it joined.
pub(super) fn rebuild(
    tree: &mut TreeBuilder,
    recorded: &Profile,
    placed: &[usize],
    mut gave_up: Vec<bool>,
) {
    let mut splits = vec![Split::default(); tree.len()];
    for row in recorded.rows() {
        let (place, split) = (placed[row.index()], row.figures().split);
        let parent = row.parent().map(|parent| placed[parent.index()]);
        if tree.parent(place) == parent {
            splits[place] = splits[place].plus(split);
        } else {
            splits[place] = splits[place].plus(split.own());
            std::iter::successors(parent, |&above| tree.parent(above))
                .take_while(|&above| above != place)
                .for_each(|between| gave_up[between] = true);
        }
    }

    let mut shares: Vec<Nanos> = vec![0; tree.len()];
    for (row, mut split) in splits.into_iter().enumerate().rev() {
        let whole = split.own_latency.saturating_add(shares[row]);
        let is_overflow = tree.key(row).is_overflow();
        if gave_up[row] && is_overflow {
            (split.critical, split.awaited) = (whole, whole);
        } else if gave_up[row] {
            let critical = split.critical_part_of(whole).min(split.critical);
            (split.critical, split.awaited) = (critical, whole);
        } else if !is_overflow {
            // Inner calls that were not on the critical path bring more than their share.
            split.awaited = split.awaited.max(whole);
        }
        if let Some(parent) = tree.parent(row) {
            shares[parent] = shares[parent].saturating_add(split.critical);
        }
        tree.figures(row).split = split;
    }
}
