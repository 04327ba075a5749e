//! Reads the files one at a time, and keeps one figure of each row of each.

use std::{collections::HashMap, sync::mpsc, thread};

use crate::{
    Profile,
    cli::{
        input::Source,
        interval,
        measure::Tally,
        metric::Metric,
        outcome::Failure,
        paths::{PathId, Paths, Placed},
        progress,
        recording::{Origin, Recording, Save, Sequence},
        scope::Scope,
    },
    profile::Nanos,
};

/// One file: a run, or what happened since the save before it.
pub(super) struct Point<'a> {
    pub(super) source: &'a Source,
    /// Whether it is one of several saves of a recording.
    pub(super) is_interval: bool,
    pub(super) length: Nanos,
    pub(super) save: Option<Save>,
    pub(super) start: Option<u64>,
    /// The position among the sources of the save that was taken away from this one.
    since: Option<usize>,
    /// Where a metric is named.
    pub(super) samples: Vec<Sample>,
    /// Where none is.
    pub(super) tallies: Vec<(PathId, Tally)>,
}

/// A row that has the metric. It is small, since there is one for each row of each file.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) path: PathId,
    pub(super) value: u64,
}

pub(super) struct Reader<'a, 's> {
    sources: &'a [Source],
    metric: Option<Metric>,
    scope: &'s Scope,
    pub(super) paths: Paths,
    pub(super) held: Vec<Nanos>,
    /// The file that was read last, by its position.
    pub(super) last: Option<(usize, Profile)>,
}

impl<'a, 's> Reader<'a, 's> {
    pub(super) fn new(sources: &'a [Source], metric: Option<Metric>, scope: &'s Scope) -> Self {
        Self {
            sources,
            metric,
            scope,
            paths: Paths::default(),
            held: Vec::new(),
            last: None,
        }
    }

    /// Most often a save follows the one before it, and one pass does. Where names are out of order
    /// or processes take turns, files are read again, so that only a few are ever in memory.
    pub(super) fn read_all(&mut self) -> Result<Vec<Point<'a>>, Failure> {
        let (sources, mut points) = (self.sources, Vec::<Point>::new());
        let (progress, mut is_empty) = (progress::of_reading(sources.len()), Vec::new());
        // Taking an interval costs about as much as reading a file, so the two go side by side.
        thread::scope(|scope| {
            let (sender, files) = mpsc::sync_channel(1);
            let read_ahead = move || sources.iter().all(|file| sender.send(file.read()).is_ok());
            (thread::Builder::new().spawn_scoped(scope, read_ahead)).map_err(Failure::new)?;
            for (position, whole) in files.into_iter().enumerate() {
                progress.inc(1);
                let whole = whole?;
                if let Some(metric) = self.metric {
                    metric.require_in(&whole, &sources[position])?;
                }
                is_empty.push(whole.is_empty());
                let saves = Save::of(&whole).zip(points.last().and_then(|point| point.save));
                let continues =
                    saves.is_some_and(|(it, last)| it.after(last) == Sequence::Continues);
                let earlier = self.last.replace((position, whole.clone()));
                points.push(self.point(position, &whole, earlier.filter(|_| continues)));
            }
            Ok::<(), Failure>(())
        })?;
        for (position, since) in predecessors(&points) {
            if points[position].since != since {
                let earlier = since.map(|since| Ok((since, self.load(since)?)));
                let (earlier, whole) = (earlier.transpose()?, self.load(position)?);
                points[position] = self.point(position, &whole, earlier);
            }
        }
        mark_intervals(&mut points);
        // Such as that of `./app --help`. It is no run in which all took no time.
        let mut is_empty = is_empty.into_iter();
        points.retain(|_| is_empty.next() == Some(false));
        Ok(points)
    }

    fn load(&mut self, position: usize) -> Result<Profile, Failure> {
        if let Some((_, whole)) = self.last.as_ref().filter(|(last, _)| *last == position) {
            return Ok(whole.clone());
        }
        let whole = self.sources[position].read()?;
        self.last = Some((position, whole.clone()));
        Ok(whole)
    }

    fn point(
        &mut self,
        position: usize,
        whole: &Profile,
        earlier: Option<(usize, Profile)>,
    ) -> Point<'a> {
        let between = match self.metric {
            Some(_) => Profile::since,
            None => interval::with_open_calls,
        };
        let interval = earlier.as_ref().map(|(_, earlier)| between(whole, earlier));
        let run = interval.as_ref().unwrap_or(whole);
        let part = self.scope.of(run);
        let placed = self.paths.place(&part);
        self.held.resize(self.paths.len(), 0);
        for &Placed { row, path, .. } in &placed {
            let held = self.metric.unwrap_or(Metric::MEAN).held_by(row);
            self.held[path.0] = self.held[path.0].max(held);
        }
        let (mut samples, mut tallies) = (Vec::new(), Vec::new());
        if let Some(metric) = self.metric {
            samples.reserve_exact(placed.len());
            for Placed { row, path, .. } in placed {
                if metric.lack_in(row).is_none() {
                    let value = saturated(metric.to_compare(row));
                    samples.push(Sample { path, value });
                }
            }
        } else {
            let paths = placed.iter().map(|place| place.path);
            tallies.extend(paths.zip(Tally::of_rows(run, &part, self.scope)));
        }
        Point {
            source: &self.sources[position],
            is_interval: false,
            length: part.run().total,
            save: Save::of(whole),
            start: part.run().start(),
            since: earlier.map(|(since, _)| since),
            samples,
            tallies,
        }
    }
}

/// The position of each save, with that of the last one that it continues, recording by recording.
fn predecessors(points: &[Point]) -> Vec<(usize, Option<usize>)> {
    let saves = points.iter().enumerate();
    let mut saves: Vec<(Origin, _, usize)> = saves
        .filter_map(|(at, point)| point.save.map(|save| (save.origin(), save.progress(), at)))
        .collect();
    saves.sort_unstable();
    let mut pairs = Vec::with_capacity(saves.len());
    for of_one_origin in saves.chunk_by(|a, b| a.0 == b.0) {
        let mut since = None;
        for copies in of_one_origin.chunk_by(|a, b| a.1 == b.1) {
            pairs.extend(copies.iter().map(|&(.., position)| (position, since)));
            since = copies.last().map(|&(.., position)| position);
        }
    }
    pairs
}

fn mark_intervals(points: &mut [Point]) {
    let mut recordings: HashMap<Recording, (Save, bool)> = HashMap::new();
    for save in points.iter().filter_map(|point| point.save) {
        let (first, has_others) = recordings.entry(save.recording).or_insert((save, false));
        *has_others |= save != *first;
    }
    for point in points {
        point.is_interval = point.save.is_some_and(|save| recordings[&save.recording].1);
    }
}

pub(super) fn saturated(value: u128) -> u64 {
    value.try_into().unwrap_or(u64::MAX)
}
