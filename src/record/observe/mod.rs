//! What happens to a call that has ended, beyond its row's sums and histograms.

pub(super) mod bands;
pub(super) mod critical_path;
mod ended;
pub(super) mod kept_call;
pub(super) mod short_children;
pub(super) mod slow;
mod slowest;

pub(crate) use self::slow::{Notice, SlowLatency};
pub(super) use self::{ended::Ended, slowest::Slowest};
