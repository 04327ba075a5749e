//! A poll that held its thread, in a row that awaits.

use super::{
    Finding, FindingKind,
    survey::{FEWEST_CALLS, LEAST_COST, MILLISECOND, Survey, enclosing, reaches, sum},
    words::Words,
};
use crate::{
    profile::{Cause, Nanos, Row, limit::LONG_POLL_NANOS},
    text::units::count,
};

const LONG_POLL: Nanos = LONG_POLL_NANOS as Nanos;
/// On a busy machine, any poll may be preempted for that long. So long polls count only if this
/// percentage of the calls has one, or else from [`VERY_LONG_POLL`].
const LEAST_FREQUENCY: Nanos = 50;
const VERY_LONG_POLL: Nanos = 100 * MILLISECOND;
/// The least percentage of a row's Time in them.
const LEAST_SHARE: Nanos = 25;

#[derive(Clone, Copy, Default)]
struct Polls {
    count: u64,
    time: Nanos,
}

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let long: Vec<Polls> = survey.profile.rows().map(long_entries).collect();
    let mut is_polled = vec![false; long.len()];
    let mut found = Vec::new();
    for row in survey.suspects() {
        let (all_long, polls) = (long[row.index()], beyond_chance(row, long[row.index()]));
        let within_a_poll = enclosing(row).is_some_and(|parent| is_polled[parent.index()]);
        is_polled[row.index()] = (within_a_poll || is_future(row)) && !is_handed_off(row, all_long);
        // A long poll is long in every span around it. The innermost one is to blame.
        let within = row.children().filter(|&child| enclosing(child).is_some());
        let in_children = sum(within.map(|child| long[child.index()].time));
        if is_polled[row.index()]
            && polls.time >= LEAST_COST
            && !was_preempted(row)
            && reaches(polls.time, LEAST_SHARE, row.figures().time)
            && !reaches(in_children, 50, all_long.time)
        {
            let request = survey.root(row).or(row.ancestors().last()).unwrap_or(row);
            let sentence = words.sentence(|words| describe(request, row, all_long, words));
            found.push(Finding::on(row, FindingKind::LongPoll, polls.time, sentence).of(request));
        }
    }
    found
}

pub(super) fn count_in(row: Row) -> u64 {
    long_entries(row).count
}

/// Whether its polls were long mostly because the thread had no core.
pub(super) fn was_preempted(row: Row) -> bool {
    reaches(
        row.time_lost_to(Cause::Preempted),
        50,
        long_entries(row).time,
    )
}

pub(super) fn advice(row: Row) -> String {
    if reaches(row.time_lost_to(Cause::Asleep), 50, long_entries(row).time) {
        "It sleeps in a blocking call: move that off the executor.".to_owned()
    } else {
        "Move the work off the executor.".to_owned()
    }
}

fn long_entries(row: Row) -> Polls {
    entries_where(row, |time| time >= LONG_POLL)
}

fn beyond_chance(row: Row, long: Polls) -> Polls {
    if reaches(long.count.into(), LEAST_FREQUENCY, row.calls().into()) {
        return long;
    }
    entries_where(row, |time| time >= VERY_LONG_POLL)
}

fn entries_where(row: Row, wanted: impl Fn(Nanos) -> bool) -> Polls {
    let entries = row.entry_time().all();
    let matching = entries.estimates().filter(|&(time, _)| wanted(time.into()));
    matching.fold(Polls::default(), |polls, (time, count)| Polls {
        count: polls.count.saturating_add(count),
        time: (polls.time).saturating_add(Nanos::from(time) * Nanos::from(count)),
    })
}

/// A future is entered for each poll, and once more, briefly, to be dropped.
fn is_future(row: Row) -> bool {
    row.calls() >= FEWEST_CALLS
        && row.entries() / 2 >= row.calls() - row.latency().provisional.count().min(row.calls())
        && row.entries() > row.calls()
        && entries_where(row, |time| time <= MILLISECOND).count >= row.latency().finished.count()
}

/// Whether the long entries may be those of `spawn_blocking` or a thread, in the caller's span.
fn is_handed_off(row: Row, long: Polls) -> bool {
    let figures = row.figures();
    let on_helpers = figures.shares.iter().filter(|share| share.calls == 0);
    let is_partly_detached = figures.detached_time < figures.time;
    reaches(sum(on_helpers.map(|share| share.time)), 50, long.time)
        || is_partly_detached && reaches(figures.detached_time, 50, long.time)
}

fn describe(request: Row, row: Row, polls: Polls, words: Words) -> String {
    let others = match polls.count {
        0 | 1 => String::new(),
        polls => format!(", the longest of {} over 10 ms", count(polls)),
    };
    format!(
        "{} held its thread for {} in one poll{others}. {}",
        words.name_with(request, row),
        words.duration(row.entry_time().max().as_nanos()),
        advice(row),
    )
}
