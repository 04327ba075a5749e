//! An outlier's cause: where one of a row's slowest calls exceeds the usual one most.

use std::collections::BTreeMap;

use super::{LEAST_FACTOR, stands_apart};
use crate::{
    profile::{BadEnd, Call, CallState, Nanos, Row},
    report::{
        findings::{
            Finding, FindingKind, bad_ends, joins, streams,
            survey::{
                LEAST_COST, LONGEST_WAIT, Survey, awaited, median, overhang, per_call, reaches,
                sum, waits,
            },
            words::{Words, each, time_of_day},
        },
        latency::unexplained_waiting,
        tail::usual_latency,
    },
    text::units::{count, counted},
};

/// So many of a row's slowest calls are looked at, however many it keeps.
const MOST_CALLS: usize = 5;
/// The least percentage of a root's call that it costs.
const LEAST_SHARE: Nanos = 5;

/// Where a slow call lost at least half of what it lost.
struct Cause<'a> {
    row: Row<'a>,
    spent: Nanos,
    how: How,
}

enum How {
    /// One call took longer than those of its row do.
    Slow,
    /// So many calls, where there are usually fewer or faster ones.
    Repeated(u64),
    /// Most calls of the parent make no such call.
    Rare,
    OwnWaiting,
    OwnCode,
}

/// The calls of one row directly beneath a call.
struct Group<'a> {
    /// The one with the largest share.
    largest: Call<'a>,
    calls: u64,
    spent: Nanos,
}

/// One finding for each cause among the row's slowest calls, less those that are `in_class`.
pub(super) fn find<'a>(
    survey: &Survey<'a>,
    row: Row<'a>,
    in_class: impl Fn(Call<'a>) -> bool,
    words: Words,
) -> Vec<Finding<'a>> {
    let usual = usual_latency(row).latency;
    let mut found = Vec::<Finding>::new();
    for (rank, call) in row.slowest().take(MOST_CALLS).enumerate() {
        let Some(cause) = explain(survey, call, usual) else {
            continue;
        };
        let is_known = |it: &Finding| it.row.is_some_and(|row| row.key() == cause.row.key());
        if found.iter().any(is_known) || in_class(call) || has_common_end(call) {
            continue;
        }
        let sentence = words.sentence(|words| {
            format!(
                "{} {} ({}{}{}) spent {} {}.",
                if rank == 0 { "The slowest" } else { "One" },
                words.name(row),
                words.duration(call.latency().as_nanos()),
                time_of_day(row, call.node().start),
                words.fields(call),
                words.duration(cause.spent),
                describe(&cause, row, words),
            )
        });
        let lost = call.latency().as_nanos().saturating_sub(usual);
        found.push(Finding {
            call: Some(call),
            hint: Some(format!("See view=slowest{}.", focus_on(row, words))),
            ..Finding::on(cause.row, FindingKind::Outlier, lost, sentence).of(row)
        });
    }
    found
}

fn explain<'a>(survey: &Survey<'a>, call: Call<'a>, usual: Nanos) -> Option<Cause<'a>> {
    let (row, latency) = (call.row(), call.latency().as_nanos());
    let (root, lost) = (survey.root(row)?, latency.saturating_sub(usual));
    // Without children there is no cause to learn, so only a rare call is news.
    let bar = match row.children().next() {
        Some(_) => usual,
        None => usual.max(row.latency().quantile(0.9).as_nanos()),
    };
    let is_outlier = latency >= bar.saturating_mul(LEAST_FACTOR)
        && lost >= LEAST_COST
        && survey.weight(row) > 0
        && reaches(lost, LEAST_SHARE, per_call(awaited(root), root));
    if !is_outlier {
        return None;
    }
    let cause = cause_beneath(survey, call, lost).or_else(|| own_cause(survey, call, lost))?;
    let is_harmless = survey.lingers(cause.row)
        || is_within_spread(&cause)
        || is_end_of_usual_queue(&cause)
        || may_be_stream(survey, call, &cause);
    (!is_harmless).then_some(cause)
}

/// Whether it is one of many calls that failed or were cancelled after about as long.
fn has_common_end(call: Call) -> bool {
    BadEnd::ALL.into_iter().any(|end| {
        let others = end.latencies(call.row().figures());
        end.count_in(call.node()) > 0
            && bad_ends::are_many(call.row(), end)
            && call.latency().as_nanos() / LEAST_FACTOR < others.quantile(0.5).as_nanos()
    })
}

/// Of many calls, one has to be the slowest.
fn is_within_spread(
    &Cause {
        row,
        spent,
        ref how,
    }: &Cause,
) -> bool {
    let usual = match *how {
        How::Slow => median(row),
        How::Repeated(calls) => median(row).saturating_mul(usual_calls(row, calls).into()),
        How::OwnWaiting => usual(unexplained_waiting(row), spent, row),
        How::OwnCode => usual(row.figures().self_time, spent, row),
        How::Rare => return false,
    };
    !stands_apart(spent, usual, row)
}

/// A very long request was slow only if it lost the time in a step that the short ones take too.
fn may_be_stream(survey: &Survey, call: Call, cause: &Cause) -> bool {
    let root = call.row();
    let step = cause
        .row
        .upwards()
        .find(|row| row.depth() == root.depth() + 1);
    let is_usual_step = |step| {
        let is_rare = matches!(cause.how, How::Rare) && cause.row.depth() == root.depth() + 1;
        streams::fits_short_calls(step, root) && !is_rare
    };
    survey.is_root(root)
        && waits(root)
        && call.latency().as_nanos() > LONGEST_WAIT
        && !step.is_some_and(is_usual_step)
}

/// Where most calls wait, the finding on that says enough, unless this one waited far longer.
fn is_end_of_usual_queue(cause: &Cause) -> bool {
    let usual = usual(unexplained_waiting(cause.row), cause.spent, cause.row);
    matches!(cause.how, How::OwnWaiting) && reaches(usual, 10, cause.spent)
}

fn cause_beneath<'a>(survey: &Survey, slow: Call<'a>, lost: Nanos) -> Option<Cause<'a>> {
    let (mut call, mut cause) = (slow, None);
    while let Some(group) = worst_group(call).filter(|group| reaches(group.excess(), 50, lost)) {
        if joins::doubts_cause(group.largest, call) {
            break;
        }
        let (row, largest) = (group.largest.row(), group.largest.critical().as_nanos());
        let is_one_call =
            group.largest.count() == 1 && reaches(largest.saturating_sub(median(row)), 50, lost);
        let (spent, how) = match group.calls {
            _ if is_one_call => (largest, How::Slow),
            calls if calls > 1 && group.usual_calls() > 0 => (group.spent, How::Repeated(calls)),
            _ => (group.spent, How::Rare),
        };
        cause = Some(Cause { row, spent, how });
        if !is_one_call || survey.lingers(row) {
            return cause;
        }
        call = group.largest;
    }
    // Of a span with children, say that they are not to blame.
    let has_children = call.row().children().next().is_some();
    let own = own_cause(survey, call, lost).filter(|_| has_children);
    cause.map(|cause| own.unwrap_or(cause))
}

fn worst_group(call: Call<'_>) -> Option<Group<'_>> {
    let mut groups = BTreeMap::new();
    for child in call.children() {
        let group = groups.entry(child.row().index()).or_insert(Group {
            largest: child,
            calls: 0,
            spent: 0,
        });
        group.calls = group.calls.saturating_add(child.count());
        group.spent += child.critical().as_nanos();
        if child.critical() > group.largest.critical() {
            group.largest = child;
        }
    }
    groups.into_values().max_by_key(Group::excess)
}

impl Group<'_> {
    fn usual_calls(&self) -> u64 {
        usual_calls(self.largest.row(), self.calls)
    }

    fn excess(&self) -> Nanos {
        let usual = median(self.largest.row()).saturating_mul(self.usual_calls().into());
        self.spent.saturating_sub(usual)
    }
}

/// How many calls of `row` its parent makes, apart from the one time that it made `these`.
fn usual_calls(row: Row, these: u64) -> u64 {
    let parents = row.parent().map_or(0, |parent| parent.calls());
    each(row.calls().saturating_sub(these), parents.saturating_sub(1))
}

fn own_cause<'a>(survey: &Survey, call: Call<'a>, lost: Nanos) -> Option<Cause<'a>> {
    let (row, running) = (call.row(), call.self_time().as_nanos());
    let in_children = sum(call.children().map(|child| child.critical().as_nanos()));
    let own = call.latency().as_nanos().saturating_sub(in_children);
    let (running, waiting) = (running.min(own), own.saturating_sub(running));
    let explains = |spent: Nanos, of_all_calls| {
        reaches(
            spent.saturating_sub(usual(of_all_calls, spent, row)),
            50,
            lost,
        )
    };
    // A connection that was left open idles in its own code if it has a thread to itself.
    let may_be_idle = survey.may_idle(row)
        || call.node().state != CallState::Closed
        || survey.is_root(row) && own > LONGEST_WAIT;
    // `(blocked)`, or a task that ran on in the span, would look like waiting here.
    let other_waits = row.figures().split.own_waiting - unexplained_waiting(row);
    let may_be_known = reaches(other_waits.saturating_add(overhang(row)), 50, waiting);
    let (spent, how) = if may_be_idle {
        return None;
    } else if explains(running, row.figures().self_time) {
        (running, How::OwnCode)
    } else if explains(waiting, unexplained_waiting(row)) && !may_be_known {
        (waiting, How::OwnWaiting)
    } else {
        return None;
    };
    Some(Cause { row, spent, how })
}

/// The mean of a figure over the calls of `row`, apart from the one that had `spent`.
fn usual(of_all_calls: Nanos, spent: Nanos, row: Row) -> Nanos {
    of_all_calls.saturating_sub(spent) / Nanos::from(row.calls().saturating_sub(1).max(1))
}

fn describe(
    &Cause {
        row,
        spent,
        ref how,
    }: &Cause,
    slow: Row,
    words: Words,
) -> String {
    let is_beneath = row.depth() > slow.depth();
    let path = words.name_beneath(slow, row);
    let p50 = words.duration(median(row));
    match *how {
        How::Slow => format!("in {path}, usually {p50}"),
        How::Repeated(calls) if calls == usual_calls(row, calls) => {
            format!("in {} calls of {path}, usually {p50} each", count(calls))
        }
        How::Repeated(calls) => format!(
            "in {} calls of {path}, usually {} of {p50}",
            count(calls),
            counted(usual_calls(row, calls), "call", "calls"),
        ),
        How::Rare => format!("in {path}, which it does not usually call"),
        How::OwnWaiting => format!(
            "waiting in {}, usually {}",
            if is_beneath {
                format!("{path} itself")
            } else {
                "no child span".to_owned()
            },
            words.duration(usual(unexplained_waiting(row), spent, row)),
        ),
        How::OwnCode => format!(
            "in {} own code, usually {}",
            if is_beneath {
                format!("{path}'s")
            } else {
                "its".to_owned()
            },
            words.duration(usual(row.figures().self_time, spent, row)),
        ),
    }
}

/// Left to itself, the view shows the outermost rows.
fn focus_on(row: Row, words: Words) -> String {
    let name = words.bare_name(row);
    let can_be_typed = name == row.name() && !name.contains([',', '"', '\'', ' ']);
    if row.parent().is_some() && can_be_typed {
        return format!(",focus={name}");
    }
    String::new()
}
