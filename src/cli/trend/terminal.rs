//! A trend as plain text, in the frame of the library's tables.

use std::{cmp::Reverse, fmt};

use anstyle::Style;

use super::{
    lines::{Line, Lines},
    processes,
};
use crate::{
    cli::{
        change::percentage,
        doubt::LISTED,
        look::{self, column},
        measure::Measure,
        metric::Metric,
        path, paths,
        sentence::Sentence,
    },
    render::chart,
    report::View,
    text::{
        Medium, escape,
        table::{self, Table},
        units::{count, counted, duration},
    },
};

const LONG_NAME_BYTES: usize = 20;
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
        let bold = self.medium.style(Style::new().bold());
        let lead = self.lines.lead().for_terminal(self.medium, 0);
        writeln!(f, "{bold}{lead}{bold:#}")?;
        if let Some(processes) = processes::describe(self.lines.history) {
            writeln!(f, "{}", processes.for_terminal(self.medium, 0))?;
        }
        writeln!(f)?;
        let table = self.table();
        look::write_table(f, &table, &self.notes(table.lines.len()), self.medium)?;

        let rows = self.lines.rows.iter();
        let changed = rows.filter(|line| line.latest().is_some()).count() as u64;
        if changed > 0 {
            let changed = counted(changed, "row", "rows");
            writeln!(f, "\n{bold}{changed} changed for good{bold:#}")?;
        }
        self.write_earlier_changes(f)
    }
}

impl Terminal<'_> {
    fn table(&self) -> Table {
        let Lines { history, rows } = self.lines;
        let mut ranking: Vec<usize> = (0..rows.len()).collect();
        ranking.sort_by_key(|&position| {
            let line = &rows[position];
            Reverse((line.latest().is_some(), history.held[line.place.path.0]))
        });
        let ranking = ranking.into_iter().map(|row| (row, self.most_rows));
        let shown = paths::with_ancestors(ranking, |row| rows[row].place.parent);

        let left_aligned = |heading| table::Column {
            left_aligned: true,
            ..column(heading)
        };
        let mut columns = vec![left_aligned(("Trend", 2))];
        if history.measures.only().is_none() {
            let measure = look::measure_column();
            columns.insert(
                0,
                table::Column {
                    importance: 0,
                    ..measure
                },
            );
        }
        let has_changes = rows.iter().any(|line| line.latest().is_some());
        if has_changes {
            columns.extend([("Before", 3), ("Now", 4), ("Change", 5)].map(column));
            columns.push(left_aligned(("Changed at", 1)));
        } else {
            columns.push(column(("Median", 4)));
        }
        let intervals = history.points.iter().filter(|point| point.is_interval);
        let intervals = intervals.count() as u64;
        let runs = history.points.len() as u64 - intervals;
        let over = [(intervals, "interval", "intervals"), (runs, "run", "runs")];
        let over = over.into_iter().filter(|&(count, ..)| count > 0);
        let over: Vec<String> = over.map(|(n, one, many)| counted(n, one, many)).collect();
        Table {
            title: format!("Trend of {} over {}", history.measures, over.join(" and ")),
            name_heading: self.view.outline().name_heading.to_owned(),
            lines: (shown
                .into_iter()
                .map(|row| self.line(&rows[row], has_changes)))
            .collect(),
            columns,
            ..Table::default()
        }
    }

    fn line(&self, line: &Line, has_changes: bool) -> table::Line {
        let history = self.lines.history;
        let measure = history.measure(line.place.path);
        let figure = |value| self.medium.plain(measure.show(value));
        let mut cells = Vec::from_iter(
            history
                .measures
                .only()
                .is_none()
                .then(|| measure.to_string()),
        );
        cells.push(self.chart(&history.values(line.place.path)));
        match line.latest() {
            Some(shift) => cells.extend([
                figure(shift.change.old),
                figure(shift.change.new),
                percentage(shift.change),
                self.short_file_name(shift.at),
            ]),
            None => {
                cells.extend(has_changes.then(String::new));
                cells.extend(line.median.map(figure));
            }
        }
        table::Line {
            depth: line.place.row.depth(),
            name: path::short_name(line.place.row).to_owned(),
            cells,
            style: line
                .latest()
                .map_or_else(Style::new, |shift| shift.change.direction().style()),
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

    fn file_name(&self, position: usize) -> String {
        escape(&self.lines.history.file_name(position)).into_owned()
    }

    /// A long name loses the words that the first and the last file share, such as the date, so that
    /// it leaves room for the figures.
    fn short_file_name(&self, position: usize) -> String {
        let name = self.file_name(position);
        if self.medium.width.is_none() || name.len() <= LONG_NAME_BYTES {
            return name;
        }
        let ends = [0, self.lines.history.points.len() - 1].map(|end| self.file_name(end));
        let is_shared = |&cut: &usize| ends.iter().all(|end| end.starts_with(&name[..cut]));
        let cuts = name.match_indices(['-', '_', 'T', '/']).map(|(cut, _)| cut);
        match cuts.take_while(is_shared).last() {
            Some(cut) if cut > self.medium.ellipsis().len() => {
                format!("{}{}", self.medium.ellipsis(), &name[cut..])
            }
            _ => name,
        }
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
                history
                    .measures
                    .only()
                    .map_or(Metric::TIME, Measure::metric)
            ));
        }
        notes.extend(history.measures.notes());
        notes.extend(look::note_on_rows(rows.len() - shown));
        notes
    }

    /// Those that the table has no place for, the latest first.
    fn write_earlier_changes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Lines { history, rows } = self.lines;
        let mut earlier = Vec::new();
        for line in rows {
            earlier.extend(line.shifts.iter().skip(1).map(|shift| (line, shift)));
        }
        if earlier.is_empty() {
            return Ok(());
        }
        earlier.sort_by_key(|(_, shift)| Reverse(shift.at));
        writeln!(f, "\nEarlier changes")?;
        for (line, shift) in earlier.iter().take(LISTED) {
            let (path, measure) = (path::of(line.place.row), history.measure(line.place.path));
            let sentence = Sentence::of("At ").name(history.file_name(shift.at));
            let change = Sentence::on_change(&path, measure, shift.change);
            let sentence = sentence.words(", ").then(change);
            writeln!(f, "{}", sentence.for_terminal(self.medium, 2))?;
        }
        if let unlisted @ 1.. = earlier.len().saturating_sub(LISTED) {
            writeln!(f, "  and {} more in the JSON", count(unlisted as u64))?;
        }
        Ok(())
    }
}
