//! What is remembered of calls that have closed.

use super::{Blame, Fields};
use crate::{
    profile::{CallNode, CallState, Cause, FieldValue},
    record::row::RowId,
};

/// One call, or several of one row taken together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calls {
    pub(crate) start: u64,
    pub(crate) end: u64,
    pub(crate) latency: u64,
    pub(crate) self_time: u64,
    pub(crate) critical: u64,
    /// Zero for a span that was never entered.
    pub(crate) count: u64,
    pub(crate) failures: u32,
    pub(crate) cancellations: u32,
    pub(crate) row: RowId,
    /// The number of the thread that it last ran on, or zero.
    pub(crate) thread: u16,
    pub(crate) state: CallState,
    /// The [`Blame`] for most of its own waiting. Apart, these fit the room that is left.
    pub(crate) cause: Option<Cause>,
    pub(crate) by: Option<RowId>,
    /// For one call in a list, how much of its own waiting that is, where `u16::MAX` is all.
    pub(crate) blamed_share: u16,
    /// In a list, how many of those just before it stand beneath it.
    pub(crate) descendants: u8,
    /// In a list, how many captured values are its own.
    pub(crate) fields: u8,
}

impl Calls {
    #[inline(always)]
    pub(crate) fn with_blame(self, blame: Option<Blame>) -> Self {
        Self {
            cause: blame.map(|it| it.cause),
            by: blame.and_then(|it| it.by),
            ..self
        }
    }

    pub(crate) fn blame(&self) -> Option<Blame> {
        let (cause, by) = (self.cause?, self.by);
        Some(Blame { cause, by })
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, other: &Self) {
        if other.cause.is_some() && other.latency > self.latency {
            (self.cause, self.by) = (other.cause, other.by);
        }
        self.start = self.start.min(other.start);
        self.end = self.end.max(other.end);
        self.latency = self.latency.saturating_add(other.latency);
        self.self_time = self.self_time.saturating_add(other.self_time);
        self.critical = self.critical.saturating_add(other.critical);
        self.count += other.count;
        if other.failures > 0 || other.cancellations > 0 || other.state != CallState::Closed {
            self.failures = self.failures.saturating_add(other.failures);
            self.cancellations = self.cancellations.saturating_add(other.cancellations);
            self.state = self.state.max(other.state);
        }
        if self.thread != other.thread {
            self.thread = 0;
        }
    }

    /// Without fields, blame or descendants, in a profile that began at `epoch`.
    pub(crate) fn to_node(self, epoch: u64) -> CallNode {
        CallNode {
            start: self.start.saturating_sub(epoch),
            end: self.end.saturating_sub(epoch),
            latency: self.latency,
            self_time: self.self_time,
            critical: self.critical,
            count: self.count,
            failures: self.failures.into(),
            cancellations: self.cancellations.into(),
            row: self.row.index(),
            thread: (self.thread > 0).then_some(self.thread.into()),
            state: self.state,
            ..CallNode::default()
        }
    }
}

/// The captured values of several calls, one after the other.
#[derive(Clone, Default)]
pub(crate) struct Captured {
    /// Each with the length of its value.
    names: Vec<(&'static str, usize)>,
    text: String,
}

impl Captured {
    /// Returns how many values it added.
    pub(crate) fn add_fields(&mut self, fields: &Fields) -> u8 {
        let before = self.names.len();
        for (name, value) in fields.captured().take(u8::MAX.into()) {
            self.names.push((name, value.len()));
            self.text.push_str(value);
        }
        (self.names.len() - before) as u8
    }

    #[inline]
    pub(crate) fn add(&mut self, other: &Self) {
        self.names.extend_from_slice(&other.names);
        self.text.push_str(&other.text);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.names.clear();
        self.text.clear();
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = FieldValue> {
        self.names.iter().scan(0, |end, &(name, length)| {
            *end += length;
            Some((name.into(), self.text[*end - length..*end].into()))
        })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.names.capacity() * size_of::<(&str, usize)>() + self.text.capacity()
    }
}
