//! What happens to a call that has ended, beyond its row's sums and histograms.

mod critical_path;
pub(super) mod kept_call;
pub(super) mod slow;
mod slowest;

pub(crate) use self::slow::{Notice, SlowLatency};
pub(super) use self::{
    critical_path::{Books, Ended},
    slowest::Slowest,
};
