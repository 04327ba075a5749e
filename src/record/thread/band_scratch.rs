//! The buffers in which `observe::bands` works, kept so that a request allocates nothing.

use crate::{
    profile::Cohort,
    record::{row::RowId, span::Blame},
};

#[derive(Default)]
pub(crate) struct BandScratch {
    /// The request first, and every other after the one that it stands beneath.
    pub(crate) visits: Vec<Visit>,
    pub(crate) cohort: Cohort,
}

/// A request, a call beneath it, or several of one row.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    pub(crate) row: RowId,
    pub(crate) calls: u64,
    pub(crate) latency: u64,
    pub(crate) self_time: u64,
    /// How much of the request's latency was spent here and beneath.
    pub(crate) share: u64,
    /// What the children have left of `share`.
    pub(crate) own: u64,
    pub(crate) blame: Option<Blame>,
    /// How much of its own waiting that is for, where `u16::MAX` is all.
    pub(crate) blamed_share: u16,
    /// The index of its parent's visit.
    pub(crate) above: usize,
    /// Where its descendants begin in the request's list.
    pub(crate) first_beneath: usize,
}
