//! The latencies of a row's calls by how they ended: failed, or with an outcome.

use crate::{
    profile::{Histogram, Outcome, limit::OUTCOMES_PER_ROW},
    record::row::{RowId, SharedTree},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Endings {
    pub(crate) failed: Histogram,
    /// Some may have no sample.
    pub(crate) outcomes: Vec<(Outcome, Histogram)>,
}

impl Endings {
    /// It locks the shared tree only for a value that is new here while the row has room for more.
    pub(crate) fn of_outcome(
        &mut self,
        field: &str,
        value: &str,
        row: RowId,
        tree: &SharedTree,
    ) -> &mut Histogram {
        let mut position = self.find(field, Some(value));
        let known = self.outcomes.iter().filter(|(o, _)| o.value.is_some());
        if position.is_none() && known.count() < OUTCOMES_PER_ROW {
            for outcome in tree.lock().admit_outcome(row, field, value) {
                self.position(&outcome.field, outcome.value.as_deref());
            }
            position = self.find(field, Some(value));
        }
        let position = position.unwrap_or_else(|| self.position(field, None));
        &mut self.outcomes[position].1
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.failed.add(&other.failed);
        for (outcome, latencies) in &other.outcomes {
            let position = self.position(&outcome.field, outcome.value.as_deref());
            self.outcomes[position].1.add(latencies);
        }
    }

    fn find(&self, field: &str, value: Option<&str>) -> Option<usize> {
        let is_it = |it: &Outcome| it.value.as_deref() == value && *it.field == *field;
        self.outcomes.iter().position(|(outcome, _)| is_it(outcome))
    }

    fn position(&mut self, field: &str, value: Option<&str>) -> usize {
        self.find(field, value).unwrap_or_else(|| {
            let (field, value) = (field.into(), value.map(Into::into));
            let outcome = Outcome { field, value };
            self.outcomes.push((outcome, Histogram::default()));
            self.outcomes.len() - 1
        })
    }
}
