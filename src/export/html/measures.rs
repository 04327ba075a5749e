//! What a profile's flame graph can measure.

use super::{
    flame::{Block, Flame},
    pool::Texts,
};
use crate::{
    profile::{Nanos, Profile, Row, scaled},
    report::{Basis, Column, Scale, Subline, Value, latency},
    text::units,
};

/// Each measure's title, its figure, and the part of that figure which is in no child.
const SUMS: [(&str, Column, Column); 3] = [
    ("Time", Column::Time, Column::SelfTime),
    ("CPU", Column::Cpu, Column::SelfCpu),
    ("Bytes", Column::Bytes, Column::SelfBytes),
];

/// Whether the table has the column % latency.
pub(super) fn latency_tells(tree: &Profile) -> bool {
    let scale = Scale::of(tree, Basis::Time);
    tree.rows().any(|row| latency::tells(row, &scale))
}

/// One for each measure that was recorded, the default first.
pub(super) fn flames(tree: &Profile, texts: &mut Texts) -> Vec<Flame> {
    let scale = Scale::of(tree, Basis::Time);
    let mut flames: Vec<Flame> = (SUMS.into_iter())
        .filter(|(_, whole, _)| whole.missing(scale.measured).is_none())
        .map(|(title, whole, own)| {
            let blocks = summed(tree, [whole, own], &scale, texts);
            Flame::new(title, whole.definition().meaning, &blocks)
        })
        .collect();
    if scale.measured.split {
        let meaning = "What callers waited for: each row's share of its parent's latency";
        let flame = Flame::new("Latency", meaning, &awaited(tree, &scale, texts));
        flames.insert(usize::from(!latency_tells(tree)), flame);
    }
    flames
}

fn summed(tree: &Profile, columns: [Column; 2], scale: &Scale, texts: &mut Texts) -> Vec<Block> {
    let amount = |value: Value| match value {
        Value::Size(bytes) => bytes.unsigned_abs(),
        other => other.amount(),
    };
    let block = |row: Row| {
        let [whole, own] = columns.map(|column| column.value(row.figures(), None, scale));
        Block {
            parent: row.parent().map(|parent| parent.index()),
            label: texts.add(whole.to_string()),
            amount: amount(whole),
            own: amount(own),
            is_detached: row.is_detached(),
            waiting: None,
        }
    };
    tree.rows().map(block).collect()
}

/// For each row, how much of the top-level latency it accounts for.
///
/// A row's children share all of its latency, also that of calls which nobody waited for. So they
/// shrink with it, and each takes its % latency of the frame above.
pub(super) fn latency_shares(tree: &Profile) -> Vec<Nanos> {
    let scale = Scale::of(tree, Basis::Time);
    let mut shares: Vec<Nanos> = Vec::with_capacity(tree.rows().len());
    for row in tree.rows() {
        shares.push(match row.parent().zip(of_latency(row, &scale)) {
            Some((parent, (part, whole))) => scaled(shares[parent.index()], part, whole),
            None => latency::awaited_for(row),
        });
    }
    shares
}

/// The part and the whole of the row's % latency, if it has one.
fn of_latency(row: Row, scale: &Scale) -> Option<(Nanos, Nanos)> {
    match Column::OfLatency.value(row.figures(), row.parent(), scale) {
        Value::Share { part, whole } if whole > 0 => Some((part, whole)),
        _ => None,
    }
}

fn awaited(tree: &Profile, scale: &Scale, texts: &mut Texts) -> Vec<Block> {
    let block = |(row, amount): (Row, Nanos)| {
        let (figures, parent) = (row.figures(), row.parent());
        let label = of_latency(row, scale).map(|(part, whole)| units::percent(part, whole));
        let part = |nanos| scaled(amount, nanos, row.latency_whole().unwrap_or(0));
        let waiting = Some(part(figures.split.own_waiting)).filter(|&waiting| waiting > 0);
        Block {
            parent: parent.map(|parent| parent.index()),
            label: texts.add(label.unwrap_or_default()),
            amount,
            own: part(figures.split.own_latency),
            is_detached: false,
            waiting: waiting.map(|waiting| {
                let share = Subline::Waiting.value(Column::OfLatency, row);
                (waiting, texts.add(share.to_string()))
            }),
        }
    };
    tree.rows().zip(latency_shares(tree)).map(block).collect()
}
