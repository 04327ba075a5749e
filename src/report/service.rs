//! A profile that is a service's: which rows are its requests, and how they did.

use super::{
    column::{Column, Column::*, P50, P99},
    findings::{self, Finding},
    open::OpenCall,
};
use crate::{
    profile::{Nanos, Profile, Row},
    text::{Medium, units},
};

/// With fewer calls and no routes, a program that awaits need not be a service.
const FEWEST_REQUESTS: u64 = 10;
/// What tower-http calls its span.
const REQUEST_SPAN: &str = "request";

/// The default columns of its table.
pub(crate) const COLUMNS: &[Column] = &[
    Calls,
    Errors,
    P50,
    P99,
    Max,
    OfLatency,
    Time,
    SelfTime,
    Sparkline,
    Cpu,
    SelfCpu,
    User,
    System,
    Allocations,
    Bytes,
    NetBytes,
    PeakBytes,
];
/// These stay longest on a narrow terminal, the last longest of all.
const ESSENTIAL: [Column; 6] = [Time, Errors, P50, OfLatency, P99, Calls];

pub(crate) fn importance(column: Column) -> u8 {
    let rank = ESSENTIAL.iter().position(|&it| it == column);
    rank.map_or(column.importance(), |rank| 100 + rank as u8)
}

pub(crate) struct Service<'a> {
    profile: &'a Profile,
    /// Their indices, in ascending order.
    pub(crate) requests: Vec<usize>,
    /// Whether all are rows of one span, so that their routes tell them apart.
    pub(crate) has_one_span: bool,
}

impl<'a> Service<'a> {
    pub(crate) fn of(profile: &'a Profile) -> Option<Self> {
        if !profile
            .rows()
            .any(|row| row.figures().waiting > 0 || is_http(row))
        {
            return None;
        }
        let mut requests: Vec<Row> = profile.top_rows().filter(|&row| is_http(row)).collect();
        if requests.is_empty() {
            requests = findings::requests_that_wait(profile);
            if !requests.iter().any(|&row| is_http(row))
                && total(&requests, Row::calls) < FEWEST_REQUESTS
            {
                return None;
            }
        }
        let main = *requests
            .iter()
            .max_by_key(|row| (row.name() == REQUEST_SPAN, row.calls()))?;
        // Beside the span of a server's middleware, any other is a job in the background.
        if main.labels().next().is_some() || main.name() == REQUEST_SPAN {
            let parent = main.parent().map(|row| row.index());
            let is_alike = |row: &Row| {
                span_of(*row) == span_of(main) && row.parent().map(|it| it.index()) == parent
            };
            requests = profile.rows().filter(is_alike).collect();
        }
        Some(Self {
            profile,
            has_one_span: requests.iter().all(|&row| span_of(row) == span_of(main)),
            requests: requests.iter().map(Row::index).collect(),
        })
    }

    pub(crate) fn is_request(&self, row: Row) -> bool {
        self.requests.binary_search(&row.index()).is_ok()
    }

    /// Whether `findings`, which are the profile's, have no trouble although enough requests were explained.
    pub(crate) fn is_healthy(&self, findings: &[Finding]) -> bool {
        if findings.iter().any(|finding| finding.kind().is_trouble()) {
            return false;
        }
        let in_bands = |row: Row| {
            row.bands()
                .map(|band| band.calls())
                .fold(0, u64::saturating_add)
        };
        let has_hung = OpenCall::all(self.profile)
            .iter()
            .any(|open| self.is_request(open.call.row()));
        !has_hung && self.rows().any(|row| in_bands(row) >= FEWEST_REQUESTS)
    }

    /// That of all requests together.
    pub(crate) fn latency(&self) -> Nanos {
        let sums = self.rows().map(|row| row.latency().sum().as_nanos());
        sums.fold(0, Nanos::saturating_add)
    }

    /// `5.000 min to 14:07:30 UTC: 9,887 requests (33/s), 12 failed, 3 cancelled, 4 in flight`
    pub(crate) fn summary(&self, medium: Medium) -> String {
        let (run, rows) = (self.profile.run(), Vec::from_iter(self.rows()));
        let mut summary = medium.plain(units::duration(run.total));
        if let Some(end) = run.end_of_window() {
            summary += &format!(" to {end}");
        }
        let calls = total(&rows, Row::calls);
        summary += &format!(": {}", units::counted(calls, "request", "requests"));
        if run.total > 0 {
            summary += &format!(" ({})", rate(calls, run.total));
        }
        if run.measured.failures {
            summary += &format!(", {} failed", units::count(total(&rows, Row::errors)));
        }
        summary += &format!(", {} cancelled", units::count(total(&rows, Row::cancelled)));
        // An interval has only the calls that ended, so it can't claim that none is in flight.
        if let in_flight @ 1.. = total(&rows, |row| row.latency().provisional.count()) {
            summary += &format!(", {} in flight", units::count(in_flight));
        }
        summary
    }

    fn rows(&self) -> impl Iterator<Item = Row<'a>> {
        self.requests.iter().map(|&index| self.profile.row(index))
    }
}

/// Whether its route is a method and a path.
fn is_http(row: Row) -> bool {
    row.route()
        .is_some_and(|route| route.starts_with('/') || route.contains(" /"))
}

fn span_of(row: Row<'_>) -> (&str, &str) {
    (row.name(), row.target())
}

fn total<'a>(rows: &[Row<'a>], count: impl Fn(&Row<'a>) -> u64) -> u64 {
    rows.iter().map(count).fold(0, u64::saturating_add)
}

/// In the shortest unit that gives one or more.
fn rate(calls: u64, time: Nanos) -> String {
    let per_second = calls as f64 * 1e9 / time as f64;
    let (rate, unit) = match per_second {
        1.0.. | 0.0 => (per_second, "s"),
        _ if per_second * 60.0 >= 1.0 => (per_second * 60.0, "min"),
        _ => (per_second * 3_600.0, "h"),
    };
    if rate < 9.95 {
        format!("{rate:.1}/{unit}")
    } else {
        format!("{}/{unit}", units::count(rate.round() as u128))
    }
}
