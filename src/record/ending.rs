//! All that follows from the close of a call, whose end `call_end` has decided.

use super::{
    observe::{Ended, Notice, bands, critical_path, short_children, slow},
    pool::Evidence,
    recorder::Recorder,
    row::RowId,
    span::{Call, SharedFields, SpanId, SpareDetails},
    thread::{Endings, RowWaits, Stack, Tables, Thread},
};
use crate::{
    profile::Nanos,
    sync::{Access, Owner},
};

/// What a close leaves to do once the thread is outside the recorder.
#[derive(Default)]
pub(super) struct Afterwards {
    /// A parent to which the span had the last reference.
    pub(super) parent: Option<SpanId>,
    #[allow(clippy::box_collection, reason = "every close makes and tests one")]
    pub(super) notices: Option<Box<Vec<Notice>>>,
}

#[inline(always)]
pub(super) fn end_call(
    recorder: &Recorder,
    thread: &mut Thread,
    mut ended: Ended,
    afterwards: &mut Afterwards,
) {
    match ended.counted_row() {
        Some(row) => end_entered(recorder, thread, &mut ended, row, afterwards),
        None => end_unentered(recorder, thread, ended.reborrow(), afterwards),
    }
    if ended.call.details.is_some() {
        thread.spare_details.recycle(&mut ended.call.details);
    }
}

#[inline(always)]
fn end_entered(
    recorder: &Recorder,
    thread: &mut Thread,
    ended: &mut Ended,
    row: RowId,
    afterwards: &mut Afterwards,
) {
    // Its row.
    let (tables, slowest) = (&recorder.tables, &recorder.slowest);
    let shares = critical_path::settle_children(ended.call, &mut thread.nodes, slowest);
    let (call, mut node) = (&mut *ended.call, thread.nodes.of(row));
    if tables.explains {
        critical_path::add_own(call, shares, &mut node.counters.split);
    }
    let latency = call.latency();
    node.counters.waiting += Nanos::from(call.waited);
    node.samples.add_latency(latency, row, &tables.histograms);
    if latency >= node.observed_from || call.is_unusual {
        ended.is_kept = observe(recorder, thread, ended.reborrow(), row, afterwards);
        node = thread.nodes.of(row);
    }

    // Its parent.
    if ended.call.may_be_gathered {
        return end_gathered(recorder, thread, ended.reborrow(), row, afterwards);
    }
    let Some((id, mut parent)) = leave_parent(
        tables,
        &thread.stack,
        &mut thread.owner,
        &mut thread.spare_details,
        ended.call,
        afterwards,
    ) else {
        return;
    };
    let (is_paused, spare) = (recorder.clock.is_paused(), &mut thread.spare_details);
    spare.of(&mut parent.details);
    // A query that is under way can overlap any sibling, and is not known yet.
    let must_wait = is_paused || tables.awaiting.has_reported_children_in(parent.row);
    let has_settled = match critical_path::take_whole(ended, row, &mut parent, must_wait, slowest) {
        Some(share) => {
            node.counters.split.critical += Nanos::from(share);
            ended.call.was_read
        }
        None => {
            let (child, nodes) = (ended.reborrow(), &mut thread.nodes);
            let has_settled =
                critical_path::add_unsettled(child, &mut parent, must_wait, nodes, slowest);
            if !has_settled
                && !tables.nests_by_stack
                && short_children::admit(ended.call, &mut parent)
            {
                let row = parent.row;
                drop(parent);
                return short_children::gather(thread, id, row, tables, slowest);
            }
            has_settled
        }
    };
    if has_settled && parent.was_read && tables.histograms.is_frozen() {
        let settled = (id, parent.first_entry, parent.settled());
        thread.extras.settled_after_reading.push(settled);
    }
}

/// For a call that its parent has not been told of.
#[inline(never)]
fn end_gathered(
    recorder: &Recorder,
    thread: &mut Thread,
    mut ended: Ended,
    row: RowId,
    afterwards: &mut Afterwards,
) {
    let (tables, slowest) = (&recorder.tables, &recorder.slowest);
    let is_gathered = short_children::add(thread, ended.reborrow(), row, tables, slowest);
    if is_gathered && !ended.call.holds_parent {
        return;
    }
    let (stack, owner, spare) = (&thread.stack, &mut thread.owner, &mut thread.spare_details);
    let parent = leave_parent(tables, stack, owner, spare, ended.call, afterwards);
    if let Some((_, mut parent)) = parent.filter(|_| !is_gathered) {
        critical_path::add_unsettled(ended, &mut parent, false, &mut thread.nodes, slowest);
    }
}

#[inline(never)]
fn end_unentered(
    recorder: &Recorder,
    thread: &mut Thread,
    ended: Ended,
    afterwards: &mut Afterwards,
) {
    let parent = leave_parent(
        &recorder.tables,
        &thread.stack,
        &mut thread.owner,
        &mut thread.spare_details,
        ended.call,
        afterwards,
    );
    if let Some((_, mut parent)) = parent {
        let spare = &mut thread.spare_details;
        critical_path::list_unentered(ended, &mut parent, spare, &recorder.slowest);
    }
}

/// Drops the child's reference to its parent. Returns the parent, if that is open and keeps track of
/// its children.
#[inline(always)]
fn leave_parent<'t, 'o>(
    tables: &'t Tables,
    stack: &Stack,
    owner: &'o mut Owner,
    spare: &mut SpareDetails,
    child: &Call,
    afterwards: &mut Afterwards,
) -> Option<(SpanId, Access<'t, 'o, Call>)> {
    let id = child.parent?;
    let mut parent = stack.find(id, tables)?.call(owner)?;
    if child.holds_parent && !parent.drop_reference_unless_last() {
        afterwards.parent = Some(id);
    }
    if !child.may_be_child_of(&parent) {
        return None;
    }
    if !parent.is_entered() && !child.is_reported {
        parent.add_late_child(child, spare);
    }
    tables.explains.then_some((id, parent))
}

/// What only some calls need. Returns whether this one is kept among the slowest.
#[cold]
#[inline(never)]
fn observe(
    recorder: &Recorder,
    thread: &mut Thread,
    mut ended: Ended,
    row: RowId,
    afterwards: &mut Afterwards,
) -> bool {
    let (ended, tables) = (&mut ended, &recorder.tables);
    if ended.call.was_read && tables.histograms.is_frozen() {
        let closed = (ended.id, ended.call.first_entry);
        thread.extras.closed_after_reading.push(closed);
    }
    let node = thread.nodes.of(row);
    RowWaits::count(&mut node.counters.waits, ended.call);
    let waits = ended.call.details.as_ref().and_then(|it| it.waits.as_ref());
    if let Some(since) = waits.and_then(|it| it.connection_since) {
        let during = since..ended.call.last_exit;
        recorder.pool_uses.add(row, during, Evidence::EndOfCall);
    }
    Endings::count(&mut node.counters.endings, ended.call, row, &tables.rows);
    // All threads share the table's lock, so it is asked only once.
    let had_bands = *node.has_bands.get_or_insert_with(|| tables.bands.has(row));
    let has_bands = had_bands || (recorder.keeps_bands() && bands::is_request(ended.call));
    let is_among_slowest = ended.call.latency() >= node.slowest_from;
    if has_bands {
        (node.has_bands, node.observed_from) = (Some(true), 0);
        bands::count(tables, thread, ended.call, row);
    }
    if is_among_slowest {
        let inherited = inherited_fields(recorder, thread, ended);
        let slowest_from = recorder.slowest.offer(ended, row, inherited);
        let node = thread.nodes.of(row);
        node.slowest_from = slowest_from;
        if !has_bands && !recorder.watches_endings {
            node.observed_from = slowest_from;
        }
    }
    if recorder.watches_endings {
        let notices = slow_call_notices(recorder, thread, ended, row);
        afterwards.notices = (!notices.is_empty()).then(|| Box::new(notices));
    }
    ended.is_kept
}

fn inherited_fields(recorder: &Recorder, thread: &mut Thread, ended: &Ended) -> Vec<SharedFields> {
    if !recorder.config.has_captures {
        return Vec::new();
    }
    thread.inherited_fields(&recorder.tables, ended.call)
}

fn slow_call_notices(
    recorder: &Recorder,
    thread: &mut Thread,
    ended: &Ended,
    row: RowId,
) -> Vec<Notice> {
    let (config, rows, call) = (&recorder.config, &recorder.tables.rows, &ended.call);
    let mut notices = Vec::new();
    if config.slow.is_some_and(|slow| call.self_time >= slow) {
        notices.extend(slow::of_self_time(call, row, rows));
    }
    if config
        .slow_latency
        .is_some_and(|slow| call.latency() >= slow)
    {
        let inherited = inherited_fields(recorder, thread, ended);
        notices.extend(slow::of_latency(call, row, &inherited, rows));
    }
    notices
}
