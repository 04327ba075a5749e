//! The latencies of a row's calls by how they ended: failed, cancelled, or with an outcome.

use crate::{
    profile::{Figures, Histogram, Outcome, STATUS_OUTCOME, limit::OUTCOMES_PER_ROW},
    record::{
        row::{RowId, SharedTree},
        span::Call,
    },
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Endings {
    failed: Histogram,
    cancelled: Histogram,
    /// Some may have no sample.
    outcomes: Vec<(Outcome, Histogram)>,
}

impl Endings {
    /// A row gets its endings with the first call that has something to add.
    #[inline]
    pub(crate) fn count(all: &mut Option<Box<Self>>, call: &Call, row: RowId, tree: &SharedTree) {
        let has_fields = call
            .details
            .as_ref()
            .is_some_and(|it| !it.fields.is_empty());
        if call.has_failed || call.is_cancelled || call.status.http().is_some() || has_fields {
            Self::add_call(all, call, row, tree);
        }
    }

    fn add_call(all: &mut Option<Box<Self>>, call: &Call, row: RowId, tree: &SharedTree) {
        if call.has_failed {
            all.get_or_insert_default().failed.record(call.latency());
        } else if call.is_cancelled {
            all.get_or_insert_default().cancelled.record(call.latency());
        }
        let mut status = call.status.http().map(digits);
        let mut add = |field: &str, value: &str| {
            let endings = all.get_or_insert_default();
            let latencies = endings.of_outcome(field, value, row, tree);
            latencies.record(call.latency());
        };
        for (field, value) in call.details.iter().flat_map(|it| it.fields.outcomes()) {
            // The setting `outcome` may ask for the same lines.
            status.take_if(|code| value.as_bytes().starts_with(code));
            add(field, value);
        }
        if let Some(code) = &status {
            add(STATUS_OUTCOME, str::from_utf8(code).unwrap_or_default());
        }
    }

    pub(crate) fn add_to(&self, figures: &mut Figures) {
        figures.failed.finished.add(&self.failed);
        figures.cancelled.finished.add(&self.cancelled);
        for (outcome, latencies) in self.outcomes.iter().filter(|(_, all)| all.count() > 0) {
            let of_outcome = figures.outcomes.entry(outcome.clone()).or_default();
            of_outcome.finished.add(latencies);
        }
    }

    /// It locks the shared tree only for a value that is new here while the row has room for more.
    fn of_outcome(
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
        self.cancelled.add(&other.cancelled);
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

fn digits(status: u16) -> [u8; 3] {
    [100, 10, 1].map(|place| b'0' + (status / place % 10) as u8)
}
