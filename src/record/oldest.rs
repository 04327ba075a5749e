//! The oldest open calls, with the open calls beneath them: where a program hangs.

use std::{
    collections::{BTreeMap, BinaryHeap, VecDeque},
    mem::replace,
};

use rustc_hash::FxHashMap;

use super::{
    observe::kept_call::lay_out,
    open_calls::{OpenCall, inherited_fields},
    row::RowId,
    span::{Calls, SharedFields},
};
use crate::profile::{
    CallNode, CallState, CallTree,
    limit::{CALLS_PER_TREE, OLDEST_OPEN_CALLS},
};

/// Their latencies run up to `now`, in a profile that began at `epoch`.
pub(super) fn trees(calls: &mut [OpenCall], now: u64, epoch: u64) -> Vec<CallTree> {
    let is_open = |open: &OpenCall| open.call.has_begun() && open.state != CallState::Closed;
    let mut children = FxHashMap::<Option<usize>, Vec<usize>>::default();
    for (index, open) in calls.iter().enumerate() {
        if is_open(open) {
            let parent = open.parent.filter(|&at| is_open(&calls[at]));
            children.entry(parent).or_default().push(index);
        }
    }
    let (roots, _) = choose(children.remove(&None).unwrap_or_default(), calls);
    let tree = |root: usize| CallTree {
        calls: nodes(root, calls, &mut children, now, epoch),
        inherited: inherited_fields(calls, calls[root].parent)
            .iter()
            .flat_map(SharedFields::values)
            .collect(),
    };
    roots.into_iter().map(tree).collect()
}

/// The few of `siblings` to show, oldest first, and the rest. Rows take turns, or a pool of idle
/// workers would hide the one request that hangs.
fn choose(siblings: Vec<usize>, calls: &[OpenCall]) -> (Vec<usize>, Vec<usize>) {
    let (mut by_row, mut rest) = (FxHashMap::<RowId, BinaryHeap<_>>::default(), Vec::new());
    for index in siblings {
        let age = (calls[index].call.first_entry, calls[index].row, index);
        let oldest = by_row.entry(calls[index].row).or_default();
        let is_full = oldest.len() == OLDEST_OPEN_CALLS;
        if is_full && let Some(mut youngest) = oldest.peek_mut() {
            let (.., spare) = if age < *youngest {
                replace(&mut *youngest, age)
            } else {
                age
            };
            rest.push(spare);
            continue;
        }
        oldest.push(age);
    }
    let with_turns = |oldest: BinaryHeap<_>| (0..).zip(oldest.into_sorted_vec());
    let mut shown: Vec<_> = by_row.into_values().flat_map(with_turns).collect();
    shown.sort_unstable();
    let index = |(_turn, (.., index)): (u32, (u64, RowId, usize))| index;
    rest.extend(shown.drain(shown.len().min(OLDEST_OPEN_CALLS)..).map(index));
    shown.sort_unstable_by_key(|&(_, age)| age);
    (shown.into_iter().map(index).collect(), rest)
}

fn nodes(
    root: usize,
    calls: &[OpenCall],
    children: &mut FxHashMap<Option<usize>, Vec<usize>>,
    now: u64,
    epoch: u64,
) -> Vec<CallNode> {
    let until_now = |index: usize| {
        let open = &calls[index];
        let call = open.call.summary(open.row, open.state);
        let end = now.max(call.end);
        let latency = end - call.start;
        Calls {
            end,
            latency,
            ..call
        }
    };
    let node = |index: usize| {
        let details = calls[index].call.details.as_ref();
        CallNode {
            fields: details.map_or_else(Vec::new, |details| details.fields.copy_captured()),
            ..until_now(index).to_node(epoch)
        }
    };

    // Each with the position of its parent, which is `None` for the root.
    let mut below: Vec<(CallNode, Option<usize>)> = Vec::new();
    let mut pending = VecDeque::from([(root, None)]);
    while let Some((index, position)) = pending.pop_front() {
        let (shown, rest) = choose(children.remove(&Some(index)).unwrap_or_default(), calls);
        for child in shown {
            pending.push_back((child, Some(below.len())));
            below.push((node(child), position));
        }
        let mut by_row = BTreeMap::<RowId, Calls>::new();
        for call in rest.into_iter().map(until_now) {
            let sums = by_row.entry(call.row);
            sums.and_modify(|sums| sums.add(&call)).or_insert(call);
        }
        for sums in by_row.into_values() {
            below.push((sums.to_node(epoch), position));
        }
        if below.len() >= CALLS_PER_TREE {
            below.truncate(CALLS_PER_TREE - 1);
            break;
        }
    }
    let parents = below.iter().map(|(_, at)| at.unwrap_or(below.len()));
    let parents: Vec<_> = parents.collect();
    let below = below.into_iter().map(|(node, _)| node);
    lay_out(below.chain([node(root)]).collect(), &parents)
}
