//! The one place where a call is known to have ended, and all that hangs on that.

use super::{
    observe::{
        Ended, Notice,
        critical_path::{self, Books},
        slow,
    },
    recorder::Recorder,
    row::RowId,
    span::{SharedFields, SpanId},
    thread::{NodeId, Thread},
};

/// What a close leaves to do once the thread is outside the recorder.
#[derive(Default)]
pub(super) struct Closed {
    /// A parent on which the span had the last hold.
    pub(super) parent: Option<SpanId>,
    #[allow(clippy::box_collection, reason = "every close returns this")]
    pub(super) notices: Option<Box<Vec<Notice>>>,
}

#[inline(always)]
pub(super) fn end_call(recorder: &Recorder, thread: &mut Thread, ended: &mut Ended) -> Closed {
    let (tables, mut closed) = (&recorder.tables, Closed::default());
    let mut place = None;
    if let Some(row) = ended.call.row {
        let node = thread.nodes.id(row);
        if ended.call.has_begun() {
            closed.notices = observe(recorder, thread, ended, row, node);
        }
        place = tables.explains.then_some((row, node));
    }

    if let Some(id) = ended.call.parent
        && (place.is_some() || ended.call.holds_parent())
        && let Some(mut parent) = tables.spans.call(id, &mut thread.owner)
        && ended.call.may_be_child_of(&parent)
    {
        if let Some((row, node)) = place {
            let books = Books {
                row,
                node,
                nodes: &mut thread.nodes,
                slowest: &recorder.slowest,
                spare: &mut thread.spare_details,
            };
            if critical_path::hand_over(ended, &mut parent, recorder.clock.is_paused(), books)
                && parent.was_read()
                && tables.histograms.is_frozen()
            {
                let settled = (id, parent.first_entry, parent.settled());
                thread.extras.settled_after_reading.push(settled);
            }
        }
        // Only a close may drop the last hold.
        match *parent.holds() {
            _ if !ended.call.holds_parent() => {}
            2.. => *parent.holds() -= 1,
            _ => closed.parent = Some(id),
        }
    }
    if let Some(details) = ended.call.details.take() {
        thread.spare_details.recycle(details);
    }
    closed
}

/// All that concerns the call's own row.
#[inline(always)]
#[allow(clippy::box_collection, reason = "as in `Closed`")]
fn observe(
    recorder: &Recorder,
    thread: &mut Thread,
    ended: &mut Ended,
    row: RowId,
    id: NodeId,
) -> Option<Box<Vec<Notice>>> {
    let (tables, config, slowest) = (&recorder.tables, &recorder.config, &recorder.slowest);
    let shares = critical_path::settle_children(&mut ended.call, &mut thread.nodes, slowest);
    let (call, node) = (&ended.call, &mut thread.nodes[id]);
    if tables.explains {
        critical_path::add_own(call, shares, &mut node.counters.split);
    }
    let is_slow = call.latency() >= node.slowest_from;
    if let Some(full) = node.samples.add_latency(call.latency()) {
        thread.nodes.empty_batch(id, full, &tables.histograms);
    }
    if call.was_read() && tables.histograms.is_frozen() {
        (thread.extras.closed_after_reading).push((ended.id, call.first_entry));
    }
    if call.has_failed() || config.has_outcomes {
        count_ending(recorder, thread, ended, row, id);
    }
    if is_slow {
        keep(recorder, thread, ended, row, id);
    }
    (config.announces()).then(|| announce(recorder, thread, ended, row))?
}

#[cold]
#[inline(never)]
fn keep(recorder: &Recorder, thread: &mut Thread, ended: &mut Ended, row: RowId, node: NodeId) {
    let lineage = lineage(recorder, thread, ended);
    thread.nodes[node].slowest_from = recorder.slowest.offer(ended, row, lineage);
}

fn lineage(recorder: &Recorder, thread: &mut Thread, ended: &Ended) -> Vec<SharedFields> {
    match recorder.config.has_captures {
        true => thread.lineage(&recorder.tables, &ended.call),
        false => Vec::new(),
    }
}

#[cold]
#[inline(never)]
fn count_ending(recorder: &Recorder, thread: &mut Thread, ended: &Ended, row: RowId, node: NodeId) {
    let (call, endings) = (&ended.call, &mut thread.nodes[node].counters.endings);
    if call.has_failed() {
        (endings.get_or_insert_default().failed).record(call.latency());
    }
    for (field, value) in call.details.iter().flat_map(|d| d.fields.outcomes()) {
        let endings = endings.get_or_insert_default();
        (endings.of_outcome(field, value, row, &recorder.tables.rows)).record(call.latency());
    }
}

#[cold]
#[inline(never)]
#[allow(clippy::box_collection, reason = "as in `Closed`")]
fn announce(
    recorder: &Recorder,
    thread: &mut Thread,
    ended: &Ended,
    row: RowId,
) -> Option<Box<Vec<Notice>>> {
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
    (!notices.is_empty()).then(|| Box::new(notices))
}
