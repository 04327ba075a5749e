//! The catalogue of columns: each one's heading, importance and value, for the text views and
//! the HTML page alike.

use std::fmt;

use super::{Distribution, Figures, Histogram, Measured, Nanos, Profile};
use crate::text::units;

/// The whole, in the unit of [`Column::Percentile`] and of a threshold's share.
pub(crate) const MILLION: u32 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    Time,
    OfParent,
    OfTotal,
    SelfTime,
    /// Only the flat view has it.
    OfAllSelf,
    Calls,
    Entries,
    Running,
    Waiting,
    Elapsed,
    Mean,
    Min,
    Max,
    StandardDeviation,
    /// In millionths.
    Percentile(u32),
    Sparkline,
    Cpu,
    SelfCpu,
    User,
    System,
    Allocations,
    SelfAllocations,
    Bytes,
    SelfBytes,
    NetBytes,
    PeakBytes,
}

pub(crate) const P50: Column = Column::Percentile(500_000);
pub(crate) const P99: Column = Column::Percentile(990_000);

/// What the percentages are taken of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    Time,
    Elapsed,
}

impl Basis {
    pub(crate) fn of(self, row: &Figures) -> Nanos {
        match self {
            Self::Time => row.time,
            Self::Elapsed => row.elapsed(),
        }
    }

    /// What the % parent of `row` is taken against. A detached row also runs while its parent waits.
    pub(crate) fn of_parent(self, row: &Figures, parent: Option<&Figures>) -> Nanos {
        let basis = if row.detached { Self::Elapsed } else { self };
        parent.map_or(0, |parent| basis.of(parent))
    }
}

/// What a table's figures are measured against.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub(crate) total: Nanos,
    /// Self over all rows.
    pub(crate) all_self: Nanos,
    pub(crate) basis: Basis,
    pub(crate) measured: Measured,
}

impl Scale {
    /// `shown` is the profile whose rows share all Self between them.
    pub(crate) fn of(shown: &Profile, basis: Basis) -> Self {
        let selves = shown.rows().map(|row| row.figures().self_time);
        Self {
            total: shown.run().total,
            all_self: selves.fold(0, Nanos::saturating_add),
            basis,
            measured: shown.run().measured,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Time(Nanos),
    Count(u64),
    Size(i128),
    Share {
        part: Nanos,
        whole: Nanos,
    },
    /// Each medium draws this its own way.
    Chart(Histogram),
    NotMeasured,
    Blank,
}

impl Value {
    pub(crate) fn is_nothing(&self) -> bool {
        use Value::*;
        matches!(self, Time(0) | Count(0) | Size(0) | NotMeasured | Blank)
    }

    /// Whether this reads as more than `100.0%`.
    pub(crate) fn is_over_the_whole(&self) -> bool {
        matches!(*self, Self::Share { part, whole }
            if whole > 0 && part.saturating_sub(whole) >= whole.div_ceil(2_000))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(nanos) => f.write_str(&units::duration(nanos)),
            Self::Count(count) => f.write_str(&units::count(count)),
            Self::Size(bytes) => f.write_str(&units::bytes(bytes)),
            Self::Share { part, whole } => f.write_str(&units::percent(part, whole)),
            Self::NotMeasured => f.write_str("N/A"),
            Self::Chart(_) | Self::Blank => Ok(()),
        }
    }
}

impl Column {
    pub(crate) fn heading(self) -> String {
        let heading = match self {
            Self::Time => "Time",
            Self::OfParent => "% parent",
            Self::OfTotal => "% total",
            Self::SelfTime => "Self",
            Self::OfAllSelf => "% self",
            Self::Calls => "Calls",
            Self::Entries => "Entries",
            Self::Running => "Running",
            Self::Waiting => "Waiting",
            Self::Elapsed => "Elapsed",
            Self::Mean => "Mean",
            Self::Min => "Min",
            Self::Max => "Max",
            Self::StandardDeviation => "Std dev",
            Self::Percentile(rank) => return format!("p{}", units::decimal(rank.into(), 4)),
            Self::Sparkline => "Latency",
            Self::Cpu => "CPU",
            Self::SelfCpu => "Self CPU",
            Self::User => "User",
            Self::System => "System",
            Self::Allocations => "Allocs",
            Self::SelfAllocations => "Self allocs",
            Self::Bytes => "Bytes",
            Self::SelfBytes => "Self bytes",
            Self::NetBytes => "Net",
            Self::PeakBytes => "Peak",
        };
        heading.to_owned()
    }

    /// A narrow terminal loses the lowest first.
    pub(crate) fn importance(self) -> u8 {
        match self {
            Self::Time | Self::Elapsed => 13,
            Self::OfTotal | Self::OfAllSelf => 12,
            Self::SelfTime | Self::Cpu => 11,
            Self::Percentile(_) if self != P50 => 10,
            Self::Calls => 9,
            Self::Waiting | Self::Bytes => 8,
            Self::OfParent => 7,
            Self::Percentile(_) | Self::Mean | Self::Entries | Self::Running => 6,
            Self::Allocations | Self::SelfCpu | Self::SelfBytes => 5,
            Self::Max | Self::PeakBytes => 4,
            Self::Sparkline | Self::Min | Self::StandardDeviation => 3,
            Self::NetBytes | Self::SelfAllocations => 2,
            Self::User | Self::System => 1,
        }
    }

    /// Whether the figure comes from a distribution.
    pub(crate) fn is_statistic(self) -> bool {
        use Column::*;
        matches!(
            self,
            Mean | Min | Max | StandardDeviation | Percentile(_) | Sparkline
        )
    }

    /// Whether the figure leaves out descendants, so that it adds up over nested rows.
    pub(crate) fn is_own(self) -> bool {
        use Column::*;
        matches!(
            self,
            SelfTime | OfAllSelf | Calls | Running | SelfCpu | SelfAllocations | SelfBytes
        )
    }

    /// Whether a view leaves the column out by default if no row has anything in it.
    pub(crate) fn is_optional(self) -> bool {
        matches!(self, Self::Waiting | Self::Sparkline)
            || self.missing(Measured::default()).is_some()
    }

    /// Why the figure was not measured, if it was not.
    pub(crate) fn missing(self, measured: Measured) -> Option<&'static str> {
        use Column::*;
        match self {
            Cpu | SelfCpu | User | System if !measured.cpu => {
                Some("CPU time was not measured: record with the setting cpu")
            }
            User | System if !measured.user_and_system => {
                Some("This system does not split a thread's CPU time into User and System")
            }
            Allocations | SelfAllocations | Bytes | SelfBytes | NetBytes | PeakBytes
                if !measured.memory =>
            {
                Some("Memory was not measured: make CountingAllocator the global allocator")
            }
            _ => None,
        }
    }

    pub(crate) fn value(self, row: &Figures, parent: Option<&Figures>, scale: &Scale) -> Value {
        if self.missing(scale.measured).is_some() {
            return Value::NotMeasured;
        }
        let share = |whole| Value::Share {
            part: scale.basis.of(row),
            whole,
        };
        match self {
            Self::Time => Value::Time(row.time),
            Self::OfParent => share(scale.basis.of_parent(row, parent)),
            Self::OfTotal => share(scale.total),
            Self::SelfTime => Value::Time(row.self_time),
            Self::OfAllSelf => Value::Share {
                part: row.self_time,
                whole: scale.all_self,
            },
            Self::Calls => Value::Count(row.calls),
            // A sum of rows keeps no distributions, and entries are counted there.
            Self::Entries if row.entries() == 0 && row.calls > 0 => Value::Blank,
            Self::Entries => Value::Count(row.entries()),
            Self::Running => Value::Count(row.running),
            Self::Waiting => Value::Time(row.waiting),
            Self::Elapsed => Value::Time(row.elapsed()),
            Self::Cpu => Value::Time(row.usage.cpu.into()),
            Self::SelfCpu => Value::Time(row.self_usage.cpu.into()),
            Self::User => Value::Time(row.usage.user_time().into()),
            Self::System => Value::Time(row.usage.system_time().into()),
            Self::Allocations => Value::Count(row.usage.allocations),
            Self::SelfAllocations => Value::Count(row.self_usage.allocations),
            Self::Bytes => Value::Size(row.usage.allocated_bytes.into()),
            Self::SelfBytes => Value::Size(row.self_usage.allocated_bytes.into()),
            Self::NetBytes => Value::Size(row.usage.net_bytes.into()),
            Self::PeakBytes => Value::Size(row.peak_bytes.into()),
            Self::Mean
            | Self::Min
            | Self::Max
            | Self::StandardDeviation
            | Self::Percentile(_)
            | Self::Sparkline => self.statistic(&row.latency.all()),
        }
    }

    /// The value on a `per entry` line.
    pub(crate) fn per_entry(self, entry_time: &Distribution) -> Value {
        match self {
            Self::Calls | Self::Entries => Value::Count(entry_time.count()),
            _ => self.statistic(&entry_time.all()),
        }
    }

    pub(crate) fn statistic(self, samples: &Histogram) -> Value {
        match self {
            _ if samples.count() == 0 => Value::Blank,
            Self::Mean => Value::Time(samples.mean()),
            Self::Min => Value::Time(samples.min().into()),
            Self::Max => Value::Time(samples.max().into()),
            Self::StandardDeviation => Value::Time(samples.standard_deviation().into()),
            Self::Percentile(rank) => {
                let quantile = f64::from(rank) / f64::from(MILLION);
                Value::Time(samples.quantile(quantile).into())
            }
            Self::Sparkline if samples.count() > 1 => Value::Chart(samples.clone()),
            _ => Value::Blank,
        }
    }
}

/// Whether a row was entered so often per call that its entries tell more than its calls.
pub(crate) fn is_entered_often(row: &Figures) -> bool {
    row.entries() / 10 >= row.calls.max(1)
}
