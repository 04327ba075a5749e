//! Reads the files one at a time, and keeps one figure of each row of each.

use std::{collections::HashMap, sync::mpsc, thread};

use super::Order;
use crate::{
    Profile,
    cli::{
        change::median,
        empty,
        input::Source,
        metric::Metric,
        outcome::{self, Failure},
        paths::{PathId, Paths, Placed},
        progress,
        recording::{Origin, Recording, Save, Sequence},
        scope::Scope,
    },
    profile::Nanos,
};

/// An interval under one part in this many of the usual one says nothing of a rate.
const TOO_SHORT_UNDER_ONE_IN: Nanos = 10;

/// One file: a run, or what happened since the save before it.
pub(super) struct Point<'a> {
    pub(super) source: &'a Source,
    /// Whether it is one of several saves of a recording.
    pub(super) is_interval: bool,
    pub(super) length: Nanos,
    save: Option<Save>,
    start: Option<u64>,
    /// The position among the sources of the save that was taken away from this one.
    since: Option<usize>,
    samples: Vec<Sample>,
}

/// A row that has the metric. It is small, since there is one for each row of each file.
#[derive(Clone, Copy)]
struct Sample {
    path: PathId,
    value: u64,
}

pub(super) struct History<'a> {
    pub(super) metric: Metric,
    pub(super) paths: Paths,
    pub(super) points: Vec<Point<'a>>,
    /// By path: the most time that the row held in any file, as its claim to be shown.
    pub(super) held: Vec<Nanos>,
    /// The length that sums over intervals are scaled to, if there are such sums.
    pub(super) usual_length: Option<Nanos>,
    /// By path: the position of each point that has the figure, and the figure.
    series: Vec<Vec<(usize, u64)>>,
}

impl<'a> History<'a> {
    pub(super) fn read(
        sources: &'a [Source],
        metric: Metric,
        scope: &Scope,
        order: Order,
    ) -> Result<Self, Failure> {
        if sources.contains(&Source::Stdin) {
            return Err(Failure::new("trend reads files, and not standard input"));
        }
        let mut reader = Reader {
            sources,
            metric,
            scope,
            paths: Paths::default(),
            held: Vec::new(),
            last: None,
        };
        let mut points = reader.read_all()?;
        if points.is_empty() {
            return Err(Failure::new(format!(
                "no span was recorded in any of the files; {}",
                empty::REMEDY
            )));
        }
        if let Some((_, whole)) = reader.last.filter(|_| reader.paths.len() == 0) {
            scope.check(whole)?;
        }
        if order == Order::Time {
            points.sort_by_key(|point| point.start);
        }
        let mut series = vec![Vec::new(); reader.paths.len()];
        for (position, point) in points.iter_mut().enumerate() {
            for Sample { path, value } in std::mem::take(&mut point.samples) {
                series[path.0].push((position, value));
            }
        }
        if series.iter().all(Vec::is_empty) {
            let (metric, remedy) = (
                metric.keyword(),
                "choose another --metric, --focus or --view",
            );
            outcome::warn(format_args!(
                "no row has a `{metric}` in any file; {remedy}"
            ));
        }
        let intervals = points.iter().filter(|point| point.is_interval);
        let lengths: Vec<Nanos> = intervals.map(|point| point.length).collect();
        Ok(Self {
            metric,
            paths: reader.paths,
            held: reader.held,
            usual_length: Some(median(&lengths)).filter(|&usual| usual > 0 && metric.accrues()),
            points,
            series,
        })
    }

    /// One for each point. A row that did not run has a sum of zero, but no latency.
    pub(super) fn values(&self, path: PathId) -> Vec<Option<u128>> {
        let mut values = vec![self.metric.is_sum().then_some(0u128); self.points.len()];
        for &(position, value) in &self.series[path.0] {
            values[position] = Some(value.into());
        }
        if let Some(usual) = self.usual_length {
            for (value, point) in
                (values.iter_mut().zip(&self.points)).filter(|(_, p)| p.is_interval)
            {
                let length = point.length;
                *value = value
                    .filter(|_| length >= usual.div_ceil(TOO_SHORT_UNDER_ONE_IN))
                    .map(|sum| sum.saturating_mul(usual).saturating_add(length / 2) / length);
            }
        }
        values
    }
}

struct Reader<'a, 's> {
    sources: &'a [Source],
    metric: Metric,
    scope: &'s Scope,
    paths: Paths,
    held: Vec<Nanos>,
    /// The file that was read last, by its position.
    last: Option<(usize, Profile)>,
}

impl<'a> Reader<'a, '_> {
    /// Most often a save follows the one before it, and one pass does. Where names are out of order
    /// or processes take turns, files are read again, so that only a few are ever in memory.
    fn read_all(&mut self) -> Result<Vec<Point<'a>>, Failure> {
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
                self.metric.require_in(&whole, &sources[position])?;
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
        let interval = earlier.as_ref().map(|(_, earlier)| whole.since(earlier));
        let part = self.scope.of(interval.as_ref().unwrap_or(whole));
        let placed = self.paths.place(&part);
        self.held.resize(self.paths.len(), 0);
        let mut samples = Vec::with_capacity(placed.len());
        for Placed { row, path, .. } in placed {
            self.held[path.0] = self.held[path.0].max(self.metric.held_by(row));
            if self.metric.lack_in(row).is_none() {
                let value = self.metric.of(row).try_into().unwrap_or(u64::MAX);
                samples.push(Sample { path, value });
            }
        }
        Point {
            source: &self.sources[position],
            is_interval: false,
            length: part.run().total,
            save: Save::of(whole),
            start: part.run().start(),
            since: earlier.map(|(since, _)| since),
            samples,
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
