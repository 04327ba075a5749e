//! What views, transforms and exports take for granted. The reader and the writer both check it, so
//! that whatever is saved can be read.

use std::collections::HashSet;

use super::refusal::{Flaw, Refusal};
use crate::profile::{Figures, Histogram, Profile, Run};

/// All but what [`check_row`] checks.
pub(super) fn check_whole(profile: &Profile) -> Result<(), Refusal> {
    profile.check_bounds()?;
    let mut names = HashSet::new();
    for (index, thread) in profile.run().threads.iter().enumerate() {
        if !names.insert(&thread.name) {
            return Err(Refusal::RepeatedThread(index));
        } else if thread.count == 0 {
            return Err(Refusal::EmptyThreadGroup(index));
        }
    }
    Ok(())
}

pub(super) fn check_row(row: &Figures, run: &Run) -> Result<(), Flaw> {
    require(row.self_time <= row.time, Flaw::SelfOverTime)?;
    require(
        row.running_self_time <= row.self_time,
        Flaw::RunningOverSelf,
    )?;
    require(row.detached_time <= row.time, Flaw::DetachedOverTime)?;
    require(
        row.detached || row.detached_time == 0,
        Flaw::DetachedWithoutMark,
    )?;
    let split = row.split;
    require(split.own_latency <= split.awaited, Flaw::OwnOverAwaited)?;
    require(
        split.own_waiting <= split.own_latency,
        Flaw::OwnWaitingOverOwn,
    )?;
    require(row.failed.count() <= row.calls, Flaw::FailedOverCalls)?;
    require(
        row.cancelled.count() <= row.calls - row.failed.count(),
        Flaw::CancelledOverCalls,
    )?;
    require(
        row.most_outcomes_of_a_field() <= row.calls,
        Flaw::OutcomesOverCalls,
    )?;
    for latency in row.outcomes.values() {
        require(latency.count() > 0, Flaw::EmptyOutcome)?;
    }
    let mut previous = None;
    for share in &row.shares {
        let thread = share.thread;
        require(thread < run.threads.len(), Flaw::NoSuchThread(thread))?;
        require(previous < Some(thread), Flaw::RepeatedThread(thread))?;
        require(share.self_time <= share.time, Flaw::SelfOverTime)?;
        previous = Some(thread);
    }
    (row.distributions())
        .flat_map(|samples| [&samples.finished, &samples.provisional])
        .try_for_each(check_histogram)
}

fn check_histogram(samples: &Histogram) -> Result<(), Flaw> {
    let buckets = samples.buckets();
    let (Some(&(first, _)), Some(&(last, _))) = (buckets.first(), buckets.last()) else {
        return Ok(());
    };
    let (min, max) = (samples.min(), samples.max());
    let extremes_fit = Histogram::bucket_of(first).contains(&min)
        && Histogram::bucket_of(last).contains(&max)
        && (min == max || (min < max && samples.count() > 1));
    require(extremes_fit, Flaw::HistogramExtremes)?;
    let sum_fits = samples.possible_sums().contains(&samples.sum());
    require(sum_fits, Flaw::HistogramSum)
}

pub(super) fn require<E>(holds: bool, otherwise: E) -> Result<(), E> {
    holds.then_some(()).ok_or(otherwise)
}
