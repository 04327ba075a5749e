//! Threads that all run short children of one parent would queue for its lock. So once 1,024 of its
//! children have had to wait for their shares, each thread gathers its own, and hands them over in blocks.
//!
//! The parent is not told when such a child begins. It counts one more open child instead, so that it
//! settles no share before its end.

use std::sync::atomic::Ordering::Relaxed;

use super::{Ended, Slowest, critical_path};
use crate::record::{
    row::RowId,
    span::{Call, Child, SpanId},
    thread::{ShortChildren, Tables, Thread, Threads},
};

/// Beside a longer call, the wait for the lock hardly matters.
const LONGEST_NANOS: u64 = 50_000;
/// A block moves its calls to its end, so it covers only this much time.
const BLOCK_NANOS: u64 = 1_000_000;
const CALLS_PER_BLOCK: usize = 512;
/// For the start of the entry in which a block ended. It ended in none, so it has beaten no sibling.
const NO_ENTRY: u64 = u64::MAX;

fn is_short(child: &Call) -> bool {
    child.latency() < LONGEST_NANOS && !child.has_attached_entry && !child.has_loose_parent
}

/// For a child that `parent` has just been given. Returns whether later ones are to be gathered.
#[inline]
pub(crate) fn admit(child: &Call, parent: &mut Call) -> bool {
    let Some(details) = parent.details.as_mut() else {
        return false;
    };
    if !details.children.are_many() || !is_short(child) {
        return false;
    }
    if !std::mem::replace(&mut parent.has_gathered_children, true) {
        details.children.add_open(true);
    }
    true
}

/// From now on this thread gathers the short children of `parent`, which has that row.
#[cold]
pub(crate) fn gather(
    thread: &mut Thread,
    parent: SpanId,
    row: Option<RowId>,
    tables: &Tables,
    slowest: &Slowest,
) {
    if thread.short_children.row_of(Some(parent)).is_none() {
        hand_over(thread, tables, slowest);
        tables.has_gathered.store(true, Relaxed);
        thread.short_children.parent = row.map(|row| (parent, row));
    }
}

/// Returns false for a call that must go to its parent by itself.
#[inline(never)]
pub(crate) fn add(
    thread: &mut Thread,
    mut ended: Ended,
    row: RowId,
    tables: &Tables,
    slowest: &Slowest,
) -> bool {
    let is_of_parent = thread.short_children.row_of(ended.call.parent).is_some();
    if !is_of_parent || ended.is_kept || !is_short(ended.call) {
        return false;
    }
    let (start, end) = (ended.call.first_entry, ended.call.last_exit);
    let ShortChildren { calls, .. } = &thread.short_children;
    let is_over = |first: &Child| end.abs_diff(first.start) > BLOCK_NANOS;
    if calls.len() == CALLS_PER_BLOCK || calls.first().is_some_and(is_over) {
        hand_over(thread, tables, slowest);
    }
    let gathered = &mut thread.short_children;
    gathered.calls.push(Child::finished(row, start..end));
    if slowest.needs_trees {
        let details = thread.spare_details.of(&mut gathered.details);
        critical_path::list(&mut ended, &mut details.descendants, |it| it.summary(row));
    }
    true
}

/// For a parent that closes. No lock may be held.
#[cold]
pub(crate) fn collect(parent: SpanId, threads: &Threads, tables: &Tables, slowest: &Slowest) {
    for (_, thread) in threads.all() {
        let thread = &mut *thread.lock();
        if thread.short_children.row_of(Some(parent)).is_some() {
            hand_over(thread, tables, slowest);
            thread.short_children = ShortChildren::default();
        }
    }
}

/// For a snapshot. Most programs never gather, and their threads are not held up.
pub(crate) fn hand_over_all(threads: &Threads, tables: &Tables, slowest: &Slowest) {
    if tables.has_gathered.load(Relaxed) {
        threads.visit_all(|mut thread, _| hand_over(&mut thread, tables, slowest));
    }
}

/// Gives the parent what the thread has gathered.
fn hand_over(thread: &mut Thread, tables: &Tables, slowest: &Slowest) {
    let (gathered, spare) = (&mut thread.short_children, &mut thread.spare_details);
    let last_end = gathered.calls.iter().map(|child| child.end).max();
    let (Some((id, _)), Some(last_end)) = (gathered.parent, last_end) else {
        return;
    };
    Child::unite_all(&mut gathered.calls);
    if let Some(mut parent) = tables.spans.call(id, &mut thread.owner) {
        let is_latest = parent.late_child().is_none_or(|it| it.closed_at < last_end);
        if is_latest && last_end > parent.last_exit && !parent.is_entered() {
            parent.note_late_close(last_end, false, spare);
        }
        let awaited = parent.awaited();
        let details = spare.of(&mut parent.details);
        if let Some(gathered) = &mut gathered.details {
            details.descendants.merge_with(&mut gathered.descendants);
        }
        for &block in &gathered.calls {
            critical_path::add_child(details, block, awaited.clone(), NO_ENTRY, slowest);
        }
    }
    gathered.calls.clear();
    spare.recycle(&mut gathered.details);
}
