//! What a profile's flame graph can measure.

use super::{
    flame::{Block, Flame},
    pool::Texts,
};
use crate::{
    profile::{Profile, Row},
    report::{Basis, Column, Scale, Value},
};

/// Each measure's title, its figure, and the part of that figure which is in no child.
const SUMS: [(&str, Column, Column); 3] = [
    ("Time", Column::Time, Column::SelfTime),
    ("CPU", Column::Cpu, Column::SelfCpu),
    ("Bytes", Column::Bytes, Column::SelfBytes),
];

/// One for each measure that was recorded.
pub(super) fn flames(tree: &Profile, texts: &mut Texts) -> Vec<Flame> {
    let scale = Scale::of(tree, Basis::Time);
    let amount = |value: Value| match value {
        Value::Size(bytes) => bytes.unsigned_abs(),
        other => other.amount(),
    };
    (SUMS.into_iter())
        .filter(|(_, whole, _)| whole.missing(scale.measured).is_none())
        .map(|(title, whole, own)| {
            let block = |row: Row| {
                let [whole, own] = [whole, own].map(|c| c.value(row.figures(), None, &scale));
                Block {
                    parent: row.parent().map(|parent| parent.index()),
                    label: texts.add(whole.to_string()),
                    amount: amount(whole),
                    own: amount(own),
                    is_detached: row.is_detached(),
                }
            };
            let blocks: Vec<Block> = tree.rows().map(block).collect();
            Flame::new(title, whole.definition().meaning, &blocks)
        })
        .collect()
}
