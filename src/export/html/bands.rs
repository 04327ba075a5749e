//! A request's latency bands, each beside its usual calls.

use std::cmp::Reverse;

use serde::Serialize;

use super::{pool::Deferred, thousandths};
use crate::{
    profile::{self, BadEnd, Breakdown, Nanos, Row},
    report::tail::{self, Class, Line},
    text::{Medium, escape, units},
};

const MOST_ROWS: usize = 30;

#[derive(Serialize)]
struct Bands {
    bands: Vec<Band>,
    lines: Vec<BandLine>,
    /// The band that is shown until the reader chooses one.
    opening: usize,
    usual: BandFigures,
}

#[derive(Serialize)]
struct Band {
    /// What the address calls it, such as `20ms`.
    key: String,
    range: String,
    calls: String,
    /// Such as `3 failed`, or empty.
    endings: String,
    bar: u16,
    #[serde(flatten)]
    figures: BandFigures,
}

/// Means over some calls.
#[derive(Default, Serialize)]
struct BandFigures {
    latency: String,
    /// For each line, its time and its share in thousandths.
    times: Vec<(String, u16)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BandLine {
    name: String,
    depth: usize,
    row: Option<usize>,
    is_cause: bool,
    /// As [`Bands::opening`], while this line's row is selected.
    opening: usize,
}

/// `None` unless the row has calls to compare.
pub(super) fn of(request: Row) -> Option<Deferred> {
    let bands: Vec<_> = request.bands().collect();
    let sums: Vec<_> = bands
        .iter()
        .map(|band| Breakdown::of(request, band.cohorts))
        .collect();
    let most_calls = sums.iter().map(|band| band.calls).max()?;
    if bands.len() == 1 && most_calls == 1 {
        return None;
    }
    let classes = tail::classes(request);
    let usual = classes
        .into_iter()
        .find(|&(class, _)| class == Class::Usual)
        .map(|(_, sums)| sums);
    let lines = tail::lines(&Vec::from_iter(&sums), MOST_ROWS);
    let opening = |line: Option<Line>| opening(&sums, usual.as_ref(), line);
    let one_band = |(band, sums): (&profile::Band, &Breakdown)| Band {
        key: bound(band.range().start.as_nanos())
            .replace(' ', "")
            .replace('µ', "u"),
        range: range(band),
        calls: units::count(sums.calls),
        endings: endings(band),
        bar: thousandths(sums.calls.into(), most_calls.into()),
        figures: BandFigures::of(sums, &lines),
    };
    let one_line = |&line: &Line| BandLine {
        name: escape(&line.name(Medium::default())).into_owned(),
        depth: line.depth(request).saturating_sub(1),
        row: match line {
            Line::Row(row) => Some(row.index()),
            _ => None,
        },
        is_cause: matches!(line, Line::Cause(_)),
        opening: opening(Some(line)),
    };
    Some(Deferred::of(&Bands {
        bands: bands.iter().zip(&sums).map(one_band).collect(),
        lines: lines.iter().map(one_line).collect(),
        opening: opening(None),
        usual: usual
            .as_ref()
            .map(|sums| BandFigures::of(sums, &lines))
            .unwrap_or_default(),
    }))
}

impl BandFigures {
    fn of<'a>(sums: &Breakdown<'a>, lines: &[Line<'a>]) -> Self {
        let time = |line: &Line<'a>| {
            let time = line.time(sums)?;
            Some((
                units::duration(sums.per_call(time)),
                thousandths(time, sums.latency),
            ))
        };
        Self {
            latency: units::duration(sums.mean()),
            times: lines
                .iter()
                .map(time)
                .map(Option::unwrap_or_default)
                .collect(),
        }
    }
}

/// The band that loses most against the usual calls, in all or in one line. Else that with the most calls.
fn opening<'a>(
    bands: &[Breakdown<'a>],
    usual: Option<&Breakdown<'a>>,
    line: Option<Line<'a>>,
) -> usize {
    let mean = |sums: &Breakdown<'a>| {
        line.map_or(sums.mean(), |it| sums.per_call(it.time(sums).unwrap_or(0)))
    };
    let lost = |band: &Breakdown<'a>| {
        let usual = usual.filter(|usual| band.mean() / 2 >= usual.mean());
        usual.map_or(0, |usual| {
            mean(band)
                .saturating_sub(mean(usual))
                .saturating_mul(band.calls.into())
        })
    };
    let best = (0..bands.len()).min_by_key(|&at| Reverse((lost(&bands[at]), bands[at].calls)));
    best.unwrap_or(0)
}

/// `20 ms – 50 ms`
fn range(band: &profile::Band) -> String {
    let [start, end] = [band.range().start, band.range().end].map(|it| bound(it.as_nanos()));
    format!("{start} – {end}")
}

/// Bounds are round numbers, so they need no decimals.
fn bound(nanos: Nanos) -> String {
    let units = [(1_000_000_000, "s"), (1_000_000, "ms"), (1_000, "µs")];
    let (unit, name) = units
        .into_iter()
        .find(|&(unit, _)| nanos >= unit)
        .unwrap_or((1, "ns"));
    format!("{} {name}", nanos / unit)
}

fn endings(band: &profile::Band) -> String {
    let counts = [
        (band.errors(), BadEnd::Failed),
        (band.cancelled(), BadEnd::Cancelled),
    ];
    let some = counts.into_iter().filter(|&(calls, _)| calls > 0);
    let words = some.map(|(calls, end)| format!("{} {}", units::count(calls), end.word()));
    words.collect::<Vec<_>>().join(", ")
}
