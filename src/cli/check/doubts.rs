//! What may have let a run keep its budgets. There is no other run here to compare it with.

use std::collections::{BTreeMap, HashSet};

use super::reading::Reading;
use crate::{
    Profile, Row,
    cli::{
        doubt::{self, Doubt, Kind, Reason, Sign},
        input::Source,
        metric::Metric,
    },
    text::units,
};

/// The files that were cut short, and the first sign of that in each row.
#[derive(Default)]
pub(super) struct Unfinished {
    files: Vec<String>,
    reasons: Vec<Reason>,
    paths: HashSet<Vec<String>>,
}

impl Unfinished {
    pub(super) fn look_at(&mut self, run: &Profile, source: &Source) {
        let tree = run.folded();
        let mut signs = Sign::all_in(&tree).peekable();
        self.files.extend(signs.peek().map(|_| source.to_string()));
        let reasons = signs.map(|(row, sign)| Reason::new(row, sign));
        (self.reasons).extend(reasons.filter(|reason| self.paths.insert(reason.path.clone())));
    }

    pub(super) fn doubt(self) -> Option<Doubt> {
        let Self { files, reasons, .. } = self;
        let runs = units::counted(files.len() as u64, "run was", "runs were");
        let message = format!("{runs} cut short, and may only look fast");
        let doubt = Doubt::about_rows(Kind::CutShort, message, reasons)?;
        Some(Doubt { files, ..doubt })
    }
}

/// The failures in rows that have a budget, unless a budget on `errors` says how many may fail.
pub(super) fn of_failures(readings: &[Reading]) -> Option<Doubt> {
    let rows_of = |on_errors: bool| -> BTreeMap<usize, Row> {
        (readings.iter())
            .filter(|reading| (reading.budget.metric == Metric::ERRORS) == on_errors)
            .flat_map(|reading| reading.rows.iter().map(|&(row, _)| (row.index(), row)))
            .collect()
    };
    let limited = rows_of(true);
    let reasons = (rows_of(false).into_values())
        .filter(|row| row.errors() > 0 && !limited.contains_key(&row.index()))
        .map(|row| Reason::new(row, doubt::out_of(row.errors(), row.calls()) + " failed"));
    let message = "calls failed, and may only look fast; a budget on `errors` can allow for them";
    Doubt::about_rows(Kind::Failures, message.to_owned(), reasons.collect())
}
