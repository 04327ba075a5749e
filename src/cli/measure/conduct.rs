//! What each row of one run does: whether it computes, awaits, or lives until it is told to end.
//!
//! The findings are silent about whatever may be idle. A gate that did the same would pass a slower
//! service, so here a row idles only on evidence.

use crate::{Cause, Distribution, Profile, Row, RowKind, profile::Nanos};

const SECOND: Nanos = 1_000_000_000;
/// What waits for longer than this is taken to be idle, not late.
const LONGEST_WAIT: Nanos = 10 * SECOND;
/// A row awaits if this percentage of its latency is Waiting.
const AWAITS_FROM_PERCENT: Nanos = 5;
/// From this percentage of a row's latency, its own waiting is what it mostly does.
const NOTABLE_PERCENT: Nanos = 33;
/// Rounds per call that make a loop, if it waits between them.
const FEW_ROUNDS: u64 = 3;
/// Rounds per call that make a loop in any case.
const MANY_ROUNDS: u64 = 10;
/// A stream takes at least this many times as long as the usual call of its row.
const STREAM_FACTOR: Nanos = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Conduct {
    Computes,
    /// It computes, below a row that awaits or idles.
    Serves,
    /// It computes, and most of its calls have not ended.
    Runs,
    Awaits,
    /// A future that lives as long as it is left to: a connection, a stream or a worker's loop.
    Idles,
    /// The same on a thread, so that its idle time is part of its Time.
    Sleeps,
}

impl Conduct {
    /// One for each row of a folded tree.
    pub(super) fn of_rows(tree: &Profile) -> Vec<Self> {
        let company = company_of_rows(tree, |_| true);
        let futures = company_of_rows(tree, mostly_awaits);
        let mut all = vec![Self::Computes; tree.rows().len()];
        for row in tree.rows().rev() {
            let are_many = |calls: u64| calls / MANY_ROUNDS >= row.calls().max(1);
            let evidence = Evidence {
                row,
                total: tree.run().total,
                has_company: are_many(company[row.index()]),
                has_futures_for_company: are_many(futures[row.index()]),
            };
            all[row.index()] = evidence.conduct(&all);
        }
        for row in tree.rows() {
            if let Some(parent) = row.parent() {
                let (own, above) = (all[row.index()], all[parent.index()]);
                all[row.index()] = own.below(above, row, parent, tree.run().total);
            }
        }
        all
    }

    fn below(self, above: Self, row: Row, parent: Row, total: Nanos) -> Self {
        let idles_here = match above {
            Self::Idles | Self::Sleeps => is_wait_for_work(row, parent),
            Self::Awaits => is_part_of_streams(row, parent, total),
            _ => false,
        };
        match (self, above) {
            (Self::Awaits, _) if idles_here => Self::Idles,
            (Self::Computes | Self::Runs, Self::Sleeps) if idles_here => Self::Sleeps,
            (Self::Computes, Self::Serves | Self::Awaits | Self::Idles | Self::Sleeps) => {
                Self::Serves
            }
            _ => self,
        }
    }
}

struct Evidence<'a> {
    row: Row<'a>,
    total: Nanos,
    /// Whether many calls came and went that the row did not wait for.
    has_company: bool,
    has_futures_for_company: bool,
}

impl Evidence<'_> {
    /// `known` has the conduct of the row's children.
    fn conduct(&self, known: &[Conduct]) -> Conduct {
        let (row, figures) = (self.row, self.row.figures());
        let awaits = reaches(figures.waiting, AWAITS_FROM_PERCENT, figures.elapsed());
        if awaits && !is_kept(row) {
            if self.idles() || self.idles_in_children(known) {
                Conduct::Idles
            } else {
                Conduct::Awaits
            }
        } else if self.sleeps() || self.idles_in_children(known) {
            Conduct::Sleeps
        } else if row.latency().provisional.count() >= row.latency().finished.count() {
            Conduct::Runs
        } else {
            Conduct::Computes
        }
    }

    fn idles(&self) -> bool {
        let row = self.row;
        let mostly_waits = reaches(own_waiting(row), NOTABLE_PERCENT, row.figures().elapsed());
        let waits_often = own_waits(row) / (FEW_ROUNDS - 1) >= row.calls();
        let waits_between_rounds = rounds(row) >= FEW_ROUNDS && waits_often && mostly_waits;
        let loops = waits_between_rounds || self.waits_for_work();
        let loops_all_along =
            rounds(row) >= MANY_ROUNDS || rounds(row) >= FEW_ROUNDS && waits_often;
        let is_in_background = self.has_company && self.fills_the_run();
        let is_left_alone = is_in_background || median(row) > LONGEST_WAIT;

        self.never_ends()
            || self.lasts() && loops
            || self.fills_the_run() && loops_all_along
            || mostly_waits && is_left_alone && !is_awaited(row)
    }

    /// Whether most calls are still open, or were dropped as the program ended.
    fn never_ends(&self) -> bool {
        let (row, latency) = (self.row, self.row.latency());
        let is_most = |calls: u64| calls > row.calls() / 2;
        // A short request that is made by hand can look cancelled too.
        let is_no_request = median(row) >= SECOND || rounds(row) >= FEW_ROUNDS || self.has_company;
        let cancelled = if is_no_request { row.cancelled() } else { 0 };
        latency.finished.count() == 0
            || self.lasts() && is_most(latency.provisional.count().saturating_add(cancelled))
    }

    fn sleeps(&self) -> bool {
        let row = self.row;
        let is_blocked = |child: Row| child.kind() == RowKind::Blocked;
        let waits_for_work = (row.children()).any(|it| is_blocked(it) && is_wait_for_work(it, row));
        // Sleep is also how a program reads its input, so a loop that has ended is still judged.
        let goes_on = row.running() > 0 && rounds(row) >= FEW_ROUNDS;
        // As does a span around `block_on`.
        let holds_a_runtime = self.has_futures_for_company && self.fills_the_run();
        let sleep = row.waits().filter(|wait| wait.cause() == Cause::Asleep);
        let is_asleep = reaches(sum(sleep.map(|wait| wait.time)), 50, row.figures().time);
        self.lasts() && (waits_for_work || is_asleep && (goes_on || holds_a_runtime))
    }

    fn waits_for_work(&self) -> bool {
        let mut children = self.row.children();
        children.any(|child| mostly_awaits(child) && is_wait_for_work(child, self.row))
    }

    fn idles_in_children(&self, known: &[Conduct]) -> bool {
        let row = self.row;
        let is_idle =
            |child: &Row| matches!(known[child.index()], Conduct::Idles | Conduct::Sleeps);
        // A child that is longer than most calls of the row is part of a few streams among them.
        let is_usual = |child: &Row| median(*child) / 2 <= median(row);
        let idle = row.children().filter(is_idle).filter(is_usual);
        reaches(sum(idle.map(share)), 50, row.figures().elapsed())
    }

    fn lasts(&self) -> bool {
        let median = median(self.row);
        median >= SECOND || reaches(median, 10, self.total)
    }

    fn fills_the_run(&self) -> bool {
        reaches(median(self.row), 50, self.total)
    }
}

/// The calls that may be streams among the short ones in `latency`, which is the row's,
/// and the sum of their latencies.
pub(super) fn streams(row: Row, latency: &Distribution, total: Nanos) -> (u64, Nanos) {
    if row.figures().waiting == 0 {
        return (0, 0);
    }
    let unusual = median(row).saturating_mul(STREAM_FACTOR);
    let limits = [
        (&latency.finished, LONGEST_WAIT.min(total / 2).max(unusual)),
        (&latency.provisional, SECOND.min(total / 10).max(unusual)),
    ];
    let (mut calls, mut time) = (0u64, 0);
    for (samples, limit) in limits {
        // Samples are within 1%, and that of a long call can be more than all the short ones take.
        let (mut short_calls, mut short_time) = (0u64, 0);
        for (sample, count) in samples.estimates() {
            if Nanos::from(sample) <= limit {
                short_calls = short_calls.saturating_add(count);
                short_time = sum([short_time, Nanos::from(sample) * Nanos::from(count)]);
            }
        }
        if short_calls < samples.count() {
            calls = calls.saturating_add(samples.count() - short_calls);
            time = sum([time, samples.sum().saturating_sub(short_time)]);
        }
    }
    (calls, time)
}

/// The part of its parent's latency that is the row's.
pub(in crate::cli) fn share(row: Row) -> Nanos {
    match row.critical() {
        // The crate's own rows and those of `Handle::record` have no Critical.
        Some(_) if !row.target().is_empty() => row.figures().split.critical,
        _ if row.is_detached() || row.parent().is_none() => 0,
        _ => row.figures().elapsed(),
    }
}

/// The row's Waiting in no child. Without the split of latency it is an estimate.
pub(in crate::cli) fn own_waiting(row: Row) -> Nanos {
    if row.own_waiting().is_some() {
        return row.figures().split.own_waiting;
    }
    let within = row.children().filter(|child| !child.is_detached());
    let in_children = sum(within.map(|child| child.figures().waiting));
    row.figures().waiting.saturating_sub(in_children)
}

/// Whether its calls are part of its parent's, unlike a task that is spawned and left to itself.
pub(super) fn is_awaited(row: Row) -> bool {
    let is_waited_for = reaches(share(row), 50, row.figures().elapsed());
    row.parent().is_some() && (!row.is_detached() || is_waited_for)
}

/// The polls that ended a wait: all entries but the first of each call, and that for its drop.
pub(super) fn wakes(row: Row) -> u64 {
    let drops = row.latency().finished.count();
    (row.entries().saturating_sub(row.calls())).saturating_sub(drops)
}

fn own_waits(row: Row) -> u64 {
    let within = row.children().filter(|&child| is_awaited(child));
    within.map(wakes).fold(wakes(row), u64::saturating_sub)
}

/// How often a call of the row calls its most frequent child.
fn rounds(row: Row) -> u64 {
    let most = row.children().map(|child| child.calls()).max();
    most.unwrap_or(0) / row.calls().max(1)
}

/// Whether `row` is where a loop waits for its next piece of work. It is then begun once more than
/// that work is, and for the last time when the loop ends.
fn is_wait_for_work(row: Row, parent: Row) -> bool {
    if row.children().next().is_some() || !reaches(share(row), 33, parent.figures().elapsed()) {
        return false;
    }
    let is_the_work = |sibling: Row| {
        sibling.calls() / FEW_ROUNDS >= parent.calls().max(1)
            && sibling.calls().checked_add(parent.calls()) == Some(row.calls())
    };
    let is_pending = row.latency().provisional.count() > 0 || row.cancelled() > 0;
    let has_siblings = parent.children().nth(1).is_some();
    parent.children().any(is_the_work) || is_pending && has_siblings || median(row) > LONGEST_WAIT
}

/// Whether only the streams among `parent`'s calls can have made the row's calls.
fn is_part_of_streams(row: Row, parent: Row, total: Nanos) -> bool {
    if median(row) / 2 <= median(parent) {
        return false;
    }
    let (_, in_streams) = streams(parent, parent.latency(), total);
    in_streams > 0 && share(row) > parent.figures().elapsed().saturating_sub(in_streams)
}

/// Whether the span is kept and entered again while its parent runs on, so that it awaits nothing.
fn is_kept(row: Row) -> bool {
    let figures = row.figures();
    let lacks_drop = reaches(figures.split.waiting_without_drop, 50, figures.waiting);
    let runs_on = |parent: Row| parent.figures().waiting < figures.waiting / 2;
    let is_within = !row.is_detached() && row.parent().is_some_and(runs_on);
    is_within && lacks_drop && row.cancelled() == 0
}

/// For each row, the calls of all others that `count`, but those that it waited for.
fn company_of_rows(tree: &Profile, counts: fn(Row) -> bool) -> Vec<u64> {
    let calls = |row: Row| if counts(row) { row.calls() } else { 0 };
    let mut within: Vec<u64> = tree.rows().map(calls).collect();
    let all = within.iter().copied().fold(0, u64::saturating_add);
    for row in tree.rows().rev() {
        if let Some(parent) = row.parent().filter(|_| is_awaited(row)) {
            within[parent.index()] = within[parent.index()].saturating_add(within[row.index()]);
        }
    }
    within.into_iter().map(|calls| all - calls).collect()
}

fn mostly_awaits(row: Row) -> bool {
    row.figures().waiting > row.figures().time
}

fn median(row: Row) -> Nanos {
    row.latency().quantile(0.5).as_nanos()
}

/// Whether `part` is something, and at least `percent` of `whole`.
fn reaches(part: Nanos, percent: Nanos, whole: Nanos) -> bool {
    part > 0 && part.saturating_mul(100) >= whole.saturating_mul(percent)
}

fn sum(times: impl IntoIterator<Item = Nanos>) -> Nanos {
    times.into_iter().fold(0, Nanos::saturating_add)
}
