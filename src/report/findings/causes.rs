//! What made requests wait: a holder, a long poll, a busy executor, or a busy machine.

use std::collections::BTreeMap;

use super::{
    Finding, FindingKind, long_poll,
    survey::{LEAST_WAIT, MILLISECOND, Survey, awaited, reaches, sum},
    words::{Words, percent},
};
use crate::{
    profile::{Cause, Nanos, Profile, Row, RowKey},
    text::units::counted,
};

/// The least percentages of a request's latency.
const LEAST_SHARE: Nanos = 5;
const LEAST_SHARE_READY: Nanos = 25;
/// From this wait in each call that it hits, a cause counts however few they are.
const LONG_WAIT: Nanos = 50 * MILLISECOND;
/// The least time without a core, and its least percentage of all Self.
const LEAST_PREEMPTED: Nanos = 500 * MILLISECOND;
const LEAST_SHARE_PREEMPTED: Nanos = 25;

/// All waits with one cause, which may be a span on several routes.
#[derive(Default)]
struct Victims<'a> {
    /// Each blamed row with what it has cost, by its index.
    culprits: BTreeMap<usize, Nanos>,
    /// What it has cost each request, and the most calls that it hit in one row of that request.
    requests: BTreeMap<usize, (Nanos, u64)>,
    rows: Vec<(Row<'a>, Nanos)>,
}

impl Victims<'_> {
    fn cost(&self) -> Nanos {
        sum(self.rows.iter().map(|&(_, cost)| cost))
    }

    fn cost_each(&self) -> Nanos {
        self.cost() / Nanos::from(self.calls().max(1))
    }

    fn calls(&self) -> u64 {
        let calls = self.requests.values().map(|&(_, calls)| calls);
        calls.fold(0, u64::saturating_add)
    }
}

/// The Self of all rows, and the part of it in which threads had no core.
#[derive(Clone, Copy)]
struct Cores {
    all_self: Nanos,
    preempted: Nanos,
}

impl Cores {
    fn of(profile: &Profile) -> Self {
        Self {
            all_self: sum(profile.rows().map(|row| row.figures().self_time)),
            preempted: sum(profile.rows().map(|row| row.time_lost_to(Cause::Preempted))),
        }
    }

    fn are_lacking(self) -> bool {
        reaches(self.preempted, LEAST_SHARE_PREEMPTED, self.all_self)
    }

    /// If not, tasks were ready for so long because their threads had no core.
    fn are_busy_with(self, profile: &Profile) -> bool {
        let on_core = self.all_self.saturating_sub(self.preempted);
        !self.are_lacking() || reaches(on_core, 25, profile.run().total)
    }
}

pub(super) fn find<'a>(survey: &Survey<'a>, words: Words) -> Vec<Finding<'a>> {
    let cores = Cores::of(survey.profile);
    let mut all = BTreeMap::<(Cause, Option<&RowKey>), Victims>::new();
    for row in survey
        .suspects()
        .filter(|row| !row.figures().waits.is_empty())
    {
        let Some(request) = survey.root(row) else {
            continue;
        };
        for wait in row.waits().filter(|wait| !wait.cause().is_of_self()) {
            let cost = survey.weight_of(wait.time, row);
            if cost == 0 {
                continue;
            }
            let victims = all
                .entry((wait.cause(), wait.by().map(|by| by.key())))
                .or_default();
            if let Some(by) = wait.by() {
                let of_culprit = victims.culprits.entry(by.index()).or_default();
                *of_culprit = of_culprit.saturating_add(cost);
            }
            let (time, calls) = victims.requests.entry(request.index()).or_default();
            *time = time.saturating_add(cost);
            *calls = wait.calls.min(request.calls()).max(*calls);
            victims.rows.push((row, cost));
        }
    }
    let found = all
        .into_iter()
        .filter_map(|((cause, _), victims)| finding(survey, cause, victims, cores, words));
    found.chain(preempted(survey, cores, words)).collect()
}

fn finding<'a>(
    survey: &Survey<'a>,
    cause: Cause,
    victims: Victims<'a>,
    cores: Cores,
    words: Words,
) -> Option<Finding<'a>> {
    let profile = survey.profile;
    let is_notable = |&(&request, &(time, calls)): &(&usize, &(Nanos, u64))| {
        let (each, whole) = (
            time / Nanos::from(calls.max(1)),
            awaited(profile.row(request)),
        );
        match cause {
            Cause::Ready => each >= LEAST_WAIT && reaches(time, LEAST_SHARE_READY, whole),
            _ => each >= LONG_WAIT || each >= LEAST_WAIT && reaches(time, LEAST_SHARE, whole),
        }
    };
    let notable = victims.requests.iter().filter(is_notable);
    let (&request, &(time, _)) = notable.clone().max_by_key(|(_, (time, _))| *time)?;
    let (request, others) = (profile.row(request), notable.count() - 1);
    let culprit = victims.culprits.iter().max_by_key(|&(_, &cost)| cost);
    let culprit = culprit.map(|(&row, _)| profile.row(row));
    if !survey.matters(victims.cost()) {
        return None;
    }
    let share = percent(time, awaited(request));
    let (kind, row, mut sentence) = match cause {
        Cause::Woken => {
            let holder = culprit?;
            let queue = doubtful_queue(request, holder, &victims);
            let sentence = words.sentence(|words| match queue {
                Some(queue) => of_queue(request, &share, queue, words),
                None => of_holder(request, &share, holder, words),
            });
            (FindingKind::Holder, culprit, sentence)
        }
        Cause::Stalled if culprit.is_some_and(long_poll::was_preempted) => return None,
        Cause::Stalled
            if culprit.is_none() && cores.are_lacking() && victims.cost_each() < LONG_WAIT =>
        {
            return None;
        }
        Cause::Stalled => {
            let sentence = words.sentence(|words| of_stall(culprit, &victims, words));
            (FindingKind::LongPoll, culprit, sentence)
        }
        Cause::Ready if !cores.are_busy_with(profile) => return None,
        Cause::Ready => {
            let busiest = profile.rows().max_by_key(|row| row.figures().self_time)?;
            let sentence = words.sentence(|words| of_overload(request, &share, busiest, words));
            (FindingKind::Overload, Some(busiest), sentence)
        }
        _ => return None,
    };
    if others > 0 && cause != Cause::Stalled {
        words.append_likewise(&mut sentence, None, others);
    }
    Some(Finding {
        row,
        hint: culprit
            .filter(|_| cause == Cause::Stalled)
            .map(long_poll::advice),
        explains: victims
            .rows
            .iter()
            .map(|&(row, cost)| (row.index(), cost))
            .collect(),
        ..Finding::on(request, kind, victims.cost(), sentence).of(request)
    })
}

fn name_in_full(row: Row, words: Words) -> String {
    let is_request = |row: &Row| row.route().is_some() || row.parent().is_none();
    words.name_with(row.upwards().find(is_request).unwrap_or(row), row)
}

/// The row in which a request's calls wake each other, if they wait long there for code outside all spans
/// too. That may be a timer that one awaits as it holds a lock, or it may be a holder with no span.
fn doubtful_queue<'a>(request: Row, holder: Row, victims: &Victims<'a>) -> Option<Row<'a>> {
    let is_of_request = |row: Row| row.upwards().any(|it| it.index() == request.index());
    let rows = victims.rows.iter().filter(|&&(row, _)| is_of_request(row));
    let &(queue, _) = rows.max_by_key(|&&(_, cost)| cost)?;
    let is_long = queue.time_lost_to(Cause::External) >= queue.latency().max().as_nanos() / 2;
    (is_long && is_of_request(holder)).then_some(queue)
}

fn of_queue(request: Row, share: &str, queue: Row, words: Words) -> String {
    let place = if queue.index() == request.index() {
        "itself".to_owned()
    } else {
        words.name_beneath(request, queue)
    };
    format!(
        "{} waits {share} of its latency behind other calls of {place}. One of them, or a task with no span, holds what it needs.",
        words.name(request),
    )
}

fn of_holder(request: Row, share: &str, holder: Row, words: Words) -> String {
    let name = words.name(request);
    if holder.index() == request.index() {
        return format!(
            "{name} waits {share} of its latency for other calls of itself, which hold what it needs."
        );
    }
    let holder = name_in_full(holder, words);
    format!("{name} waits {share} of its latency for {holder}, which holds what it needs.")
}

fn of_stall(blocker: Option<Row>, victims: &Victims, words: Words) -> String {
    let requests = counted(victims.calls(), "request", "requests");
    let Some(blocker) = blocker else {
        let each = words.duration(victims.cost_each());
        return format!(
            "The executor was blocked by code outside all spans, which delayed {requests} by {each} on average."
        );
    };
    let longest = words.duration(blocker.entry_time().max().as_nanos());
    let how_long = match long_poll::count_in(blocker) {
        0 | 1 => format!("for {longest}"),
        polls => format!("{}, for up to {longest},", counted(polls, "time", "times")),
    };
    let name = name_in_full(blocker, words);
    format!("{name} blocked the executor {how_long} and delayed {requests} in flight.")
}

fn of_overload(request: Row, share: &str, busiest: Row, words: Words) -> String {
    format!(
        "The executor is overloaded: {} is ready and waits for its turn for {share} of its latency. {} runs the most.",
        words.name(request),
        name_in_full(busiest, words),
    )
}

fn preempted<'a>(survey: &Survey<'a>, cores: Cores, words: Words) -> Option<Finding<'a>> {
    let (time, all_self) = (cores.preempted, cores.all_self);
    if time < LEAST_PREEMPTED || !cores.are_lacking() {
        return None;
    }
    let sentence = format!(
        "Threads had no core for {} of all Self ({}): the machine is overloaded, or throttles the program.",
        percent(time, all_self),
        words.duration(time),
    );
    Some(Finding {
        row: None,
        ..Finding::on(
            survey.profile.rows().next()?,
            FindingKind::Preempted,
            time,
            sentence,
        )
    })
}
