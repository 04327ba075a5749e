//! Each column's heading, meaning, importance and value.

use super::{Column, P50, P99};
use crate::{
    profile::{Distribution, Figures, Histogram, Row, Split},
    report::value::{Scale, Value, whole_latency},
};

const LATENCY: &str = "Latency of a call: first entry until its caller stops waiting";

impl Column {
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
                |at| {
                    at.scale
                        .basis
                        .share_of_parent(at.row, at.parent.map(|it| it.figures()))
                },
            ),
            Self::OfLatency => figure(
                "% latency",
                14,
                "The share of the parent's latency that it waited for this row",
                |at| {
                    at.split(|split| Value::Share {
                        part: split.critical,
                        whole: at.parent.map_or(0, whole_latency),
                    })
                },
            )
            .needs(Source::Split),
            Self::OfTotal => figure("% total", 12, "Time over Total", |at| Value::Share {
                part: at.scale.basis.of(at.row),
                whole: at.scale.total,
            }),
            Self::SelfTime => figure("Self", 11, "Time as the innermost span", |at| {
                Value::Time(at.row.self_time)
            })
            .own(),
            Self::OfSelf => figure("% self", 12, "Self over that of all rows", |at| {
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
                |at| at.count(&at.row.entry_time),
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
            Self::Critical => figure(
                "Critical",
                9,
                "The time that the parent waited for this row, on its critical path",
                |at| {
                    at.split(|split| match (split.critical, at.parent) {
                        // A flat row has no parent here, but its calls had.
                        (0, None) => Value::NotMeasured,
                        (critical, _) => Value::Time(critical),
                    })
                },
            )
            .needs(Source::Split),
            Self::OwnLatency => figure(
                "Own latency",
                6,
                "The latency that is no child's share",
                |at| at.split(|split| Value::Time(split.own_latency)),
            )
            .needs(Source::Split)
            .own(),
            Self::OwnWaiting => figure(
                "Own waiting",
                6,
                "Own latency beyond Self: a lock, a pool, or an await without a span",
                |at| at.split(|split| Value::Time(split.own_waiting)),
            )
            .needs(Source::Split)
            .own(),
            Self::Errors => figure("Errors", 9, "Calls that failed", |at| {
                at.count(&at.row.failed)
            })
            .needs(Source::Failures),
            Self::Cancelled => figure(
                "Cancelled",
                9,
                "Calls that were dropped while they waited",
                |at| at.count(&at.row.cancelled),
            ),
            Self::EntryMax => figure("Entry max", 6, "The longest entry, such as a poll", |at| {
                Self::Max.statistic(&at.row.entry_time.all())
            }),
            Self::EntryP99 => figure("Entry p99", 6, "The p99 of entries, such as polls", |at| {
                P99.statistic(&at.row.entry_time.all())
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
}

/// All that is particular to one column.
pub(crate) struct Definition {
    pub(super) heading: &'static str,
    pub(super) importance: u8,
    #[cfg_attr(
        not(feature = "export"),
        expect(dead_code, reason = "only the page has tooltips")
    )]
    pub(crate) meaning: &'static str,
    pub(crate) source: Source,
    pub(super) reading: Reading,
    pub(super) is_own: bool,
    pub(super) is_optional: bool,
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
    /// The critical path.
    Split,
    Failures,
    Cpu,
    /// CPU time in user mode and in the kernel.
    SplitCpu,
    Memory,
}

#[derive(Clone, Copy)]
pub(super) enum Reading {
    Figure(fn(Place) -> Value),
    Statistic(fn(&Histogram) -> Value),
    Percentile(u32),
}

/// A row where it stands in a table.
pub(super) struct Place<'a> {
    pub(super) row: &'a Figures,
    pub(super) parent: Option<Row<'a>>,
    pub(super) scale: &'a Scale,
}

impl Place<'_> {
    /// Blank for a row that has time but no calls to split, such as `(blocked)`.
    fn split(&self, read: impl Fn(&Split) -> Value) -> Value {
        if self.row.time > 0 && self.row.split == Split::default() {
            return Value::Blank;
        }
        read(&self.row.split)
    }

    /// Blank for a sum of rows, which keeps no distributions.
    fn count(&self, samples: &Distribution) -> Value {
        match samples.count() {
            0 if self.row.calls > 0 && self.row.entries() == 0 => Value::Blank,
            count => Value::Count(count),
        }
    }
}
