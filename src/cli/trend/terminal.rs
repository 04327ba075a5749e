//! A trend as plain text, in the frame of the library's tables.

use std::{cmp::Reverse, fmt, path::Path};

use anstyle::Style;

use super::{
    levels::{LEAST_PERCENT, SHORTEST_LEVEL},
    lines::{Line, Lines},
};
use crate::{
    cli::{
        change::percentage,
        input::Source,
        look::{self, column},
        paths,
    },
    render::chart,
    report::View,
    text::{
        Medium, escape,
        table::{self, Table},
        units::{count, counted, duration},
    },
};

const MOST_CHART_CELLS: usize = 30;
/// The chart takes one part in this many of a terminal.
const CHART_ONE_IN: usize = 5;

pub(super) struct Terminal<'a> {
    pub(super) lines: &'a Lines<'a>,
    pub(super) view: View,
    pub(super) most_rows: usize,
    pub(super) medium: Medium,
}

impl fmt::Display for Terminal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = self.table();
        look::write_table(f, &table, &self.notes(table.lines.len()), self.medium)?;
        let bold = self.medium.style(Style::new().bold());
        writeln!(f, "\n{bold}{}{bold:#}", self.verdict())
    }
}

impl Terminal<'_> {
    fn table(&self) -> Table {
        let Lines { history, rows } = self.lines;
        let mut ranking: Vec<usize> = (0..rows.len()).collect();
        ranking.sort_by_key(|&position| {
            let Line { place, shift, .. } = &rows[position];
            Reverse((shift.is_some(), history.held[place.path.0]))
        });
        let ranking = ranking.into_iter().map(|row| (row, self.most_rows));
        let shown = paths::with_ancestors(ranking, |row| rows[row].place.parent);

        let left_aligned = |heading| table::Column {
            left_aligned: true,
            ..column(heading)
        };
        let mut columns = vec![left_aligned(("Trend", 3))];
        if rows.iter().any(|line| line.shift.is_some()) {
            columns.extend([("Before", 0), ("Now", 1), ("Change", 2)].map(column));
            columns.push(left_aligned(("Changed at", 4)));
        } else {
            columns.push(column(("Median", 1)));
        }
        let intervals = history.points.iter().filter(|point| point.is_interval);
        let intervals = intervals.count() as u64;
        let runs = history.points.len() as u64 - intervals;
        let over = [(intervals, "interval", "intervals"), (runs, "run", "runs")];
        let over = over.into_iter().filter(|&(count, ..)| count > 0);
        let over: Vec<String> = over.map(|(n, one, many)| counted(n, one, many)).collect();
        Table {
            title: format!("Trend of {} over {}", history.metric, over.join(" and ")),
            name_heading: self.view.outline().name_heading.to_owned(),
            lines: (shown
                .into_iter()
                .map(|row| self.line(&rows[row], columns.len() > 2)))
            .collect(),
            columns,
            ..Table::default()
        }
    }

    fn line(&self, line: &Line, has_changes: bool) -> table::Line {
        let history = self.lines.history;
        let figure = |value| self.medium.plain(history.metric.show(value));
        let mut cells = vec![self.chart(&history.values(line.place.path))];
        match line.shift {
            Some(shift) => cells.extend([
                figure(shift.change.old),
                figure(shift.change.new),
                percentage(shift.change),
                self.file_name(shift.at),
            ]),
            None => {
                cells.extend(has_changes.then(String::new));
                cells.extend(line.median.map(figure));
            }
        }
        table::Line {
            depth: line.place.row.depth(),
            name: line.place.row.display_name().to_owned(),
            cells,
            style: (line.shift).map_or_else(Style::new, |shift| shift.change.direction().style()),
            ..table::Line::default()
        }
    }

    fn chart_cells(&self) -> usize {
        let room = self
            .medium
            .width
            .map_or(usize::MAX, |all| all / CHART_ONE_IN);
        room.clamp(1, MOST_CHART_CELLS)
            .min(self.lines.history.points.len())
    }

    /// A cell shows the highest of its files, so that a few bad ones can't vanish.
    fn chart(&self, values: &[Option<u128>]) -> String {
        let cells = self.chart_cells();
        let edge = |cell: usize| cell * values.len() / cells;
        let highest = |values: &[Option<u128>]| values.iter().copied().flatten().max();
        let top = highest(values).unwrap_or(0);
        (0..cells)
            .map(|cell| highest(&values[edge(cell)..edge(cell + 1)]).unwrap_or(0))
            .map(|value| chart::column(value, top, self.medium))
            .collect()
    }

    /// Without the directory, if all files share it.
    fn file_name(&self, position: usize) -> String {
        fn path(source: &Source) -> &Path {
            match source {
                Source::File(path) => path,
                Source::Stdin => Path::new("-"),
            }
        }
        let points = &self.lines.history.points;
        let file = path(points[position].source);
        let shares =
            |directory: &&Path| (points.iter()).all(|p| path(p.source).parent() == Some(directory));
        let name = (file.parent().filter(shares)).and_then(|shared| file.strip_prefix(shared).ok());
        escape(&name.unwrap_or(file).to_string_lossy()).into_owned()
    }

    fn notes(&self, shown: usize) -> Vec<String> {
        let Lines { history, rows } = self.lines;
        let files = history.points.len();
        let (first, last) = (self.file_name(0), self.file_name(files - 1));
        let mut notes = vec![format!(
            "Trend: from {first} to {last}, and from zero to the row's highest"
        )];
        if files > self.chart_cells() {
            notes[0] += "; a bar is the highest of several files";
        }
        if let Some(usual) = history.usual_length {
            let usual = self.medium.plain(duration(usual));
            notes.push(format!(
                "An interval's {} is scaled to the usual length, {usual}",
                history.metric
            ));
        }
        notes.extend(look::note_on_rows(rows.len() - shown));
        notes
    }

    fn verdict(&self) -> String {
        let Lines { history, rows } = self.lines;
        let needed = 2 * SHORTEST_LEVEL;
        match rows.iter().filter(|line| line.shift.is_some()).count() as u64 {
            _ if history.points.len() < needed => {
                format!(
                    "Too few files to tell a change from noise: that takes {}",
                    count(needed as u64)
                )
            }
            0 => format!("No row changed for good by {LEAST_PERCENT}% or more, beyond noise"),
            changed => format!("{} changed for good", counted(changed, "row", "rows")),
        }
    }
}
