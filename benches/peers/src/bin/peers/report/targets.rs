//! What tracing-timetree may cost, and whether a run bears that out.

use std::fmt;

use crate::case::Case;
use crate::contenders::Contender;
use crate::load::Load;
use crate::results::Results;

const PLAIN: &[Load] = &[Load::Flat, Load::Deep];

pub const ALL: [Target; 8] = [
    Target::AtMostTimesRegistry(Contender::Layer, &[Load::Flat], 1.65),
    Target::AtMostTimesRegistry(Contender::Layer, &[Load::Async], 2.2),
    Target::AtMostTimesRegistry(Contender::Subscriber, &[Load::Flat], 0.7),
    Target::AtMostTimesRegistry(Contender::LayerExplainOff, PLAIN, 1.45),
    Target::AtMostTimesRegistry(
        Contender::LayerExplainOff,
        &[Load::Async, Load::Labelled],
        1.8,
    ),
    Target::AtMostTimesRegistry(Contender::SubscriberExplainOff, &[Load::Flat], 0.52),
    Target::AtMostTimesRegistry(Contender::LayerOff, PLAIN, 1.05),
    Target::LayerCheaperThanPeers,
];

#[derive(Clone, Copy)]
pub enum Target {
    AtMostTimesRegistry(Contender, &'static [Load], f64),
    /// On every load.
    LayerCheaperThanPeers,
}

pub enum Verdict {
    NotMeasured,
    /// Our own contender gave no figure.
    Failed(Case),
    Holds {
        comparisons: usize,
        worst: Comparison,
    },
    Missed {
        comparisons: usize,
        misses: Vec<Comparison>,
    },
}

#[derive(Clone, Copy)]
pub struct Comparison {
    ratio: f64,
    rival: Case,
}

impl Target {
    /// Judges by the cases that were run, which flags may have narrowed.
    pub fn judge(self, results: &Results) -> Verdict {
        let cases: Vec<_> = results.cases().filter(|&case| self.covers(case)).collect();
        if let Some(&case) = cases.iter().find(|&&case| results.has_failed(case)) {
            return Verdict::Failed(case);
        }
        let mut all: Vec<_> = cases
            .iter()
            .flat_map(|&case| self.compare(case, results))
            .collect();
        all.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));

        let comparisons = all.len();
        match all.first() {
            None => Verdict::NotMeasured,
            Some(&worst) if self.allows(worst.ratio) => Verdict::Holds { comparisons, worst },
            Some(_) => Verdict::Missed {
                comparisons,
                misses: all
                    .into_iter()
                    .filter(|one| !self.allows(one.ratio))
                    .collect(),
            },
        }
    }

    fn compare(self, case: Case, results: &Results) -> impl Iterator<Item = Comparison> {
        self.rivals().iter().filter_map(move |&contender| {
            let rival = case.with(contender);
            let ratio = results.ratio(case, rival)?;
            Some(Comparison { ratio, rival })
        })
    }

    fn covers(self, case: Case) -> bool {
        match self {
            Self::AtMostTimesRegistry(contender, loads, _) => {
                case.contender == contender && loads.contains(&case.load)
            }
            Self::LayerCheaperThanPeers => case.contender == Contender::Layer,
        }
    }

    fn rivals(self) -> &'static [Contender] {
        match self {
            Self::AtMostTimesRegistry(..) => &[Contender::Registry],
            Self::LayerCheaperThanPeers => &Contender::TRACING_PEERS,
        }
    }

    fn allows(self, ratio: f64) -> bool {
        match self {
            Self::AtMostTimesRegistry(_, _, limit) => ratio <= limit,
            Self::LayerCheaperThanPeers => ratio < 1.0,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMostTimesRegistry(contender, loads, limit) => {
                let loads: Vec<_> = loads.iter().map(Load::to_string).collect();
                let loads = loads.join(" and ");
                write!(
                    f,
                    "{contender} at most {limit}× the bare `Registry`, {loads}"
                )
            }
            Self::LayerCheaperThanPeers => write!(
                f,
                "{} cheaper than every `tracing` peer on every load",
                Contender::Layer
            ),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotMeasured => f.write_str("not measured"),
            Self::Failed(case) => write!(f, "**missed**, with no figure for {case}"),
            Self::Holds { comparisons, worst } => {
                write!(
                    f,
                    "**holds** in {comparisons} of {comparisons}; at worst {worst}"
                )
            }
            Self::Missed {
                comparisons,
                misses,
            } => {
                write!(f, "**missed** in {} of {comparisons}", misses.len())?;
                misses.iter().try_for_each(|miss| write!(f, "\n  - {miss}"))
            }
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}× {}", self.ratio, self.rival)
    }
}
