//! Which figures the page has, where they stand, and each row's text and rank in them.

use std::cmp::Ordering;

use serde::Serialize;

use super::{
    measures,
    pool::{Id, Texts},
    thousandths,
};
use crate::{
    profile::{Profile, Row},
    report::{
        Basis, Column,
        Column::*,
        Note, Scale, Subline, Value, View,
        column::{P99, Source},
        latency,
    },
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
    Errors,
    Cancelled,
    Critical,
    OwnLatency,
    OwnWaiting,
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
#[derive(Clone, Copy, Serialize)]
pub(crate) enum Group {
    Summary,
    #[cfg(feature = "cli")]
    #[serde(rename = "Self")]
    Own,
    #[serde(rename = "Critical path")]
    Split,
    /// Shown with the latency chart.
    Latency,
    #[serde(rename = "CPU")]
    Processor,
    Memory,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tint {
    Time,
    #[serde(rename = "self")]
    Own,
    #[cfg(feature = "cli")]
    Old,
}

#[derive(Serialize)]
pub(crate) struct Bar {
    tint: Tint,
    /// In thousandths.
    lengths: Vec<u16>,
}

impl Bar {
    pub(crate) fn new(tint: Tint, amounts: impl Iterator<Item = u128>, full: u128) -> Self {
        let lengths = amounts.map(|amount| thousandths(amount, full)).collect();
        Self { tint, lengths }
    }

    fn of_shares(values: &[Value]) -> Self {
        let (tint, lengths) = (Tint::Time, values.iter().map(length_of_share).collect());
        Self { tint, lengths }
    }
}

/// In thousandths, and zero for anything but a share.
pub(super) fn length_of_share(value: &Value) -> u16 {
    match *value {
        Value::Share { part, whole } => thousandths(part, whole),
        _ => 0,
    }
}

/// One figure, for every row of a view.
#[derive(Serialize)]
pub(crate) struct Cells {
    title: String,
    meaning: &'static str,
    group: Group,
    pub(crate) bar: Option<Bar>,
    /// A narrow window loses the lowest first, and never one with the highest possible.
    importance: u8,
    cells: Vec<Id>,
    /// The text that needs the most room.
    longest: Id,
    /// What the table sorts by. `None` for a figure that is not in the table.
    ranks: Option<Vec<usize>>,
    #[serde(skip)]
    pub(super) column: Option<Column>,
    #[serde(skip)]
    pub(super) passes_the_whole: bool,
}

impl Cells {
    /// Each cell is a text, and the number that it sorts by.
    pub(crate) fn sortable(
        title: &str,
        meaning: &'static str,
        importance: u8,
        cells: Vec<(String, f64)>,
        texts: &mut Texts,
    ) -> Self {
        // Of equally long texts, one in `ms` or `min` is the widest.
        let longest = (cells.iter().map(|(text, _)| text.as_str()))
            .max_by_key(|text| (width(text), text.contains('m')));
        Self {
            title: title.to_owned(),
            meaning,
            group: Group::Summary,
            bar: None,
            importance,
            longest: texts.add(longest.unwrap_or_default()),
            ranks: Some(ranks(&cells, |a, b| a.1.total_cmp(&b.1))),
            cells: cells.into_iter().map(|(text, _)| texts.add(text)).collect(),
            column: None,
            passes_the_whole: false,
        }
    }

    /// The meaning of a column that only some profiles have, and that no heading could convey.
    pub(super) fn footnote(&self) -> Option<Note> {
        match self.column? {
            OfLatency => Some(Note::OF_LATENCY),
            Waiting => Some(Note::WAITING),
            _ => None,
        }
    }

    /// Takes the figure out of the table.
    pub(crate) fn only_in(self, group: Group) -> Self {
        Self {
            group,
            bar: None,
            ranks: None,
            ..self
        }
    }
}

/// The columns of `view`, and then the other details. What was not measured is left out.
pub(super) fn of(shown: &Profile, view: View, texts: &mut Texts) -> Vec<Cells> {
    let mut table = view.outline().columns.to_vec();
    // The pane has a full chart in place of the sparkline.
    table.retain(|column| {
        *column != Sparkline && !(view == View::Tree && BESIDE_THE_TREE.contains(column))
    });
    let scale = Scale::of(shown, Basis::Time);
    let by_latency = view == View::Tree && measures::latency_tells(shown);
    table.retain(|&column| column != OfLatency || by_latency);
    let others = DETAILS.iter().filter(|column| !table.contains(column));
    (table.iter().chain(others))
        .filter(|column| column.missing(scale.measured).is_none())
        .filter(|column| scale.has_latency || column.definition().source != Source::Split)
        .filter_map(|&column| {
            let value = |row: Row| {
                if latency::has_figure(row, column) {
                    column.value(row.figures(), row.parent(), &scale)
                } else {
                    Value::Blank
                }
            };
            let values: Vec<Value> = shown.rows().map(value).collect();
            let is_idle = values.iter().all(Value::is_nothing);
            if is_idle && matches!(column, Waiting | Running | Errors | Cancelled) {
                return None;
            }
            let is_in_table = table.contains(&column) && !(is_idle && column.is_optional());
            let mut cells = cells(column, &values, by_latency, texts);
            // How the calls ended is worth more than a narrow window's other figures.
            if column == Calls
                && shown
                    .rows()
                    .any(|row| !Subline::outcomes_of(row).is_empty())
            {
                cells.importance = u8::MAX;
            }
            Some(match is_in_table {
                true => cells,
                false => cells.only_in(group(column)),
            })
        })
        .collect()
}

/// Where a table is read `by_latency`, Time and Self tell little: they give up their bars, and
/// their room goes to the percentiles.
fn cells(column: Column, values: &[Value], by_latency: bool, texts: &mut Texts) -> Cells {
    let amounts = || values.iter().map(Value::amount);
    let against_largest = |tint| Bar::new(tint, amounts(), amounts().max().unwrap_or(0));
    let bar = match (column, by_latency) {
        (OfLatency, _) => Some(Bar::of_shares(values)),
        (Time, false) => Some(against_largest(Tint::Time)),
        (SelfTime, false) => Some(against_largest(Tint::Own)),
        _ => None,
    };
    let importance = match column {
        _ if bar.is_some() => u8::MAX,
        P99 if by_latency => u8::MAX,
        OfTotal | Waiting | OfParent if by_latency => 0,
        _ => column.importance(),
    };
    let cells = (values.iter().map(|v| (v.to_string(), magnitude(v)))).collect();
    let meaning = column.definition().meaning;
    Cells {
        group: group(column),
        bar,
        column: Some(column),
        passes_the_whole: values.iter().any(Value::is_over_the_whole),
        ..Cells::sortable(&column.heading(), meaning, importance, cells, texts)
    }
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

fn magnitude(value: &Value) -> f64 {
    match *value {
        Value::Time(nanos) => nanos as f64,
        Value::Count(count) => count as f64,
        Value::Size(bytes) => bytes as f64,
        Value::Share { part, whole } if whole > 0 => part as f64 / whole as f64,
        _ => f64::NEG_INFINITY,
    }
}

fn group(column: Column) -> Group {
    match column.definition().source {
        Source::Clock if column.is_statistic() => Group::Latency,
        Source::Split if column != OfLatency => Group::Split,
        Source::Clock | Source::Split | Source::Failures => Group::Summary,
        Source::Cpu | Source::SplitCpu => Group::Processor,
        Source::Memory => Group::Memory,
    }
}
