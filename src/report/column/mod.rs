//! The catalogue of columns.

mod definition;

pub(crate) use definition::Source;
use definition::{Place, Reading};

use super::value::{MILLION, Scale, Value};
use crate::{
    profile::{Figures, Histogram, Measured},
    text::units,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    Time,
    OfParent,
    OfLatency,
    OfTotal,
    SelfTime,
    /// Only the flat view has it.
    OfAllSelf,
    Calls,
    Entries,
    Running,
    Waiting,
    Elapsed,
    Critical,
    OwnLatency,
    OwnWaiting,
    Errors,
    EntryMax,
    EntryP99,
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
pub(crate) const P90: Column = Column::Percentile(900_000);
pub(crate) const P99: Column = Column::Percentile(990_000);

impl Column {
    /// The columns that a setting can name, beside the percentiles.
    pub(crate) const NAMED: &[(&str, Self)] = &[
        ("time", Self::Time),
        ("parent", Self::OfParent),
        ("of_latency", Self::OfLatency),
        ("total", Self::OfTotal),
        ("self", Self::SelfTime),
        ("calls", Self::Calls),
        ("entries", Self::Entries),
        ("running", Self::Running),
        ("waiting", Self::Waiting),
        ("elapsed", Self::Elapsed),
        ("critical", Self::Critical),
        ("own_latency", Self::OwnLatency),
        ("own_waiting", Self::OwnWaiting),
        ("errors", Self::Errors),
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

    pub(crate) fn value(self, row: &Figures, parent: Option<&Figures>, scale: &Scale) -> Value {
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
