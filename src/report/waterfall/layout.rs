//! Turns a tree of calls into steps, with repeated siblings taken together.

use std::{collections::BTreeMap, ops::Range};

use super::step::{Step, Subject};
use crate::{
    profile::{BadEnd, Call, CallNode, CallState, Cause, Nanos},
    report::{causes::NamedCause, column::P50, latency},
};

/// Fewer calls of a row than this each have their own step.
const LEAST_IN_A_GROUP: u64 = 3;

/// A call, with the part of it that lies on the waterfall's critical path.
#[derive(Clone)]
struct Member<'a> {
    call: Call<'a>,
    on_path: Range<u64>,
}

impl<'a> Member<'a> {
    fn node(&self) -> &'a CallNode {
        self.call.node()
    }

    fn children(&self) -> impl Iterator<Item = Self> {
        self.call.children().map(|call| {
            let share = match latency::is_set_aside(call.row()) {
                true => call.node().start..call.node().end,
                false => share(call.node(), self.node()),
            };
            let on_path = self.on_path_within(&share);
            Self { call, on_path }
        })
    }

    fn on_path_within(&self, stretch: &Range<u64>) -> Range<u64> {
        stretch.start.max(self.on_path.start)..stretch.end.min(self.on_path.end)
    }

    /// A share leaves out a task that ran on in the span afterwards, which the latency includes.
    fn awaited(&self) -> u64 {
        match self.node().critical {
            0 => self.node().latency,
            critical => critical,
        }
    }
}

/// When `parent` waited for `child`.
fn share(child: &CallNode, parent: &CallNode) -> Range<u64> {
    let start = child.start.max(parent.start);
    // Where the shares of merged calls lay is not kept, so it is all of them or none.
    let most = child.latency.min(length(&(child.start..child.end))) / 2;
    match child.count {
        2.. if child.critical > most => start..child.end,
        2.. => start..start,
        _ => start..start.saturating_add(child.critical),
    }
}

/// All steps of `call`, depth first.
pub(super) fn steps(call: Call<'_>) -> Vec<Step<'_>> {
    let root = call.node();
    let on_path = root.start..root.end;
    let mut pending = vec![(vec![Member { call, on_path }], 0)];
    let mut steps = Vec::new();
    while let Some((members, depth)) = pending.pop() {
        steps.push(calls(&members, depth, root.start));
        let waiting = waiting(&members, depth + 1, root.start);
        let waiting = waiting.filter(|step| step.latency >= Nanos::from(root.latency / 100));
        let has_line = waiting.is_some();
        steps.extend(waiting);
        let is_leaf = members.iter().all(|it| it.node().descendants == 0);
        if let Some(last) = steps.last_mut().filter(|_| has_line || is_leaf) {
            last.cause = cause(&members);
        }
        let groups = group(members.iter().flat_map(Member::children));
        pending.extend(groups.into_iter().rev().map(|group| (group, depth + 1)));
    }
    steps
}

fn cause<'a>(members: &[Member<'a>]) -> Option<NamedCause<'a>> {
    /// A shorter wait for a turn says nothing.
    const LEAST_WAIT: u64 = 1_000_000;
    let longest = members.iter().max_by_key(|it| it.node().latency)?;
    let waited = longest
        .node()
        .latency
        .saturating_sub(longest.node().self_time);
    let blame = longest.call.blame().filter(|_| waited >= LEAST_WAIT)?;
    (blame.cause != Cause::External).then(|| NamedCause::of(blame))
}

/// By start. Calls that ended badly, are open, or took far longer than their like stand apart.
fn group<'a>(siblings: impl Iterator<Item = Member<'a>>) -> Vec<Vec<Member<'a>>> {
    let mut alike: BTreeMap<_, Vec<Member>> = BTreeMap::new();
    for member in siblings {
        let node = member.node();
        let kind = (
            node.row,
            node.state != CallState::Closed,
            BadEnd::ALL.map(|end| end.count_in(node) >= node.count),
        );
        alike.entry(kind).or_default().push(member);
    }
    let mut groups = Vec::new();
    for mut members in alike.into_values() {
        let each = |member: &Member| member.node().latency / member.node().count.max(1);
        members.sort_by_key(each);
        let median = each(&members[(members.len() - 1) / 2]);
        let all = sum(&members, |member| member.node().latency);
        let is_usual =
            |member: &Member| each(member) / 4 <= median || Nanos::from(each(member)) < all / 10;
        let mut alone = members.split_off(members.partition_point(is_usual));
        if sum(&members, |member| member.node().count) < LEAST_IN_A_GROUP.into() {
            alone.append(&mut members);
        } else {
            groups.push(members);
        }
        groups.extend(alone.into_iter().map(|member| vec![member]));
    }
    groups.sort_by_cached_key(|group| group.iter().map(|member| member.node().start).min());
    groups
}

fn sum<'a>(members: &[Member<'a>], figure: impl Fn(&Member<'a>) -> u64) -> Nanos {
    members
        .iter()
        .map(|member| Nanos::from(figure(member)))
        .sum()
}

fn count<'a>(members: &[Member<'a>], figure: impl Fn(&Member<'a>) -> u64) -> u64 {
    sum(members, figure).try_into().unwrap_or(u64::MAX)
}

fn length(stretch: &Range<u64>) -> u64 {
    stretch.end.saturating_sub(stretch.start)
}

fn since(origin: u64, stretch: &Range<u64>) -> Range<u64> {
    stretch.start.saturating_sub(origin)..stretch.end.saturating_sub(origin)
}

fn calls<'a>(members: &[Member<'a>], depth: usize, origin: u64) -> Step<'a> {
    let (row, first) = (members[0].call.row(), members[0].node());
    let entered = members
        .iter()
        .map(Member::node)
        .filter(|node| node.count > 0);
    let on_path = members.iter().map(|member| &member.on_path);
    Step {
        count: count(members, |member| member.node().count),
        bad_ends: BadEnd::ALL.map(|end| count(members, |member| end.count_in(member.node()))),
        is_open: first.state != CallState::Closed,
        latency: sum(members, |member| member.node().latency),
        self_time: sum(members, |member| member.node().self_time),
        critical: sum(members, |member| member.node().critical),
        usual: (row.latency().count() > 1).then(|| P50.amount(row.figures())),
        thread: (first.thread)
            .filter(|_| members.iter().all(|it| it.node().thread == first.thread)),
        fields: match members {
            [_] if depth > 0 => &first.fields,
            _ => &[],
        },
        stretches: entered
            .map(|node| since(origin, &(node.start..node.end)))
            .collect(),
        critical_stretches: (on_path
            .filter(|it| !it.is_empty())
            .map(|it| since(origin, it)))
        .collect(),
        ..Step::new(Subject::Calls(row), depth)
    }
}

/// The own waiting of `members`, by the rule of the table's line `(waiting)`.
fn waiting<'a>(members: &[Member<'a>], depth: usize, origin: u64) -> Option<Step<'a>> {
    let row = members[0].call.row();
    let own_waiting = |member: &Member| {
        let explained =
            member
                .call
                .children()
                .map(|child| match latency::is_set_aside(child.row()) {
                    true => child.node().latency,
                    false => child.node().critical,
                });
        (explained.chain([member.node().self_time])).fold(member.awaited(), u64::saturating_sub)
    };
    let waited = sum(members, own_waiting);
    let is_parent = row.children().any(latency::takes_share);
    if !is_parent || !latency::is_notable_wait(waited, sum(members, Member::awaited)) {
        return None;
    }
    let mut step = Step {
        count: count(members, |member| member.node().count),
        latency: waited,
        critical: waited,
        usual: (row.calls() > 1)
            .then(|| row.figures().split.own_waiting / Nanos::from(row.calls())),
        ..Step::new(Subject::Waiting, depth)
    };
    for member in members.iter().filter(|member| own_waiting(member) > 0) {
        // Self lies in the same gaps, so slivers would mostly show that.
        let is_wide = |gap: &Range<u64>| length(gap) > member.awaited() / 100;
        let mut gaps: Vec<Range<u64>> = gaps(member).filter(is_wide).collect();
        let found = gaps.iter().map(length).fold(0, u64::saturating_add);
        if member.node().count > 1 || found < own_waiting(member) / 2 {
            // The waiting is spread between many children.
            gaps.clear();
            gaps.push(member.node().start..member.node().end);
        }
        for gap in gaps {
            step.stretches.push(since(origin, &gap));
            let on_path = member.on_path_within(&gap);
            (step.critical_stretches)
                .extend((!on_path.is_empty()).then(|| since(origin, &on_path)));
        }
    }
    Some(step)
}

/// The stretches of a call between its children's shares. Some may be empty.
fn gaps(member: &Member) -> impl Iterator<Item = Range<u64>> {
    let node = member.node();
    let end = node.start.saturating_add(member.awaited());
    let shares = (member
        .call
        .children()
        .map(|child| share(child.node(), node)))
    .filter(|share| !share.is_empty());
    shares
        .chain(std::iter::once(end..end))
        .scan(node.start, |from, share| {
            let gap = *from..share.start;
            *from = share.end.max(*from);
            Some(gap)
        })
}
