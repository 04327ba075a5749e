//! Which figures the page has, where they stand, and each row's text and rank in them.

use std::cmp::Ordering;

use serde::Serialize;

use super::pool::{Id, Texts};
use crate::{
    profile::Profile,
    report::{Basis, Column, Column::*, Scale, Value, View, column::Source},
    text::width,
};

/// Of the text tree's columns, these stand only in the pane about the selected row.
const BESIDE_THE_TREE: &[Column] = &[SelfCpu, User, System, Allocations, NetBytes, PeakBytes];
/// The pane about the selected row has these, whether or not the table does.
const DETAILS: &[Column] = &[
    OfTotal,
    Waiting,
    Entries,
    Running,
    Cpu,
    SelfCpu,
    User,
    System,
    Allocations,
    SelfAllocations,
    Bytes,
    SelfBytes,
    NetBytes,
    PeakBytes,
];

/// A section of the pane about the selected row.
#[derive(Serialize)]
enum Group {
    Summary,
    /// Shown with the latency chart.
    Latency,
    #[serde(rename = "CPU")]
    Processor,
    Memory,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Bar {
    Time,
    #[serde(rename = "self")]
    Own,
}

/// One figure, for every row of a view.
#[derive(Serialize)]
pub(super) struct Cells {
    title: String,
    meaning: &'static str,
    group: Group,
    bar: Option<Bar>,
    /// A narrow window loses the lowest first.
    importance: u8,
    cells: Vec<Id>,
    /// The text that needs the most room.
    longest: Id,
    /// What the table sorts by. `None` for a figure that is not in the table.
    ranks: Option<Vec<usize>>,
    #[serde(skip)]
    pub(super) passes_the_whole: bool,
}

/// The columns of `view`, and then the other details. What was not measured is left out.
pub(super) fn of(shown: &Profile, view: View, texts: &mut Texts) -> Vec<Cells> {
    let mut table = view.outline().columns.to_vec();
    // The pane has a full chart in place of the sparkline.
    table.retain(|column| {
        *column != Sparkline && !(view == View::Tree && BESIDE_THE_TREE.contains(column))
    });
    let scale = Scale::of(shown, Basis::Time);
    let others = DETAILS.iter().filter(|column| !table.contains(column));
    (table.iter().chain(others))
        .filter(|column| column.missing(scale.measured).is_none())
        .filter_map(|&column| {
            let values: Vec<Value> = (shown.rows())
                .map(|row| column.value(row.figures(), row.parent().map(|p| p.figures()), &scale))
                .collect();
            let is_idle = values.iter().all(Value::is_nothing);
            if is_idle && matches!(column, Waiting | Running) {
                return None;
            }
            let is_in_table = table.contains(&column) && !(is_idle && column.is_optional());
            let bar = match column {
                Time => Some(Bar::Time),
                SelfTime => Some(Bar::Own),
                _ => None,
            };
            let cells: Vec<String> = values.iter().map(Value::to_string).collect();
            // Of equally long texts, one in `ms` or `min` is the widest.
            let longest = (cells.iter()).max_by_key(|cell| (width(cell), cell.contains('m')));
            Some(Cells {
                title: column.heading(),
                meaning: column.definition().meaning,
                group: group(column),
                importance: bar.as_ref().map_or(column.importance(), |_| u8::MAX),
                bar,
                longest: texts.add(longest.map_or("", String::as_str)),
                cells: cells.into_iter().map(|cell| texts.add(cell)).collect(),
                ranks: is_in_table.then(|| ranks(&values, compare)),
                passes_the_whole: values.iter().any(Value::is_over_the_whole),
            })
        })
        .collect()
}

/// For each item, how many distinct ones are less.
pub(super) fn ranks<T>(items: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_unstable_by(|&a, &b| compare(&items[a], &items[b]));
    let mut ranks = vec![0; items.len()];
    let equals = order.chunk_by(|&a, &b| compare(&items[a], &items[b]).is_eq());
    for (rank, equal) in equals.enumerate() {
        for &index in equal {
            ranks[index] = rank;
        }
    }
    ranks
}

fn compare(a: &Value, b: &Value) -> Ordering {
    let magnitude = |value: &Value| match *value {
        Value::Time(nanos) => nanos as f64,
        Value::Count(count) => count as f64,
        Value::Size(bytes) => bytes as f64,
        Value::Share { part, whole } if whole > 0 => part as f64 / whole as f64,
        _ => f64::NEG_INFINITY,
    };
    magnitude(a).total_cmp(&magnitude(b))
}

fn group(column: Column) -> Group {
    match column.definition().source {
        Source::Clock if column.is_statistic() => Group::Latency,
        Source::Clock => Group::Summary,
        Source::Cpu | Source::SplitCpu => Group::Processor,
        Source::Memory => Group::Memory,
    }
}
