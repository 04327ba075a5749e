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
    /// The number of the thread that it last ran on, or zero.
    pub(crate) thread: u16,
    pub(crate) state: CallState,
    /// Whether it is among its row's slowest.
    pub(crate) is_kept: bool,
}

impl<'a> Ended<'a> {
    #[inline(always)]
    pub(crate) fn new(id: SpanId, thread: u16, call: &'a mut Call) -> Self {
        Self {
            id,
            call,
            thread,
            state: CallState::Closed,
            is_kept: false,
        }
    }

    /// A copy for a cold function, so that the original can stay in registers.
    #[inline(always)]
    pub(crate) fn by_value(&mut self) -> Ended<'_> {
        Ended {
            call: self.call,
            ..*self
        }
    }

    #[inline(always)]
    pub(crate) fn summary(&self, row: RowId) -> Calls {
        self.call.summary(row, self.thread, self.state)
    }
}
