use std::fmt;

use crate::profile::{Call, Nanos, Row};

/// One sentence of `Where to look`, from [`Profile::findings`](crate::Profile::findings).
///
/// It displays as that sentence, on one line and with control characters escaped. The wording may
/// change between releases.
#[derive(Clone, Debug)]
pub struct Finding<'a> {
    pub(super) kind: FindingKind,
    pub(super) row: Option<Row<'a>>,
    pub(super) request: Option<Row<'a>>,
    pub(super) call: Option<Call<'a>>,
    /// The time at stake, which ranks it.
    pub(super) cost: Nanos,
    pub(super) sentence: String,
    /// A second sentence, which is added if there is room for it.
    pub(super) hint: Option<String>,
    /// For the cause of waits: how much of its requests' latency it explains in each row, by index.
    pub(super) explains: Vec<(usize, Nanos)>,
}

/// What a [`Finding`] has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// The row takes the largest share of a request's or a program's latency.
    TypicalCost,
    /// A call was far slower than is usual, and the row is where it lost the time.
    Outlier,
    /// The row waits in none of its children, as for a lock or a pool.
    OwnWaiting,
    /// The row kept an async executor's thread from its other tasks. It has no row if code outside all spans did.
    LongPoll,
    /// Much of the run was in no span.
    OutsideSpans,
    /// No longer found: beneath a parent, a task that runs on in a span is not part of its latency.
    StretchedLatency,
    /// The row runs on other threads with no parent; the setting `adopt` would give it one.
    Orphans,
    /// Many of a request's calls are slow for one reason, and the row is where they lose the time.
    SlowClass,
    /// Many of a request's calls [fail](Row::errors).
    Failures,
    /// Many of a request's calls are [cancelled](Row::cancelled).
    Cancellations,
    /// A request's first calls were slow, and the row is where they lost the time.
    StartUp,
    /// A request waits for many calls of the row, one after the other.
    Repetition,
    /// In a program that computes, the row's span has the most Self over all its paths.
    MostSelf,
    /// A request waits for the row, which holds a lock or a connection, or owes it a message.
    Holder,
    /// Tasks are ready and wait for their turn. The row is the one that runs the most.
    Overload,
    /// Threads could run, and had no core. It has no row.
    Preempted,
}

impl FindingKind {
    /// Whether it tells of something that went wrong. The other kinds tell where a healthy program's time
    /// goes.
    #[must_use]
    pub fn is_trouble(self) -> bool {
        !matches!(self, Self::TypicalCost | Self::MostSelf)
    }
}

impl<'a> Finding<'a> {
    pub(crate) const HEADING: &'static str = "Where to look";
    /// What stands first for a service with no trouble.
    pub(crate) const NOTHING_UNUSUAL: &'static str = "Nothing unusual was found.";

    /// What was found.
    #[must_use]
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// The row to look at. Some kinds have none.
    #[must_use]
    pub fn row(&self) -> Option<Row<'a>> {
        self.row
    }

    /// The request whose calls it is about: [`Finding::row`] or one above it, or the one that it
    /// makes wait. If the same was found in
    /// several, this is the one whose figures it gives.
    #[must_use]
    pub fn request(&self) -> Option<Row<'a>> {
        self.request
    }

    /// The slow call of an [`Outlier`](FindingKind::Outlier), or an example of a class, if one is among the
    /// request's [slowest](Row::slowest).
    #[must_use]
    pub fn call(&self) -> Option<Call<'a>> {
        self.call
    }

    pub(super) fn on(row: Row<'a>, kind: FindingKind, cost: Nanos, sentence: String) -> Self {
        Self {
            kind,
            row: Some(row),
            request: None,
            call: None,
            cost,
            sentence,
            hint: None,
            explains: Vec::new(),
        }
    }

    pub(super) fn of(self, request: Row<'a>) -> Self {
        Self {
            request: Some(request),
            ..self
        }
    }

    pub(super) fn is_cause(&self) -> bool {
        !self.explains.is_empty()
    }

    /// Whether its row is the request itself.
    pub(super) fn is_on_request(&self) -> bool {
        self.row.map(|row| row.index()) == self.request.map(|row| row.index())
    }
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}
