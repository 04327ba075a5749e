//! The figures of a row that `diff` compares and `check` limits.

use std::{fmt, str::FromStr};

use crate::{Row, report::Column, text::units};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Metric {
    Column(Column),
    /// From 0 to 100, to more places than a column has.
    Percentile(f64),
}

impl Metric {
    pub(super) const TIME: Self = Self::Column(Column::Time);
    pub(super) const SELF_TIME: Self = Self::Column(Column::SelfTime);
    pub(super) const WAITING: Self = Self::Column(Column::Waiting);

    const NAMED: [Self; 8] = [
        Self::TIME,
        Self::SELF_TIME,
        Self::WAITING,
        Self::Column(Column::Calls),
        Self::Column(Column::Entries),
        Self::Column(Column::Mean),
        Self::Column(Column::Min),
        Self::Column(Column::Max),
    ];

    /// A count, or nanoseconds.
    pub(super) fn of(self, row: Row) -> u128 {
        match self {
            Self::Column(column) => column.amount(row.figures()),
            Self::Percentile(percent) => row.latency().quantile(percent / 100.0).as_nanos(),
        }
    }

    pub(super) fn is_count(self) -> bool {
        matches!(self, Self::Column(Column::Calls | Column::Entries))
    }

    pub(super) fn is_latency(self) -> bool {
        match self {
            Self::Column(column) => column.is_statistic(),
            Self::Percentile(_) => true,
        }
    }

    /// A value of this metric, with its unit.
    pub(super) fn show(self, value: u128) -> String {
        if self.is_count() {
            units::count(value)
        } else {
            units::duration(value)
        }
    }

    /// The name as it is typed.
    pub(super) fn keyword(self) -> String {
        let named = (Column::NAMED.iter()).find(|&&(_, column)| self == Self::Column(column));
        named.map_or_else(|| self.to_string(), |(name, _)| (*name).to_owned())
    }
}

/// The heading of the metric's column in a report.
impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Column(column) => f.write_str(&column.heading()),
            Self::Percentile(percent) => write!(f, "p{percent}"),
        }
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let keyword = text.trim().to_lowercase();
        let percentile = || {
            let percent: f64 = keyword.strip_prefix('p')?.parse().ok()?;
            (percent.is_sign_positive() && percent <= 100.0).then_some(Self::Percentile(percent))
        };
        let named = Self::NAMED.into_iter().find(|m| m.keyword() == keyword);
        named.or_else(percentile).ok_or_else(|| {
            let names = Self::NAMED.map(Self::keyword).join(", ");
            format!("`{text}` is not a metric; expected {names} or a percentile such as p99.9")
        })
    }
}
