//! One line of a waterfall, and its figures.

use std::{borrow::Cow, ops::Range};

use crate::{
    profile::{BadEnd, FieldValue, Nanos, Row},
    report::{
        causes::NamedCause, context::name_of, latency::is_set_aside, select::more_name,
        subline::Subline,
    },
    text::{Medium, escape, units},
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Subject<'a> {
    /// One call, or siblings of one row taken together.
    Calls(Row<'a>),
    /// The step above waited in no child.
    Waiting,
    /// So many steps were left out here.
    More(usize),
}

/// Times are sums over the step's calls.
#[derive(Clone, Debug)]
pub(crate) struct Step<'a> {
    pub(crate) subject: Subject<'a>,
    pub(crate) depth: usize,
    pub(crate) count: u64,
    /// How many of the calls ended in each of [`BadEnd::ALL`].
    pub(crate) bad_ends: [u64; 2],
    pub(crate) is_open: bool,
    pub(crate) latency: Nanos,
    pub(crate) self_time: Nanos,
    pub(crate) critical: Nanos,
    /// For one call: the row's p50, or its mean own waiting. `None` if the row has only one call.
    pub(crate) usual: Option<Nanos>,
    /// The thread's number, if all the calls last ran on the same.
    pub(crate) thread: Option<u64>,
    /// The own captured fields of a single call below the first step.
    pub(crate) fields: &'a [FieldValue],
    /// The cause of most of the own waiting of the longest call, unless that is only its timer or I/O.
    pub(crate) cause: Option<NamedCause<'a>>,
    /// When the calls were under way, from the start of the waterfall. They can pass its end.
    pub(crate) stretches: Vec<Range<u64>>,
    /// The parts of `stretches` that the waterfall's call waited for.
    pub(crate) critical_stretches: Vec<Range<u64>>,
}

impl<'a> Step<'a> {
    pub(super) fn new(subject: Subject<'a>, depth: usize) -> Self {
        Self {
            subject,
            depth,
            count: 0,
            bad_ends: [0; 2],
            is_open: false,
            latency: 0,
            self_time: 0,
            critical: 0,
            usual: None,
            thread: None,
            fields: &[],
            cause: None,
            stretches: Vec::new(),
            critical_stretches: Vec::new(),
        }
    }

    /// Not yet escaped.
    pub(crate) fn name(&self, medium: Medium) -> Cow<'a, str> {
        match self.subject {
            Subject::Calls(row) => name_of(row, medium),
            Subject::Waiting => Subline::Waiting.name(medium).into(),
            Subject::More(steps) => more_name(steps).into(),
        }
    }

    /// What follows the name, such as ` ×40 (3 failed)`.
    pub(crate) fn marks(&self, medium: Medium) -> String {
        let mut marks = String::new();
        if self.count > 1 && matches!(self.subject, Subject::Calls(_)) {
            marks += &medium.times(self.count);
        }
        for (end, calls) in BadEnd::ALL.into_iter().zip(self.bad_ends) {
            match calls {
                0 => {}
                all if all >= self.count => marks += &format!(" ({})", end.word()),
                some => marks += &format!(" ({} {})", units::count(some), end.word()),
            }
        }
        if let Some(cause) = self.cause {
            marks += &format!(" ({})", escape(&cause.words(medium)));
        }
        if self.is_open {
            marks += " (open)";
        }
        marks
    }

    /// The captured fields, not yet escaped.
    pub(crate) fn details(&self, medium: Medium) -> String {
        let fields = self.fields.iter().map(|(name, value)| (&**name, &**value));
        super::fields(fields, medium)
    }

    /// Whether the step is on the critical path with at least twice its usual latency, and that
    /// excess is a fifth of the waterfall's `length`.
    pub(crate) fn stands_out(&self, length: u64) -> bool {
        let usual = (self.usual).map(|usual| usual.saturating_mul(self.count.into()));
        let excess = |usual: Nanos| self.latency.saturating_sub(usual);
        !self.critical_stretches.is_empty()
            && usual.is_some_and(|usual| excess(usual) >= usual.max(Nanos::from(length) / 5).max(1))
    }
}

/// The columns of a waterfall, beside its time axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Figure {
    Start,
    Latency,
    Usual,
    Critical,
    SelfTime,
    Thread,
}

impl Figure {
    pub(crate) const ALL: [Self; 6] = [
        Self::Start,
        Self::Latency,
        Self::Usual,
        Self::Critical,
        Self::SelfTime,
        Self::Thread,
    ];

    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::Start => "Start",
            Self::Latency => "Latency",
            Self::Usual => "Usual",
            Self::Critical => "Critical",
            Self::SelfTime => "Self",
            Self::Thread => "Thread",
        }
    }

    /// A narrow terminal loses the lowest first.
    pub(crate) fn importance(self) -> u8 {
        match self {
            Self::Latency => u8::MAX,
            Self::Usual => 5,
            Self::Critical => 4,
            Self::SelfTime => 3,
            Self::Thread => 2,
            Self::Start => 1,
        }
    }

    pub(crate) fn text(self, step: &Step, medium: Medium) -> String {
        let time = |nanos: Nanos| medium.plain(units::duration(nanos));
        let is_waiting = matches!(step.subject, Subject::Waiting);
        let text = match self {
            // A span that was never entered only leads to its descendants.
            _ if step.count == 0 => None,
            Self::Start => (step.stretches.iter().map(|it| it.start).min())
                .filter(|_| step.depth > 0 && !is_waiting)
                .map(|start| time(start.into())),
            Self::Latency => Some(time(step.latency)),
            Self::Usual if step.count > 1 => step.usual.map(|usual| time(usual) + " each"),
            Self::Usual => step.usual.map(time),
            Self::Critical if matches!(step.subject, Subject::Calls(row) if is_set_aside(row)) => {
                None
            }
            Self::Critical => (step.depth > 0).then(|| time(step.critical)),
            Self::SelfTime => (!is_waiting).then(|| time(step.self_time)),
            Self::Thread => step.thread.map(|number| format!("#{number}")),
        };
        text.unwrap_or_default()
    }
}
