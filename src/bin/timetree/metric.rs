//! The figures of a row that `diff` compares and `check` limits.

use std::{fmt, str::FromStr};

use tracing_timetree::Row;

use crate::text::units;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Metric {
    Time,
    SelfTime,
    Waiting,
    Calls,
    Entries,
    Mean,
    Min,
    Max,
    /// From 0 to 100.
    Percentile(f64),
}

impl Metric {
    const NAMED: [Self; 8] = [
        Self::Time,
        Self::SelfTime,
        Self::Waiting,
        Self::Calls,
        Self::Entries,
        Self::Mean,
        Self::Min,
        Self::Max,
    ];

    /// A count, or nanoseconds.
    pub(crate) fn of(self, row: Row) -> u128 {
        let duration = match self {
            Self::Calls => return row.calls().into(),
            Self::Entries => return row.entries().into(),
            Self::Time => row.time(),
            Self::SelfTime => row.self_time(),
            Self::Waiting => row.waiting(),
            Self::Mean => row.latency().mean(),
            Self::Min => row.latency().min(),
            Self::Max => row.latency().max(),
            Self::Percentile(percent) => row.latency().quantile(percent / 100.0),
        };
        duration.as_nanos()
    }

    pub(crate) fn is_count(self) -> bool {
        matches!(self, Self::Calls | Self::Entries)
    }

    pub(crate) fn is_latency(self) -> bool {
        matches!(
            self,
            Self::Mean | Self::Min | Self::Max | Self::Percentile(_)
        )
    }

    /// A value of this metric, with its unit.
    pub(crate) fn show(self, value: u128) -> String {
        if self.is_count() {
            units::count(value)
        } else {
            units::duration(value)
        }
    }

    /// The name as it is typed.
    pub(crate) fn keyword(self) -> String {
        self.to_string().to_lowercase()
    }
}

/// The heading of the metric's column in a report.
impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Time => "Time",
            Self::SelfTime => "Self",
            Self::Waiting => "Waiting",
            Self::Calls => "Calls",
            Self::Entries => "Entries",
            Self::Mean => "Mean",
            Self::Min => "Min",
            Self::Max => "Max",
            Self::Percentile(percent) => return write!(f, "p{percent}"),
        })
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
