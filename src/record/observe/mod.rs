//! What happens to a call that has ended, beyond its row's sums and histograms.

pub(super) mod slow;

pub(crate) use self::slow::Notice;
