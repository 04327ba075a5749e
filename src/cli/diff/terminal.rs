//! A comparison as plain text, in the frame of the library's tables.

use std::fmt;

use anstyle::Style;

use super::report::{Entry, Report};
use crate::{
    cli::look::{self, column},
    text::{
        Medium, escape,
        table::{Line, Table},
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
        let bold = medium.style(Style::new().bold());
        let lead = report.lead.sentence.for_terminal(medium, 0);
        writeln!(f, "{bold}{lead}{bold:#}")?;
        if let Some(caption) = &report.caption {
            writeln!(f, "{}", caption.for_terminal(medium, 0))?;
        }
        writeln!(f)?;

        let entries = || report.tree.iter().chain(&report.totals);
        let mut tree = self.table(&report.title, entries());
        if report.shows_calls() {
            tree.columns.push(column(("Calls", 2)));
        }
        if report.shows_measures() {
            tree.columns.insert(0, look::measure_column());
            for (line, entry) in tree.lines.iter_mut().zip(entries()) {
                let measure = entry.measure.map(|measure| measure.to_string());
                line.cells.insert(0, measure.unwrap_or_default());
            }
        }
        tree.lines[report.tree.len()].rule_above = true;
        look::write_table(f, &tree, &report.notes, medium)?;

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
        let unwrapped = Medium {
            width: None,
            ..medium
        };
        for verdict in &report.verdicts {
            let lines = wrap(&verdict.sentence, medium.width.unwrap_or(usize::MAX));
            writeln!(f, "\n{bold}{}{bold:#}", lines.join("\n"))?;
            for (path, what) in &verdict.rows {
                writeln!(f, "  {}: {}", escape(path), what.for_terminal(unwrapped, 0))?;
            }
        }
        Ok(())
    }
}

impl Terminal<'_> {
    fn table<'a>(&self, title: &str, entries: impl IntoIterator<Item = &'a Entry>) -> Table {
        let columns = [("Old", 1), ("New", 3), ("Difference", 0), ("Change", 4)];
        Table {
            summary: None,
            spare: Vec::new(),
            title: title.to_owned(),
            name_heading: self.report.view.outline().name_heading.to_owned(),
            columns: columns.map(column).into(),
            lines: entries.into_iter().map(|entry| self.line(entry)).collect(),
            footer: Vec::new(),
        }
    }

    fn line(&self, entry: &Entry) -> Line {
        let calls = entry.calls.clone().unwrap_or_default();
        let cells = [
            &entry.old,
            &entry.new,
            &entry.difference,
            &entry.change,
            &calls,
        ];
        let style = entry.trend.style();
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
