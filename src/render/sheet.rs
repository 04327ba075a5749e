//! Fills a table with rows: what all tabular views have in common.

use std::fmt;

use anstyle::{AnsiColor, Style};

use super::{
    Report, chart, marks,
    notes::Notes,
    options::{Basis, Column, Sort},
    select::Item,
};
use crate::{
    profile::{
        Figures, Nanos, Profile, Row,
        columns::{self, Scale, Value},
    },
    text::{
        table::{self, Layout, Line, Medium, Table},
        units,
    },
};

/// The shares of all Self from which a row is red, and yellow.
pub(super) const HOT_PERCENT: Nanos = 20;
pub(super) const WARM_PERCENT: Nanos = 5;

pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const STRONG: Style = Style::new().bold();

pub(super) struct Sheet<'a> {
    report: &'a Report,
    notes: &'a mut Notes,
    scale: Scale,
    columns: Vec<Column>,
    /// If set, each time is followed by its share of the same time here.
    pub(super) whole: Option<&'a Figures>,
    /// The columns that have shown more than 100%.
    over_the_whole: Vec<usize>,
    per_entry_lines: Vec<usize>,
    pub(super) table: Table,
}

impl Value {
    pub(super) fn text(&self, medium: Medium) -> String {
        match self {
            Self::Chart(samples) => chart::sparkline(samples, medium),
            // A large table is mostly these, and `to_string` would copy each.
            Self::Time(nanos) => medium.plain(units::duration(*nanos)),
            figure => medium.plain(figure.to_string()),
        }
    }
}

impl Report {
    pub(super) fn scale(&self, shown: &Profile) -> Scale {
        Scale::of(shown, self.options.percent)
    }

    /// The setting `columns`, or else those of `defaults` that have something to say of `items`.
    pub(super) fn columns(
        &self,
        defaults: &[Column],
        items: &[Item],
        scale: &Scale,
    ) -> Vec<Column> {
        if let Some(chosen) = &self.options.columns {
            return chosen.clone();
        }
        let has_values = |column: Column| {
            // Without system time, User would only repeat CPU.
            let column = match column {
                Column::User => Column::System,
                other => other,
            };
            items.iter().map(Item::figures).any(|row| {
                !column.value(row, None, scale).is_nothing()
                    || column == Column::Sparkline && columns::is_entered_often(row)
            })
        };
        let mut columns = defaults.to_vec();
        columns.retain(|&column| !column.is_optional() || has_values(column));
        if let Some(time) = columns.iter().position(|&column| column == Column::Time)
            && scale.basis == Basis::Elapsed
        {
            // The percentages stay beside the figure that they are taken of.
            columns[time] = Column::Elapsed;
            let is_share = |column: &&Column| matches!(column, Column::OfParent | Column::OfTotal);
            let shares = columns[time + 1..].iter().take_while(is_share).count();
            columns.insert(time + 1 + shares, Column::Time);
        }
        columns
    }

    /// What is known of the whole run.
    pub(super) fn footer(&self) -> String {
        let run = self.profile.run();
        let mut footer = format!("Total {}", units::duration(run.total));
        if let Some(cpu) = run.process.cpu {
            footer += &format!(", process CPU {}", units::duration(cpu.into()));
        }
        if let Some(bytes) = run.process.peak_rss_bytes {
            footer += &format!(", peak RSS {}", units::bytes(bytes));
        }
        self.options.medium().plain(footer)
    }
}

impl<'a> Sheet<'a> {
    pub(super) fn new(
        report: &'a Report,
        notes: &'a mut Notes,
        (title, name_heading): (&str, &'static str),
        columns: Vec<Column>,
        scale: Scale,
    ) -> Self {
        let sorted_by = match report.options.sort {
            Some(Sort::SelfTime) => Some(Column::SelfTime),
            Some(Sort::Calls) => Some(Column::Calls),
            Some(Sort::P99) => Some(columns::P99),
            _ => None,
        };
        let describe = |(position, column): (usize, &Column)| table::Column {
            heading: column.heading(),
            left_aligned: *column == Column::Sparkline,
            importance: match position {
                0 => u8::MAX,
                // An order makes no sense without its figure.
                _ if sorted_by == Some(*column) => u8::MAX - 1,
                _ => column.importance(),
            },
        };
        let table = Table {
            title: title.to_owned(),
            name_heading,
            columns: columns.iter().enumerate().map(describe).collect(),
            lines: Vec::new(),
            footer: vec![report.footer()],
        };
        Self {
            report,
            notes,
            scale,
            columns,
            whole: None,
            over_the_whole: Vec::new(),
            per_entry_lines: Vec::new(),
            table,
        }
    }

    /// Adds the rows of a tree, `indent` levels in. `entries` is from [`marks::entries_within`].
    pub(super) fn add_tree(&mut self, items: &[Item], entries: &[u64], indent: usize) {
        let has_statistics = self.columns.iter().any(|column| column.is_statistic());
        for item in items {
            match item {
                Item::Row(row) => {
                    let depth = indent + row.depth();
                    self.add_row(*row, entries[row.index()]).depth = depth;
                    if has_statistics && columns::is_entered_often(row.figures()) {
                        self.add_per_entry(row.figures()).depth = depth + 1;
                    }
                }
                Item::More(more) => {
                    let is_detached = more.figures.detached && more.parent.is_some();
                    self.notes.detached |= is_detached;
                    let parent = more.parent.map(|parent| parent.figures());
                    let line = self.add_line(more.name(), &more.figures, parent, |_| true);
                    line.depth = indent + more.parent.map_or(0, |parent| parent.depth() + 1);
                    line.marks = if is_detached { " &" } else { "" }.to_owned();
                    line.style = FAINT;
                }
            }
        }
    }

    /// Adds an item of the flat profile.
    pub(super) fn add_span(&mut self, item: &Item, entries: &[u64]) -> &mut Line {
        match item {
            Item::Row(row) => self.add_row(*row, entries[row.index()]),
            Item::More(more) => {
                // The hidden spans may have run within each other, so their Times don't add up.
                let line = self.add_line(more.name(), &more.figures, None, Column::is_own);
                line.style = FAINT;
                line
            }
        }
    }

    fn add_row(&mut self, row: Row, entries_within: u64) -> &mut Line {
        let marks = marks::of(row, entries_within, self.report, self.notes);
        let share = row.figures().self_time.saturating_mul(100);
        let color = match share.checked_div(self.scale.all_self) {
            Some(HOT_PERCENT..) => Some(AnsiColor::Red.into()),
            Some(WARM_PERCENT..) => Some(AnsiColor::Yellow.into()),
            _ => None,
        };
        self.notes.colored |= color.is_some();
        let name = self.report.name(row).into_owned();
        let parent = row.parent().map(|parent| parent.figures());
        let line = self.add_line(name, row.figures(), parent, |_| true);
        line.marks = marks;
        line.style = Style::new().fg_color(color);
        line
    }

    fn add_per_entry(&mut self, row: &Figures) -> &mut Line {
        self.per_entry_lines.push(self.table.lines.len());
        let medium = self.report.options.medium();
        let cell = |column: &Column| column.per_entry(&row.entry_time).text(medium);
        self.push(Line {
            name: "per entry".to_owned(),
            cells: self.columns.iter().map(cell).collect(),
            style: FAINT,
            ..Line::default()
        })
    }

    /// Adds a line that is blank in all columns but the `known` ones.
    pub(super) fn add_line(
        &mut self,
        name: String,
        figures: &Figures,
        parent: Option<&Figures>,
        known: impl Fn(Column) -> bool,
    ) -> &mut Line {
        let mut cells = vec![String::new(); self.columns.len()];
        for (position, &column) in self.columns.iter().enumerate() {
            if known(column) {
                let value = column.value(figures, parent, &self.scale);
                if value.is_over_the_whole() && !self.over_the_whole.contains(&position) {
                    self.over_the_whole.push(position);
                }
                cells[position] = self.cell(column, value);
            }
        }
        self.push(Line {
            name,
            cells,
            ..Line::default()
        })
    }

    fn cell(&self, column: Column, value: Value) -> String {
        let whole = (self.whole).map(|whole| column.value(whole, None, &self.scale));
        let share = match (&value, whole) {
            (&Value::Time(part), Some(Value::Time(whole))) => Some(units::percent(part, whole)),
            _ => None,
        };
        let text = value.text(self.report.options.medium());
        match share {
            Some(share) => format!("{text} ({share:>6})"),
            None => text,
        }
    }

    fn push(&mut self, line: Line) -> &mut Line {
        let position = self.table.lines.len();
        self.table.lines.push(line);
        &mut self.table.lines[position]
    }

    /// Without a statistic to show, the `per entry` lines would be blank, so they go.
    fn layout(&mut self) -> Layout {
        let medium = self.report.options.medium();
        let layout = self.table.layout(medium);
        let shows = |wanted: fn(Column) -> bool| {
            (self.columns.iter().enumerate())
                .any(|(position, &column)| wanted(column) && layout.shows(position))
        };
        if shows(Column::is_statistic) {
            // All the more if Waiting had no room: p99 would seem at odds with Time.
            self.notes.waiting_beside_latency |=
                self.report.options.columns.is_none() && self.columns.contains(&Column::Waiting);
            self.notes.per_entry |= !self.per_entry_lines.is_empty();
        } else {
            let mut keep = (0..).map(|line| self.per_entry_lines.binary_search(&line).is_err());
            self.table.lines.retain(|_| keep.next() == Some(true));
        }
        layout
    }

    pub(super) fn write(mut self, out: &mut String) -> fmt::Result {
        let layout = self.layout();
        for (position, column) in self.columns.iter().enumerate() {
            if layout.shows(position) {
                self.notes.sparkline |= *column == Column::Sparkline;
                self.notes.over_the_whole |= self.over_the_whole.contains(&position);
                if let Some(reason) = column.missing(self.scale.measured) {
                    self.notes.add(reason);
                }
            }
        }
        if let Some(note) = self.table.note_on_dropped_columns(&layout) {
            self.notes.add(note);
        }
        self.table.write(out, &layout)
    }
}
