//! The sentence for a group of slow calls.

use super::{
    cause::How,
    group::{Group, Pattern},
};
use crate::{
    report::findings::{
        Finding, FindingKind,
        words::{Words, percent, time_of_day},
    },
    text::units::{count, counted},
};

pub(super) fn finding<'a>(group: &Group<'a>, words: Words) -> Finding<'a> {
    let request = group.sums.request;
    let kind = match group.pattern {
        Pattern::First | Pattern::Early => FindingKind::StartUp,
        Pattern::Class => FindingKind::SlowClass,
        Pattern::Few => FindingKind::Outlier,
    };
    let sentence = words.sentence(|words| sentence(group, words));
    Finding {
        call: request.slowest().find(|&call| group.may_hold(call)),
        hint: Some("See view=tail.".to_owned()),
        ..Finding::on(group.cause.row, kind, group.lost, sentence).of(request)
    }
}

fn sentence(group: &Group, words: Words) -> String {
    let (request, calls) = (group.sums.request, group.sums.calls);
    let (name, number) = (words.name(request), count(calls));
    let (mean, usual) = (
        words.duration(group.sums.mean()),
        words.duration(group.usual),
    );
    let there = format!(
        "{} {}",
        words.duration(group.cause.spent),
        place(group, words)
    );
    match (group.pattern, calls) {
        (Pattern::Class, _) => format!(
            "{} of {name} are slow ({mean}, usually {usual}): they spend {there}.",
            percent(calls.into(), group.among.into()),
        ),
        (Pattern::First, 1) => format!("The first call of {name} took {there}."),
        (Pattern::First, _) => format!("The first {number} calls of {name} took {there}."),
        (Pattern::Early, 1) => format!("One of the first calls of {name} took {there}."),
        (Pattern::Early, _) => format!("{number} of the first calls of {name} took {there}."),
        (Pattern::Few, 1) => {
            let at = time_of_day(request, group.cohorts[0].last_start);
            format!("One {name} ({mean}{at}) spent {there}.")
        }
        (Pattern::Few, _) => {
            format!(
                "{number} calls of {name} were slow ({mean}, usually {usual}): they spent {there}."
            )
        }
    }
}

fn place(Group { cause, sums, .. }: &Group, words: Words) -> String {
    let is_request = cause.row.index() == sums.request.index();
    let name = if cause.has_other_paths {
        words.name(cause.row)
    } else {
        words.name_beneath(sums.request, cause.row)
    };
    let usually = |time| format!("usually {}", words.duration(time));
    match cause.how {
        How::Slower(usual) => format!("in {name}, {}", usually(usual)),
        How::OwnWaiting(usual) if is_request => {
            format!("waiting in no child span, {}", usually(usual))
        }
        How::OwnWaiting(usual) => format!("waiting in {name} itself, {}", usually(usual)),
        How::OwnCode(usual) if is_request => format!("in its own code, {}", usually(usual)),
        How::OwnCode(usual) => format!("in {name}'s own code, {}", usually(usual)),
        How::Repeated { calls, usual_calls } => {
            format!(
                "in {} calls of {name}, usually {}",
                count(calls),
                counted(usual_calls, "call", "calls")
            )
        }
        How::Rare {
            is_skipped_by_all: true,
        } => format!("in {name}, which the others skip"),
        How::Rare {
            is_skipped_by_all: false,
        } => format!("in {name}, which most others skip"),
    }
}
