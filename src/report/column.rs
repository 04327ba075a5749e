//! The catalogue of columns: each one's name, heading, meaning, importance and value.

use super::value::{MILLION, Scale, Value};
use crate::{
    profile::{Figures, Histogram, Measured, Nanos},
    text::units,
};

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
pub(crate) const P90: Column = Column::Percentile(900_000);
pub(crate) const P99: Column = Column::Percentile(990_000);

const LATENCY: &str = "Latency of a call: first entry to last exit";

impl Column {
    /// The columns that a setting can name, beside the percentiles.
    pub(crate) const NAMED: &[(&str, Self)] = &[
        ("time", Self::Time),
        ("parent", Self::OfParent),
        ("total", Self::OfTotal),
        ("self", Self::SelfTime),
        ("calls", Self::Calls),
        ("entries", Self::Entries),
        ("running", Self::Running),
        ("waiting", Self::Waiting),
        ("elapsed", Self::Elapsed),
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

    pub(crate) fn definition(self) -> Definition {
        let figure = |heading, importance, meaning, read| {
            Definition::new(heading, importance, meaning, Reading::Figure(read))
        };
        let statistic = |heading, importance, read| {
            Definition::new(heading, importance, LATENCY, Reading::Statistic(read))
        };
        match self {
            Self::Time => figure("Time", 13, "Time inside the span, over all threads", |at| {
                Value::Time(at.row.time)
            }),
            Self::OfParent => figure(
                "% parent",
                7,
                "Of the parent's Time; if detached, Time + Waiting",
                |at| at.share_of(at.scale.basis.of_parent(at.row, at.parent)),
            ),
            Self::OfTotal => figure("% total", 12, "Time over Total", |at| {
                at.share_of(at.scale.total)
            }),
            Self::SelfTime => figure("Self", 11, "Time as the innermost span", |at| {
                Value::Time(at.row.self_time)
            })
            .own(),
            Self::OfAllSelf => figure("% self", 12, "Self over that of all rows", |at| {
                Value::Share {
                    part: at.row.self_time,
                    whole: at.scale.all_self,
                }
            })
            .own(),
            Self::Calls => figure("Calls", 9, "Spans that were entered at least once", |at| {
                Value::Count(at.row.calls)
            })
            .own(),
            Self::Entries => figure(
                "Entries",
                6,
                "Intervals from enter to exit, such as polls",
                |at| match at.row.entries() {
                    // A sum of rows keeps no distributions, and entries are counted there.
                    0 if at.row.calls > 0 => Value::Blank,
                    entries => Value::Count(entries),
                },
            ),
            Self::Running => figure("Running", 6, "Calls that had not been left yet", |at| {
                Value::Count(at.row.running)
            })
            .own(),
            Self::Waiting => figure(
                "Waiting",
                8,
                "Time between entries, such as in awaits",
                |at| Value::Time(at.row.waiting),
            )
            .optional(),
            Self::Elapsed => figure("Elapsed", 13, "Time + Waiting", |at| {
                Value::Time(at.row.elapsed())
            }),
            Self::Mean => statistic("Mean", 6, |samples| Value::Time(samples.mean())),
            Self::Min => statistic("Min", 3, |samples| Value::Time(samples.min().into())),
            Self::Max => statistic("Max", 4, |samples| Value::Time(samples.max().into())),
            Self::StandardDeviation => statistic("Std dev", 3, |samples| {
                Value::Time(samples.standard_deviation().into())
            }),
            Self::Percentile(rank) => Definition::new(
                "p",
                if self == P50 { 6 } else { 10 },
                LATENCY,
                Reading::Percentile(rank),
            ),
            Self::Sparkline => statistic("Latency", 3, |samples| match samples.count() {
                1 => Value::Blank,
                _ => Value::Chart(samples.clone()),
            })
            .optional(),
            Self::Cpu => figure("CPU", 11, "CPU time inside the span", |at| {
                Value::Time(at.row.usage.cpu.into())
            })
            .needs(Source::Cpu),
            Self::SelfCpu => figure("Self CPU", 5, "CPU time as the innermost span", |at| {
                Value::Time(at.row.self_usage.cpu.into())
            })
            .needs(Source::Cpu)
            .own(),
            Self::User => figure("User", 1, "CPU time in user mode", |at| {
                Value::Time(at.row.usage.user_time().into())
            })
            .needs(Source::SplitCpu),
            Self::System => figure("System", 1, "CPU time in the kernel", |at| {
                Value::Time(at.row.usage.system_time().into())
            })
            .needs(Source::SplitCpu),
            Self::Allocations => figure("Allocs", 5, "Allocations inside the span", |at| {
                Value::Count(at.row.usage.allocations)
            })
            .needs(Source::Memory),
            Self::SelfAllocations => figure(
                "Self allocs",
                2,
                "Allocations as the innermost span",
                |at| Value::Count(at.row.self_usage.allocations),
            )
            .needs(Source::Memory)
            .own(),
            Self::Bytes => figure("Bytes", 8, "Bytes allocated inside the span", |at| {
                Value::Size(at.row.usage.allocated_bytes.into())
            })
            .needs(Source::Memory),
            Self::SelfBytes => figure(
                "Self bytes",
                5,
                "Bytes allocated as the innermost span",
                |at| Value::Size(at.row.self_usage.allocated_bytes.into()),
            )
            .needs(Source::Memory)
            .own(),
            Self::NetBytes => figure("Net", 2, "Bytes allocated less bytes freed", |at| {
                Value::Size(at.row.usage.net_bytes.into())
            })
            .needs(Source::Memory),
            Self::PeakBytes => figure(
                "Peak",
                4,
                "The highest that Net rose within one entry",
                |at| Value::Size(at.row.peak_bytes.into()),
            )
            .needs(Source::Memory),
        }
    }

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

    /// The time or count of a figure that needs nothing but the row's clock readings.
    pub(crate) fn amount(self, row: &Figures) -> u128 {
        self.value(row, None, &Scale::default()).amount()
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

/// All that is particular to one column.
pub(crate) struct Definition {
    heading: &'static str,
    importance: u8,
    #[cfg_attr(
        not(feature = "export"),
        expect(dead_code, reason = "only the page has tooltips")
    )]
    pub(crate) meaning: &'static str,
    pub(crate) source: Source,
    reading: Reading,
    is_own: bool,
    is_optional: bool,
}

impl Definition {
    fn new(heading: &'static str, importance: u8, meaning: &'static str, reading: Reading) -> Self {
        Self {
            heading,
            importance,
            meaning,
            source: Source::Clock,
            reading,
            is_own: false,
            is_optional: false,
        }
    }

    fn own(self) -> Self {
        Self {
            is_own: true,
            ..self
        }
    }

    fn optional(self) -> Self {
        Self {
            is_optional: true,
            ..self
        }
    }

    fn needs(self, source: Source) -> Self {
        Self {
            source,
            ..self.optional()
        }
    }
}

/// What must have been measured for a figure to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Clock,
    Cpu,
    /// CPU time in user mode and in the kernel.
    SplitCpu,
    Memory,
}

#[derive(Clone, Copy)]
enum Reading {
    Figure(fn(Place) -> Value),
    Statistic(fn(&Histogram) -> Value),
    Percentile(u32),
}

/// A row where it stands in a table.
struct Place<'a> {
    row: &'a Figures,
    parent: Option<&'a Figures>,
    scale: &'a Scale,
}

impl Place<'_> {
    fn share_of(&self, whole: Nanos) -> Value {
        Value::Share {
            part: self.scale.basis.of(self.row),
            whole,
        }
    }
}
