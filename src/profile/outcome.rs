//! How a call ended, by the value of a field that the setting `outcome` names.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{Distribution, Figures, limit};

/// The latencies of the calls with each outcome.
pub(crate) type Outcomes = BTreeMap<Outcome, Distribution>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Outcome {
    pub(crate) field: Box<str>,
    /// `None` for all values past the limit.
    pub(crate) value: Option<Box<str>>,
}

impl Figures {
    /// A call has one outcome of each field at most, so this is no more than the calls.
    pub(crate) fn most_outcomes_of_a_field(&self) -> u64 {
        let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
        for (outcome, latency) in &self.outcomes {
            let count = counts.entry(&outcome.field).or_default();
            *count = count.saturating_add(latency.count());
        }
        counts.into_values().max().unwrap_or(0)
    }
}

/// Keeps the most frequent values apart, and takes the rest of each field together.
pub(super) fn apply_limit(outcomes: &mut Outcomes) {
    if outcomes.len() <= limit::OUTCOMES_PER_ROW {
        return;
    }
    let mut ranking: Vec<(Reverse<u64>, Outcome)> = (outcomes.iter())
        .filter(|(outcome, _)| outcome.value.is_some())
        .map(|(outcome, latency)| (Reverse(latency.count()), outcome.clone()))
        .collect();
    ranking.sort_unstable();
    for (_, mut rare) in ranking.into_iter().skip(limit::OUTCOMES_PER_ROW) {
        let latency = outcomes.remove(&rare).unwrap_or_default();
        rare.value = None;
        outcomes.entry(rare).or_default().add(&latency);
    }
}
