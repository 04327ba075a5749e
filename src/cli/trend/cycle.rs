//! Takes a regular cycle, such as day and night, out of a series, so that a step shows through it.

use super::levels::SHORTEST_LEVEL;

/// So many values are enough to tell how well a lag fits.
const MOST_PROBES: usize = 200;
/// A lag is a period if values that far apart differ by less than this part of what is usual at
/// shorter lags.
const FITS_UNDER: f64 = 0.6;

/// The series as it would be at the middle level of each cycle. `None` without three cycles.
pub(super) fn without(values: &[u128]) -> Option<Vec<u128>> {
    let logarithms: Vec<f64> = values.iter().map(|&it| (it as f64).ln_1p()).collect();
    let period = period(&logarithms)?;
    // From the start, so that a recent step is in the cycle that is left over, if there is one.
    let cycles = logarithms.chunks_exact(period);
    let means: Vec<f64> = cycles.clone().map(|it| mean(it.iter().copied())).collect();
    let offset = |phase| {
        median(
            cycles
                .clone()
                .zip(&means)
                .map(|(it, mean)| it[phase] - mean),
        )
    };
    let offsets: Vec<f64> = (0..period).map(offset).collect();
    let middle = median(offsets.iter().copied());
    let evened = (logarithms.iter().zip(offsets.iter().cycle()))
        .map(|(value, offset)| (value - offset + middle).exp_m1().round() as u128);
    Some(evened.collect())
}

fn period(logarithms: &[f64]) -> Option<usize> {
    let misfit = |lag: usize| {
        let pairs = logarithms.iter().zip(&logarithms[lag..]);
        let every = pairs.len().div_ceil(MOST_PROBES);
        let pairs = (0..pairs.len()).step_by(every);
        mean(pairs.map(|at| (logarithms[at + lag] - logarithms[at]).abs()))
    };
    let misfits: Vec<f64> = (1..=logarithms.len() / 2).map(misfit).collect();
    let (mut best, mut worst_so_far) = (None, 0.0f64);
    for (lag, &misfit) in (1..).zip(&misfits) {
        // A multiple of the period fits as well, but leaves fewer cycles to learn from.
        let bar = best.map_or(worst_so_far * FITS_UNDER, |(best_lag, best_misfit)| {
            if lag * 2 < best_lag * 3 {
                best_misfit
            } else {
                best_misfit * FITS_UNDER
            }
        });
        if lag >= 2 * SHORTEST_LEVEL && misfit < bar {
            best = Some((lag, misfit));
        }
        worst_so_far = worst_so_far.max(misfit);
    }
    best.map(|(lag, _)| lag)
        .filter(|lag| lag * 3 <= logarithms.len())
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// There must be a value.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
