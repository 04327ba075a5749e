//! The split of a folded tree.
//!
//! Own latency is exact wherever a call goes. A row that has given descendants up is awaited for
//! what it has left, and as much of that is critical as was before.

use crate::profile::{Nanos, Profile, Split, TreeBuilder};

/// `placed` tells where each row of `recorded` went. The rows `beside_overflow` have given up to it
/// whatever they don't list.
pub(super) fn rebuild(
    tree: &mut TreeBuilder,
    recorded: &Profile,
    placed: &[usize],
    beside_overflow: &[bool],
) {
    let mut splits = vec![Split::default(); tree.len()];
    let mut gave_up = beside_overflow.to_vec();
    let mut shares: Vec<Nanos> = vec![0; tree.len()];
    for row in recorded.rows() {
        let (place, split) = (placed[row.index()], row.figures().split);
        let parent = row.parent().map(|parent| placed[parent.index()]);
        if tree.parent(place) == parent {
            splits[place] = splits[place].plus(split);
            // Children that went to a top-level `(overflow)` stay part of the row.
            if !beside_overflow[place] && !row.key().is_overflow() {
                let unlisted = split
                    .awaited
                    .saturating_sub(row.latency_whole().unwrap_or(0));
                shares[place] = shares[place].saturating_add(unlisted);
            }
        } else {
            splits[place] = splits[place].plus(split.own());
            std::iter::successors(parent, |&above| tree.parent(above))
                .take_while(|&above| above != place)
                .for_each(|between| gave_up[between] = true);
        }
    }

    for (row, mut split) in splits.into_iter().enumerate().rev() {
        let whole = split.own_latency.saturating_add(shares[row]);
        if gave_up[row] {
            split.critical = match tree.key(row).is_overflow() {
                true => whole,
                false => split.critical_part_of(whole).min(split.critical),
            };
            split.awaited = whole;
        }
        if let Some(parent) = tree.parent(row) {
            shares[parent] = shares[parent].saturating_add(split.critical);
        }
        tree.figures(row).split = split;
    }
}
