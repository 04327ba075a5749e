//! The runs of both sides, reduced to a few samples for each row.

use std::collections::HashMap;

use crate::{
    Distribution, Profile, Row, RowKey,
    cli::{
        input::{Source, Sum},
        metric::Metric,
        outcome::Failure,
        progress,
    },
};

/// One thing of each side.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sides<T> {
    pub(super) old: T,
    pub(super) new: T,
}

impl<T> Sides<T> {
    pub(super) fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Sides<U> {
        Sides {
            old: convert(&self.old),
            new: convert(&self.new),
        }
    }
}

/// One row in one run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub(super) metric: u128,
    pub(super) self_time: u128,
    /// The time that the row holds: its Time, and its Waiting if the metric takes that in.
    pub(super) held: u128,
}

/// One run as a whole.
#[derive(Clone, Copy, Debug)]
pub(super) struct Whole {
    pub(super) total: u128,
    /// Self over all rows.
    pub(super) in_spans: u128,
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
        let waits = metric.is_latency() || metric == Metric::WAITING;
        for Placed { row, path, .. } in paths.place(run) {
            let waiting = if waits { row.waiting().as_nanos() } else { 0 };
            self.samples.entry(path).or_default().push(Sample {
                metric: metric.of(row),
                self_time: row.self_time().as_nanos(),
                held: row.time().as_nanos() + waiting,
            });
            let spread = self.spreads.entry(path).or_default();
            spread.latency.add(row.latency());
            spread.entry_time.add(row.entry_time());
        }
        self.runs.push(Whole {
            total: run.total().as_nanos(),
            in_spans: run.rows().map(|row| row.self_time().as_nanos()).sum(),
        });
    }
}

#[derive(Debug)]
pub(super) struct Runs {
    pub(super) metric: Metric,
    pub(super) sides: Sides<Side>,
    /// All runs merged. It gives the rows one order, and names that tell them apart on both sides.
    union: Profile,
    paths: Paths,
}

impl Runs {
    pub(super) fn read(sources: &Sides<Vec<Source>>, metric: Metric) -> Result<Self, Failure> {
        let progress = progress::of_reading(sources.old.len() + sources.new.len());
        let (mut union, mut paths) = (Sum::default(), Paths::default());
        let mut read_side = |sources: &[Source]| {
            let mut side = Side::default();
            for source in sources {
                progress.inc(1);
                let run = source.read()?.folded();
                side.add(&run, &mut paths, metric);
                union.add(run, source)?;
            }
            Ok(side)
        };
        let sides = Sides {
            old: read_side(&sources.old)?,
            new: read_side(&sources.new)?,
        };
        let union = union.0.ok_or_else(|| Failure::new("no run was given"))?;
        Ok(Self {
            metric,
            sides,
            union,
            paths,
        })
    }

    /// The rows of all runs, depth first.
    pub(super) fn rows(&self) -> Vec<Placed<'_>> {
        place_rows(&self.union, |step| self.paths.0[&step])
    }
}

/// Stands for a path of keys, in whichever run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PathId(usize);

/// A parent's path, and a key below it.
type Step = (Option<PathId>, RowKey);

#[derive(Debug, Default)]
struct Paths(HashMap<Step, PathId>);

impl Paths {
    fn place<'a>(&mut self, profile: &'a Profile) -> Vec<Placed<'a>> {
        place_rows(profile, |step| {
            let next = PathId(self.0.len());
            *self.0.entry(step).or_insert(next)
        })
    }
}

/// A row and its place in the tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed<'a> {
    pub(super) row: Row<'a>,
    pub(super) path: PathId,
    /// The parent's position in the same list.
    pub(super) parent: Option<usize>,
}

fn place_rows(profile: &Profile, mut path_of: impl FnMut(Step) -> PathId) -> Vec<Placed<'_>> {
    let mut placed: Vec<Placed> = Vec::with_capacity(profile.rows().len());
    for row in profile.rows() {
        let parent = row.parent().map(|parent| parent.index());
        let path = path_of((parent.map(|above| placed[above].path), row.key().clone()));
        placed.push(Placed { row, path, parent });
    }
    placed
}
