//! What is usual for a request, and which of its calls are not.

use std::{collections::BTreeMap, ops::Range};

use crate::profile::{BadEnd, Breakdown, Cohort, Histogram, Nanos, Row};

/// Slow calls take this many times the usual latency.
const SLOW_FACTOR: Nanos = 2;
/// Calls of another kind take this many times as long as the kind before.
const KIND_FACTOR: u64 = 3;
/// Calls that are this many times as fast as usual are of another kind, however few they are.
const FAST_FACTOR: u64 = 10;
/// A kind of call is common above this percentage of all.
const COMMON: u128 = 25;
/// Beside calls that do next to nothing, as health probes do, this percentage is enough.
const COMMON_BESIDE_PROBES: u128 = 5;
const LONGEST_PROBE: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// Another kind of call, such as health probes.
    Fast,
    Usual,
    Slow,
    Slowest,
    Ended(BadEnd),
}

impl Class {
    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Usual => "usual",
            Self::Slow => "slow",
            Self::Slowest => "slowest",
            Self::Ended(end) => end.word(),
        }
    }

    /// It leaves the slowest among the slow.
    pub(crate) fn of(cohort: &Cohort, usual: Usual) -> Self {
        match cohort.key.bad_end {
            Some(end) => Self::Ended(end),
            None if cohort.mean() >= usual.latency.max(1) * SLOW_FACTOR => Self::Slow,
            None if cohort.mean() < usual.kind_from => Self::Fast,
            None => Self::Usual,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Usual {
    pub(crate) latency: Nanos,
    /// Faster calls are of another kind.
    kind_from: Nanos,
}

/// The latencies of the calls that have ended with their result.
pub(crate) fn succeeded(row: Row) -> Histogram {
    let figures = row.figures();
    let not_failed = figures.latency.finished.since(&figures.failed.finished);
    not_failed.since(&figures.cancelled.finished)
}

/// The median of the calls that succeeded. Where there are several common kinds, that of the slowest.
pub(crate) fn usual_latency(row: Row) -> Usual {
    let mut samples = succeeded(row);
    if samples.count() == 0 {
        samples = row.latency().all().into_owned();
    }
    let all = samples.count();
    let calls_within = |range: Range<u64>| {
        let within = samples
            .estimates()
            .filter(|(latency, _)| range.contains(latency));
        within.map(|(_, calls)| calls).fold(0, u64::saturating_add)
    };
    let mut median = samples.quantile(0.5);
    let mut kind_from = median / FAST_FACTOR;
    loop {
        let bar = median.saturating_mul(KIND_FACTOR).saturating_add(1);
        let slower = calls_within(bar..u64::MAX);
        let next = samples.quantile(1.0 - (slower as f64 - 1.0) / 2.0 / all as f64);
        // Several troubles together are no kind of call.
        let alike = calls_within(bar.max(next / KIND_FACTOR)..next.saturating_mul(KIND_FACTOR));
        let common = if are_probes(row, median) {
            COMMON_BESIDE_PROBES
        } else {
            COMMON
        };
        if u128::from(alike) * 100 <= u128::from(all) * common || next <= median {
            return Usual {
                latency: median.into(),
                kind_from: kind_from.into(),
            };
        }
        (median, kind_from) = (next, bar);
    }
}

/// Whether the calls with about this latency are brief and call nothing.
fn are_probes(row: Row, latency: u64) -> bool {
    let mut alike = (row.cohorts().iter())
        .filter(|cohort| cohort.key.band.range().contains(&latency))
        .peekable();
    latency < LONGEST_PROBE && alike.peek().is_some() && alike.all(|it| it.parts.len() <= 1)
}

/// Those that have calls, in order.
pub(crate) fn classes(row: Row<'_>) -> Vec<(Class, Breakdown<'_>)> {
    let usual = usual_latency(row);
    let mut cohorts = BTreeMap::<Class, Vec<&Cohort>>::new();
    for cohort in row.cohorts() {
        cohorts
            .entry(Class::of(cohort, usual))
            .or_default()
            .push(cohort);
    }
    if let Some(slow) = cohorts.get_mut(&Class::Slow) {
        let slowest = Cohort::split_off_slowest(slow, KIND_FACTOR.into());
        cohorts.extend((!slowest.is_empty()).then_some((Class::Slowest, slowest)));
    }
    let add_up = |(class, cohorts)| (class, Breakdown::of(row, cohorts));
    cohorts.into_iter().map(add_up).collect()
}
