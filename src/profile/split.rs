//! How a row's latency divides between the children that it waited for and itself.

use super::Nanos;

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
}

impl Split {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            critical: self.critical.saturating_add(other.critical),
            awaited: self.awaited.saturating_add(other.awaited),
            own_latency: self.own_latency.saturating_add(other.own_latency),
            own_waiting: self.own_waiting.saturating_add(other.own_waiting),
        }
    }
}
