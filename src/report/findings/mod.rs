//! "Where to look": the few things in a profile that deserve attention first.
//!
//! `survey` works out once which rows' latencies mean something, with the evidence that
//! `entries`, `joins` and `streams` read. `words` names things, and `selection` picks and orders what was
//! found. Each other file is one rule, with its floors. A wrong finding is worse than none, so a rule is
//! silent wherever a harmless program would leave the same figures.

mod bad_ends;
mod causes;
mod entries;
mod finding;
mod joins;
mod long_poll;
mod most_self;
mod orphans;
mod outside;
mod repetition;
mod selection;
mod slow;
mod streams;
mod survey;
mod typical;
mod waiting;
mod words;

pub use finding::{Finding, FindingKind};
use survey::Survey;
use words::Words;

use crate::{
    profile::{Profile, Row},
    text::Medium,
};

type Rule = for<'a> fn(&Survey<'a>, Words) -> Vec<Finding<'a>>;

const RULES: &[Rule] = &[
    causes::find,
    bad_ends::find,
    slow::find,
    repetition::find,
    waiting::find,
    long_poll::find,
    typical::find,
    most_self::find,
    outside::find,
    orphans::find,
];

/// The outermost rows that await and do not linger.
pub(super) fn requests_that_wait(profile: &Profile) -> Vec<Row<'_>> {
    let survey = Survey::of(profile);
    let waits = |&row: &Row| survey.is_request(row) && survey::waits(row);
    profile.rows().filter(waits).collect()
}

impl Profile {
    /// What deserves attention first: at most six findings, troubles before usual costs, and often none.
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
        let (survey, words) = (Survey::of(self), Words::new(medium));
        let found = RULES.iter().flat_map(|rule| rule(&survey, words));
        selection::select(found.filter(wanted).collect(), words)
    }
}
