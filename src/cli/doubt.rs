//! Why a run's figures may flatter it. `diff` and `check` say so, and fail under `--strict`.

use std::fmt;

use serde::Serialize;

use super::path;
use crate::{
    Profile, Row,
    profile::BadEnd,
    text::units::{self, counted},
};

/// The most reasons and files that a verdict lists. The JSON has all.
pub(super) const LISTED: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    CutShort,
    Failures,
    Cancellations,
    FewerCalls,
}

impl From<BadEnd> for Kind {
    fn from(end: BadEnd) -> Self {
        match end {
            BadEnd::Failed => Self::Failures,
            BadEnd::Cancelled => Self::Cancellations,
        }
    }
}

#[derive(Debug, Serialize)]
pub(super) struct Doubt {
    pub(super) kind: Kind,
    /// Our own words, without a capital or a full stop.
    pub(super) message: String,
    /// The runs that it is about, if it is about single ones.
    pub(super) files: Vec<String>,
    pub(super) reasons: Vec<Reason>,
}

impl Doubt {
    /// `None` without a reason.
    pub(super) fn about_rows(kind: Kind, message: String, reasons: Vec<Reason>) -> Option<Self> {
        (!reasons.is_empty()).then_some(Self {
            kind,
            message,
            files: Vec::new(),
            reasons,
        })
    }

    pub(super) fn verdict(&self, is_strict: bool) -> String {
        let lead = if is_strict { "Failed" } else { "In doubt" };
        format!("{lead}: {}", self.message)
    }

    /// Files and paths, not yet escaped, each with what is wrong there: `most` of either.
    pub(super) fn evidence(&self, most: usize) -> impl Iterator<Item = (String, String)> {
        let files = (self.files.iter().take(most)).map(|file| (file.clone(), "cut short".into()));
        let reasons = self.reasons.iter().take(most);
        files.chain(reasons.map(|reason| (reason.shown_path.clone(), reason.why.clone())))
    }

    /// How many lines [`Doubt::evidence`] leaves out.
    pub(super) fn unlisted(&self, most: usize) -> usize {
        self.files.len().saturating_sub(most) + self.reasons.len().saturating_sub(most)
    }
}

#[derive(Debug, Serialize)]
pub(super) struct Reason {
    pub(super) path: Vec<String>,
    #[serde(skip)]
    shown_path: String,
    /// Our own words.
    pub(super) why: String,
}

impl Reason {
    pub(super) fn new(row: Row, why: impl fmt::Display) -> Self {
        Self {
            path: path::names(row).into_iter().map(str::to_owned).collect(),
            shown_path: path::of(row),
            why: why.to_string(),
        }
    }
}

/// What one row of a run shows of its having been cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    /// The process exited inside the span, or it crashed and this is its last periodic save.
    Running(u64),
    /// Likewise, while the calls awaited.
    Open(u64),
    /// A panic or an error left the outermost span.
    FailedLast,
    NeverReached,
    FewerRounds {
        calls: u64,
        usual: u64,
    },
}

impl Sign {
    /// The signs that need no other run to compare with.
    pub(super) fn all_in(run: &Profile) -> impl Iterator<Item = (Row<'_>, Self)> {
        let last = run.top_rows().last().map(|row| row.index());
        run.rows().filter_map(move |row| {
            let sign = match (row.running(), row.latency().provisional.count()) {
                (running @ 1.., _) => Self::Running(running),
                (_, open @ 1..) => Self::Open(open),
                _ if Some(row.index()) == last && (row.calls(), row.errors()) == (1, 1) => {
                    Self::FailedLast
                }
                _ => return None,
            };
            Some((row, sign))
        })
    }
}

impl fmt::Display for Sign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let were = |calls| counted(calls, "call was", "calls were");
        match *self {
            Self::Running(calls) => write!(f, "{} still running at the save", were(calls)),
            Self::Open(calls) => write!(f, "{} still open at the save", were(calls)),
            Self::FailedLast => f.write_str("the run's last call failed, by a panic or an error"),
            Self::NeverReached => f.write_str("never reached, and the run ended sooner"),
            Self::FewerRounds { calls, usual } => {
                let (calls, usual) = (counted(calls, "call", "calls"), units::count(usual));
                write!(f, "{calls} instead of {usual}, and the run ended sooner")
            }
        }
    }
}

/// Such as `3 of 200 calls`.
pub(super) fn out_of(some: u64, calls: u64) -> String {
    let calls = counted(calls, "call", "calls");
    format!("{} of {calls}", units::count(some))
}
