//! The pieces of the report that the screen arranges.

use std::fmt;

use crate::{
    profile::{Profile, Row},
    render::{findings, histograms, open, slowest, tail, tree},
    report::{Note, Notes, Report, View, caveats},
    text::table::Table,
};

/// The tree view without its frame.
pub(super) struct Listing {
    /// A service has one.
    pub(super) summary: Option<String>,
    pub(super) heading: String,
    pub(super) lines: Vec<Listed>,
    pub(super) notes: String,
}

pub(super) struct Listed {
    pub(super) text: String,
    pub(super) depth: usize,
    /// The row's index, if the line is a row.
    pub(super) row: Option<usize>,
}

/// `shown` is the report's tree. `amend` may add columns at the end.
pub(super) fn listing(
    report: &Report,
    shown: &Profile,
    amend: Option<impl FnOnce(&mut Table)>,
) -> Listing {
    let (medium, mut notes) = (report.options.medium(), Notes::new(View::Tree));
    let mut sheet = tree::sheet(report, shown, &mut notes);
    if let Some(amend) = amend {
        amend(&mut sheet.table);
    }
    let (table, layout) = sheet.finish();
    notes.extend(caveats::of(shown, medium));
    let body = text(|out| table.write_body(out, &layout));
    let lines = (table.lines.iter().zip(body.lines())).map(|(line, text)| Listed {
        text: text.to_owned(),
        depth: line.depth,
        row: line.tag,
    });
    Listing {
        summary: table.summary.clone(),
        heading: text(|out| table.write_headings(out, &layout)),
        lines: lines.collect(),
        notes: text(|out| medium.write_notes(out, &report.footnotes(notes))),
    }
}

/// Nothing for a row without calls.
pub(super) fn histograms(report: &Report, shown: &Profile, row: Row) -> String {
    with_notes(report, View::Histograms, |out, notes| {
        if row.latency().count() > 0 {
            histograms::write_row(out, row, &report.scale(shown), report, notes)?;
        }
        Ok(())
    })
}

pub(super) fn slowest(report: &Report, row: Row) -> String {
    with_notes(report, View::Slowest, |out, notes| {
        if row.slowest().next().is_none() {
            notes.add(Note::nothing_kept(&report.profile, true));
            return Ok(());
        }
        let table = slowest::table(row, report, notes);
        let layout = table.layout(report.options.medium());
        notes.add(slowest::legend(report));
        table.write_headings(out, &layout)?;
        table.write_body(out, &layout)
    })
}

/// That of the request which the row is part of.
pub(super) fn tail(report: &Report, row: Row) -> String {
    with_notes(report, View::Tail, |out, notes| {
        let Some(request) = row.upwards().find(|it| it.bands().next().is_some()) else {
            return Ok(());
        };
        let table = tail::table(request, report, notes);
        let layout = table.layout(report.options.medium());
        table.write_headings(out, &layout)?;
        table.write_body(out, &layout)
    })
}

/// The blocks that end a report.
pub(super) fn findings(report: &Report) -> String {
    let mut found = text(|out| findings::write(report, out));
    // The screen has a heading of its own.
    found.drain(..found.find('\n').map_or(0, |end| end + 1));
    found + &text(|out| open::write(report, out))
}

fn with_notes(
    report: &Report,
    view: View,
    write: impl FnOnce(&mut String, &mut Notes) -> fmt::Result,
) -> String {
    let mut notes = Notes::new(view);
    text(|out| {
        write(out, &mut notes)?;
        (report.options.medium()).write_notes(out, &report.footnotes(notes))
    })
}

fn text(write: impl FnOnce(&mut String) -> fmt::Result) -> String {
    let mut out = String::new();
    // A string takes whatever is written to it.
    let _ = write(&mut out);
    out
}
