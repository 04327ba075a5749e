//! The lines that can stand under a row, to say more of it.

use super::{
    causes::NamedCause,
    column::Column,
    latency,
    note::Note,
    value::{Scale, Value, whole_latency},
};
use crate::{
    profile::{BadEnd, Distribution, Figures, Outcome, Row, STATUS_OUTCOME},
    text::Medium,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subline<'a> {
    /// For a row that was entered so often per call that its entries tell more than its calls.
    PerEntry,
    /// The calls that failed or were cancelled, so that short ones don't flatter the row.
    BadEnd(BadEnd),
    /// The calls with one value of a field that the setting `outcome` names.
    Outcome(&'a Outcome),
    /// The part of a parent's latency in which it neither ran nor waited for a child.
    Waiting,
    /// A part of that, or of the row's Self.
    Cause(NamedCause<'a>),
}

impl<'a> Subline<'a> {
    /// The lines that stand between a row of a tree and its children.
    pub(crate) fn of(row: Row<'a>, scale: &Scale) -> Vec<Self> {
        let per_entry = has_many_entries(row.figures()).then_some(Self::PerEntry);
        let mut lines: Vec<Self> = per_entry
            .into_iter()
            .chain(Self::outcomes_of(row))
            .collect();
        let causes = NamedCause::notable_in(row).into_iter();
        let (of_self, of_waiting): (Vec<_>, Vec<_>) = causes.partition(|it| it.cause.is_of_self());
        lines.extend(of_self.into_iter().map(Self::Cause));
        if latency::has_line_for_waiting(row, scale) {
            lines.push(Self::Waiting);
            lines.extend(of_waiting.into_iter().map(Self::Cause));
        }
        lines
    }

    /// How many levels further in it stands than the others.
    pub(crate) fn indent(self) -> usize {
        usize::from(matches!(self, Self::Cause(named) if !named.cause.is_of_self()))
    }

    /// Those that tell how the calls ended.
    pub(crate) fn outcomes_of(row: Row<'a>) -> Vec<Self> {
        let mut outcomes: Vec<&Outcome> = row.figures().outcomes.keys().collect();
        outcomes.retain(|outcome| tells_something(outcome, row.figures()));
        outcomes.sort_by_key(|outcome| (&outcome.field, outcome.value.is_none()));
        BadEnd::ALL
            .into_iter()
            .filter(|end| end.latencies(row.figures()).count() > 0)
            .map(Self::BadEnd)
            .chain(outcomes.into_iter().map(Self::Outcome))
            .collect()
    }

    pub(crate) fn is_outcome(self) -> bool {
        matches!(self, Self::BadEnd(_) | Self::Outcome(_))
    }

    /// It can hold a user's text, which is not yet escaped.
    pub(crate) fn name(self, medium: Medium) -> String {
        match self {
            Self::PerEntry => "per entry".to_owned(),
            Self::BadEnd(end) => format!("({})", end.word()),
            Self::Outcome(Outcome { field, value }) => match value {
                Some(value) if **field == *STATUS_OUTCOME => {
                    format!("(status {})", medium.label(value))
                }
                Some(value) => format!("({field}={})", medium.label(value)),
                None => format!("(other {field})"),
            },
            Self::Waiting => "(waiting)".to_owned(),
            Self::Cause(named) => format!("({})", named.words(medium)),
        }
    }

    pub(crate) fn note(self) -> Note {
        Note::on_subline(match self {
            Self::Cause(named) => return named.note(),
            Self::PerEntry => "per entry: the single polls or uses of the span above",
            Self::BadEnd(BadEnd::Failed) => {
                "(failed): those calls of the span above that had an error status, an ERROR event or a panic"
            }
            Self::BadEnd(BadEnd::Cancelled) => {
                "(cancelled): those calls of the span above that were dropped while they waited"
            }
            Self::Outcome(outcome) if *outcome.field == *STATUS_OUTCOME => {
                "(status N): those calls of the span above that ended with this HTTP status"
            }
            Self::Outcome(_) => {
                "(field=value): those calls of the span above that ended with this value"
            }
            Self::Waiting => {
                "(waiting): the span above waited in no child: for a lock, a pool, the scheduler \
                 or an await without a span"
            }
        })
    }

    /// Whether the line is worth its place in a table that shows `column`.
    pub(crate) fn tells_in(self, column: Column) -> bool {
        match self {
            Self::PerEntry => column.is_statistic(),
            Self::BadEnd(_) | Self::Outcome(_) => column.is_statistic() || column == Column::Calls,
            Self::Cause(named) if named.cause.is_of_self() => {
                matches!(column, Column::SelfTime | Column::Time)
            }
            Self::Waiting | Self::Cause(_) => {
                matches!(column, Column::OfLatency | Column::Critical)
            }
        }
    }

    /// What the line's count and percentiles are of.
    pub(crate) fn samples(self, row: &Figures) -> Option<&Distribution> {
        match self {
            Self::PerEntry => Some(&row.entry_time),
            Self::BadEnd(end) => Some(end.latencies(row)),
            Self::Outcome(outcome) => row.outcomes.get(outcome),
            Self::Waiting | Self::Cause(_) => None,
        }
    }

    pub(crate) fn value(self, column: Column, row: Row) -> Value {
        let (mut part, whole) = (row.figures().split.own_waiting, whole_latency(row));
        if let Self::Cause(named) = self {
            part = named.time_in(row.figures());
            if named.cause.is_of_self() {
                return if self.tells_in(column) {
                    Value::Time(part)
                } else {
                    Value::Blank
                };
            }
        }
        match (self.samples(row.figures()), column) {
            (Some(samples), Column::Calls) => Value::Count(samples.count()),
            (Some(samples), Column::Entries) if self == Self::PerEntry => {
                Value::Count(samples.count())
            }
            (Some(samples), _) => column.statistic(&samples.all()),
            (None, Column::OfLatency) => Value::Share { part, whole },
            (None, Column::Critical | Column::Waiting) => Value::Time(part),
            (None, _) => Value::Blank,
        }
    }
}

pub(super) fn has_many_entries(row: &Figures) -> bool {
    row.entries() / 10 >= row.calls.max(1)
}

/// Nobody has asked for a line for each HTTP status. The usual success needs none, and nor does a
/// status that `(failed)` stands for already.
fn tells_something(outcome: &Outcome, row: &Figures) -> bool {
    if *outcome.field != *STATUS_OUTCOME {
        return true;
    }
    let is_success = |it: &Outcome| it.value.as_ref().is_some_and(|code| code.starts_with('2'));
    let successes = row
        .outcomes
        .iter()
        .filter(|(it, _)| it.field == outcome.field && is_success(it));
    let usual = successes.max_by_key(|(_, latencies)| latencies.count());
    usual.is_none_or(|(usual, _)| usual != outcome) && row.outcomes[outcome] != row.failed
}
