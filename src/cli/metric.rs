//! The figures of a row that `diff` compares, `check` limits and `trend` follows.

use std::{fmt, str::FromStr};

use super::{input::Source, measure::telling_latency, outcome::Failure};
use crate::{
    Profile, Row,
    profile::{BadEnd, Figures, Measured},
    report::{Column, Scale, Value},
    text::units,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Metric(pub(super) Column);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Nanoseconds,
    Count,
    Bytes,
}

impl Metric {
    pub(super) const TIME: Self = Self(Column::Time);
    pub(super) const SELF_TIME: Self = Self(Column::SelfTime);
    pub(super) const MEAN: Self = Self(Column::Mean);
    pub(super) const CALLS: Self = Self(Column::Calls);

    const NAMED: [Column; 17] = [
        Column::Time,
        Column::SelfTime,
        Column::Waiting,
        Column::Critical,
        Column::Calls,
        Column::Entries,
        Column::Errors,
        Column::Cancelled,
        Column::Running,
        Column::Mean,
        Column::Min,
        Column::Max,
        Column::EntryMax,
        Column::EntryP99,
        Column::Cpu,
        Column::Allocations,
        Column::Bytes,
    ];

    /// The number of calls that came to `end`.
    pub(super) fn counting(end: BadEnd) -> Self {
        Self(match end {
            BadEnd::Failed => Column::Errors,
            BadEnd::Cancelled => Column::Cancelled,
        })
    }

    /// Refuses a run that did not record the figure, which would read as zero.
    pub(super) fn require_in(self, run: &Profile, source: &Source) -> Result<(), Failure> {
        match self.0.missing(run.run().measured) {
            Some(cause) => Err(Failure::new(format!(
                "{source}: no `{}` here. {cause}",
                self.keyword()
            ))),
            None => Ok(()),
        }
    }

    /// In its [`Unit`], for a row of a run that recorded it.
    pub(super) fn of(self, row: Row) -> u128 {
        self.among(row.figures())
    }

    /// As [`Metric::of`], but a latency is that of the calls that [tell of it](telling_latency).
    pub(super) fn to_compare(self, row: Row) -> u128 {
        if !self.is_latency() || row.latency().provisional.count() == 0 {
            return self.of(row);
        }
        let mut figures = row.figures().clone();
        figures.latency = telling_latency(row);
        figures.calls = figures.latency.count();
        self.among(&figures)
    }

    fn among(self, figures: &Figures) -> u128 {
        let scale = Scale {
            measured: Measured {
                cpu: true,
                user_and_system: true,
                memory: true,
                split: true,
                failures: true,
            },
            ..Scale::default()
        };
        match self.0.value(figures, None, &scale) {
            Value::Size(bytes) => bytes.unsigned_abs(),
            value => value.amount(),
        }
    }

    /// What the row lacks, if it has no such figure.
    pub(super) fn lack_in(self, row: Row) -> Option<&'static str> {
        match self.0 {
            Column::Critical => {
                (row.parent().is_none() && self.of(row) == 0).then_some("no parent")
            }
            _ if self.is_per_entry() => (row.entries() == 0).then_some("no entries"),
            _ => (self.is_latency() && row.latency().count() == 0).then_some("no calls"),
        }
    }

    pub(super) fn unit(self) -> Unit {
        use Column::*;
        match self.0 {
            Calls | Entries | Errors | Cancelled | Running | Allocations => Unit::Count,
            Bytes => Unit::Bytes,
            _ => Unit::Nanoseconds,
        }
    }

    /// Whether it is of all calls together, as against describing one call or entry.
    pub(super) fn is_sum(self) -> bool {
        !self.is_latency() && !self.is_per_entry()
    }

    /// Whether it grows with the length of a run.
    pub(super) fn accrues(self) -> bool {
        self.is_sum() && self != Self(Column::Running)
    }

    /// Whether a row's figure takes in those of its descendants.
    pub(super) fn is_inclusive(self) -> bool {
        use Column::*;
        !matches!(
            self.0,
            SelfTime | Calls | Entries | Errors | Cancelled | Running
        )
    }

    /// The time that the row holds: its Time, and its Waiting if the metric takes that in.
    pub(super) fn held_by(self, row: Row) -> u128 {
        let awaits = matches!(self.0, Column::Waiting | Column::Critical);
        if awaits || self.is_latency() {
            row.figures().elapsed()
        } else {
            row.figures().time
        }
    }

    /// For a figure that has nothing to do with a row's time: the one that adds up over all rows.
    pub(super) fn whole(self) -> Option<Self> {
        Some(Self(match self.0 {
            Column::Allocations => Column::SelfAllocations,
            Column::Bytes => Column::SelfBytes,
            own @ (Column::Errors | Column::Cancelled | Column::Running) => own,
            _ => return None,
        }))
    }

    /// A value of this metric, with its unit.
    pub(super) fn show(self, value: u128) -> String {
        match self.unit() {
            Unit::Nanoseconds => units::duration(value),
            Unit::Count => units::count(value),
            Unit::Bytes => units::bytes(i128::try_from(value).unwrap_or(i128::MAX)),
        }
    }

    pub(super) fn show_exactly(self, value: u128) -> String {
        units::count(value)
            + match self.unit() {
                Unit::Nanoseconds => " ns",
                Unit::Count => "",
                Unit::Bytes => " B",
            }
    }

    /// The name as it is typed.
    pub(super) fn keyword(self) -> String {
        let named = Column::NAMED.iter().find(|&&(_, column)| self.0 == column);
        named.map_or_else(|| self.to_string(), |(name, _)| (*name).to_owned())
    }

    fn is_latency(self) -> bool {
        matches!(
            self.0,
            Column::Mean | Column::Min | Column::Max | Column::Percentile(_)
        )
    }

    fn is_per_entry(self) -> bool {
        matches!(self.0, Column::EntryMax | Column::EntryP99)
    }
}

/// The heading of the metric's column in a report.
impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.heading())
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let keyword = text.trim().to_lowercase();
        let named = Self::NAMED
            .map(Self)
            .into_iter()
            .find(|metric| metric.keyword() == keyword);
        named
            .or_else(|| Column::parse_percentile(&keyword).map(Self))
            .ok_or_else(|| format!("`{text}` is not a metric; expected {}", help()))
    }
}

pub(super) fn help() -> String {
    let names = Metric::NAMED.map(|column| Metric(column).keyword());
    format!("{} or a percentile such as p99.9", names.join(", "))
}
