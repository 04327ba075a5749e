use std::{fmt, ops::Range, time::Duration};

use super::{Breakdown, Cohort, Part};
use crate::profile::{BadEnd, Nanos, Row, Wait, duration};

impl<'a> Row<'a> {
    /// The row's calls by latency, the fastest first. Comparing two bands tells what slow calls do that
    /// usual ones don't.
    ///
    /// Requests have bands: top-level spans that wait or have children, and tasks that have children.
    /// A call counts once it has ended. There are none under `explain=off` or `slowest=0`, and in a
    /// [flat](crate::Profile::flat) profile.
    pub fn bands(&self) -> impl DoubleEndedIterator<Item = Band<'a>> + use<'a> {
        let row = *self;
        let by_band = self.cohorts().chunk_by(|a, b| a.key.band == b.key.band);
        by_band.map(move |cohorts| Band { row, cohorts })
    }

    pub(crate) fn cohorts(&self) -> &'a [Cohort] {
        self.profile().cohorts().of_row(self.index())
    }
}

/// The calls of a request whose latencies lie in one range, from [`Row::bands`].
///
/// ```
/// let subscriber = tracing_timetree::builder().subscriber();
/// let handle = subscriber.handle();
/// tracing::subscriber::with_default(subscriber, || {
///     let _request = tracing::info_span!("request").entered();
///     let _query = tracing::info_span!("query").entered();
///     std::thread::sleep(std::time::Duration::from_millis(1));
/// });
///
/// let profile = handle.snapshot();
/// let slowest = profile.get(&["request"]).unwrap().bands().last().unwrap();
/// assert_eq!(slowest.calls(), 1);
/// for part in slowest.parts() {
///     println!("{:?} in {}", part.own_latency(), part.row().name());
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Band<'a> {
    row: Row<'a>,
    /// Never empty.
    pub(crate) cohorts: &'a [Cohort],
}

impl<'a> Band<'a> {
    /// The latencies that it holds. The bounds lie on a log scale.
    #[must_use]
    pub fn range(&self) -> Range<Duration> {
        let Range { start, end } = self.cohorts[0].key.band.range();
        Duration::from_nanos(start)..Duration::from_nanos(end)
    }

    /// The calls in it, however they ended. There is at least one.
    #[must_use]
    pub fn calls(&self) -> u64 {
        self.count(|_| true)
    }

    /// Those of the calls that [failed](Row::errors).
    #[must_use]
    pub fn errors(&self) -> u64 {
        self.count(|end| end == Some(BadEnd::Failed))
    }

    /// Those of the calls that were [cancelled](Row::cancelled).
    #[must_use]
    pub fn cancelled(&self) -> u64 {
        self.count(|end| end == Some(BadEnd::Cancelled))
    }

    /// The sum of the calls' latencies.
    #[must_use]
    pub fn latency(&self) -> Duration {
        let sums = self.cohorts.iter().map(|cohort| cohort.latency);
        duration(sums.fold(0, Nanos::saturating_add))
    }

    /// Where that latency went: the request's own row, and then each row that the calls reached, depth
    /// first. Their own latencies add up to the band's, unless a limit on memory left some out.
    pub fn parts(&self) -> impl Iterator<Item = BandPart<'a>> + use<'a> {
        let parts: Vec<_> = Breakdown::of(self.row, self.cohorts).parts().collect();
        parts.into_iter()
    }

    /// Why the calls waited, in the request's row or beneath it, the largest first.
    ///
    /// Each call on the critical path adds only the cause of most of its own waiting, with that cause's
    /// time. The causes of Self are not known by call, and are only in [`Row::waits`].
    pub fn waits(&self) -> impl Iterator<Item = Wait<'a>> + use<'a> {
        Breakdown::of(self.row, self.cohorts).waits.into_iter()
    }

    fn count(&self, ended_so: impl Fn(Option<BadEnd>) -> bool) -> u64 {
        let cohorts = self.cohorts.iter().filter(|it| ended_so(it.key.bad_end));
        cohorts.map(|it| it.calls).fold(0, u64::saturating_add)
    }
}

impl fmt::Debug for Band<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Band")
            .field("range", &self.range())
            .field("calls", &self.calls())
            .field("latency", &self.latency())
            .finish_non_exhaustive()
    }
}

/// What the calls of a [`Band`] did in one row. Each figure is a sum over those calls.
///
/// Times count only as far as the request waited for them. Of a call that it waited for in part, all
/// beneath counts in proportion.
#[derive(Clone, Copy, Debug)]
pub struct BandPart<'a> {
    pub(crate) row: Row<'a>,
    pub(crate) calls: u64,
    pub(crate) critical: Nanos,
    pub(crate) own: Nanos,
    pub(crate) waiting: Nanos,
}

impl<'a> BandPart<'a> {
    /// The request's row, or one beneath it.
    #[must_use]
    pub fn row(&self) -> Row<'a> {
        self.row
    }

    /// The row's calls that ended within the requests, whether or not those waited for them.
    #[must_use]
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// The time that the requests spent in the row and beneath it, on their critical paths.
    #[must_use]
    pub fn critical(&self) -> Duration {
        duration(self.critical)
    }

    /// The part of [`critical`](BandPart::critical) that was in no child.
    #[must_use]
    pub fn own_latency(&self) -> Duration {
        duration(self.own)
    }

    /// The part of [`own_latency`](BandPart::own_latency) beyond Self.
    #[must_use]
    pub fn own_waiting(&self) -> Duration {
        duration(self.waiting)
    }

    pub(super) fn empty(row: Row<'a>) -> Self {
        Self {
            row,
            calls: 0,
            critical: 0,
            own: 0,
            waiting: 0,
        }
    }

    pub(super) fn add(&mut self, part: &Part) {
        self.calls = self.calls.saturating_add(part.calls);
        self.critical += Nanos::from(part.own);
        self.own += Nanos::from(part.own);
        self.waiting += Nanos::from(part.waiting);
    }
}
