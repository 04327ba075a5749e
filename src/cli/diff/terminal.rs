//! A comparison as plain text, in the frame of the library's tables.

use std::fmt;

use anstyle::{AnsiColor, Style};

use super::report::{Entry, Report, Trend};
use crate::{
    report::{Note, View},
    text::{
        Medium, escape,
        table::{Column, Line, Table},
        width, wrap,
    },
};

pub(super) struct Terminal<'a> {
    pub(super) report: &'a Report,
    pub(super) medium: Medium,
}

impl fmt::Display for Terminal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { report, medium } = *self;
        let mut tree = self.table(&report.title, report.tree.iter().chain(&report.totals));
        tree.lines[report.tree.len()].rule_above = true;
        let layout = tree.layout(medium);
        tree.write(f, &layout)?;
        medium.write_notes(f, &report.notes)?;
        if let Some((headings, width_needed)) = tree.dropped_columns(&layout) {
            medium.write_notes(f, &[Note::no_room_for(&headings, width_needed).text()])?;
        }

        if !report.self_changes.is_empty() {
            let mut list = self.table(Report::SELF_TITLE, &report.self_changes);
            // Of a long path, the last name says most.
            for line in &mut list.lines {
                let last = line.name.rfind('/').unwrap_or(0);
                line.kept_end = width(&escape(&line.name[last..]));
            }
            writeln!(f)?;
            list.write(f, &list.layout(medium))?;
        }
        let bold = medium.style(Style::new().bold());
        for verdict in &report.verdicts {
            let lines = wrap(&verdict.sentence, medium.width.unwrap_or(usize::MAX));
            writeln!(f, "\n{bold}{}{bold:#}", lines.join("\n"))?;
            for (path, what) in &verdict.rows {
                writeln!(f, "  {}: {}", escape(path), medium.plain(what.clone()))?;
            }
        }
        Ok(())
    }
}

impl Terminal<'_> {
    fn table<'a>(&self, title: &str, entries: impl IntoIterator<Item = &'a Entry>) -> Table {
        let column = |(heading, importance): (&str, u8)| Column {
            heading: heading.to_owned(),
            left_aligned: false,
            importance,
        };
        let columns = [("Old", 1), ("New", 2), ("Difference", 0), ("Change", 3)];
        Table {
            spare: Vec::new(),
            title: title.to_owned(),
            name_heading: View::Tree.outline().name_heading.to_owned(),
            columns: columns.map(column).into(),
            lines: entries.into_iter().map(|entry| self.line(entry)).collect(),
            footer: Vec::new(),
        }
    }

    fn line(&self, entry: &Entry) -> Line {
        let cells = [&entry.old, &entry.new, &entry.difference, &entry.change];
        let style = match entry.trend {
            Trend::Steady => Style::new(),
            Trend::Better => AnsiColor::Green.on_default(),
            Trend::Worse => AnsiColor::Red.on_default(),
        };
        Line {
            depth: entry.depth,
            name: entry.name.clone(),
            marks: entry.marks(" FAILS"),
            cells: cells.map(|cell| self.medium.plain(cell.clone())).into(),
            style: if entry.fails { style.bold() } else { style },
            ..Line::default()
        }
    }
}
