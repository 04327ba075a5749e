//! Reads the files one at a time, and keeps one figure of each row of each.

use std::{collections::HashMap, mem, path::Path, sync::mpsc, thread};

use super::Order;
use crate::{
    Profile,
    cli::{
        change::{Change, median},
        empty,
        input::Source,
        interval,
        measure::{Choice, Load, Measure, Measures, Tallies, Tally},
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
    pub(super) save: Option<Save>,
    pub(super) start: Option<u64>,
    /// The position among the sources of the save that was taken away from this one.
    since: Option<usize>,
    /// Where a metric is named.
    samples: Vec<Sample>,
    /// Where none is.
    tallies: Vec<(PathId, Tally)>,
}

/// A row that has the metric. It is small, since there is one for each row of each file.
#[derive(Clone, Copy)]
struct Sample {
    path: PathId,
    value: u64,
}

/// The position of each point that has the figure, and the figure.
type Series = Vec<(usize, u64)>;

struct RowHistory {
    choice: Choice,
    values: Series,
    /// The Time of a row that is followed by its Time per poll.
    times: Series,
}

pub(super) struct History<'a> {
    pub(super) measures: Measures,
    pub(super) paths: Paths,
    pub(super) points: Vec<Point<'a>>,
    /// By path: the most time that the row held in any file, as its claim to be shown.
    pub(super) held: Vec<Nanos>,
    /// The length that sums over intervals are scaled to, if there are such sums.
    pub(super) usual_length: Option<Nanos>,
    /// By path.
    rows: Vec<RowHistory>,
}

impl<'a> History<'a> {
    pub(super) fn read(
        sources: &'a [Source],
        metric: Option<Metric>,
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
        let rows = match metric {
            Some(metric) => series_of_metric(metric, &mut points, &reader.paths),
            None => series_by_conduct(&mut points, &reader.paths),
        };
        let measures = Measures::among(rows.iter().map(|row| row.choice), metric);
        if rows.iter().all(|row| row.values.is_empty()) {
            let (metric, remedy) = (
                measures.keyword(),
                "choose another --metric, --focus or --view",
            );
            outcome::warn(format_args!(
                "no row has a `{metric}` in any file; {remedy}"
            ));
        }
        let has_sums = rows.iter().any(|row| row.choice.measure.accrues());
        let intervals = points.iter().filter(|point| point.is_interval);
        let lengths: Vec<Nanos> = intervals.map(|point| point.length).collect();
        Ok(Self {
            measures,
            paths: reader.paths,
            held: reader.held,
            usual_length: Some(median(&lengths)).filter(|&usual| usual > 0 && has_sums),
            points,
            rows,
        })
    }

    pub(super) fn measure(&self, path: PathId) -> Measure {
        self.rows[path.0].choice.measure
    }

    /// For a row that is followed by its Time per poll: its Time before the point `at`, and from it on.
    pub(super) fn change_in_time(&self, path: PathId, at: usize) -> Option<Change> {
        let times = &self.rows[path.0].times;
        let (before, after) = times.split_at(times.partition_point(|&(point, _)| point < at));
        let usual = |times: &[(usize, u64)]| {
            median(&Vec::from_iter(times.iter().map(|&(_, time)| time.into())))
        };
        (!times.is_empty()).then(|| Change::between(usual(before), usual(after)))
    }

    /// The name of a point's file, without the directory if all files share it. Not yet escaped.
    pub(super) fn file_name(&self, position: usize) -> String {
        fn path(source: &Source) -> &Path {
            match source {
                Source::File(path) => path,
                Source::Stdin => Path::new("-"),
            }
        }
        let file = path(self.points[position].source);
        let shares = |directory: &&Path| {
            (self.points.iter()).all(|point| path(point.source).parent() == Some(directory))
        };
        let name = (file.parent().filter(shares)).and_then(|shared| file.strip_prefix(shared).ok());
        name.unwrap_or(file).to_string_lossy().into_owned()
    }

    /// One for each point. A row that did not run has a sum of zero, but no latency.
    pub(super) fn values(&self, path: PathId) -> Vec<Option<u128>> {
        let measure = self.measure(path);
        let mut values = vec![measure.is_sum().then_some(0u128); self.points.len()];
        for &(position, value) in &self.rows[path.0].values {
            values[position] = Some(value.into());
        }
        if let Some(usual) = self.usual_length.filter(|_| measure.accrues()) {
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

/// By path. It takes the samples out of `points`.
fn series_of_metric(metric: Metric, points: &mut [Point], paths: &Paths) -> Vec<RowHistory> {
    let mut series = vec![Vec::new(); paths.len()];
    for (position, point) in points.iter_mut().enumerate() {
        for Sample { path, value } in mem::take(&mut point.samples) {
            series[path.0].push((position, value));
        }
    }
    let row = |(path, values)| RowHistory {
        choice: Choice::named(metric, PathId(path)),
        values,
        times: Series::new(),
    };
    series.into_iter().enumerate().map(row).collect()
}

/// Likewise for the tallies. The first half of the points is the baseline.
fn series_by_conduct(points: &mut [Point], paths: &Paths) -> Vec<RowHistory> {
    let mut tallies = Tallies::default();
    for point in &mut *points {
        tallies.add_run(mem::take(&mut point.tallies));
    }
    let load = if points.iter().any(|point| point.is_interval) {
        Load::Varying
    } else {
        Load::Fixed
    };
    let outline = paths.outline();
    let mut choices = Choice::for_rows(&paths.find(&outline), &tallies, points.len() / 2, load);
    choices.sort_by_key(|choice| choice.path);
    let compact = |(point, value)| (point, saturated(value));
    let row = |choice: Choice| {
        let is_per_poll = choice.measure == Measure::TimePerPoll;
        RowHistory {
            choice,
            values: choice.values(&tallies).map(compact).collect(),
            times: (choice
                .costs(&tallies)
                .take_while(|_| is_per_poll)
                .map(compact))
            .collect(),
        }
    };
    choices.into_iter().map(row).collect()
}

fn saturated(value: u128) -> u64 {
    value.try_into().unwrap_or(u64::MAX)
}

struct Reader<'a, 's> {
    sources: &'a [Source],
    metric: Option<Metric>,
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
