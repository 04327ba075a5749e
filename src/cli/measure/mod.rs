//! The figure by which `diff` and `trend` judge a row. With no metric named, it is what the row's
//! caller feels, so it differs from row to row.
//!
//! `conduct` tells what a row did in one run, `tally` keeps the sums that any measure may need, and
//! `choice` picks each row's measure once all runs are read.

mod choice;
mod conduct;
mod latency;
mod tally;

use std::fmt;

pub(super) use self::{
    choice::{Choice, Load},
    conduct::{own_waiting, share},
    latency::telling_latency,
    tally::{Tallies, Tally},
};
use super::metric::{self, Metric, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    /// What `--metric` names, or else Time, for a program that computes.
    Named(Metric),
    /// The mean latency, for a row that awaits.
    Latency,
    /// For a request that computes, since its Time follows the load.
    TimePerCall,
    /// Likewise for a part of a request: its Time over the calls of that request.
    TimePerRequest,
    /// For a connection or a loop, whose latency and Time say only how long it lived.
    TimePerPoll,
    /// The same on a thread of its own, where even a poll says only that. It shows Time.
    Unjudged,
}

impl Measure {
    pub(super) const TIME: Self = Self::Named(Metric::TIME);

    /// The metric that has the same unit.
    pub(super) fn metric(self) -> Metric {
        match self {
            Self::Named(metric) => metric,
            Self::Latency => Metric::MEAN,
            _ => Metric::TIME,
        }
    }

    pub(super) fn show(self, value: u128) -> String {
        self.metric().show(value)
    }

    /// Whether it is a sum, which is zero for a row that did not run.
    pub(super) fn is_sum(self) -> bool {
        match self {
            Self::Named(metric) => metric.is_sum(),
            _ => self == Self::Unjudged,
        }
    }

    /// Whether it grows with the length of a run.
    pub(super) fn accrues(self) -> bool {
        self.is_sum() && self.metric().accrues()
    }

    /// Whether the row lives for as long as it is left to, so that nobody waits for it.
    pub(super) fn is_for_idle_rows(self) -> bool {
        matches!(self, Self::TimePerPoll | Self::Unjudged)
    }

    /// As in "`parse` got slower".
    pub(super) fn verb(self, grew: bool) -> &'static str {
        match (self.metric().unit(), grew) {
            (Unit::Nanoseconds, true) => "got slower",
            (Unit::Nanoseconds, false) => "got faster",
            (_, true) => "grew",
            (_, false) => "shrank",
        }
    }

    /// The name in JSON.
    pub(super) fn keyword(self) -> String {
        match self {
            Self::Named(_) | Self::Latency => self.metric().keyword(),
            Self::TimePerCall => "time_per_call".to_owned(),
            Self::TimePerRequest => "time_per_request".to_owned(),
            Self::TimePerPoll => "time_per_poll".to_owned(),
            Self::Unjudged => "unjudged".to_owned(),
        }
    }

    fn note(self) -> Option<&'static str> {
        match self {
            Self::Named(_) | Self::Latency | Self::TimePerCall => None,
            Self::TimePerRequest => {
                Some("Time per request: the row's Time over the calls of the request above it")
            }
            Self::TimePerPoll => Some(
                "Time per poll: for a row that idles or loops, as a connection or a worker does",
            ),
            Self::Unjudged => Some("Not judged: the row's Time says only how long it has lived"),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Named(metric) => return metric.fmt(f),
            Self::Latency => "mean latency",
            Self::TimePerCall => "Time per call",
            Self::TimePerRequest => "Time per request",
            Self::TimePerPoll => "Time per poll",
            Self::Unjudged => "not judged",
        })
    }
}

/// The measures that the rows of one table have.
#[derive(Debug)]
pub(super) struct Measures {
    distinct: Vec<Measure>,
    omits_streams: bool,
}

impl Measures {
    /// `named` stands in where there are no rows.
    pub(super) fn among(choices: impl Iterator<Item = Choice>, named: Option<Metric>) -> Self {
        let (mut distinct, mut omits_streams) = (Vec::new(), false);
        for choice in choices {
            omits_streams |= choice.omits_streams;
            if !distinct.contains(&choice.measure) {
                distinct.push(choice.measure);
            }
        }
        if distinct.is_empty() {
            distinct.push(Measure::Named(named.unwrap_or(Metric::TIME)));
        }
        Self {
            distinct,
            omits_streams,
        }
    }

    /// The one that all rows have, if it can stand in a title.
    pub(super) fn only(&self) -> Option<Measure> {
        match self.distinct[..] {
            [only] if only != Measure::Unjudged => Some(only),
            _ => None,
        }
    }

    pub(super) fn has(&self, measure: Measure) -> bool {
        self.distinct.contains(&measure)
    }

    /// The name in JSON.
    pub(super) fn keyword(&self) -> String {
        match self.distinct[..] {
            [only] => only.keyword(),
            _ => "mixed".to_owned(),
        }
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let on_streams = "Mean latency leaves out a few very long calls, which may be streams; \
                          --metric mean counts them";
        let on_measures = self.distinct.iter().filter_map(|measure| measure.note());
        let on_streams = self.omits_streams.then_some(on_streams);
        on_measures.chain(on_streams).map(str::to_owned)
    }
}

/// As in "Change in Time".
impl fmt::Display for Measures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.only() {
            Some(only) => only.fmt(f),
            None if self.has(Measure::Latency) => f.write_str("latency or Time"),
            None => f.write_str("Time"),
        }
    }
}

pub(super) fn help() -> String {
    format!(
        "{} [default: mean latency for a row that awaits, Time for one that computes]",
        metric::help()
    )
}
