//! One of a row's slowest calls, as it is stored and as a profile has it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    profile::{CallNode, CallTree, RowName},
    record::{
        row::{RowId, RowInfo},
        span::{Calls, Captured, Details, SharedFields, SpanId},
    },
};

#[derive(Clone)]
pub(crate) struct KeptCall {
    pub(super) id: SpanId,
    pub(super) call: Calls,
    /// What it counts against the budget: about what it takes here or in a profile, whichever is more.
    pub(super) bytes: usize,
    /// Most calls have none, and a snapshot's copy shares them.
    contents: Option<Arc<Contents>>,
}

#[derive(Clone, Default)]
struct Contents {
    descendants: Vec<Calls>,
    are_merged: bool,
    /// The call's own come last.
    captured: Captured,
    inherited: Vec<SharedFields>,
}

impl Contents {
    /// Returns how many captured values are the call's own.
    fn replace_with(&mut self, details: Option<&Details>, inherited: Vec<SharedFields>) -> u8 {
        self.descendants.clear();
        self.captured.clear();
        self.inherited = inherited;
        let Some(Details {
            descendants,
            fields,
            ..
        }) = details
        else {
            return 0;
        };
        self.descendants.reserve_exact(descendants.len());
        self.descendants.extend(descendants.iter());
        self.are_merged = descendants.is_merged();
        self.captured.add(&descendants.captured);
        self.captured.add_fields(fields)
    }

    fn bytes(&self) -> usize {
        let inherited = self
            .inherited
            .iter()
            .map(SharedFields::bytes)
            .sum::<usize>();
        let in_profile = self.descendants.len() * size_of::<CallNode>();
        let here = size_of::<Self>() + self.descendants.capacity() * size_of::<Calls>();
        in_profile.max(here) + self.captured.bytes() + inherited
    }
}

impl KeptCall {
    /// It uses the memory of the call that it displaces.
    pub(crate) fn new(
        id: SpanId,
        mut call: Calls,
        details: Option<&Details>,
        inherited: Vec<SharedFields>,
        displaced: Option<Self>,
    ) -> Self {
        call = call.with_blame(details.and_then(Details::blame));
        let mut bytes = size_of::<CallTree>() + size_of::<CallNode>();
        let contents = (details.is_some() || !inherited.is_empty()).then(|| {
            let mut shared = displaced.and_then(|kept| kept.contents).unwrap_or_default();
            let contents = Arc::make_mut(&mut shared);
            call.fields = contents.replace_with(details, inherited);
            bytes += contents.bytes();
            shared
        });
        Self {
            id,
            call,
            bytes,
            contents,
        }
    }

    /// In a profile that began at `epoch`.
    pub(crate) fn to_tree(&self, rows: &[RowInfo], names: &[RowName], epoch: u64) -> CallTree {
        let Some(Contents {
            descendants,
            are_merged,
            captured,
            inherited,
        }) = self.contents.as_deref()
        else {
            let (calls, inherited) = (vec![self.call.to_node(epoch)], Vec::new());
            return CallTree { calls, inherited };
        };
        let mut values = captured.values();
        let all = descendants.iter().chain([&self.call]);
        let nodes = all.map(|calls| CallNode {
            fields: values.by_ref().take(calls.fields.into()).collect(),
            blame: calls.blame().map(|it| Arc::new(it.named(names))),
            ..calls.to_node(epoch)
        });
        let parents = if *are_merged {
            parents_by_row(descendants, rows)
        } else {
            parents_in_list(descendants)
        };
        CallTree {
            calls: lay_out(nodes.collect(), &parents),
            inherited: inherited.iter().flat_map(SharedFields::values).collect(),
        }
    }
}

/// The index of each call's parent. The kept call comes after all.
fn parents_in_list(listed: &[Calls]) -> Vec<usize> {
    let mut parents = vec![listed.len(); listed.len()];
    for (index, call) in listed.iter().enumerate() {
        let (first, mut after) = (index.saturating_sub(call.descendants.into()), index);
        while after > first {
            parents[after - 1] = index;
            after = after.saturating_sub(1 + usize::from(listed[after - 1].descendants));
        }
    }
    parents
}

/// As [`parents_in_list`]. The rows under `(overflow)` have lost their paths.
fn parents_by_row(merged: &[Calls], rows: &[RowInfo]) -> Vec<usize> {
    let indices: FxHashMap<RowId, usize> = merged.iter().map(|calls| calls.row).zip(0..).collect();
    let parent = |calls: &Calls| indices.get(&rows[calls.row.index()].parent?).copied();
    let parents = merged.iter().map(parent);
    parents.map(|at| at.unwrap_or(merged.len())).collect()
}

/// Puts `nodes`, of which the last is the root, depth first.
pub(crate) fn lay_out(mut nodes: Vec<CallNode>, parents: &[usize]) -> Vec<CallNode> {
    let mut children = vec![Vec::new(); nodes.len()];
    for (child, &parent) in parents.iter().enumerate() {
        children[parent].push(child);
    }
    let mut downwards = vec![parents.len()];
    for next in 0..nodes.len() {
        downwards.extend(&children[downwards[next]]);
    }
    for &child in downwards[1..].iter().rev() {
        let (start, end) = (nodes[child].start, nodes[child].end);
        let size = nodes[child].descendants + 1;
        let parent = &mut nodes[parents[child]];
        parent.descendants += size;
        if parent.count == 0 {
            (parent.start, parent.end) = (parent.start.min(start), parent.end.max(end));
        }
    }

    let (mut laid_out, mut pending) = (Vec::with_capacity(nodes.len()), vec![parents.len()]);
    while let Some(index) = pending.pop() {
        children[index].sort_by_key(|&child| (nodes[child].start, nodes[child].row));
        pending.extend(children[index].iter().rev());
        let mut node = std::mem::take(&mut nodes[index]);
        node.start = node.start.min(node.end);
        laid_out.push(node);
    }
    laid_out
}
