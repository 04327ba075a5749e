use crate::{
    profile::CallState,
    record::{
        row::RowId,
        span::{Call, Calls, SpanId},
    },
};

/// A call that has closed, or that a snapshot ends as if it had.
pub(crate) struct Ended {
    pub(crate) id: SpanId,
    pub(crate) call: Call,
    /// The number of the thread that it last ran on, or zero.
    pub(crate) thread: u16,
    pub(crate) state: CallState,
    /// Whether it is among its row's slowest.
    pub(crate) is_kept: bool,
}

impl Ended {
    #[inline(always)]
    pub(crate) fn new(id: SpanId, thread: u16, call: Call) -> Self {
        Self {
            id,
            call,
            thread,
            state: CallState::Closed,
            is_kept: false,
        }
    }

    /// As a kept tree has it, with no share yet.
    #[inline(always)]
    pub(crate) fn summary(&self, row: RowId) -> Calls {
        let (call, has_begun) = (&self.call, self.call.has_begun());
        Calls {
            start: if has_begun {
                call.first_entry
            } else {
                u64::MAX
            },
            end: call.last_exit,
            latency: call.latency(),
            self_time: call.self_time,
            critical: 0,
            count: has_begun.into(),
            failures: (has_begun & call.has_failed()).into(),
            row,
            thread: self.thread,
            state: self.state,
            descendants: 0,
            fields: 0,
        }
    }
}
