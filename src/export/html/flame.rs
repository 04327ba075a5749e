//! Places the flame graph's frames along the axis of one measure.

use serde::Serialize;

use super::pool::Id;

/// What a measure makes of one row.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    /// Among the blocks before this one.
    pub(crate) parent: Option<usize>,
    pub(crate) amount: u128,
    /// The part of `amount` that is in no child.
    pub(crate) own: u128,
    pub(crate) is_detached: bool,
    /// What follows the name.
    pub(crate) label: Id,
    /// The part of `own` that gets a frame after the children, and its label.
    pub(crate) waiting: Option<(u128, Id)>,
}

/// A frame is as wide as its row's amount, or wider if that is what its children need: detached
/// work runs outside its parent's Time and can be any multiple of it.
#[derive(Debug, Serialize)]
pub(crate) struct Flame {
    title: &'static str,
    meaning: &'static str,
    starts: Vec<u128>,
    widths: Vec<u128>,
    amounts: Vec<u128>,
    labels: Vec<Id>,
    /// The frames of own waiting: each one's row, start, width and label.
    waits: Vec<(usize, u128, u128, Id)>,
    /// Where the last top-level frame ends.
    extent: u128,
}

impl Flame {
    pub(crate) fn new(title: &'static str, meaning: &'static str, blocks: &[Block]) -> Self {
        let mut widths = vec![0; blocks.len()];
        let mut in_children = vec![0u128; blocks.len()];
        for (row, block) in blocks.iter().enumerate().rev() {
            widths[row] = in_children[row].saturating_add(block.own).max(block.amount);
            if let Some(parent) = block.parent {
                in_children[parent] = in_children[parent].saturating_add(widths[row]);
            }
        }

        // Detached rows come last, so that the others stand under their parent's own amount.
        let mut order: Vec<usize> = (0..blocks.len()).collect();
        order.sort_by_key(|&row| (blocks[row].parent, blocks[row].is_detached));
        let (mut starts, mut extent) = (vec![0; blocks.len()], 0);
        for siblings in order.chunk_by(|&a, &b| blocks[a].parent == blocks[b].parent) {
            let parent = blocks[siblings[0]].parent;
            let mut at = parent.map_or(0, |parent| starts[parent]);
            for &row in siblings {
                starts[row] = at;
                at = widths[row].saturating_add(at);
            }
            extent = extent.max(at);
        }
        let wait = |(row, block): (usize, &Block)| {
            let start = in_children[row].saturating_add(starts[row]);
            (block.waiting).map(|(width, label)| (row, start, width, label))
        };
        Self {
            waits: blocks.iter().enumerate().filter_map(wait).collect(),
            title,
            meaning,
            starts,
            widths,
            amounts: blocks.iter().map(|block| block.amount).collect(),
            labels: blocks.iter().map(|block| block.label).collect(),
            extent,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detached_work_widens_its_ancestors_and_stands_last() {
        let blocks = [
            (None, 30, 20, false),
            (Some(0), 10, 6, false),
            (Some(1), 400, 400, true),
            (Some(1), 4, 4, false),
            (None, 50, 50, false),
        ]
        .map(|(parent, amount, own, is_detached)| Block {
            parent,
            amount,
            own,
            is_detached,
            label: 0,
            waiting: None,
        });
        let flame = Flame::new("", "", &blocks);
        assert_eq!(flame.widths, [430, 410, 400, 4, 50]);
        assert_eq!(flame.starts, [0, 0, 4, 0, 430]);
        assert_eq!(flame.extent, 480);
    }
}
