//! Whether the spread of a row's own calls explains the change in their mean.
//!
//! It stands in where there are too few runs to judge noise. Runs differ by more than their calls
//! suggest, so it can only show that a change may be chance, and never that it is not.

use std::f64::consts::SQRT_2;

use super::sides::Sides;
use crate::{Distribution, cli::change::ALPHA};

/// Fewer calls than this say too little of their spread.
const FEWEST_CALLS: f64 = 10.0;

/// Latencies in ascending order, each with its number of calls.
pub(super) struct Calls(Vec<(u64, f64)>);

impl Calls {
    pub(super) fn without_slowest(latency: &Distribution, slowest: u64) -> Self {
        let all = latency.all();
        // Equal buckets must tie, which estimates near a side's extremes would not.
        let mut calls = Self(
            all.buckets()
                .iter()
                .map(|&(at, n)| (at, n as f64))
                .collect(),
        );
        calls.drop_slowest(slowest as f64);
        calls
    }

    fn drop_slowest(&mut self, mut count: f64) {
        while let Some((_, calls)) = self.0.last_mut() {
            if *calls > count {
                *calls -= count;
                return;
            }
            count -= *calls;
            self.0.pop();
        }
    }

    fn count(&self) -> f64 {
        self.0.iter().map(|&(_, calls)| calls).sum()
    }

    fn mean_of(&self, figure: impl Fn(f64) -> f64) -> f64 {
        let all = self.0.iter().map(|&(at, calls)| figure(at as f64) * calls);
        all.sum::<f64>() / self.count()
    }
}

/// `rows` share the chance of a false alarm.
pub(super) fn explains(calls: Sides<Calls>, rows: usize) -> bool {
    let Sides { old, new } = calls;
    if old.count().min(new.count()) < FEWEST_CALLS {
        return false;
    }
    let by_ranks = deviations_of_ranks(&old, &new);
    let by_means = if old.mean_of(|it| it) < new.mean_of(|it| it) {
        deviations_of_mean(&old, new)
    } else {
        deviations_of_mean(&new, old)
    };
    let chance = libm::erfc(by_ranks.max(by_means) / SQRT_2);
    chance * rows as f64 > ALPHA
}

/// The Mann-Whitney statistic, in standard deviations. It sees a shift of most calls.
fn deviations_of_ranks(old: &Calls, new: &Calls) -> f64 {
    let of_old = old.0.iter().map(|&(at, calls)| (at, calls, 0.0));
    let of_new = new.0.iter().map(|&(at, calls)| (at, calls, calls));
    let mut all: Vec<(u64, f64, f64)> = of_old.chain(of_new).collect();
    all.sort_by_key(|&(at, ..)| at);
    let count = old.count() + new.count();
    let (mut below, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for tied in all.chunk_by(|a, b| a.0 == b.0) {
        let calls: f64 = tied.iter().map(|&(_, calls, _)| calls).sum();
        let centred_rank = below + (calls - count) / 2.0;
        sum += centred_rank * tied.iter().map(|&(.., of_new)| of_new).sum::<f64>();
        squares += centred_rank * centred_rank * calls;
        below += calls;
    }
    let variance = old.count() * new.count() / (count * (count - 1.0)) * squares;
    deviations(sum.abs(), variance)
}

/// By how much `slower` lies above `faster`, in standard deviations of `faster`'s. It sees a few
/// calls that hang, but not one alone.
fn deviations_of_mean(faster: &Calls, mut slower: Calls) -> f64 {
    slower.drop_slowest(1.0);
    let mean = faster.mean_of(|it| it);
    let spread = faster.mean_of(|it| (it - mean).powi(2));
    let variance = spread * (faster.count().recip() + slower.count().recip());
    deviations(slower.mean_of(|it| it) - mean, variance)
}

fn deviations(distance: f64, variance: f64) -> f64 {
    if distance > 0.0 {
        distance / variance.sqrt()
    } else {
        0.0
    }
}
