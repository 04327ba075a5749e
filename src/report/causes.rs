//! Which causes of a row's waits are worth a line, and what they are called.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{note::Note, value::whole_latency};
use crate::{
    profile::{
        Blame, Breakdown, Cause, Figures, Nanos, Row, RowKey, RowKind, Wait, Waited,
        limit::LONG_POLL_NANOS,
    },
    text::Medium,
};

const MOST_LINES: usize = 3;
/// The least percentage of the row's Self, or of its latency.
const LEAST_OF_SELF: Nanos = 25;
const LEAST_OF_LATENCY: Nanos = 5;
/// Shorter waits for a turn, or for a core, are how a healthy program runs.
const LEAST_EACH: Nanos = 1_000_000;
/// Every machine takes the core away now and then.
const LEAST_PREEMPTED: Nanos = 100_000_000;

/// A cause, for all blamed rows of one name together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NamedCause<'a> {
    pub(crate) cause: Cause,
    by: Option<&'a RowKey>,
}

impl<'a> NamedCause<'a> {
    pub(crate) fn of(blame: &'a Blame) -> Self {
        Self {
            cause: blame.cause,
            by: blame.by.as_ref().map(|name| &*name.key),
        }
    }

    pub(crate) fn in_band(wait: &Wait<'a>) -> Self {
        Self {
            cause: wait.cause,
            by: wait.by.map(|row| row.key()),
        }
    }

    /// What some calls of a request lost to it.
    pub(crate) fn time_among(self, calls: &Breakdown<'a>) -> Nanos {
        let ours = calls
            .waits
            .iter()
            .filter(|wait| Self::in_band(wait) == self);
        ours.map(|wait| wait.time).sum()
    }

    /// Those of `row` that deserve a line, the largest first.
    pub(super) fn notable_in(row: Row<'a>) -> Vec<Self> {
        let mut all = BTreeMap::<Self, Waited>::new();
        for (blame, &waited) in &row.figures().waits {
            all.entry(Self::of(blame)).or_default().add(waited);
        }
        let mut notable: Vec<_> = all.into_iter().collect();
        notable.retain(|&(named, waited)| named.is_notable(waited, row));
        notable.sort_by_key(|&(_, waited)| Reverse(waited.time));
        let largest = notable.into_iter().take(MOST_LINES);
        largest.map(|(named, _)| named).collect()
    }

    pub(super) fn time_in(self, row: &Figures) -> Nanos {
        let waits = row.waits.iter();
        let ours = waits.filter(|(blame, _)| NamedCause::of(blame) == self);
        ours.fold(0, |sum, (_, waited)| sum.saturating_add(waited.time))
    }

    /// Such as `woken by refresh`. It is not yet escaped.
    pub(crate) fn words(self, medium: Medium) -> String {
        match self.by {
            Some(key) => format!(
                "{} by {}",
                self.cause.word(),
                medium.label(&key.short_name())
            ),
            None => self.cause.word().to_owned(),
        }
    }

    pub(crate) fn note(self) -> Note {
        Note::on_subline(match self.cause {
            Cause::Asleep => {
                "(asleep): the part of Self in which the thread slept: blocking I/O, a lock or a sleep"
            }
            Cause::Preempted => "(preempted): the part of Self in which the thread had no core",
            Cause::Ready => "(ready): the task was woken, and waited for its turn",
            Cause::Stalled => {
                "(stalled): the task was ready or due while a long poll held its thread"
            }
            Cause::Woken => {
                "(woken by …): that span held the lock or the connection, or sent the message"
            }
            Cause::External => "(external): a timer, I/O or code outside all spans ended the wait",
        })
    }

    fn is_notable(self, waited: Waited, row: Row) -> bool {
        let reaches =
            |percent: Nanos, whole: Nanos| waited.time.saturating_mul(100 / percent) >= whole;
        let is_long = waited.time / Nanos::from(waited.calls.max(1)) >= LEAST_EACH;
        let is_much_of_self = reaches(LEAST_OF_SELF, row.figures().self_time);
        match self.cause {
            // `(blocked)` says so already.
            Cause::Asleep => {
                is_much_of_self
                    && waited.time >= LONG_POLL_NANOS.into()
                    && row.kind() == RowKind::Span
            }
            Cause::Preempted => is_much_of_self && waited.time >= LEAST_PREEMPTED,
            _ => is_long && reaches(LEAST_OF_LATENCY, whole_latency(row)),
        }
    }
}
