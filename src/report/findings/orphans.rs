//! Top-level spans on pool threads, while the main thread is in a span.

use super::{
    Finding, FindingKind,
    survey::{LEAST_COST, Survey, reaches, sum, waits},
    words::Words,
};
use crate::{
    profile::{Nanos, Profile, Row, RowKind, Run, ThreadName},
    text::units::{count, counted},
};

/// The least percentage of the run that the pool's threads each spend in such spans.
const LEAST_SHARE: Nanos = 10;

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    find_orphans(survey.profile, words).into_iter().collect()
}

fn find_orphans(profile: &Profile, words: Words) -> Option<Finding<'_>> {
    let run = profile.run();
    let main = main_thread(run)?;
    let is_on_main = |row: &Row| row.figures().share_of(main).is_some();
    let orphans = || {
        let on_pool = profile.top_rows().filter(|row| !is_on_main(row));
        on_pool.filter(|&row| row.kind() == RowKind::Span && !waits(row) && threads(run, row) > 1)
    };
    let largest = orphans().max_by_key(|row| row.time())?;
    let per_thread = |row: Row| row.figures().time / Nanos::from(threads(run, row));
    let cost = sum(orphans().map(per_thread));

    // A profile has no timeline, but either of these shows that the two ran at the same time.
    let overlap = (run.threads[main].busy.saturating_add(cost)).saturating_sub(run.total);
    let is_beside_main = reaches(overlap, 50, cost)
        || (profile.top_rows().filter(is_on_main)).any(|phase| began_within(largest, phase));
    (is_beside_main && cost >= LEAST_COST && reaches(cost, LEAST_SHARE, run.total)).then(|| {
        let others = match orphans().count() as u64 - 1 {
            0 => String::new(),
            others => format!(", like {}", counted(others, "other span", "other spans")),
        };
        let sentence = format!(
            "{} runs on {} threads with no parent{others}, while the main thread is in a span. \
             Try adopt.",
            words.name(largest),
            count(threads(run, largest)),
        );
        Finding::on(largest, FindingKind::Orphans, cost, sentence)
    })
}

/// The thread that is named so, or else the first to meet a span.
fn main_thread(run: &Run) -> Option<usize> {
    let find = |wanted: fn(u64, Option<&str>) -> bool| {
        run.threads.iter().position(|thread| {
            matches!(&thread.name, ThreadName::One { number, name } if wanted(*number, name.as_deref()))
        })
    };
    find(|_, name| name == Some("main")).or_else(|| find(|number, _| number == 1))
}

fn threads(run: &Run, row: Row) -> u64 {
    let threads = (row.figures().shares.iter()).filter_map(|share| run.threads.get(share.thread));
    threads.fold(0, |all, thread| all.saturating_add(thread.count))
}

/// Whether `row` was first entered during the first entry of `phase`.
fn began_within(row: Row, phase: Row) -> bool {
    let starts = row.figures().first_entry.zip(phase.figures().first_entry);
    let after = starts.and_then(|(row, phase)| row.checked_sub(phase));
    after.is_some_and(|after| Nanos::from(after) < phase.entry_time().min().as_nanos())
}
