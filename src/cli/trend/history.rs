//! Each row's figure, from file to file.

use std::{mem, path::Path};

use super::{
    Order,
    reader::{Point, Reader, Sample, saturated},
};
use crate::{
    cli::{
        change::{Change, median},
        empty,
        input::Source,
        measure::{Choice, Load, Measure, Measures, Tallies},
        metric::Metric,
        outcome::{self, Failure},
        paths::{PathId, Paths},
        scope::Scope,
    },
    profile::Nanos,
};

/// An interval under one part in this many of the usual one says nothing of a rate.
const TOO_SHORT_UNDER_ONE_IN: Nanos = 10;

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
        let mut reader = Reader::new(sources, metric, scope);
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
