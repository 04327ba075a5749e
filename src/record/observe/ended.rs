use crate::{
    profile::CallState,
    record::{
        row::RowId,
        span::{Call, Calls, SpanId},
    },
};

/// A call that has closed, or that a snapshot ends as if it had.
pub(crate) struct Ended<'a> {
    pub(crate) id: SpanId,
    pub(crate) call: &'a mut Call,
    pub(crate) state: CallState,
    /// Whether it is among its row's slowest.
    pub(crate) is_kept: bool,
}

impl<'a> Ended<'a> {
    #[inline]
    pub(crate) fn new(id: SpanId, call: &'a mut Call) -> Self {
        Self {
            id,
            call,
            state: CallState::Closed,
            is_kept: false,
        }
    }

    /// A copy for a cold function, so that the original can stay in registers.
    #[inline]
    pub(crate) fn reborrow(&mut self) -> Ended<'_> {
        Ended {
            call: self.call,
            ..*self
        }
    }

    /// `None` for a span that was never entered.
    #[inline]
    pub(crate) fn counted_row(&self) -> Option<RowId> {
        self.call.row.filter(|_| self.call.has_begun())
    }

    #[inline]
    pub(crate) fn summary(&self, row: RowId) -> Calls {
        self.call.summary(row, self.state)
    }
}
