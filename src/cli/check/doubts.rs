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
    profile::BadEnd,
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

/// The calls that came to `end` in rows with a budget, unless another budget says how many may.
pub(super) fn of_bad_ends(end: BadEnd, readings: &[Reading]) -> Option<Doubt> {
    let rows_where = |wanted: &dyn Fn(Metric) -> bool| -> BTreeMap<usize, Row> {
        (readings.iter())
            .filter(|reading| wanted(reading.budget.metric))
            .flat_map(|reading| reading.rows.iter().map(|&(row, _)| (row.index(), row)))
            .collect()
    };
    let limited = rows_where(&|metric| metric == Metric::counting(end));
    // A call that ends early flatters neither of these counts.
    let flattered = rows_where(&|metric| !BadEnd::ALL.map(Metric::counting).contains(&metric));
    let reasons = flattered.into_values().filter_map(|row| {
        let ended = end.latencies(row.figures()).count();
        let why = format!("{} {}", doubt::out_of(ended, row.calls()), end.word());
        (ended > 0 && !limited.contains_key(&row.index())).then(|| Reason::new(row, why))
    });
    let what = match end {
        BadEnd::Failed => "calls failed",
        BadEnd::Cancelled => "calls were cancelled",
    };
    let metric = Metric::counting(end).keyword();
    let message =
        format!("{what}, and may only look fast; a budget on `{metric}` can allow for them");
    Doubt::about_rows(end.into(), message, reasons.collect())
}
