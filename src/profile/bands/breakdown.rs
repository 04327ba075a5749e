//! Where some cohorts of one row spent their latency, as a tree.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{BandPart, Cohort};
use crate::profile::{Nanos, Row, Wait};

#[derive(Clone)]
pub(crate) struct Breakdown<'a> {
    pub(crate) request: Row<'a>,
    pub(crate) calls: u64,
    pub(crate) latency: Nanos,
    /// By row: the request, the rows that its calls reached, and all between.
    parts: BTreeMap<usize, BandPart<'a>>,
    /// The largest first.
    pub(crate) waits: Vec<Wait<'a>>,
}

impl<'a> Breakdown<'a> {
    pub(crate) fn of<'c>(request: Row<'a>, cohorts: impl IntoIterator<Item = &'c Cohort>) -> Self {
        let (mut calls, mut latency) = (0u64, Nanos::MIN);
        let (mut pending, mut waits) = (BTreeMap::new(), BTreeMap::<_, Nanos>::new());
        let within = request.index()..=request.index() + request.descendants().len();
        for cohort in cohorts {
            calls = calls.saturating_add(cohort.calls);
            latency = latency.saturating_add(cohort.latency);
            for wait in &cohort.waits {
                *waits.entry(wait.key()).or_default() += Nanos::from(wait.time);
            }
            // A row under `(overflow)` can stand anywhere.
            for part in cohort.parts.iter().filter(|it| within.contains(&it.row)) {
                let empty = || BandPart::empty(request.profile().row(part.row));
                pending.entry(part.row).or_insert_with(empty).add(part);
            }
        }
        let mut parts = BTreeMap::new();
        while let Some((index, part)) = pending.pop_last() {
            if let Some(parent) = part.row.parent().filter(|_| index != request.index()) {
                let above = pending.entry(parent.index());
                above.or_insert(BandPart::empty(parent)).critical += part.critical;
            }
            parts.insert(index, part);
        }
        let mut waits = Vec::from_iter(waits.into_iter().map(|((cause, by), time)| Wait {
            cause,
            by: by.map(|row| request.profile().row(row)),
            time,
            calls: 0,
        }));
        waits.sort_by_key(|wait| Reverse(wait.time));
        Self {
            request,
            calls,
            latency,
            parts,
            waits,
        }
    }

    /// In the order of the profile's rows.
    pub(crate) fn parts(&self) -> impl DoubleEndedIterator<Item = BandPart<'a>> {
        self.parts.values().copied()
    }

    /// All zero for a row that the calls never reached.
    pub(crate) fn part(&self, row: Row<'a>) -> BandPart<'a> {
        let known = self.parts.get(&row.index());
        known.copied().unwrap_or(BandPart::empty(row))
    }

    /// The latency that a limit kept from being assigned to any row.
    pub(crate) fn unassigned(&self) -> Nanos {
        (self.latency).saturating_sub(self.part(self.request).critical)
    }

    pub(crate) fn mean(&self) -> Nanos {
        self.per_call(self.latency)
    }

    pub(crate) fn per_call(&self, sum: Nanos) -> Nanos {
        sum / Nanos::from(self.calls.max(1))
    }
}
