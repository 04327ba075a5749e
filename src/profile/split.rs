//! How a row's latency divides between the children that it waited for and itself.

use super::{Nanos, Row};

/// Each figure is a sum over a row's calls, with the open ones as if they ended at the snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Split {
    /// The calls' shares of their parents' awaited parts.
    pub(crate) critical: Nanos,
    /// From the first entry to the last exit of an attached entry, or of any if there is none. It
    /// is `own_latency` and the children's shares, also of children that stand under `(overflow)`.
    pub(crate) awaited: Nanos,
    /// The awaited part, less the children's shares.
    pub(crate) own_latency: Nanos,
    /// Per call, own latency less Self, not below zero.
    pub(crate) own_waiting: Nanos,
    /// The part of `own_waiting` in calls without a drop entry. An instrumented future is entered
    /// once more right after its last poll, and a span that is only kept between uses is not.
    pub(crate) waiting_without_drop: Nanos,
}

/// `value` times `part` over `whole`, or zero without a whole. The product may not fit an integer.
pub(crate) fn scaled(value: Nanos, part: Nanos, whole: Nanos) -> Nanos {
    match value.checked_mul(part) {
        _ if whole == 0 => 0,
        Some(product) => product / whole,
        None => (value as f64 * (part as f64 / whole as f64)) as Nanos,
    }
}

impl Split {
    pub(crate) fn plus(self, other: Self) -> Self {
        self.combine(other, Nanos::saturating_add)
    }

    pub(super) fn minus(self, other: Self) -> Self {
        self.combine(other, Nanos::saturating_sub)
    }

    /// Without the figures that include descendants.
    pub(super) fn own(self) -> Self {
        Self {
            critical: 0,
            awaited: 0,
            ..self
        }
    }

    /// Just the figures that include descendants.
    pub(super) fn inclusive(self) -> Self {
        self.minus(self.own())
    }

    /// As much of `time` as the calls were on their parents' critical path.
    pub(super) fn critical_part_of(self, time: Nanos) -> Nanos {
        fraction_of(time, self.critical, self.awaited)
    }

    fn combine(self, other: Self, both: fn(Nanos, Nanos) -> Nanos) -> Self {
        Self {
            critical: both(self.critical, other.critical),
            awaited: both(self.awaited, other.awaited),
            own_latency: both(self.own_latency, other.own_latency),
            own_waiting: both(self.own_waiting, other.own_waiting),
            waiting_without_drop: both(self.waiting_without_drop, other.waiting_without_drop),
        }
    }
}

/// `time` × `part` / `whole`, rounded down, and no more than `time`.
pub(super) fn fraction_of(time: Nanos, part: Nanos, whole: Nanos) -> Nanos {
    match part {
        0 => 0,
        _ if part >= whole => time,
        _ => scaled(time, part, whole).min(time),
    }
}

impl Row<'_> {
    /// What its children's `% latency` is a share of: its own latency and their Critical.
    pub(crate) fn latency_whole(&self) -> Option<Nanos> {
        let whole = self.node().children_critical;
        (self.own_latency()).map(|_| whole.saturating_add(self.figures().split.own_latency))
    }
}
