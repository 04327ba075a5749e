//! The table of one profile, and the reader's place in it, which outlasts the profile.

use std::collections::HashSet;

use super::{
    movement::Move,
    parts::{self, Listing},
};
use crate::{
    Profile, Row,
    cli::{
        look::column,
        paths::{PathId, Paths},
    },
    profile::Nanos,
    report::{Column, Report},
    text::{table::Table, units},
};

/// Every row of a profile, laid out for one width.
pub(super) struct Page {
    pub(super) report: Report,
    pub(super) tree: Profile,
    pub(super) listing: Listing,
    /// For each row of `tree`.
    paths: Vec<PathId>,
}

impl Page {
    pub(super) fn new(report: Report, has_rates: bool, paths: &mut Paths) -> Self {
        let tree = report.tree();
        let add_rates = |table: &mut Table| {
            (table.columns).push(column(("Calls/s", Column::Time.importance())));
            for line in &mut table.lines {
                let calls = line.tag.map(|row| tree.row(row).calls());
                let rate = calls.map(|calls| per_second(calls, tree.run().total));
                line.cells.push(rate.unwrap_or_default());
            }
        };
        Self {
            listing: parts::listing(&report, &tree, has_rates.then_some(add_rates)),
            paths: paths.place(&tree).iter().map(|place| place.path).collect(),
            report,
            tree,
        }
    }

    pub(super) fn is_of_service(&self) -> bool {
        self.listing.summary.is_some()
    }

    /// `None` for a line that only says more of a row.
    pub(super) fn row(&self, line: usize) -> Option<Row<'_>> {
        Some(self.tree.row(self.listing.lines.get(line)?.row?))
    }

    pub(super) fn can_fold(&self, line: usize) -> bool {
        let lines = &self.listing.lines[line..];
        matches!(lines, [this, next, ..] if this.row.is_some() && next.depth > this.depth)
    }

    /// The lines of the rows with `text` in their names, whatever its case.
    pub(super) fn matches(&self, text: &str) -> Vec<usize> {
        let text = text.to_lowercase();
        let has_text = |row: Row| row.display_name().to_lowercase().contains(&text);
        let lines = (0..self.listing.lines.len()).filter(|_| !text.is_empty());
        (lines.filter(|&line| self.row(line).is_some_and(has_text))).collect()
    }

    fn path(&self, line: usize) -> Option<PathId> {
        Some(self.paths[self.row(line)?.index()])
    }
}

fn per_second(calls: u64, total: Nanos) -> String {
    let scaled = u128::from(calls) * 1_000_000_000;
    match scaled.checked_div(total) {
        Some(_) if calls == 0 => "0".to_owned(),
        Some(whole) => {
            units::scaled(scaled, total, 3, 1_000).unwrap_or_else(|| units::count(whole))
        }
        None => String::new(),
    }
}

#[derive(Clone, Default)]
pub(super) struct Place {
    /// The selected row and then its ancestors, which stand in for it while it is not there.
    trail: Vec<PathId>,
    folded: HashSet<PathId>,
}

impl Place {
    /// The lines that no fold hides.
    pub(super) fn visible(&self, page: &Page) -> Vec<usize> {
        let mut hidden_below = usize::MAX;
        let lines = page.listing.lines.iter().enumerate();
        let visible = lines.filter(|&(position, line)| {
            let is_visible = line.depth <= hidden_below;
            if is_visible {
                let is_folded = self.is_folded(page, position);
                hidden_below = if is_folded { line.depth } else { usize::MAX };
            }
            is_visible
        });
        visible.map(|(position, _)| position).collect()
    }

    pub(super) fn is_folded(&self, page: &Page, line: usize) -> bool {
        (page.path(line)).is_some_and(|path| self.folded.contains(&path))
    }

    pub(super) fn selected(&self, page: &Page) -> Option<usize> {
        let rows = self.selectable(page);
        let line_of = |&path| rows.iter().find(|&&line| page.path(line) == Some(path));
        (self.trail.iter().find_map(line_of).or(rows.first())).copied()
    }

    /// Unfolds what hides the line.
    pub(super) fn select(&mut self, page: &Page, line: usize) {
        let upwards = page.row(line).into_iter().flat_map(|row| row.upwards());
        self.trail = upwards.map(|row| page.paths[row.index()]).collect();
        for ancestor in self.trail.iter().skip(1) {
            self.folded.remove(ancestor);
        }
    }

    pub(super) fn go(&mut self, page: &Page, step: Move, page_lines: usize) {
        let (rows, selected) = (self.selectable(page), self.selected(page));
        if let Some(position) = rows.iter().position(|&line| Some(line) == selected) {
            self.select(page, rows[step.from(position, page_lines, rows.len() - 1)]);
        }
    }

    /// Folds or unfolds the selected row, and tells whether that changed anything.
    pub(super) fn set_folded(&mut self, page: &Page, is_folded: bool) -> bool {
        let line = self.selected(page).filter(|&line| page.can_fold(line));
        match line.and_then(|line| page.path(line)) {
            Some(path) if is_folded => self.folded.insert(path),
            Some(path) => self.folded.remove(&path),
            None => false,
        }
    }

    pub(super) fn go_to_parent(&mut self, page: &Page) {
        let row = self.selected(page).and_then(|line| page.row(line));
        let ancestors = row.into_iter().flat_map(|row| row.ancestors());
        let trail: Vec<PathId> = ancestors.map(|row| page.paths[row.index()]).collect();
        if !trail.is_empty() {
            self.trail = trail;
        }
    }

    pub(super) fn go_to_child(&mut self, page: &Page) {
        let row = self.selected(page).and_then(|line| page.row(line));
        if row.is_some_and(|row| row.descendants().len() > 0) {
            self.go(page, Move::Lines(1), 1);
        }
    }

    pub(super) fn fold_all(&mut self, page: &Page) {
        let lines = (0..page.listing.lines.len()).filter(|&line| page.can_fold(line));
        self.folded.extend(lines.filter_map(|line| page.path(line)));
    }

    pub(super) fn unfold_all(&mut self) {
        self.folded.clear();
    }

    fn selectable(&self, page: &Page) -> Vec<usize> {
        let mut lines = self.visible(page);
        lines.retain(|&line| page.row(line).is_some());
        lines
    }
}
