//! A trend as JSON, for scripts. `docs/command.md` describes the keys.

use std::io::{self, Write};

use serde::Serialize;

use super::{
    lines::{Line, Lines},
    processes,
    shifts::Shift,
};
use crate::cli::{
    json::{self, Exact},
    path,
};

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    summary: String,
    metric: String,
    processes: Option<String>,
    scaled_to_ns: Option<Exact>,
    files: Vec<File>,
    rows: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct File {
    file: String,
    interval: bool,
    total_ns: Exact,
}

#[derive(Serialize)]
struct Row<'a> {
    path: Vec<&'a str>,
    metric: String,
    values: Vec<Option<Exact>>,
    change: Option<Change>,
    earlier_changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    file: String,
    index: usize,
    old: Exact,
    new: Exact,
    change_percent: Option<f64>,
}

pub(super) fn write<'a>(out: &mut dyn Write, lines: &Lines<'a>) -> io::Result<()> {
    let history = lines.history;
    let files = history.points.iter().map(|point| File {
        file: point.source.to_string(),
        interval: point.is_interval,
        total_ns: Exact(point.length),
    });
    let change = |shift: &Shift| Change {
        file: history.points[shift.at].source.to_string(),
        index: shift.at,
        old: Exact(shift.change.old),
        new: Exact(shift.change.new),
        change_percent: shift.change.percent(),
    };
    let row = |line: &Line<'a>| Row {
        path: path::names(line.place.row),
        metric: history.measure(line.place.path).keyword(),
        values: (history.values(line.place.path).into_iter())
            .map(|value| value.map(Exact))
            .collect(),
        change: line.shifts.first().map(change),
        earlier_changes: line.shifts.iter().skip(1).map(change).collect(),
    };
    let document = Document {
        format: "timetree-trend",
        version: 1,
        summary: lines.lead().to_string(),
        metric: history.measures.keyword(),
        processes: processes::describe(history).map(|it| it.to_string()),
        scaled_to_ns: history.usual_length.map(Exact),
        files: files.collect(),
        rows: lines.rows.iter().map(row).collect(),
    };
    json::write(out, &document)
}
