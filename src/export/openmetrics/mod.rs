//! OpenMetrics text. From one snapshot to the next no counter goes down, and no series changes its
//! labels.

mod series;

use std::{
    fmt,
    io::{self, Write},
};

use crate::profile::{Figures, Histogram, Nanos, Profile};

/// The upper bounds in nanoseconds, with the standard's canonical spelling of each in seconds.
const BOUNDS: [(u64, &str); 25] = [
    (1_000, "1e-06"),
    (2_500, "2.5e-06"),
    (5_000, "5e-06"),
    (10_000, "1e-05"),
    (25_000, "2.5e-05"),
    (50_000, "5e-05"),
    (100_000, "0.0001"),
    (250_000, "0.00025"),
    (500_000, "0.0005"),
    (1_000_000, "0.001"),
    (2_500_000, "0.0025"),
    (5_000_000, "0.005"),
    (10_000_000, "0.01"),
    (25_000_000, "0.025"),
    (50_000_000, "0.05"),
    (100_000_000, "0.1"),
    (250_000_000, "0.25"),
    (500_000_000, "0.5"),
    (1_000_000_000, "1.0"),
    (2_500_000_000, "2.5"),
    (5_000_000_000, "5.0"),
    (10_000_000_000, "10.0"),
    (25_000_000_000, "25.0"),
    (50_000_000_000, "50.0"),
    (100_000_000_000, "100.0"),
];

struct Family {
    name: &'static str,
    help: &'static str,
    metric: Metric,
}

enum Metric {
    Gauge(fn(&Figures) -> u64),
    Count(fn(&Figures) -> u64),
    Bytes(fn(&Figures) -> u64),
    Time(fn(&Figures) -> Nanos),
    Histogram(fn(&Figures) -> &Histogram),
}

const TIMING: [Family; 6] = [
    Family {
        name: "timetree_latency_seconds",
        help: "Time from the first entry to the end of each call that has ended.",
        metric: Metric::Histogram(|row| &row.latency.finished),
    },
    Family {
        name: "timetree_entry_seconds",
        help: "Length of each ended entry, such as a poll.",
        metric: Metric::Histogram(|row| &row.entry_time.finished),
    },
    Family {
        name: "timetree_self_seconds",
        help: "Time as the innermost span of a thread, in ended entries.",
        metric: Metric::Time(|row| row.self_time.saturating_sub(row.running_self_time)),
    },
    Family {
        name: "timetree_waiting_seconds",
        help: "Time between the entries of a call.",
        metric: Metric::Time(|row| row.waiting),
    },
    Family {
        name: "timetree_running_calls",
        help: "Calls that are entered now.",
        metric: Metric::Gauge(|row| row.running),
    },
    Family {
        name: "timetree_cancelled_calls",
        help: "Calls that were dropped while they waited.",
        metric: Metric::Count(|row| row.cancelled.finished.count()),
    },
];

const FAILURES: [Family; 1] = [Family {
    name: "timetree_errors",
    help: "Closed calls that failed.",
    metric: Metric::Count(|row| row.failed.finished.count()),
}];

const CPU: [Family; 1] = [Family {
    name: "timetree_self_cpu_seconds",
    help: "CPU time as the innermost span of a thread.",
    metric: Metric::Time(|row| row.self_usage.cpu.into()),
}];

const MEMORY: [Family; 2] = [
    Family {
        name: "timetree_self_allocations",
        help: "Allocations as the innermost span of a thread.",
        metric: Metric::Count(|row| row.self_usage.allocations),
    },
    Family {
        name: "timetree_self_allocated_bytes",
        help: "Bytes allocated as the innermost span of a thread.",
        metric: Metric::Bytes(|row| row.self_usage.allocated_bytes),
    },
];

/// A family's type and unit.
type Shape = (&'static str, Option<&'static str>);
const TIME_COUNTER: Shape = ("counter", Some("seconds"));

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (run, name) = (profile.run(), "timetree_recorded_seconds");
    describe(name, TIME_COUNTER, "Wall time recorded, less pauses.", out)?;
    writeln!(out, "{name}_total {}", Seconds(run.total))?;
    // Every counter stood at zero when the profile began.
    let created = run.start().map(|start| Seconds(start.into()));
    if let Some(created) = &created {
        writeln!(out, "{name}_created {created}")?;
    }

    let all_series = series::of(profile);
    let families = (TIMING.iter())
        .chain(FAILURES.iter().filter(|_| run.measured.failures))
        .chain(CPU.iter().filter(|_| run.measured.cpu))
        .chain(MEMORY.iter().filter(|_| run.measured.memory));
    for family in families {
        describe(family.name, family.metric.shape(), family.help, out)?;
        let created = (created.as_ref()).filter(|_| !matches!(family.metric, Metric::Gauge(_)));
        for series in &all_series {
            let (name, labels) = (family.name, &series.labels);
            family.write_samples(&series.figures, labels, out)?;
            if let Some(created) = created {
                writeln!(out, "{name}_created{{{labels}}} {created}")?;
            }
        }
    }
    out.write_all(b"# EOF\n")
}

fn describe(name: &str, (kind, unit): Shape, help: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# TYPE {name} {kind}")?;
    if let Some(unit) = unit {
        writeln!(out, "# UNIT {name} {unit}")?;
    }
    writeln!(out, "# HELP {name} {help}")
}

impl Metric {
    fn shape(&self) -> Shape {
        match self {
            Self::Gauge(_) => ("gauge", None),
            Self::Count(_) => ("counter", None),
            Self::Bytes(_) => ("counter", Some("bytes")),
            Self::Time(_) => TIME_COUNTER,
            Self::Histogram(_) => ("histogram", Some("seconds")),
        }
    }
}

impl Family {
    fn write_samples(&self, row: &Figures, labels: &str, out: &mut dyn Write) -> io::Result<()> {
        let name = self.name;
        match self.metric {
            Metric::Gauge(of) => writeln!(out, "{name}{{{labels}}} {}", of(row)),
            Metric::Count(of) | Metric::Bytes(of) => {
                writeln!(out, "{name}_total{{{labels}}} {}", of(row))
            }
            Metric::Time(of) => writeln!(out, "{name}_total{{{labels}}} {}", Seconds(of(row))),
            Metric::Histogram(of) => write_histogram(name, of(row), labels, out),
        }
    }
}

fn write_histogram(
    name: &str,
    samples: &Histogram,
    labels: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    // A bucket goes by its lowest value. Its best estimate moves with the extremes, and could take
    // samples back across a bound.
    let mut buckets = samples.buckets().iter().peekable();
    let mut below = 0u64;
    for (bound, le) in BOUNDS {
        while let Some((_, count)) = buckets.next_if(|(lowest, _)| *lowest <= bound) {
            below = below.saturating_add(*count);
        }
        writeln!(out, "{name}_bucket{{{labels},le=\"{le}\"}} {below}")?;
    }
    let (count, sum) = (samples.count(), Seconds(samples.sum()));
    writeln!(out, "{name}_bucket{{{labels},le=\"+Inf\"}} {count}")?;
    writeln!(out, "{name}_count{{{labels}}} {count}")?;
    writeln!(out, "{name}_sum{{{labels}}} {sum}")
}

/// Nanoseconds as an exact decimal.
struct Seconds(Nanos);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SECOND: Nanos = 1_000_000_000;
        write!(f, "{}.{:09}", self.0 / SECOND, self.0 % SECOND)
    }
}
