//! The views and the orders of rows.

use super::column::{Column, Column::*, P50, P90, P99};

/// A way to show a profile, for [`ReportOptions::with_views`](crate::ReportOptions::with_views).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum View {
    /// One row per path of spans: the default table.
    Tree,
    /// The tree in the layout of the Cforall compiler's timers.
    ///
    /// It has every row, unfolded and without marks. Times are whole milliseconds, and figures are
    /// truncated. Of the display settings, only `ascii` applies.
    Cforall,
    /// A chart of each row's latencies.
    Histograms,
    /// One row per span, over all its paths.
    ///
    /// Time counts the outermost calls and any detached inner ones, so recursion counts once.
    Flat,
    /// Each span with the spans that call it and those that it calls.
    Callers,
    /// Self by span name.
    Categories,
    /// One table per target.
    ///
    /// Shares are of the group's total, which counts nested spans once.
    Groups,
    /// Each thread with the work that it ran.
    ///
    /// Busy is the time inside a span and not in [`blocked`](crate::blocked). A row with 0 calls is an
    /// ancestor that ran on another thread. Past 256 ended threads they merge by name, and past 256
    /// names into `(other threads)`. The footer's comparison leaves out a thread that may only have
    /// waited, as in a join.
    Threads,
    /// A waterfall for each of a row's [slowest calls](crate::Row::slowest).
    ///
    /// It shows 3 rows, or 10 under `focus`, and the 30 longest lines of each call. `rows=all` shows
    /// everything. Recursion is not folded, and `sort` and `columns` don't apply.
    ///
    /// A call has its time of day in UTC. After a pause, under a custom clock, or in a merge of several
    /// recordings, it has the time since recording began.
    Slowest,
    /// A request's usual and slow calls side by side, from its [bands](crate::Row::bands).
    ///
    /// It shows 5 requests, each with its 30 largest rows. A row needs 1% of some class's latency, and
    /// a cause of waits 5%.
    Tail,
}

/// What a view is headed with, and what it shows where the settings say nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outline {
    pub(crate) title: &'static str,
    pub(crate) name_heading: &'static str,
    pub(crate) columns: &'static [Column],
    pub(crate) sort: Sort,
    pub(crate) rows: usize,
    /// Whether a row is a span over all its paths, rather than one path.
    pub(crate) is_by_span: bool,
}

const TREE: Outline = Outline {
    title: "Timing Results",
    name_heading: "Location",
    columns: &[
        Time,
        OfParent,
        OfLatency,
        OfTotal,
        SelfTime,
        Waiting,
        Calls,
        P50,
        P99,
        Max,
        Sparkline,
        Cpu,
        SelfCpu,
        User,
        System,
        Allocations,
        Bytes,
        NetBytes,
        PeakBytes,
    ],
    sort: Sort::First,
    rows: 60,
    is_by_span: false,
};

const FLAT: Outline = Outline {
    title: "Flat Profile",
    name_heading: "Span",
    columns: &[
        SelfTime, OfSelf, Time, Waiting, Calls, P50, P99, Max, Sparkline, SelfCpu, SelfBytes,
    ],
    sort: Sort::By(SelfTime),
    rows: 20,
    is_by_span: true,
};

impl View {
    pub(crate) const NAMED: &[(&str, Self)] = &[
        ("tree", Self::Tree),
        ("cforall", Self::Cforall),
        ("histograms", Self::Histograms),
        ("flat", Self::Flat),
        ("callers", Self::Callers),
        ("categories", Self::Categories),
        ("groups", Self::Groups),
        ("threads", Self::Threads),
        ("slowest", Self::Slowest),
        ("tail", Self::Tail),
    ];

    pub(crate) const fn outline(self) -> Outline {
        match self {
            Self::Tree => TREE,
            Self::Cforall => Outline {
                columns: &[Time, OfParent, OfTotal],
                rows: usize::MAX,
                ..TREE
            },
            Self::Histograms => Outline {
                columns: &[Min, Mean, P50, P90, P99, Percentile(999_000), Max],
                rows: FLAT.rows,
                ..TREE
            },
            Self::Flat => FLAT,
            Self::Callers => Outline {
                title: "Callers and Callees",
                columns: &[Time, OfTotal, SelfTime, Calls],
                sort: Sort::Time,
                ..FLAT
            },
            Self::Categories => Outline {
                title: "cumulative profiling times:",
                columns: &[SelfTime],
                sort: Sort::Name,
                rows: usize::MAX,
                ..FLAT
            },
            Self::Groups => Outline {
                // A group is titled with its target, if it has one.
                title: "(no target)",
                columns: &[User, System, Cpu, Time, SelfTime, Calls, Bytes, NetBytes],
                sort: Sort::Time,
                rows: TREE.rows,
                ..FLAT
            },
            Self::Slowest => Outline {
                title: "Slowest Calls",
                name_heading: "Call",
                // A waterfall has figures of its own.
                columns: &[],
                rows: 3,
                ..TREE
            },
            Self::Tail => Outline {
                title: "Usual and Slow Calls",
                // It has a column for each class of calls.
                columns: &[],
                rows: 5,
                ..TREE
            },
            Self::Threads => Outline {
                title: "Threads",
                name_heading: "Thread and location",
                // All that is recorded per thread.
                columns: &[Time, OfParent, OfTotal, SelfTime, Calls],
                ..TREE
            },
        }
    }
}

/// An order of sibling rows, for [`ReportOptions::with_sort`](crate::ReportOptions::with_sort).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sort {
    /// By first entry.
    First,
    /// By what the percentages are taken of, Time or Elapsed, the largest first.
    Time,
    /// By any figure, the largest first.
    By(Column),
    /// Alphabetically.
    Name,
}

impl Sort {
    pub(crate) const NAMED: &[(&str, Self)] = &[
        ("first", Self::First),
        ("time", Self::Time),
        ("self", Self::By(SelfTime)),
        ("calls", Self::By(Calls)),
        ("p99", Self::By(P99)),
        ("max", Self::By(Max)),
        ("critical", Self::By(Critical)),
        ("entry_max", Self::By(EntryMax)),
        ("entry_p99", Self::By(EntryP99)),
        ("errors", Self::By(Errors)),
        ("cancelled", Self::By(Cancelled)),
        ("name", Self::Name),
    ];
}
