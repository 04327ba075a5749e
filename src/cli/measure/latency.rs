//! The calls of a row that tell of its latency, when it is compared.

use crate::{
    Distribution, Row,
    profile::{Histogram, Nanos},
};

/// The finished calls, and the open ones that are older than those usually get. A younger one would
/// pass for a fast call, while an older one may hang.
pub(in crate::cli) fn telling_latency(row: Row) -> Distribution {
    let mut latency = row.latency().clone();
    let open = &latency.provisional;
    if open.count() == 0 || latency.finished.count() == 0 {
        return latency;
    }
    let usual = latency.finished.quantile(0.5);
    let (old, young): (Vec<_>, Vec<_>) = open.estimates().partition(|&(age, _)| age > usual);
    if !young.is_empty() {
        let ages = (old.iter()).map(|&(age, calls)| Nanos::from(age) * Nanos::from(calls));
        let sum = ages.fold(0, Nanos::saturating_add);
        let youngest = old.first().map_or(0, |&(age, _)| age);
        latency.provisional = Histogram::from_counts(old, sum, youngest, open.max());
    }
    latency
}
