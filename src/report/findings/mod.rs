//! "Where to look": the few things in a profile that deserve attention first.
//!
//! `survey` works out once which rows' latencies mean something, with the evidence that
//! `entries`, `joins` and `streams` read. `words` names things. Each other file is one rule, with its
//! floors. A wrong finding is worse than none, so a rule is silent wherever a harmless program would
//! leave the same figures.

mod entries;
mod finding;
mod joins;
mod long_poll;
mod orphans;
mod outlier;
mod outside;
mod streams;
mod survey;
mod typical;
mod waiting;
mod words;

use std::cmp::Reverse;

pub use finding::{Finding, FindingKind};
use survey::Survey;
use words::Words;

use crate::{profile::Profile, text::Medium};

const MOST_FINDINGS: usize = 6;
const MOST_OF_A_KIND: usize = 3;

type Rule = for<'a> fn(&Survey<'a>, Words) -> Vec<Finding<'a>>;

const RULES: [Rule; 6] = [
    typical::find,
    outlier::find,
    waiting::find,
    long_poll::find,
    outside::find,
    orphans::find,
];

impl Profile {
    /// What deserves attention first: at most six findings, the costliest first, and often none.
    ///
    /// The report ends with those of the [folded](Profile::folded) profile, under `Where to look`.
    ///
    /// ```
    /// # let profile = tracing_timetree::builder().layer().handle().snapshot();
    /// use tracing_timetree::FindingKind;
    ///
    /// for finding in profile.folded().findings() {
    ///     assert_ne!(finding.kind(), FindingKind::LongPoll, "{finding}");
    /// }
    /// ```
    #[must_use]
    pub fn findings(&self) -> Vec<Finding<'_>> {
        self.findings_where(Medium::default(), |_| true)
    }

    /// The findings among those that are `wanted`, in words that suit `medium`.
    pub(crate) fn findings_where(
        &self,
        medium: Medium,
        wanted: impl Fn(&Finding) -> bool,
    ) -> Vec<Finding<'_>> {
        let survey = Survey::of(self);
        let mut ranked = Vec::new();
        for rule in RULES {
            let mut found = rule(&survey, Words::new(medium));
            found.sort_by_key(|finding| Reverse(finding.cost));
            let best = found.into_iter().filter(&wanted).take(MOST_OF_A_KIND);
            ranked.extend(best.enumerate());
        }
        // Each kind has its turn before any has a second, or six busy routes would hide all else.
        ranked.sort_by_key(|(rank, finding)| (*rank, Reverse(finding.cost)));
        ranked.truncate(MOST_FINDINGS);
        ranked.sort_by_key(|(_, finding)| Reverse(finding.cost));
        ranked.into_iter().map(|(_, finding)| finding).collect()
    }
}
