//! When a row's part in the latency says something that its Time does not.

use super::{
    causes::NamedCause,
    column::Column,
    value::{Scale, Value, whole_latency},
};
use crate::profile::{Cause, Nanos, Row, RowKind};

/// The share of a parent's latency from which its own waiting gets a line.
const WAITING_PERCENT: Nanos = 5;
/// Two shares that lie no further apart than this read as the same.
const ROUNDING: f64 = 0.005;

/// Whether `row` earns its table the column % latency.
pub(crate) fn tells(row: Row, scale: &Scale) -> bool {
    let share = |column: Column| match column.value(row.figures(), row.parent(), scale) {
        Value::Share { part, whole } if whole > 0 => Some(part as f64 / whole as f64),
        _ => None,
    };
    let differs = || {
        let of_parent = share(Column::OfParent).unwrap_or(0.0);
        share(Column::OfLatency).is_some_and(|of_latency| (of_latency - of_parent).abs() > ROUNDING)
    };
    scale.has_latency && takes_share(row) && differs() || has_line_for_waiting(row, scale)
}

/// A row without children gets one only if something other than its timer or its I/O kept it waiting.
pub(super) fn has_line_for_waiting(row: Row, scale: &Scale) -> bool {
    let tells = |named: &NamedCause| !named.cause.is_of_self() && named.cause != Cause::External;
    waits_beside_children(row, scale)
        || scale.has_latency && NamedCause::notable_in(row).iter().any(tells)
}

/// Whether `row` is a parent that spends a notable part of its latency waiting in no child.
pub(super) fn waits_beside_children(row: Row, scale: &Scale) -> bool {
    scale.has_latency
        && row.figures().split.own_waiting > 0
        && row.children().any(takes_share)
        && is_notable_wait(unexplained_waiting(row), whole_latency(row))
}

/// The row's own waiting, less what was [set aside](is_set_aside).
pub(super) fn unexplained_waiting(row: Row) -> Nanos {
    let shown = row.children().filter(|&child| is_set_aside(child));
    let times = shown.map(|child| child.figures().time);
    times.fold(row.figures().split.own_waiting, Nanos::saturating_sub)
}

pub(super) fn is_notable_wait(waited: Nanos, awaited: Nanos) -> bool {
    waited > 0 && waited.saturating_mul(100 / WAITING_PERCENT) >= awaited
}

/// Such a row was taken out of its parent's Self, so it counts as waiting. But it has its line.
pub(crate) fn is_set_aside(row: Row) -> bool {
    matches!(row.kind(), RowKind::Blocked | RowKind::Excluded)
}

/// A parent did wait for a row that was [set aside](is_set_aside), so a share of zero would mislead.
pub(crate) fn has_figure(row: Row, column: Column) -> bool {
    !(column.is_of_split() && is_set_aside(row))
}

/// For how long anything waited for the row: its parent, or whoever made the calls that have none.
pub(crate) fn awaited_for(row: Row) -> Nanos {
    let split = row.figures().split;
    match row.parent() {
        Some(parent) if parent.figures().split.awaited > 0 => split.critical,
        _ => split.awaited.max(split.critical),
    }
}

/// What the row weighs by latency, for `min` and `rows`.
pub(super) fn weight(row: Row, scale: &Scale) -> Nanos {
    if scale.has_latency {
        awaited_for(row)
    } else {
        0
    }
}

/// The crate's own rows and those of `Handle::record` have no target.
pub(super) fn takes_share(row: Row) -> bool {
    row.kind() == RowKind::Span && !row.target().is_empty()
}
