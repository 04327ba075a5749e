//! Fills a table with rows: what all tabular views have in common.

use std::{collections::BTreeMap, fmt};

use anstyle::{AnsiColor, Style};

use super::chart;
use crate::{
    profile::{Figures, Nanos, Row},
    report::{
        Column, Heat, HeatMap, Mark, Note, Notes, Report, Scale, Service, Sort, Subline, Value,
        latency, mark, select::Item, service,
    },
    text::{
        Medium,
        table::{self, Layout, Line, Table},
        units,
    },
};

pub(super) const FAINT: Style = Style::new().dimmed();
pub(super) const STRONG: Style = Style::new().bold();

pub(crate) struct Sheet<'a> {
    report: &'a Report,
    notes: &'a mut Notes,
    scale: Scale,
    columns: Vec<Column>,
    /// If set, each time is followed by its share of the same time here.
    pub(super) whole: Option<&'a Figures>,
    pub(super) heat: HeatMap,
    /// The columns that have shown more than 100%.
    over_the_whole: Vec<usize>,
    /// The lines under rows, by their position in the table.
    sublines: BTreeMap<usize, Subline<'a>>,
    /// With the latency of all its requests, if the table is laid out for a service.
    service: Option<(Service<'a>, Nanos)>,
    pub(crate) table: Table,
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

impl<'a> Sheet<'a> {
    pub(super) fn new(
        report: &'a Report,
        notes: &'a mut Notes,
        columns: Vec<Column>,
        scale: Scale,
    ) -> Self {
        let describe = |(position, column): (usize, &Column)| table::Column {
            heading: column.heading(),
            left_aligned: *column == Column::Sparkline,
            importance: match position {
                0 => u8::MAX,
                // An order makes no sense without its figure.
                _ if report.options.sort == Some(Sort::By(*column)) => u8::MAX - 1,
                _ => column.importance(),
            },
        };
        let outline = notes.view.outline();
        let table = Table {
            title: outline.title.to_owned(),
            summary: None,
            name_heading: outline.name_heading.to_owned(),
            columns: columns.iter().enumerate().map(describe).collect(),
            spare: (report.spare_columns(&columns).iter())
                .filter_map(|spare| columns.iter().position(|column| column == spare))
                .collect(),
            lines: Vec::new(),
            footer: vec![report.footer()],
        };
        Self {
            report,
            notes,
            scale,
            columns,
            whole: None,
            heat: HeatMap::by_self(&scale),
            over_the_whole: Vec::new(),
            sublines: BTreeMap::new(),
            service: None,
            table,
        }
    }

    /// Calls and latency outlast Time, and only the footnotes stay that can change a conclusion.
    pub(super) fn lay_out_for(&mut self, service: Service<'a>) {
        for (in_table, &column) in self.table.columns.iter_mut().zip(&self.columns) {
            in_table.importance = service::importance(column).max(in_table.importance);
        }
        self.table
            .spare
            .extend(self.columns.iter().position(|&it| it == Column::Sparkline));
        let latency = service.latency();
        self.service = Some((service, latency));
    }

    /// A request goes by its route, and its % latency is of all requests'.
    fn describe_request(&mut self, row: Row) {
        let Some((service, whole)) = self.service.as_ref().filter(|(it, _)| it.is_request(row))
        else {
            return;
        };
        let Some(line) = self.table.lines.last_mut() else {
            return;
        };
        if service.has_one_span {
            line.name = self.report.short_name(row).into_owned();
        }
        if let Some(position) = self.columns.iter().position(|&it| it == Column::OfLatency) {
            line.cells[position] = units::percent(row.latency().sum().as_nanos(), *whole);
        }
    }

    /// Adds the rows of a tree, `indent` levels in. `entries` is from `mark::entries_within`.
    pub(super) fn add_tree(&mut self, items: &[Item<'a>], entries: &[u64], indent: usize) {
        for item in items {
            match item {
                Item::Row(row) => {
                    let depth = indent + row.depth();
                    self.add_row(*row, entries[row.index()]).depth = depth;
                    self.describe_request(*row);
                    let mut sublines = Subline::of(*row, &self.scale);
                    sublines.retain(|&it| it != Subline::PerEntry || self.service.is_none());
                    self.add_sublines(*row, sublines, depth + 1, "");
                }
                Item::More(more) => {
                    let mut marks = String::new();
                    if mark::is_detached(&more.figures) && more.parent.is_some() {
                        marks.extend([' ', Mark::Detached.symbol()]);
                        self.notes
                            .add(Note::on_mark(Mark::Detached, self.notes.view));
                    }
                    let line = self.add_line(more.name(), &more.figures, more.parent, |_| true);
                    line.depth = indent + more.parent.map_or(0, |parent| parent.depth() + 1);
                    line.marks = marks;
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
        let marks = self.report.marks(row, entries_within, self.notes);
        let style = self.style_of(self.heat.of_row(row));
        let name = self.report.name(row).into_owned();
        let known = |column| latency::has_figure(row, column);
        let line = self.add_line(name, row.figures(), row.parent(), known);
        line.tag = Some(row.index());
        line.marks = marks;
        line.style = style.unwrap_or_default();
        line
    }

    fn style_of(&mut self, heat: Option<Heat>) -> Option<Style> {
        let color = match heat? {
            Heat::Hot => AnsiColor::Red,
            Heat::Warm => AnsiColor::Yellow,
        };
        if self.report.options.medium().color && self.service.is_none() {
            self.notes.add(Note::on_colors(self.heat.is_by_latency()));
        }
        Some(color.on_default())
    }

    pub(super) fn add_sublines(
        &mut self,
        row: Row,
        sublines: Vec<Subline<'a>>,
        depth: usize,
        lead: &str,
    ) {
        let medium = self.report.options.medium();
        for subline in sublines {
            if !self.columns.iter().any(|&column| subline.tells_in(column)) {
                continue;
            }
            let style = match subline {
                Subline::Waiting => self
                    .style_of(self.heat.of_waiting(row))
                    .or(Some(Style::new())),
                _ => None,
            };
            if subline.is_outcome() {
                self.keep_calls();
            }
            self.sublines.insert(self.table.lines.len(), subline);
            let cell = |&column: &Column| subline.value(column, row).text(medium);
            self.push(Line {
                depth: depth + subline.indent(),
                lead: lead.to_owned(),
                name: subline.name(medium),
                cells: self.columns.iter().map(cell).collect(),
                style: style.unwrap_or(FAINT),
                ..Line::default()
            });
        }
    }

    /// How the calls ended is worth more than a narrow terminal's other figures.
    fn keep_calls(&mut self) {
        if let Some(calls) = self.columns.iter().position(|&it| it == Column::Calls) {
            let importance = &mut self.table.columns[calls].importance;
            *importance = Column::Time.importance().max(*importance);
        }
    }

    /// Adds a line that is blank in all columns but the `known` ones.
    pub(super) fn add_line(
        &mut self,
        name: String,
        figures: &Figures,
        parent: Option<Row>,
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

    pub(super) fn write(self, out: &mut String) -> fmt::Result {
        let (table, layout) = self.finish();
        table.write(out, &layout)
    }

    pub(crate) fn finish(mut self) -> (Table, Layout) {
        let layout = self.table.layout(self.report.options.medium());
        let shown: Vec<Column> = (self.columns.iter().enumerate())
            .filter_map(|(position, &column)| layout.shows(position).then_some(column))
            .collect();
        self.drop_blank_sublines(&shown);
        self.explain(&shown, &layout);
        (self.table, layout)
    }

    /// A line under a row goes if the columns that it tells in had no room.
    fn drop_blank_sublines(&mut self, shown: &[Column]) {
        let tells = |subline: &Subline| shown.iter().any(|&column| subline.tells_in(column));
        let mut keep = (0..).map(|line| self.sublines.get(&line).is_none_or(tells));
        self.table.lines.retain(|_| keep.next() == Some(true));
        self.sublines.retain(|_, subline| tells(subline));
    }

    fn explain(&mut self, shown: &[Column], layout: &Layout) {
        let notes = &mut *self.notes;
        let missing = shown
            .iter()
            .filter_map(|column| column.missing(self.scale.measured));
        notes.extend(missing.map(Note::not_measured));
        if self.service.is_some() {
            return;
        }
        if self
            .over_the_whole
            .iter()
            .any(|&column| layout.shows(column))
        {
            notes.add(Note::over_the_whole(self.scale.basis));
        }
        for subline in self.sublines.values() {
            notes.add(subline.note());
        }
        // All the more if Waiting had no room: p99 would seem at odds with Time.
        if self.report.options.columns.is_none()
            && self.columns.contains(&Column::Waiting)
            && shown.iter().any(|column| column.is_statistic())
        {
            notes.add(Note::WAITING);
        }
        if shown.contains(&Column::OfLatency) && self.scale.measured.split {
            notes.add(Note::OF_LATENCY);
        }
        if shown.contains(&Column::Sparkline) {
            notes.add(Note::SPARKLINE);
        }
        if let Some((headings, width_needed)) = self.table.dropped_columns(layout) {
            notes.add(Note::no_room_for(&headings, width_needed));
        }
    }
}
