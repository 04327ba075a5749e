//! Log-scale bins, sparklines, bars and timelines.

use crate::{profile::Histogram, report::waterfall::Step, text::Medium};

const SPARKLINE_CELLS: usize = 8;

/// The samples from `from` up to the next bin's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bin {
    pub(super) from: u64,
    pub(super) count: u64,
}

/// At most `most` bins of equal width on a log scale, from the least sample to the greatest.
pub(super) fn bins(samples: &Histogram, most: usize) -> Vec<Bin> {
    // Narrower bins would show the histogram's buckets and not the samples.
    const NARROWEST: f64 = 0.02;
    let lowest = samples.min().max(1) as f64;
    let range = (samples.max().max(1) as f64 / lowest).ln();
    let count = ((range / NARROWEST) as usize).min(most).max(1);
    let edge = |step: usize| (lowest * (range * step as f64 / count as f64).exp()).round() as u64;

    let edges = [samples.min()].into_iter().chain((1..count).map(edge));
    let mut bins: Vec<Bin> = edges.map(|from| Bin { from, count: 0 }).collect();
    bins.dedup();
    let mut index = 0;
    for (value, count) in samples.estimates() {
        while bins.get(index + 1).is_some_and(|next| next.from <= value) {
            index += 1;
        }
        bins[index].count = bins[index].count.saturating_add(count);
    }
    bins
}

pub(super) fn tallest(bins: &[Bin]) -> u128 {
    bins.iter().map(|bin| bin.count).max().unwrap_or(0).into()
}

pub(super) fn sparkline(samples: &Histogram, medium: Medium) -> String {
    let bins = bins(samples, SPARKLINE_CELLS);
    let tallest = tallest(&bins);
    (bins.iter())
        .map(|bin| column(bin.count.into(), tallest, medium))
        .collect()
}

/// One cell, as high as the share of `part` in `whole`.
pub(crate) fn column(part: u128, whole: u128, medium: Medium) -> char {
    let heights = if medium.ascii {
        [' ', '.', ':', '-', '=', '+', 'x', '#', '@']
    } else {
        [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█']
    };
    heights[steps(part, whole, heights.len() - 1)]
}

/// A bar of exactly `cells`, filled by the share of `part` in `whole`.
pub(super) fn bar(part: u128, whole: u128, cells: usize, medium: Medium) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let filled = if medium.ascii {
        "#".repeat(steps(part, whole, cells))
    } else {
        let eighths = steps(part, whole, cells * 8);
        "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
    };
    format!("{filled:cells$}")
}

/// What a timeline draws the critical path with, the rest, and what passes its end.
pub(super) fn timeline_glyphs(medium: Medium) -> [char; 3] {
    if medium.ascii {
        ['#', '-', '>']
    } else {
        ['█', '░', '>']
    }
}

/// `step` on an axis of `length` in exactly `cells`, with its critical part drawn over the rest.
///
/// Each stretch takes at least one cell, so that it can be seen. But many short calls must not look
/// like one long one, so their line is thinned out to about the length that they add up to.
pub(super) fn timeline(step: &Step, length: u64, cells: usize, medium: Medium) -> String {
    let [on_path, off_path, beyond] = timeline_glyphs(medium);
    let cell = |time: u64| {
        let (time, length) = (u128::from(time.min(length)), u128::from(length.max(1)));
        ((time * cells as u128 + length / 2) / length) as usize
    };
    let mut line = vec![' '; cells];
    for (stretches, glyph) in [
        (&step.stretches, off_path),
        (&step.critical_stretches, on_path),
    ] {
        for stretch in stretches {
            let first = cell(stretch.start).min(cells - 1);
            line[first..cell(stretch.end).max(first + 1)].fill(glyph);
        }
    }
    thin_out(&mut line, steps(step.latency, length.into(), cells).max(2));
    if step.stretches.iter().any(|stretch| stretch.end > length) {
        line[cells - 1] = beyond;
    }
    line.into_iter().collect()
}

/// Leaves `wanted` of the drawn cells, evenly spread from the first to the last. One more is rounding.
fn thin_out(line: &mut [char], wanted: usize) {
    let drawn: Vec<&mut char> = line.iter_mut().filter(|glyph| **glyph != ' ').collect();
    let last = drawn.len().saturating_sub(1);
    if last > wanted {
        let is_kept = |rank| (0..wanted).any(|kept| kept * last / (wanted - 1) == rank);
        (drawn
            .into_iter()
            .enumerate()
            .filter(|&(rank, _)| !is_kept(rank)))
        .for_each(|(_, glyph)| *glyph = ' ');
    }
}

/// Rounded up, so that whatever is there can be seen.
fn steps(part: u128, whole: u128, most: usize) -> usize {
    let steps = part.saturating_mul(most as u128).div_ceil(whole.max(1));
    steps.min(most as u128) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binned(samples: &[u64], most: usize) -> Vec<(u64, u64)> {
        let bins = bins(&Histogram::of(samples), most);
        bins.iter().map(|bin| (bin.from, bin.count)).collect()
    }

    #[test]
    fn bins_are_equal_on_a_log_scale() {
        let samples = [10, 99, 100, 10_000];
        assert_eq!(binned(&samples, 3), [(10, 2), (100, 1), (1_000, 1)]);
    }

    #[test]
    fn bins_hold_every_sample_of_any_range() {
        assert_eq!(binned(&[0, 0], 8), [(0, 2)]);
        assert_eq!(binned(&[1_000, 1_001], 8), [(1_000, 2)]);
        assert_eq!(binned(&[1, 2], 8), [(1, 1), (2, 1)]);
        assert_eq!(binned(&[0, u64::MAX], 2), [(0, 1), (1 << 32, 1)]);
    }

    #[test]
    fn a_rare_sample_stays_visible() {
        let mut samples = vec![1_000; 10_000];
        samples.push(1_000_000);
        let line = sparkline(&Histogram::of(&samples), Medium::default());
        assert_eq!(line, "█      ▁");
        assert_eq!(bar(1, 10_000, 3, Medium::default()), "▏  ");
        assert_eq!(bar(5, 1, 3, Medium::default()), "███");
    }
}
