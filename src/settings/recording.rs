//! The settings that decide what is recorded.

use std::{fmt, time::Duration};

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
    pub(crate) signals: bool,
    pub(crate) conventions: bool,
}

impl Recording {
    /// The field that a slow call's line shows.
    pub(crate) fn subject(&self) -> Option<FieldChoice> {
        let field = self.slow.and(self.slow_field.clone())?;
        Some(FieldChoice { field, span: None })
    }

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
            signals: true,
            conventions: true,
        }
    }
}

/// A field that a setting names: in spans of one name, or in all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FieldChoice {
    pub(crate) field: String,
    pub(crate) span: Option<String>,
}

impl FieldChoice {
    #[inline(always)]
    pub(crate) fn is_in(&self, span_name: &str) -> bool {
        self.span.as_ref().is_none_or(|span| span == span_name)
    }
}

impl fmt::Display for FieldChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.field)?;
        self.span.iter().try_for_each(|span| write!(f, "@{span}"))
    }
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
