//! Time outside all spans, in a program that is not mostly idle.

use super::{
    Finding, FindingKind,
    survey::{LEAST_COST, Survey, reaches, sum, waits},
    words::{Words, percent},
};
use crate::{
    profile::{Nanos, Profile},
    report::outside::time_outside,
};

/// The least percentage of the run.
const LEAST_SHARE: Nanos = 20;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let (profile, total) = (survey.profile, survey.profile.run().total);
    let (outside, is_exact) = time_outside(profile);
    if outside < LEAST_COST || !reaches(outside, LEAST_SHARE, total) || is_idle(profile, outside) {
        return Vec::new();
    }
    vec![Finding {
        explains: Vec::new(),
        kind: FindingKind::OutsideSpans,
        row: None,
        request: None,
        call: None,
        hint: None,
        cost: outside,
        sentence: format!(
            "{}{} of the run ({}) was in no span.",
            if is_exact { "" } else { "At least " },
            percent(outside, total),
            words.duration(outside),
        ),
    }]
}

/// Whether the time `outside` may be a server's wait for work.
fn is_idle(profile: &Profile, outside: Nanos) -> bool {
    let run = profile.run();
    // A reset does not take the process's CPU time back to zero.
    match run.process.cpu.filter(|_| run.resets == 0) {
        Some(cpu) => {
            let in_spans = sum(profile
                .rows()
                .map(|row| row.figures().self_usage.cpu.into()));
            !reaches(Nanos::from(cpu).saturating_sub(in_spans), 50, outside)
        }
        None => outside > run.total / 2 || profile.top_rows().any(waits),
    }
}
