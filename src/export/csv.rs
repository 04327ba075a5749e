//! RFC 4180, one line per row. The columns are the same for every profile.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use csv::{Terminator, WriterBuilder};

use super::{
    names::{Trail, kind_name, quoted},
    stacks,
};
use crate::{
    profile::{Distribution, Histogram, Profile, Row},
    text::escape,
};

/// The writer scans the rest of a long cell again each time that its buffer fills.
const BUFFER_BYTES: usize = 1 << 20;

/// A heading, and the cell below it: `None` for what is unknown or was not measured.
type Column<Of, Cell> = (&'static str, fn(Of) -> Option<Cell>);

fn text_columns<'a>() -> [Column<Row<'a>, String>; 7] {
    [
        ("kind", |row| Some(kind_name(row.kind()).to_owned())),
        ("name", |row| Some(row.name().to_owned())),
        ("labels", |row| Some(row.key().labels.to_string())),
        ("target", |row| Some(row.target().to_owned())),
        ("location", |row| Some(row.location()?.to_string())),
        ("detached", |row| Some(row.is_detached().to_string())),
        ("recursive", |row| Some(row.is_recursive().to_string())),
    ]
}

fn time_columns<'a>() -> [Column<Row<'a>, u128>; 7] {
    [
        ("depth", |row| Some(row.depth() as u128)),
        ("calls", |row| Some(row.calls().into())),
        ("entries", |row| Some(row.entries().into())),
        ("running", |row| Some(row.running().into())),
        ("time_ns", |row| Some(row.figures().time)),
        ("self_ns", |row| Some(row.figures().self_time)),
        ("waiting_ns", |row| Some(row.figures().waiting)),
    ]
}

fn sample_columns<'a>() -> [Column<&'a Histogram, u128>; 6] {
    [
        ("min_ns", |samples| Some(samples.min().into())),
        ("mean_ns", |samples| Some(samples.mean())),
        ("p50_ns", |samples| Some(samples.quantile(0.5).into())),
        ("p90_ns", |samples| Some(samples.quantile(0.9).into())),
        ("p99_ns", |samples| Some(samples.quantile(0.99).into())),
        ("max_ns", |samples| Some(samples.max().into())),
    ]
}

fn usage_columns<'a>() -> [Column<Row<'a>, i128>; 10] {
    [
        ("cpu_ns", |row| row.cpu()?.time().as_nanos().try_into().ok()),
        ("self_cpu_ns", |row| {
            row.cpu()?.self_time().as_nanos().try_into().ok()
        }),
        ("user_ns", |row| {
            row.cpu()?.user()?.as_nanos().try_into().ok()
        }),
        ("system_ns", |row| {
            row.cpu()?.system()?.as_nanos().try_into().ok()
        }),
        ("allocations", |row| {
            Some(row.memory()?.allocations().into())
        }),
        ("self_allocations", |row| {
            Some(row.memory()?.self_allocations().into())
        }),
        ("bytes", |row| Some(row.memory()?.bytes().into())),
        ("self_bytes", |row| Some(row.memory()?.self_bytes().into())),
        ("net_bytes", |row| Some(row.memory()?.net_bytes().into())),
        ("peak_bytes", |row| Some(row.memory()?.peak_bytes().into())),
    ]
}

/// After `total_ns`, so that the columns of version 0.1 keep their places.
fn explaining_columns<'a>() -> [Column<Row<'a>, u128>; 5] {
    [
        ("critical_ns", |row| Some(row.critical()?.as_nanos())),
        ("own_latency_ns", |row| Some(row.own_latency()?.as_nanos())),
        ("own_waiting_ns", |row| Some(row.own_waiting()?.as_nanos())),
        ("errors", |row| row.known_errors().map(u128::from)),
        ("cancelled", |row| Some(row.cancelled().into())),
    ]
}

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut table = WriterBuilder::new()
        .terminator(Terminator::CRLF)
        .buffer_capacity(BUFFER_BYTES)
        .from_writer(out);
    table.write_record(headings()).map_err(unwrapped)?;
    let mut trail = Trail::new('/');
    let fits = stacks::fits(profile, |row| segment(row).len() + 1);
    for row in profile.rows() {
        let mut path = Cow::Borrowed(trail.step(row, &segment(row)));
        if let Some(parent) = row.parent().filter(|_| !fits) {
            // No name is spelled so: only one with a `/`, a `"` or a control character has quotes.
            let gap = format!("\"…{}\"", parent.index() + 1);
            path = trail.abridged(stacks::BYTES_PER_ROW, &gap);
        }
        let cells = cells(row, &path, profile.run().total);
        table.write_record(cells).map_err(unwrapped)?;
    }
    table.flush()
}

fn segment(row: Row<'_>) -> Cow<'_, str> {
    quoted(row.display_name(), &['/'])
}

fn headings() -> Vec<String> {
    let mut headings = vec!["path".to_owned()];
    headings.extend(text_columns().map(|(heading, _)| heading.to_owned()));
    headings.extend(time_columns().map(|(heading, _)| heading.to_owned()));
    for samples in ["latency", "entry"] {
        headings.extend(sample_columns().map(|(heading, _)| format!("{samples}_{heading}")));
    }
    headings.extend(usage_columns().map(|(heading, _)| heading.to_owned()));
    headings.push("total_ns".to_owned());
    headings.extend(explaining_columns().map(|(heading, _)| heading.to_owned()));
    headings
}

fn cells(row: Row, path: &str, total: u128) -> Vec<String> {
    let mut cells = vec![text(path)];
    cells.extend(text_columns().map(|(_, of)| text(&of(row).unwrap_or_default())));
    cells.extend(time_columns().map(|(_, of)| number(of(row))));
    for samples in [row.latency(), row.entry_time()].map(Distribution::all) {
        let samples = Some(&*samples).filter(|samples| samples.count() > 0);
        cells.extend(sample_columns().map(|(_, of)| number(samples.and_then(of))));
    }
    cells.extend(usage_columns().map(|(_, of)| number(of(row))));
    cells.push(total.to_string());
    cells.extend(explaining_columns().map(|(_, of)| number(of(row))));
    cells
}

/// An apostrophe keeps a spreadsheet from running the cell. A text that begins with one gets another,
/// so that different texts stay different.
///
/// Where `;` separates cells, each part after one begins a cell, whatever quotes stand around the
/// whole. A tab would too, but is escaped.
fn text(cell: &str) -> String {
    let mut text = String::with_capacity(cell.len());
    for (position, part) in escape(cell).split_inclusive(';').enumerate() {
        // There, a quote may be taken for the cell's own and dropped.
        let start =
            part.trim_start_matches(|c: char| c.is_whitespace() || (position > 0 && c == '"'));
        if start.starts_with(['=', '+', '-', '@', '\'']) {
            text.push('\'');
        }
        text.push_str(part);
    }
    text
}

fn number(figure: Option<impl ToString>) -> String {
    figure.map_or_else(String::new, |figure| figure.to_string())
}

/// The crate's own conversion hides the kind, by which callers tell a closed pipe.
fn unwrapped(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
