//! The catalogue of columns.

mod definition;

pub(crate) use definition::Source;
use definition::{Place, Reading};

use super::value::{MILLION, Scale, Value, millionths};
use crate::{
    profile::{Figures, Histogram, Measured, Row},
    text::units,
};

/// A figure of a row, for [`ReportOptions::with_columns`](crate::ReportOptions::with_columns) and
/// [`Sort::By`](crate::Sort::By).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Column {
    /// [`Row::time`](crate::Row::time).
    Time,
    /// `% parent`: Time as a share of the parent's.
    OfParent,
    /// `% latency`: Critical as a share of the parent's latency.
    OfLatency,
    /// `% total`: Time as a share of [Total](crate::Profile::total).
    OfTotal,
    /// [`Row::self_time`](crate::Row::self_time).
    SelfTime,
    /// `% self`: Self as a share of that of all rows.
    OfSelf,
    /// [`Row::calls`](crate::Row::calls).
    Calls,
    /// [`Row::entries`](crate::Row::entries).
    Entries,
    /// [`Row::running`](crate::Row::running).
    Running,
    /// [`Row::waiting`](crate::Row::waiting).
    Waiting,
    /// Time + Waiting.
    Elapsed,
    /// [`Row::critical`](crate::Row::critical).
    Critical,
    /// [`Row::own_latency`](crate::Row::own_latency).
    OwnLatency,
    /// [`Row::own_waiting`](crate::Row::own_waiting).
    OwnWaiting,
    /// [`Row::errors`](crate::Row::errors).
    Errors,
    /// [`Row::cancelled`](crate::Row::cancelled).
    Cancelled,
    /// The longest [entry](crate::Row::entry_time), such as a poll.
    EntryMax,
    /// The p99 of the entries.
    EntryP99,
    /// The mean [latency](crate::Row::latency).
    Mean,
    /// The shortest latency.
    Min,
    /// The longest latency.
    Max,
    /// The latencies' standard deviation.
    StandardDeviation,
    /// A percentile of the latencies, from [`Column::percentile`]. Its rank is in millionths.
    #[non_exhaustive]
    Percentile(u32),
    /// `Latency`: a small histogram of the latencies.
    Sparkline,
    /// [CPU time](crate::Row::cpu) within Time.
    Cpu,
    /// CPU time within Self.
    SelfCpu,
    /// The part of CPU in user mode.
    User,
    /// The part of CPU in the kernel.
    System,
    /// [Allocations](crate::Row::memory) within Time.
    Allocations,
    /// Allocations within Self.
    SelfAllocations,
    /// Bytes allocated within Time.
    Bytes,
    /// Bytes allocated within Self.
    SelfBytes,
    /// Bytes allocated less bytes freed.
    NetBytes,
    /// The highest that the net bytes rose within one entry.
    PeakBytes,
}

pub(crate) const P50: Column = Column::Percentile(500_000);
pub(crate) const P90: Column = Column::Percentile(900_000);
pub(crate) const P99: Column = Column::Percentile(990_000);

impl Column {
    /// The latency at a percentile: `99.9` is the column `p99.9`. One above 100 counts as 100; one
    /// below zero, or NaN, as zero.
    #[must_use]
    pub fn percentile(percent: f64) -> Self {
        Self::Percentile(millionths(percent).min(MILLION.into()) as u32)
    }

    /// Reads a name such as `p99.9`, to four decimal places.
    pub(crate) fn parse_percentile(name: &str) -> Option<Self> {
        let percent = name.strip_prefix(['p', 'P'])?.trim();
        let rank = units::decimal_times(percent, (MILLION / 100).into())?;
        (rank <= MILLION.into()).then_some(Self::Percentile(rank as u32))
    }

    /// The columns that a setting can name, beside the percentiles.
    pub(crate) const NAMED: &[(&str, Self)] = &[
        ("time", Self::Time),
        ("parent", Self::OfParent),
        ("of_latency", Self::OfLatency),
        ("total", Self::OfTotal),
        ("self", Self::SelfTime),
        ("of_self", Self::OfSelf),
        ("calls", Self::Calls),
        ("entries", Self::Entries),
        ("running", Self::Running),
        ("waiting", Self::Waiting),
        ("elapsed", Self::Elapsed),
        ("critical", Self::Critical),
        ("own_latency", Self::OwnLatency),
        ("own_waiting", Self::OwnWaiting),
        ("errors", Self::Errors),
        ("cancelled", Self::Cancelled),
        ("entry_max", Self::EntryMax),
        ("entry_p99", Self::EntryP99),
        ("mean", Self::Mean),
        ("min", Self::Min),
        ("max", Self::Max),
        ("stddev", Self::StandardDeviation),
        ("latency", Self::Sparkline),
        ("cpu", Self::Cpu),
        ("self_cpu", Self::SelfCpu),
        ("user", Self::User),
        ("system", Self::System),
        ("allocs", Self::Allocations),
        ("self_allocs", Self::SelfAllocations),
        ("bytes", Self::Bytes),
        ("self_bytes", Self::SelfBytes),
        ("net", Self::NetBytes),
        ("peak", Self::PeakBytes),
    ];

    pub(crate) fn heading(self) -> String {
        let heading = self.definition().heading.to_owned();
        match self {
            Self::Percentile(rank) => heading + &units::decimal(rank.into(), 4),
            _ => heading,
        }
    }

    /// A narrow terminal loses the lowest first.
    pub(crate) fn importance(self) -> u8 {
        self.definition().importance
    }

    /// Whether the figure comes from a distribution.
    pub(crate) fn is_statistic(self) -> bool {
        !matches!(self.definition().reading, Reading::Figure(_))
    }

    /// Whether the figure comes from the critical path.
    pub(crate) fn is_of_split(self) -> bool {
        self.definition().source == Source::Split
    }

    /// Whether the figure leaves out descendants, so that it adds up over nested rows.
    pub(crate) fn is_own(self) -> bool {
        self.definition().is_own
    }

    /// Whether a view leaves the column out by default if no row has anything in it.
    pub(crate) fn is_optional(self) -> bool {
        self.definition().is_optional
    }

    /// Why the figure was not measured, if it was not.
    pub(crate) fn missing(self, measured: Measured) -> Option<&'static str> {
        match self.definition().source {
            Source::Split if !measured.split => Some(
                "The critical path was not recorded: it needs explain=on, in every merged profile",
            ),
            Source::Failures if !measured.failures => {
                Some("Failures were not counted: the profile is from an older version")
            }
            Source::Cpu | Source::SplitCpu if !measured.cpu => {
                Some("CPU time was not measured: record with the setting cpu")
            }
            Source::SplitCpu if !measured.user_and_system => {
                Some("This system does not split a thread's CPU time into User and System")
            }
            Source::Memory if !measured.memory => {
                Some("Memory was not measured: make CountingAllocator the global allocator")
            }
            _ => None,
        }
    }

    pub(crate) fn value(self, row: &Figures, parent: Option<Row>, scale: &Scale) -> Value {
        match self.definition().reading {
            _ if self.missing(scale.measured).is_some() => Value::NotMeasured,
            Reading::Figure(read) => read(Place { row, parent, scale }),
            _ => self.statistic(&row.latency.all()),
        }
    }

    /// The number that siblings sort by. A share of what they have in common sorts by its part.
    pub(crate) fn amount(self, row: &Figures) -> u128 {
        let scale = &Scale::default();
        match self.definition().reading {
            Reading::Figure(read) => read(Place {
                row,
                parent: None,
                scale,
            })
            .amount(),
            _ => self.statistic(&row.latency.all()).amount(),
        }
    }

    pub(crate) fn statistic(self, samples: &Histogram) -> Value {
        match self.definition().reading {
            _ if samples.count() == 0 => Value::Blank,
            Reading::Figure(_) => Value::Blank,
            Reading::Statistic(read) => read(samples),
            Reading::Percentile(rank) => {
                let quantile = f64::from(rank) / f64::from(MILLION);
                Value::Time(samples.quantile(quantile).into())
            }
        }
    }
}
