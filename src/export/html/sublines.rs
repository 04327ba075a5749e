//! The lines that stand under rows, as in the text table.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    columns::{Cells, length_of_share},
    pool::{Id, Texts},
};
use crate::{
    profile::Row,
    report::{Column, Subline, Value},
    text::{Medium, escape},
};

#[derive(Serialize)]
pub(crate) struct Line {
    row: usize,
    name: Id,
    kind: &'static str,
    /// By the position of the column. Most are blank.
    cells: BTreeMap<usize, Id>,
    /// Its % latency, in thousandths.
    bar: u16,
}

impl Line {
    pub(super) fn new(row: Row, subline: Subline, columns: &[Cells], texts: &mut Texts) -> Self {
        let cells = (columns.iter().enumerate())
            .filter_map(|(position, cells)| {
                let value = subline.value(cells.column?, row);
                (value != Value::Blank).then(|| (position, texts.add(value.to_string())))
            })
            .collect();
        Self {
            row: row.index(),
            name: texts.add(escape(&subline.name(Medium::default()))),
            kind: match subline {
                Subline::PerEntry => "entries",
                Subline::BadEnd(end) => end.word(),
                Subline::Outcome(_) => "outcome",
                Subline::Waiting => "waiting",
                Subline::Cause(_) => "cause",
            },
            cells,
            bar: length_of_share(&subline.value(Column::OfLatency, row)),
        }
    }
}
