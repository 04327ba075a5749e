//! `view=groups`: one table per target, as LLVM prints one per timer group.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use super::sheet::{STRONG, Sheet};
use crate::{
    profile::{Figures, Profile, Row},
    report::{Column, Note, Notes, Report, Spans, View},
    text::cut_apart,
};

#[derive(Default)]
struct Group<'a> {
    spans: Vec<Row<'a>>,
    total: Figures,
}

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let tree = report.subtrees_in_focus(notes);
    let spans = Spans::of(&tree);
    let scale = report.scale(&spans.flat);
    let selector = report.selector(View::Groups);
    let groups = groups(&tree, &spans);
    let last = groups.len().saturating_sub(1);
    let cells = report.options.width.unwrap_or(usize::MAX);
    let titles = cut_apart(groups.iter().map(|(target, _)| (target, cells)), "...");
    for (position, ((_, group), title)) in groups.into_iter().zip(titles).enumerate() {
        let items = selector.list(group.spans, &scale, &mut notes.left_out);
        let columns = report.columns(View::Groups, &items, &scale);
        let wall = columns.iter().position(|&column| column == Column::Time);
        let mut sheet = Sheet::new(report, notes, columns, scale);
        if !title.is_empty() {
            sheet.table.title = title;
        }
        if let Some(wall) = wall {
            // The order is LLVM's, but a narrow terminal must keep what the table is sorted by.
            sheet.table.columns[0].importance = Column::User.importance();
            sheet.table.columns[wall].importance = u8::MAX;
        }
        sheet.whole = Some(&group.total);
        for item in &items {
            sheet.add_span(item, &spans.entries_within);
        }
        let total = sheet.add_line("Group total".to_owned(), &group.total, None, |_| true);
        (total.rule_above, total.style) = (true, STRONG);
        if position < last {
            sheet.table.footer.clear();
        }
        sheet.write(out)?;
        if position < last {
            out.push('\n');
        }
    }
    notes.add(Note::GROUP_SHARES);
    Ok(())
}

/// By time descending.
fn groups<'a>(tree: &'a Profile, spans: &'a Spans) -> Vec<(&'a str, Group<'a>)> {
    let mut groups: BTreeMap<&str, Group> = BTreeMap::new();
    for span in spans.by_first_entry() {
        let group = groups.entry(span.target()).or_default();
        group.total.add_counts(span.figures());
        group.spans.push(span);
    }
    let is_span = |row: &Row| !row.key().is_overflow();
    for row in tree.rows().filter(is_span) {
        if row.runs_within(|outer| is_span(&outer) && outer.target() == row.target()) {
            continue;
        }
        let total = &mut groups.entry(row.target()).or_default().total;
        // Spans that were nested stand side by side under `(overflow)`.
        if row.parent().is_some_and(|parent| !is_span(&parent)) {
            total.add_self_of(row.figures());
        } else {
            total.add_inclusive(row.figures());
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    for (_, group) in &mut groups {
        group.total.raise_time_to_self();
    }
    groups.sort_by_key(|(_, group)| Reverse(group.total.time));
    groups
}
