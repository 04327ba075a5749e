//! The settings that decide what is recorded.

use std::time::Duration;

use crate::profile::limit;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Recording {
    pub(crate) off: bool,
    pub(crate) fields: Vec<FieldChoice>,
    pub(crate) lines: bool,
    pub(crate) nest: Nest,
    pub(crate) cpu: bool,
    pub(crate) slow: Option<Duration>,
    pub(crate) slow_field: Option<String>,
    pub(crate) blocked_trace: bool,
    pub(crate) every: Option<Duration>,
    pub(crate) keep: usize,
    pub(crate) clock: ClockSource,
    pub(crate) max_rows: u32,
    pub(crate) explain: bool,
    pub(crate) adopt: bool,
    pub(crate) slowest: u32,
    pub(crate) captures: Vec<FieldChoice>,
    pub(crate) outcomes: Vec<FieldChoice>,
    pub(crate) slow_latency: Option<Duration>,
}

impl Recording {
    pub(super) fn field_lists(&mut self) -> [&mut Vec<FieldChoice>; 3] {
        [&mut self.fields, &mut self.captures, &mut self.outcomes]
    }
}

impl Default for Recording {
    fn default() -> Self {
        Self {
            off: false,
            fields: Vec::new(),
            lines: false,
            nest: Nest::default(),
            cpu: false,
            slow: None,
            slow_field: None,
            blocked_trace: false,
            every: None,
            keep: usize::MAX,
            clock: ClockSource::default(),
            max_rows: limit::DEFAULT_ROWS,
            explain: true,
            adopt: false,
            slowest: limit::DEFAULT_SLOWEST,
            captures: Vec::new(),
            outcomes: Vec::new(),
            slow_latency: None,
        }
    }
}

/// A field that a setting names: in spans of one name, or in all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FieldChoice {
    pub(crate) field: String,
    pub(crate) span: Option<String>,
}

/// Which row a span is placed under: the setting `nest`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Nest {
    /// That of its `tracing` parent, whichever thread runs it.
    #[default]
    Parent,
    /// That of the span which its thread is inside at its first entry.
    Stack,
}

/// Where timestamps come from: the setting `clock`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClockSource {
    /// The processor's cycle counter where the operating system trusts it too, else as `Os`.
    #[default]
    Auto,
    /// The operating system's monotonic clock, which [`Instant`](std::time::Instant) reads.
    Os,
}
