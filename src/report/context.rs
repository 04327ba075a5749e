//! A profile together with the settings that it is shown under.

use std::borrow::Cow;

use super::{
    column::Column,
    focus, latency,
    mark::{self, Mark},
    note::{Note, Notes, Omission},
    options::{Recursion, ReportOptions},
    select::{Item, Selector},
    subline,
    value::{Basis, Scale},
    view::{Sort, View},
};
use crate::{
    profile::{Labels, Profile, Row},
    text::{Medium, units},
};

/// A title names no more levels of its path than this.
const PATH_LEVELS: usize = 8;

pub(crate) struct Report {
    pub(crate) profile: Profile,
    pub(crate) options: ReportOptions,
}

impl Report {
    /// The tree as the setting `recursion` wants it.
    pub(crate) fn tree(&self) -> Profile {
        match self.options.recursion {
            Recursion::Fold => self.profile.folded(),
            Recursion::Keep => self.profile.clone(),
        }
    }

    /// Just the subtrees in focus, for the views that add rows up over all paths.
    pub(crate) fn subtrees_in_focus(&self, notes: &mut Notes) -> Profile {
        match &self.options.focus {
            Some(wanted) => focus::subtrees(&self.profile, wanted, &mut notes.left_out),
            None => self.profile.clone(),
        }
    }

    /// What stands in place of the views if the setting `focus` matches no row.
    pub(crate) fn nothing_in_focus(&self) -> Option<Note> {
        focus::note_on_no_match(
            &self.profile,
            self.options.focus.as_deref()?,
            self.options.medium(),
        )
    }

    pub(crate) fn selector(&self, view: View) -> Selector<'_> {
        Selector::new(&self.options, view)
    }

    pub(crate) fn scale(&self, shown: &Profile) -> Scale {
        Scale::of(shown, self.options.percent)
    }

    /// The setting `columns`, or else those of `view` that have something to say of `items`.
    pub(crate) fn columns(&self, view: View, items: &[Item], scale: &Scale) -> Vec<Column> {
        self.columns_among(view.outline().columns, items, scale)
    }

    /// Likewise, for a table with these default columns.
    pub(crate) fn columns_among(
        &self,
        defaults: &[Column],
        items: &[Item],
        scale: &Scale,
    ) -> Vec<Column> {
        if let Some(chosen) = &self.options.columns {
            return chosen.clone();
        }
        let latency_tells =
            |item: &Item| matches!(*item, Item::Row(row) if latency::tells(row, scale));
        let has_values = |column: Column| {
            let column = match column {
                Column::OfLatency => return items.iter().any(latency_tells),
                // Without system time, User would only repeat CPU.
                Column::User => Column::System,
                other => other,
            };
            items.iter().map(Item::figures).any(|row| {
                !column.value(row, None, scale).is_nothing()
                    || column == Column::Sparkline && subline::has_many_entries(row)
            })
        };
        let mut columns = defaults.to_vec();
        columns.retain(|&column| !column.is_optional() || has_values(column));
        if let Some(time) = columns.iter().position(|&column| column == Column::Time)
            && scale.basis == Basis::Elapsed
        {
            // The percentages stay beside the figure that they are taken of.
            columns[time] = Column::Elapsed;
            let is_share = |column: &&Column| {
                matches!(
                    column,
                    Column::OfParent | Column::OfLatency | Column::OfTotal
                )
            };
            let shares = columns[time + 1..].iter().take_while(is_share).count();
            columns.insert(time + 1 + shares, Column::Time);
        }
        // An order makes no sense without its figure.
        if let Some(Sort::By(column)) = self.options.sort
            && !columns.contains(&column)
            && !View::Tree.outline().columns.contains(&column)
        {
            let chart = columns
                .iter()
                .position(|&column| column == Column::Sparkline);
            columns.insert(chart.unwrap_or(columns.len()), column);
        }
        columns
    }

    /// Those of the default `columns` that tell least of a program that awaits, in the order in
    /// which they give way.
    pub(crate) fn spare_columns(&self, columns: &[Column]) -> Vec<Column> {
        use Column::{OfLatency, OfParent, OfTotal, Sparkline, Waiting};
        let spare: &[Column] = match self.options.percent {
            _ if self.options.columns.is_some() || !columns.contains(&Waiting) => &[],
            Basis::Elapsed => &[Sparkline, Waiting],
            Basis::Time if columns.contains(&OfLatency) => &[Sparkline, OfTotal, Waiting, OfParent],
            Basis::Time => &[Sparkline],
        };
        let is_unsorted = |column: &Column| self.options.sort != Some(Sort::By(*column));
        spare.iter().copied().filter(is_unsorted).collect()
    }

    pub(crate) fn name<'a>(&self, row: Row<'a>) -> Cow<'a, str> {
        name_of(row, self.options.medium())
    }

    /// Just its route, if that is all that its labels say.
    pub(crate) fn short_name<'a>(&self, row: Row<'a>) -> Cow<'a, str> {
        short_name(row, self.options.medium())
    }

    /// The names from the top level down to `row`, for a title. It is not yet escaped.
    pub(crate) fn path(&self, row: Row) -> String {
        let upwards = row.upwards().take(PATH_LEVELS);
        let mut names: Vec<_> = upwards.map(|row| self.name(row)).collect();
        if row.depth() >= PATH_LEVELS {
            names.push(format!("({} above)", row.depth() + 1 - PATH_LEVELS).into());
        }
        names.reverse();
        names.join(" > ")
    }

    /// The marks of `row`, each after a space. `notes` gets their explanations.
    pub(crate) fn marks(&self, row: Row, entries_within: u64, notes: &mut Notes) -> String {
        let run = self.profile.run();
        let mut symbols = String::new();
        for mark in Mark::of(row, entries_within, run) {
            symbols.extend([' ', mark.symbol()]);
            match (mark, run.overhead) {
                (Mark::Running, _) => notes.add_running(self.name(row).into_owned(), row),
                (Mark::Overhead, Some(cost)) => {
                    notes.add(Note::on_overhead(cost, self.options.medium()))
                }
                _ => notes.add(Note::on_mark(mark, notes.view)),
            }
            // A thread's rows have only an estimate of this.
            if mark == Mark::Detached
                && notes.view != View::Threads
                && mark::is_partly_detached(row.figures())
            {
                notes.add_partly_detached(self.name(row).into_owned(), row);
            }
        }
        symbols
    }

    /// What is known of the whole run.
    pub(crate) fn footer(&self) -> String {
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

    /// The sentences of `notes`, with those on the rows that were left out.
    pub(crate) fn footnotes(&self, mut notes: Notes) -> Vec<String> {
        let (options, left_out) = (&self.options, notes.left_out);
        let omissions = [
            (
                left_out.by_focus,
                Omission::Focus(options.focus.as_deref().unwrap_or_default()),
            ),
            (left_out.by_depth, Omission::Depth(options.depth)),
            (
                left_out.by_min,
                Omission::Min(options.least_time(self.profile.run().total)),
            ),
            (left_out.by_rows, Omission::Rows),
        ];
        for (rows, cause) in omissions.into_iter().filter(|&(rows, _)| rows > 0) {
            notes.add(Note::left_out(rows, cause, options.medium()));
        }
        notes.in_order(options.medium())
    }
}

/// Just the route, for a row that has no other label. Otherwise as [`name_of`].
pub(super) fn short_name(row: Row<'_>, medium: Medium) -> Cow<'_, str> {
    match row.route() {
        Some(route) if row.labels().count() == 1 => medium.label(route),
        _ => name_of(row, medium),
    }
}

/// The display name, with our own ellipses in ASCII if need be. It is not yet escaped.
pub(super) fn name_of(row: Row<'_>, medium: Medium) -> Cow<'_, str> {
    let mut name = Cow::Borrowed(row.display_name());
    if medium.ascii {
        if row.key().labels == Labels::Others {
            name = name.replace("{…}", "{...}").into();
        }
        for (_, value) in row.labels().filter(|(_, value)| !value.is_ascii()) {
            name = name.replace(value, &medium.label(value)).into();
        }
    }
    name
}
