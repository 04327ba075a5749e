//! The runs of both sides, reduced to a few samples for each row.

use std::collections::HashMap;

use super::{endings::Endings, sides::Sides};
use crate::{
    Distribution, Profile,
    cli::{
        input::{Overlap, Source, Sum},
        metric::Metric,
        outcome::Failure,
        paths::{PathId, Paths, Placed},
        progress,
        scope::Scope,
    },
    report::View,
};

/// One row in one run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) metric: u128,
    pub(super) self_time: u128,
    pub(super) calls: u128,
    /// From [`Metric::held_by`].
    pub(super) held: u128,
}

/// One run as a whole.
#[derive(Clone, Copy, Debug)]
pub(super) struct Whole {
    pub(super) total: u128,
    /// Self over all rows.
    pub(super) in_spans: u128,
    /// [`Metric::whole`] over all rows, or else as `in_spans`.
    pub(super) metric: u128,
}

/// One row's calls and entries, over all runs of a side.
#[derive(Debug, Default)]
pub(super) struct Spread {
    pub(super) latency: Distribution,
    pub(super) entry_time: Distribution,
}

#[derive(Debug, Default)]
pub(super) struct Side {
    pub(super) runs: Vec<Whole>,
    /// By path: a sample from each run that has the row.
    samples: HashMap<PathId, Vec<Sample>>,
    spreads: HashMap<PathId, Spread>,
}

impl Side {
    pub(super) fn samples(&self, path: PathId) -> &[Sample] {
        self.samples.get(&path).map_or(&[], Vec::as_slice)
    }

    pub(super) fn spread(&self, path: PathId) -> Option<&Spread> {
        self.spreads.get(&path)
    }

    pub(super) fn has_rows(&self) -> bool {
        !self.samples.is_empty()
    }

    fn add(&mut self, run: &Profile, paths: &mut Paths, metric: Metric) {
        for Placed { row, path, .. } in paths.place(run) {
            self.samples.entry(path).or_default().push(Sample {
                metric: metric.of(row),
                self_time: row.self_time().as_nanos(),
                calls: row.calls().into(),
                held: metric.held_by(row),
            });
            let spread = self.spreads.entry(path).or_default();
            spread.latency.add(row.latency());
            spread.entry_time.add(row.entry_time());
        }
        let in_all = |own: Metric| run.rows().map(|row| own.of(row)).sum();
        self.runs.push(Whole {
            total: run.total().as_nanos(),
            in_spans: in_all(Metric::SELF_TIME),
            metric: in_all(metric.whole().unwrap_or(Metric::SELF_TIME)),
        });
    }
}

#[derive(Debug)]
pub(super) struct Runs {
    pub(super) metric: Metric,
    pub(super) view: View,
    pub(super) sides: Sides<Side>,
    pub(super) endings: Endings,
    /// All runs merged. It gives the rows one order, and names that tell them apart on both sides.
    union: Profile,
    paths: Paths,
}

impl Runs {
    pub(super) fn read<'a>(
        sources: &'a Sides<Vec<Source>>,
        metric: Metric,
        scope: &Scope,
    ) -> Result<Self, Failure> {
        let progress = progress::of_reading(sources.old.len() + sources.new.len());
        let (mut union, mut paths) = (Sum::default(), Paths::default());
        let (mut endings, mut overlaps) = (Endings::default(), Vec::new());
        let mut read_side = |sources: &'a [Source], is_new| {
            let (mut side, mut overlap) = (Side::default(), Overlap::default());
            for source in sources {
                progress.inc(1);
                union.expect_more();
                let whole = source.read()?;
                metric.require_in(&whole, source)?;
                overlap.look_at(&whole, source);
                endings.add(is_new, &whole, source);
                let run = scope.of(&whole);
                side.add(&run, &mut paths, metric);
                union.add(&run, source)?;
            }
            overlaps.push(overlap);
            Ok(side)
        };
        let sides = Sides {
            old: read_side(&sources.old, false)?,
            new: read_side(&sources.new, true)?,
        };
        drop(progress);
        scope.check(endings.outline())?;
        overlaps.into_iter().for_each(Overlap::warn);
        let union = union.finish()?;
        Ok(Self {
            metric,
            view: scope.view(),
            sides,
            endings,
            union,
            paths,
        })
    }

    /// The rows of all runs, depth first.
    pub(super) fn rows(&self) -> Vec<Placed<'_>> {
        self.paths.find(&self.union)
    }
}
