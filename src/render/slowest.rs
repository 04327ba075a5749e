//! `view=slowest`: a waterfall for each kept call.

use std::fmt;

use anstyle::{AnsiColor, Style};

use super::{chart, sheet::FAINT};
use crate::{
    profile::Row,
    report::{
        Note, Notes, Report, Subline, View, capturable,
        waterfall::{Figure, Step, Subject, Waterfall, rows_to_show},
    },
    text::{
        Medium,
        table::{Column, Line, Table},
    },
};

/// The time axis takes a fifth of the width, within these bounds.
const AXIS_CELLS: (usize, usize) = (8, 30);

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let (profile, medium) = (&report.profile, report.options.medium());
    let (rows, others) = rows_to_show(profile, &report.options);
    if rows.is_empty() {
        notes.add(Note::nothing_kept(profile, report.options.focus.is_some()));
        return Ok(());
    }
    let mut dropped: Option<(Vec<String>, usize)> = None;
    for (position, &row) in rows.iter().enumerate() {
        let table = table(row, report, notes);
        let layout = table.layout(medium);
        // One footnote speaks for all tables, so it is that of the widest.
        if let Some((headings, needed)) = table.dropped_columns(&layout)
            && dropped.as_ref().is_none_or(|(_, most)| needed > *most)
        {
            dropped = Some((headings.into_iter().map(str::to_owned).collect(), needed));
        }
        if position > 0 {
            out.push('\n');
        }
        table.write(out, &layout)?;
    }
    notes.add(legend(report));
    if let Some((headings, needed)) = dropped {
        let headings: Vec<&str> = headings.iter().map(String::as_str).collect();
        notes.add(Note::no_room_for(&headings, needed));
    }
    if others > 0 {
        notes.add(Note::more_rows_have_kept_calls(others));
    }
    let within = (rows.iter()).flat_map(|row| [*row].into_iter().chain(row.descendants()));
    notes.extend(capturable::notes(within, profile.run(), medium));
    Ok(())
}

pub(crate) fn legend(report: &Report) -> Note {
    Note::on_timeline(chart::timeline_glyphs(report.options.medium()))
}

pub(crate) fn table(row: Row, report: &Report, notes: &mut Notes) -> Table {
    let (run, medium) = (report.profile.run(), report.options.medium());
    let waterfalls: Vec<Waterfall> = (row.slowest())
        .map(|call| Waterfall::of(call, run, &report.options, &mut notes.left_out))
        .collect();
    let figures = figures(&waterfalls);
    if figures.contains(&Figure::Usual) {
        notes.add(Note::USUAL);
    }
    let outline = View::Slowest.outline();
    let mut table = Table {
        title: format!("{}: {}", outline.title, report.path(row)),
        name_heading: outline.name_heading.to_owned(),
        columns: figures.iter().map(|&figure| column(figure)).collect(),
        spare: (0..figures.len())
            .filter(|&it| figures[it] == Figure::Start)
            .collect(),
        ..Table::default()
    };
    table.columns.push(Column {
        heading: "Timeline".to_owned(),
        left_aligned: true,
        importance: u8::MAX - 1,
    });
    for (rank, waterfall) in (1..).zip(&waterfalls) {
        let first = table.lines.len();
        let line = |step| line(step, waterfall.length(), &figures, medium, notes);
        table.lines.extend(waterfall.steps.iter().map(line));
        table.lines[first].rule_above = true;
        table.lines[first].above = format!("{rank}. {}", waterfall.caption(run, medium));
    }
    table
}

/// Those that have something to say of `waterfalls`.
fn figures(waterfalls: &[Waterfall]) -> Vec<Figure> {
    let tells = |figure: Figure, waterfall: &Waterfall, step: &Step| match figure {
        Figure::Latency | Figure::SelfTime => true,
        Figure::Usual => step.usual.is_some(),
        Figure::Start | Figure::Critical => step.depth > 0,
        // The caption names the call's own thread.
        Figure::Thread => step.thread.is_some() && step.thread != waterfall.steps[0].thread,
    };
    let is_told = |&figure: &Figure| {
        (waterfalls.iter()).any(|it| it.steps.iter().any(|step| tells(figure, it, step)))
    };
    Figure::ALL.into_iter().filter(is_told).collect()
}

fn column(figure: Figure) -> Column {
    Column {
        heading: figure.heading().to_owned(),
        left_aligned: false,
        importance: figure.importance(),
    }
}

fn line(step: &Step, length: u64, figures: &[Figure], medium: Medium, notes: &mut Notes) -> Line {
    let (fewest, most) = AXIS_CELLS;
    let axis = (medium.width).map_or(most, |cells| (cells / 5).clamp(fewest, most));
    let timeline = chart::timeline(step, length, axis, medium);
    if matches!(step.subject, Subject::Waiting) {
        notes.add(Subline::Waiting.note());
    }
    let stands_out = step.depth > 0 && step.stands_out(length);
    if stands_out && medium.color {
        notes.add(Note::UNUSUAL_STEPS);
    }
    Line {
        depth: step.depth,
        name: step.name(medium).into_owned(),
        marks: step.marks(medium),
        cells: (figures
            .iter()
            .map(|figure| figure.text(step, medium))
            .chain([timeline]))
        .collect(),
        below: step.details(medium),
        style: match step.critical_stretches[..] {
            _ if stands_out => AnsiColor::Red.on_default(),
            [] => FAINT,
            _ => Style::new(),
        },
        ..Line::default()
    }
}
