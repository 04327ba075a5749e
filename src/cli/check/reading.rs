//! A budget, and the profile's figures for it.

use std::fmt;

use super::{budget::Budget, suggest};
use crate::{
    Profile, Row,
    cli::path,
    text::{escape, units},
};

/// A wildcard's rows that keep their budget are listed up to this many.
const LISTED_KEPT: usize = 10;

pub(super) struct Reading<'a> {
    pub(super) budget: &'a Budget,
    /// At least one.
    pub(super) rows: Vec<(Row<'a>, u128)>,
}

impl<'a> Reading<'a> {
    pub(super) fn take(budget: &'a Budget, profile: &'a Profile) -> Result<Self, String> {
        let (path, metric) = (&budget.path, budget.metric);
        let matching = path.rows(profile);
        if matching.is_empty() {
            let advice = suggest::instead_of(&path.names(), profile);
            return Err(format!("no row matches `{path}`; {advice}"));
        }
        // A figure that a row does not have would read as zero, and keep any budget.
        let judged = (matching.iter()).filter(|&&row| metric.lack_in(row).is_none());
        let rows: Vec<_> = judged.map(|&row| (row, metric.of(row))).collect();
        match metric.lack_in(matching[0]).filter(|_| rows.is_empty()) {
            Some(lack) => Err(format!("`{path}` has {lack}, and so no {metric}")),
            None => Ok(Self { budget, rows }),
        }
    }

    pub(super) fn holds(&self) -> bool {
        self.rows
            .iter()
            .all(|&(_, value)| self.budget.allows(value))
    }

    fn write_row(&self, f: &mut fmt::Formatter<'_>, row: Row, value: u128) -> fmt::Result {
        let Budget {
            metric,
            relation,
            limit,
            ..
        } = *self.budget;
        let holds = self.budget.allows(value);
        let verdict = if holds { "ok    " } else { "BROKEN" };
        let mut shown = [value, limit].map(|figure| metric.show(figure));
        // Rounding must not make the verdict look wrong.
        if shown[0] == shown[1] && value != limit {
            shown = [value, limit].map(|figure| metric.show_exactly(figure));
        }
        let (path, [value, limit]) = (path::of(row), shown);
        let path = escape(&path);
        writeln!(
            f,
            "{verdict}  {path}: {metric} is {value}, budget {relation} {limit}"
        )
    }
}

impl fmt::Display for Reading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kept = 0;
        for &(row, value) in &self.rows {
            let holds = self.budget.allows(value);
            kept += usize::from(holds);
            if !holds || kept <= LISTED_KEPT {
                self.write_row(f, row, value)?;
            }
        }
        if let more @ 1.. = kept.saturating_sub(LISTED_KEPT) {
            let more = units::counted(more as u64, "more row", "more rows");
            writeln!(
                f,
                "ok      {}: {more}",
                escape(&self.budget.path.to_string())
            )?;
        }
        Ok(())
    }
}
