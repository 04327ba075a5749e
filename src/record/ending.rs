//! The one place where a call is known to have ended, and all that hangs on that.

use super::{
    observe::{Books, Ended, Notice, slow},
    recorder::Recorder,
    row::{Site, site},
    span::{Call, Calls, Details, SharedFields, SpanId},
    thread::{NodeId, Nodes, Thread},
};

/// What a close leaves to do once the thread is outside the recorder.
#[derive(Default)]
pub(super) struct Closed {
    /// A parent on which the span had the last hold.
    pub(super) parent: Option<SpanId>,
    #[allow(clippy::box_collection, reason = "every close returns this")]
    pub(super) notices: Option<Box<Vec<Notice>>>,
}

/// `last_thread` is the number of the thread that the call last ran on.
#[inline(always)]
pub(super) fn end_call(
    recorder: &Recorder,
    thread: &mut Thread,
    id: SpanId,
    mut call: Call,
    last_thread: u16,
) -> Closed {
    let (tables, config) = (&recorder.tables, &recorder.config);
    let (mut details, mut closed) = (call.details.take(), Closed::default());
    let awaited = call.awaited_with(details.as_deref());
    let mut ended = call.row.map(|row| Ended {
        calls: call.summary(row, last_thread),
        node: thread.nodes.id(row),
        awaited,
        takes_share: call.has_begun() && site::takes_share(call.site),
        kept_as: None,
    });

    if let Some(ended) = ended.as_mut().filter(|_| call.has_begun()) {
        let (calls, node) = (ended.calls, ended.node);
        (thread.nodes).add_latency(node, calls.latency, &tables.histograms);
        if call.was_read() && tables.histograms.is_frozen() {
            (thread.extras.closed_after_reading).push((id, calls.start));
        }
        if call.has_failed() || (config.has_outcomes && details.is_some()) {
            count_ending(recorder, thread, node, calls, details.as_deref());
        }
        if tables.explains {
            books(recorder, &mut thread.nodes).split(ended, details.as_deref_mut());
        }
        if books(recorder, &mut thread.nodes).is_slow(ended) {
            let lineage = lineage(recorder, thread, call.parent);
            books(recorder, &mut thread.nodes).keep(id, ended, details.as_deref(), lineage);
        }
        if config.announces() {
            let (site, details) = (call.site, details.as_deref());
            closed.notices = announce(recorder, thread, site, call.parent, calls, details);
        }
    }

    let needs_parent = tables.explains || call.holds_parent();
    if let Some(parents_id) = call.parent.filter(|_| needs_parent)
        && let Some(mut parent) = tables.spans.call(parents_id, &mut thread.owner)
        && call.may_be_child_of(&parent)
    {
        if let Some(ended) = ended.filter(|_| tables.explains) {
            let (own, spare) = (details.as_deref_mut(), &mut thread.spare_details);
            let is_paused = recorder.clock.is_paused();
            let mut books = books(recorder, &mut thread.nodes);
            if books.hand_over(ended, own, &mut parent, spare, is_paused)
                && parent.was_read()
                && tables.histograms.is_frozen()
            {
                let settled = (parents_id, parent.first_entry, parent.settled());
                thread.extras.settled_after_reading.push(settled);
            }
        }
        // Only a close may drop the last hold.
        match *parent.holds() {
            _ if !call.holds_parent() => {}
            2.. => *parent.holds() -= 1,
            _ => closed.parent = Some(parents_id),
        }
    }
    if let Some(details) = details {
        thread.spare_details.recycle(details);
    }
    closed
}

#[inline(always)]
fn books<'a>(recorder: &'a Recorder, nodes: &'a mut Nodes) -> Books<'a> {
    Books {
        nodes,
        slowest: &recorder.slowest,
        has_trees: recorder.config.has_trees(),
    }
}

#[inline(never)]
fn lineage(recorder: &Recorder, thread: &mut Thread, parent: Option<SpanId>) -> Vec<SharedFields> {
    thread.lineage(
        &recorder.tables,
        parent.filter(|_| recorder.config.has_captures),
    )
}

#[inline(never)]
fn count_ending(
    recorder: &Recorder,
    thread: &mut Thread,
    node: NodeId,
    call: Calls,
    details: Option<&Details>,
) {
    let endings = &mut thread.nodes[node].counters.endings;
    if call.failures > 0 {
        endings.get_or_insert_default().failed.record(call.latency);
    }
    for (field, value) in details.into_iter().flat_map(|d| d.fields.outcomes()) {
        let endings = endings.get_or_insert_default();
        (endings.of_outcome(field, value, call.row, &recorder.tables.rows)).record(call.latency);
    }
}

#[inline(never)]
#[allow(clippy::box_collection, reason = "as in `Closed`")]
fn announce(
    recorder: &Recorder,
    thread: &mut Thread,
    site: Site,
    parent: Option<SpanId>,
    call: Calls,
    details: Option<&Details>,
) -> Option<Box<Vec<Notice>>> {
    let (config, rows, mut notices) = (&recorder.config, &recorder.tables.rows, Vec::new());
    if config.slow.is_some_and(|slow| call.self_time >= slow) {
        notices.extend(slow::of_self_time(site, call, details, rows));
    }
    if config.slow_latency.is_some_and(|slow| call.latency >= slow) {
        let lineage = lineage(recorder, thread, parent);
        notices.extend(slow::of_latency(site, call, details, &lineage, rows));
    }
    (!notices.is_empty()).then(|| Box::new(notices))
}
