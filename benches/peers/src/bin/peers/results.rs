//! What became of each case, over all rounds.

use std::collections::BTreeMap;
use std::fmt;

use crate::case::Case;

#[derive(Clone, Copy)]
pub struct Cost {
    pub nanos_per_span: f64,
    pub peak_rss_bytes: Option<u64>,
}

pub struct Failure {
    pub kind: FailureKind,
    pub detail: String,
}

#[derive(Clone, Copy)]
pub enum FailureKind {
    Crashed,
    TimedOut,
    Miscounted,
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::Miscounted => "miscounted",
        })
    }
}

pub type Outcome = Result<Cost, Failure>;

#[derive(Default)]
pub struct Results(BTreeMap<Case, Outcome>);

impl Results {
    /// Keeps the least time, since noise only adds to it, and the most memory.
    /// A failure in any round stands.
    pub fn add(&mut self, case: Case, outcome: Outcome) {
        let merged = match (self.0.remove(&case), outcome) {
            (None, outcome) => outcome,
            (Some(Err(failure)), _) | (_, Err(failure)) => Err(failure),
            (Some(Ok(old)), Ok(new)) => Ok(Cost {
                nanos_per_span: old.nanos_per_span.min(new.nanos_per_span),
                peak_rss_bytes: old.peak_rss_bytes.max(new.peak_rss_bytes),
            }),
        };
        self.0.insert(case, merged);
    }

    pub fn outcome(&self, case: Case) -> Option<&Outcome> {
        self.0.get(&case)
    }

    pub fn has_failed(&self, case: Case) -> bool {
        self.outcome(case).is_some_and(Result::is_err)
    }

    /// The time of `case` over that of `reference`, if both were measured.
    pub fn ratio(&self, case: Case, reference: Case) -> Option<f64> {
        let nanos = |case| Some(self.outcome(case)?.as_ref().ok()?.nanos_per_span);
        Some(nanos(case)? / nanos(reference)?)
    }

    pub fn cases(&self) -> impl Iterator<Item = Case> {
        self.0.keys().copied()
    }

    pub fn failures(&self) -> impl Iterator<Item = (Case, &Failure)> {
        let outcomes = self.0.iter();
        outcomes.filter_map(|(case, outcome)| Some((*case, outcome.as_ref().err()?)))
    }
}
