//! The two ways in which a call can end without its result.

use super::{CallNode, Distribution, Figures};

/// Such a call may be far shorter than one that does its work, so every output sets it apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BadEnd {
    Failed,
    Cancelled,
}

impl BadEnd {
    pub(crate) const ALL: [Self; 2] = [Self::Failed, Self::Cancelled];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    /// The latencies of the row's calls that ended so.
    pub(crate) fn latencies(self, row: &Figures) -> &Distribution {
        match self {
            Self::Failed => &row.failed,
            Self::Cancelled => &row.cancelled,
        }
    }

    /// How many of the calls that `call` stands for ended so.
    pub(crate) fn count_in(self, call: &CallNode) -> u64 {
        match self {
            Self::Failed => call.failures,
            Self::Cancelled => call.cancellations,
        }
    }
}
