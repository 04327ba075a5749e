//! Shares that a child has only because it happened to end last.
//!
//! ```text
//! request  |===============================|
//! banner   |===================|               takes the share, yet nothing waited for it
//! token    |==|
//! pay                             |========|   follows `token` and a wait without a span
//! ```
//!
//! The same spans come from a join of `banner` and `token`, followed by a wait. So a child is in
//! doubt if it outlasted a sibling, and its parent went on waiting after its end.

use std::collections::BTreeMap;

use super::survey::{LEAST_WAIT, awaited, critical, enclosing, per_call, sum};
use crate::{
    profile::{Call, CallNode, Nanos, Row},
    report::latency::{takes_share, unexplained_waiting},
};

/// No recorded tree has more siblings, so only a file that was made by hand is cut short here.
const MOST_SIBLINGS: usize = 256;

/// The shares of a row's calls, in some kept calls of its parent.
#[derive(Clone, Copy, Default)]
struct Shares {
    doubted: Nanos,
    sure: Nanos,
}

/// The children of `parent` whose shares are usually in doubt.
pub(super) fn rows_in_doubt(parent: Row<'_>) -> Vec<Row<'_>> {
    let usual_wait = per_call(unexplained_waiting(parent), parent);
    // A call in which the parent did not wait cannot show where the others did.
    let examples = parent
        .slowest()
        .filter(|&call| own_waiting(call) >= usual_wait / 2);
    let mut by_row = BTreeMap::<usize, Shares>::new();
    for example in examples {
        let siblings = Siblings::beneath(example);
        for call in example.children() {
            let shares = by_row.entry(call.row().index()).or_default();
            if siblings.doubt(call) {
                shares.doubted += call.critical().as_nanos();
            } else {
                shares.sure += call.critical().as_nanos();
            }
        }
    }
    let off_path = |row: Row| awaited(row).saturating_sub(critical(row));
    let all_off_path = sum(parent.children().map(off_path));
    let is_in_doubt = |&row: &Row| match by_row.get(&row.index()) {
        Some(shares) if shares.doubted + shares.sure > 0 => shares.doubted > shares.sure,
        // Sums do not say when the parent waited, nor beside which child a sibling ran.
        _ => usual_wait >= LEAST_WAIT && all_off_path > off_path(row),
    };
    parent.children().filter(is_in_doubt).collect()
}

/// Whether `call` may only seem to have made its `parent` slow.
pub(super) fn doubts_cause(call: Call, parent: Call) -> bool {
    // If the parent went on as soon as usual after a call that was far slower, it waited for that.
    let (row, waited) = (parent.row(), own_waiting(parent));
    let others = Nanos::from(row.calls().saturating_sub(1).max(1));
    let usual = unexplained_waiting(row).saturating_sub(waited) / others;
    let waited_as_usual = waited >= LEAST_WAIT && waited.abs_diff(usual) <= usual / 2;
    !waited_as_usual && Siblings::beneath(parent).doubt(call)
}

/// The calls directly beneath a kept call. Both lists are in the order of their ends.
struct Siblings<'a> {
    parent: &'a CallNode,
    on_path: Vec<&'a CallNode>,
    /// Without the losers of a race, which start no chain.
    off_path: Vec<&'a CallNode>,
}

impl<'a> Siblings<'a> {
    fn beneath(parent: Call<'a>) -> Self {
        let spans = parent.children().filter(|child| takes_share(child.row()));
        let mut all: Vec<_> = spans.map(|child| child.node()).collect();
        all.sort_by_key(|call| call.end);
        let (on_path, mut off_path): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|call| call.critical > 0);
        off_path.retain(|call| call.cancellations == 0);
        Self {
            parent: parent.node(),
            on_path,
            off_path,
        }
    }

    /// Whether the share of `call`, which is one of them, is in doubt.
    fn doubt(&self, call: Call) -> bool {
        let node = call.node();
        let outlasted_one = ending_after(node.start, &self.off_path)
            .iter()
            .take(MOST_SIBLINGS)
            .any(|other| other.end < node.end && other.row != node.row);
        let next = ending_after(node.end, &self.on_path).first();
        let next_start = next.map_or(self.parent.end, |next| next.start);
        let gap = next_start.saturating_sub(node.end);
        let went_on_waiting = Nanos::from(gap.saturating_sub(self.parent.self_time)) >= LEAST_WAIT;
        // A task may end just after it has answered, but a future ends before its result is used.
        let was_overtaken = next
            .is_some_and(|next| next.count == 1 && (node.start..node.end).contains(&next.start))
            && enclosing(call.row()).is_some();
        outlasted_one && (went_on_waiting || was_overtaken)
    }
}

fn ending_after<'a, 'b>(time: u64, calls: &'b [&'a CallNode]) -> &'b [&'a CallNode] {
    &calls[calls.partition_point(|call| call.end <= time)..]
}

fn own_waiting(call: Call) -> Nanos {
    let in_children = sum(call.children().map(|child| child.critical().as_nanos()));
    let own = call.latency().as_nanos().saturating_sub(in_children);
    own.saturating_sub(call.self_time().as_nanos())
}
