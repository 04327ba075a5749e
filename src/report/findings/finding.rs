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
    pub(super) call: Option<Call<'a>>,
    /// The time at stake, which ranks it.
    pub(super) cost: Nanos,
    pub(super) sentence: String,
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
    /// The row kept an async executor's thread from its other tasks.
    LongPoll,
    /// Much of the run was in no span.
    OutsideSpans,
    /// No longer found: beneath a parent, a task that runs on in a span is not part of its latency.
    StretchedLatency,
    /// The row runs on other threads with no parent; the setting `adopt` would give it one.
    Orphans,
}

impl<'a> Finding<'a> {
    pub(crate) const HEADING: &'static str = "Where to look";

    /// What was found.
    #[must_use]
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// The row to look at. Time outside all spans has none.
    #[must_use]
    pub fn row(&self) -> Option<Row<'a>> {
        self.row
    }

    /// The slow call of an [`Outlier`](FindingKind::Outlier): the first of its own row's
    /// [slowest](Row::slowest). That row is [`Finding::row`] or one above it.
    #[must_use]
    pub fn call(&self) -> Option<Call<'a>> {
        self.call
    }

    pub(super) fn on(row: Row<'a>, kind: FindingKind, cost: Nanos, sentence: String) -> Self {
        Self {
            kind,
            row: Some(row),
            call: None,
            cost,
            sentence,
        }
    }
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}
