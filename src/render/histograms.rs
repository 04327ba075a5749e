//! `view=histograms`: a bar chart of each row's latencies.

use std::fmt::{self, Write};

use super::{
    chart::{self, Bin},
    sheet::STRONG,
};
use crate::{
    profile::{Histogram, Row},
    report::{
        Column, Note, Notes, Report, Scale, Subline, View, focus, mark,
        select::{Item, Selector},
    },
    text::{Medium, cut_apart, units, width},
};

const MOST_BINS: u64 = 10;
const MOST_BAR_CELLS: usize = 40;

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let medium = report.options.medium();
    let tree = report.tree();
    let selector = Selector {
        shows_more: false,
        ..report.selector(View::Histograms)
    };
    let scale = report.scale(&tree);
    let entries = mark::entries_within(&tree);
    let bold = medium.style(STRONG);
    let mut charted = Vec::new();
    for item in selector.tree(&tree, &mut notes.left_out) {
        if let Item::Row(row) = item
            && row.latency().count() > 0
            && is_in_focus(row, report)
        {
            charted.push((row, report.marks(row, entries[row.index()], notes)));
        }
    }
    let cells = medium.width.unwrap_or(usize::MAX);
    let paths =
        (charted.iter()).map(|(row, marks)| (report.path(*row), cells.saturating_sub(marks.len())));
    for ((row, marks), title) in charted.iter().zip(cut_apart(paths, medium.ellipsis())) {
        writeln!(out, "{bold}{title}{marks}{bold:#}")?;
        write_row(out, *row, &scale, report, notes)?;
        out.push('\n');
    }
    notes.add(Note::CHARTS);
    Ok(())
}

/// The charts of its calls, and of each line that stands under it in the tree.
pub(crate) fn write_row(
    out: &mut String,
    row: Row,
    scale: &Scale,
    report: &Report,
    notes: &mut Notes,
) -> fmt::Result {
    let medium = report.options.medium();
    let calls = units::counted(row.calls(), "call", "calls");
    write_distribution(out, calls, &row.latency().all(), report)?;
    for subline in Subline::of(row, scale) {
        let Some(samples) = subline.samples(row.figures()) else {
            continue;
        };
        notes.add(subline.note());
        let count = match subline {
            Subline::PerEntry => units::counted(samples.count(), "entry", "entries"),
            _ => units::counted(samples.count(), "call", "calls"),
        };
        let name = medium.mention([subline.name(medium)]).concat();
        write_distribution(out, format!("{name}, {count}"), &samples.all(), report)?;
    }
    Ok(())
}

/// The ancestors of a row in focus need no charts: they are in its title.
fn is_in_focus(row: Row, report: &Report) -> bool {
    (report.options.focus.as_ref()).is_none_or(|name| focus::covers(row, name))
}

fn write_distribution(
    out: &mut String,
    heading: String,
    samples: &Histogram,
    report: &Report,
) -> fmt::Result {
    let medium = report.options.medium();
    let columns = report
        .options
        .columns
        .as_deref()
        .unwrap_or(View::Histograms.outline().columns);
    let statistics = (columns.iter())
        .filter(|&&column| column.is_statistic() && column != Column::Sparkline)
        .map(|column| {
            let value = column.statistic(samples).text(medium);
            format!("{} {value}", column.heading().to_lowercase())
        });
    let mut line = format!("  {heading}");
    for statistic in statistics {
        if width(&line) + 2 + width(&statistic) > medium.width.unwrap_or(usize::MAX) {
            writeln!(out, "{line}")?;
            line.clear();
        }
        line.extend(["  ", &statistic]);
    }
    writeln!(out, "{line}")?;
    write_bars(out, samples, medium)
}

fn write_bars(out: &mut String, samples: &Histogram, medium: Medium) -> fmt::Result {
    let bins = chart::bins(samples, samples.count().min(MOST_BINS) as usize);
    let tallest = chart::tallest(&bins);
    let count_cells = units::count(tallest).len();
    let duration = |nanos: u64| medium.plain(units::duration(nanos.into()));
    let ends = (bins.iter().skip(1).map(|bin| bin.from)).chain([samples.max()]);
    for (&Bin { from, count }, to) in bins.iter().zip(ends) {
        let (from, to, figure) = (duration(from), duration(to), units::count(count));
        let label = format!("  {from:>9} - {to:>9} | {figure:>count_cells$} ");
        let room = (medium.width.unwrap_or(usize::MAX)).saturating_sub(width(&label));
        let bar = chart::bar(count.into(), tallest, room.min(MOST_BAR_CELLS), medium);
        writeln!(out, "{}", (label + &bar).trim_end())?;
    }
    Ok(())
}
