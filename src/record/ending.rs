//! The one place where a call is known to have ended, and all that hangs on that.

use super::{
    observe::{Ended, Notice, critical_path, slow},
    recorder::Recorder,
    row::RowId,
    span::{Call, SharedFields, SpanId},
    thread::{Stack, Tables, Thread},
};
use crate::{
    profile::Nanos,
    sync::{Access, Owner},
};

/// What a close leaves to do once the thread is outside the recorder.
#[derive(Default)]
pub(super) struct Afterwards {
    /// A parent on which the span had the last hold.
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
    match ended.call.row {
        Some(row) if ended.call.has_begun() => {
            end_begun(recorder, thread, &mut ended, row, afterwards)
        }
        _ => end_unentered(recorder, thread, ended.by_value(), afterwards),
    }
    if ended.call.details.is_some() {
        thread.spare_details.recycle(&mut ended.call.details);
    }
}

#[inline(always)]
fn end_begun(
    recorder: &Recorder,
    thread: &mut Thread,
    ended: &mut Ended,
    row: RowId,
    afterwards: &mut Afterwards,
) {
    let (tables, slowest) = (&recorder.tables, &recorder.slowest);
    let shares = critical_path::settle_children(ended.call, &mut thread.nodes, slowest);
    let (call, mut node) = (&*ended.call, thread.nodes.of(row));
    let latency = call.latency();
    if tables.explains {
        critical_path::add_own(call, shares, &mut node.counters.split);
    }
    let spill = node.samples.add_latency(latency);
    if spill.is_some()
        || latency >= node.slowest_from
        || call.has_failed()
        || call.was_read()
        || recorder.watches_endings
    {
        thread.nodes.take_spill(spill, row, &tables.histograms);
        ended.is_kept = observe_closely(recorder, thread, ended.by_value(), row, afterwards);
        node = thread.nodes.of(row);
    }

    let Some((id, mut parent)) = leave_parent(
        tables,
        &thread.stack,
        &mut thread.owner,
        ended.call,
        afterwards,
    ) else {
        return;
    };
    if !tables.explains {
        return;
    }
    let (is_paused, spare) = (recorder.clock.is_paused(), &mut thread.spare_details);
    let has_settled =
        match critical_path::take_whole(ended, row, &mut parent, is_paused, spare, slowest) {
            Some(share) => {
                node.counters.split.critical += Nanos::from(share);
                ended.call.was_read()
            }
            None => critical_path::add_unsettled(
                ended.by_value(),
                &mut parent,
                is_paused,
                &mut thread.nodes,
                slowest,
            ),
        };
    if has_settled && parent.was_read() && tables.histograms.is_frozen() {
        let settled = (id, parent.first_entry, parent.settled());
        thread.extras.settled_after_reading.push(settled);
    }
}

#[inline(never)]
fn end_unentered(
    recorder: &Recorder,
    thread: &mut Thread,
    ended: Ended,
    afterwards: &mut Afterwards,
) {
    let tables = &recorder.tables;
    if let Some((_, mut parent)) = leave_parent(
        tables,
        &thread.stack,
        &mut thread.owner,
        ended.call,
        afterwards,
    ) {
        critical_path::list_unentered(
            ended,
            &mut parent,
            &mut thread.spare_details,
            &recorder.slowest,
        );
    }
}

/// Drops the child's hold on its parent, and returns that if it is still open.
#[inline(always)]
fn leave_parent<'t, 'o>(
    tables: &'t Tables,
    stack: &Stack,
    owner: &'o mut Owner,
    child: &Call,
    afterwards: &mut Afterwards,
) -> Option<(SpanId, Access<'t, 'o, Call>)> {
    let id = child
        .parent
        .filter(|_| tables.explains || child.holds_parent())?;
    let mut parent = tables.spans.find(id, stack.top())?.call(owner)?;
    // Only a close may drop the last hold.
    match *parent.holds() {
        _ if !child.holds_parent() => child.may_be_child_of(&parent).then_some(())?,
        2.. => *parent.holds() -= 1,
        _ => afterwards.parent = Some(id),
    }
    Some((id, parent))
}

/// What only some calls need. Returns whether this one is kept among the slowest.
#[cold]
#[inline(never)]
fn observe_closely(
    recorder: &Recorder,
    thread: &mut Thread,
    mut ended: Ended,
    row: RowId,
    afterwards: &mut Afterwards,
) -> bool {
    if ended.call.was_read() && recorder.tables.histograms.is_frozen() {
        (thread.extras.closed_after_reading).push((ended.id, ended.call.first_entry));
    }
    count_ending(recorder, thread, &ended, row);
    if ended.call.latency() >= thread.nodes.of(row).slowest_from {
        let lineage = lineage(recorder, thread, &ended);
        thread.nodes.of(row).slowest_from = recorder.slowest.offer(&mut ended, row, lineage);
    }
    let notices = announce(recorder, thread, &ended, row);
    afterwards.notices = (!notices.is_empty()).then(|| Box::new(notices));
    ended.is_kept
}

fn lineage(recorder: &Recorder, thread: &mut Thread, ended: &Ended) -> Vec<SharedFields> {
    match recorder.config.has_captures {
        true => thread.lineage(&recorder.tables, ended.call),
        false => Vec::new(),
    }
}

fn count_ending(recorder: &Recorder, thread: &mut Thread, ended: &Ended, row: RowId) {
    let (call, endings) = (&ended.call, &mut thread.nodes.of(row).counters.endings);
    if call.has_failed() {
        (endings.get_or_insert_default().failed).record(call.latency());
    }
    for (field, value) in call.details.iter().flat_map(|d| d.fields.outcomes()) {
        let endings = endings.get_or_insert_default();
        (endings.of_outcome(field, value, row, &recorder.tables.rows)).record(call.latency());
    }
}

fn announce(recorder: &Recorder, thread: &mut Thread, ended: &Ended, row: RowId) -> Vec<Notice> {
    let (config, rows, mut notices) = (&recorder.config, &recorder.tables.rows, Vec::new());
    let (call, details) = (&ended.call, ended.call.details.as_deref());
    if config.slow.is_some_and(|slow| call.self_time >= slow) {
        notices.extend(slow::of_self_time(
            call.site,
            ended.summary(row),
            details,
            rows,
        ));
    }
    if (config.slow_latency).is_some_and(|slow| call.latency() >= slow) {
        let lineage = lineage(recorder, thread, ended);
        notices.extend(slow::of_latency(
            call.site,
            ended.summary(row),
            details,
            &lineage,
            rows,
        ));
    }
    notices
}
