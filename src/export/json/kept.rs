//! Kept calls to the file's types and back.

use super::{
    integer::{Int, optional},
    refusal::{CallFlaw, Refusal},
    schema,
    validate::require,
    waits,
};
use crate::profile::{
    CallNode, CallState, CallTree, FieldValue, KeptCalls, Profile, RowName,
    bounds::{Excess, MAX_KEPT_CALLS},
};

pub(super) fn encode(profile: &Profile) -> schema::Kept {
    let kept = profile.kept();
    let tree = |tree: &CallTree| schema::Tree {
        inherited: encode_fields(&tree.inherited),
        calls: tree
            .calls
            .iter()
            .map(|call| encode_call(call, profile))
            .collect(),
    };
    schema::Kept {
        per_row: Int(kept.per_row),
        slowest: kept.slowest.iter().map(tree).collect(),
        open: kept.open.iter().map(tree).collect(),
    }
}

fn encode_call(call: &CallNode, profile: &Profile) -> schema::Call {
    let unusual = schema::Unusual {
        count: (call.count != 1).then_some(Int(call.count)),
        end_ns: (call.end != call.start.saturating_add(call.latency)).then_some(Int(call.end)),
        failures: Int(call.failures),
        cancellations: Int(call.cancellations),
        state: match call.state {
            CallState::Closed => schema::CallState::Closed,
            CallState::Waiting => schema::CallState::Waiting,
            CallState::Running => schema::CallState::Running,
        },
        wait: call
            .blame
            .as_ref()
            .map(|it| waits::encode_blame(it, profile)),
        fields: encode_fields(&call.fields),
    };
    schema::Call(
        Int(call.row),
        Int(call.descendants),
        Int(call.start),
        Int(call.latency),
        Int(call.self_time),
        Int(call.critical),
        call.thread.map(Int),
        unusual,
    )
}

fn encode_fields(fields: &[FieldValue]) -> Vec<(String, String)> {
    (fields.iter())
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect()
}

/// The result is of no use until it has passed [`check`].
pub(super) fn decode(kept: schema::Kept, rows: &[RowName]) -> Result<KeptCalls, Refusal> {
    let tree = |tree: schema::Tree| {
        let calls = tree.calls.into_iter().map(|call| decode_call(call, rows));
        Ok(CallTree {
            inherited: decode_fields(tree.inherited),
            calls: calls.collect::<Result<_, Refusal>>()?,
        })
    };
    Ok(KeptCalls {
        per_row: kept.per_row.0,
        slowest: kept
            .slowest
            .into_iter()
            .map(tree)
            .collect::<Result<_, Refusal>>()?,
        open: kept
            .open
            .into_iter()
            .map(tree)
            .collect::<Result<_, Refusal>>()?,
    })
}

fn decode_call(call: schema::Call, rows: &[RowName]) -> Result<CallNode, Refusal> {
    let schema::Call(row, descendants, start, latency, self_time, critical, thread, unusual) = call;
    let blame = unusual.wait.map(|it| waits::decode_blame(it, rows));
    Ok(CallNode {
        blame: blame.transpose()?.flatten(),
        start: start.0,
        end: optional(unusual.end_ns).unwrap_or(start.0.saturating_add(latency.0)),
        latency: latency.0,
        self_time: self_time.0,
        critical: critical.0,
        count: optional(unusual.count).unwrap_or(1),
        failures: unusual.failures.0,
        cancellations: unusual.cancellations.0,
        row: row.0,
        descendants: descendants.0,
        thread: optional(thread),
        state: match unusual.state {
            schema::CallState::Closed => CallState::Closed,
            schema::CallState::Waiting => CallState::Waiting,
            schema::CallState::Running => CallState::Running,
        },
        fields: decode_fields(unusual.fields),
    })
}

fn decode_fields(fields: Vec<(String, String)>) -> Vec<FieldValue> {
    (fields.into_iter())
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

/// What views, transforms and exports take for granted, in a profile with so many `rows`.
pub(super) fn check(kept: &KeptCalls, rows: usize) -> Result<(), Refusal> {
    // First, since the parser cuts a tree short at the bound.
    if kept.trees().map(|tree| tree.calls.len()).sum::<usize>() > MAX_KEPT_CALLS {
        return Err(Excess::KeptCalls.into());
    }
    for (list, trees) in [("slowest", &kept.slowest), ("open", &kept.open)] {
        for (tree, CallTree { calls, .. }) in trees.iter().enumerate() {
            check_tree(calls, rows).map_err(|(call, flaw)| Refusal::KeptCall {
                list,
                tree,
                call,
                flaw,
            })?;
        }
    }
    Ok(())
}

fn check_tree(calls: &[CallNode], rows: usize) -> Result<(), (usize, CallFlaw)> {
    require(!calls.is_empty(), (0, CallFlaw::Missing))?;
    // For each call on the path, the index of its last descendant.
    let mut path: Vec<usize> = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        while path.pop_if(|last| *last < index).is_some() {}
        let room = path.last().unwrap_or(&(calls.len() - 1)) - index;
        let rules = [
            (index == 0 || !path.is_empty(), CallFlaw::SecondRoot),
            (call.descendants <= room, CallFlaw::TooManyDescendants),
            (call.row < rows, CallFlaw::NoSuchRow(call.row)),
            (call.start <= call.end, CallFlaw::EndBeforeStart),
            (call.failures <= call.count, CallFlaw::FailuresOverCount),
            (
                call.cancellations <= call.count.saturating_sub(call.failures),
                CallFlaw::CancellationsOverCount,
            ),
        ];
        for (holds, flaw) in rules {
            require(holds, (index, flaw))?;
        }
        path.push(index + call.descendants);
    }
    Ok(())
}
