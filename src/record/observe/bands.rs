//! Follows a request's critical path down through its descendants, and adds it to the request's band.

use std::mem;

use crate::{
    profile::{BadEnd, BandIndex, Cohort, CohortKey, CohortWait, Part, limit},
    record::{
        row::RowId,
        span::{Blame, Call, Calls},
        thread::{BandScratch, Tables, Thread, Visit},
    },
};

/// Whether the call, whose children are settled, gives its row bands.
#[inline(always)]
pub(crate) fn is_request(call: &Call) -> bool {
    let is_outermost = call.parent.is_none() || !call.is_attached() && call.settled() > 0;
    is_outermost && call.latency() > call.self_time
}

/// Has its row get bands. This stands in the branches for children and for waits, so that a call with
/// neither pays nothing for it.
#[inline(always)]
pub(super) fn mark_if_request(call: &mut Call) {
    if is_request(call) {
        call.is_unusual = true;
    }
}

/// Counts a call whose children are settled, in a row that has bands.
#[inline(always)]
pub(crate) fn count(tables: &Tables, thread: &mut Thread, call: &Call, row: RowId) {
    let (cache, extras) = (&mut thread.cache, &mut thread.extras);
    let parent_of = |row| cache.parent_of(&tables.rows, row);
    let cohort = cohort_of(call, row, &mut extras.band_scratch, parent_of);
    extras.cohorts.add(cohort, &tables.bands);
}

/// The cohort of just this call.
#[inline(always)]
pub(crate) fn cohort_of<'a>(
    call: &Call,
    row: RowId,
    scratch: &'a mut BandScratch,
    parent_of: impl FnMut(RowId) -> Option<RowId>,
) -> &'a Cohort {
    let latency = call.latency();
    let BandScratch { visits, cohort } = scratch;
    let details = call.details.as_deref();
    cohort.parts.clear();
    cohort.waits.clear();
    let left = match details.map(|details| &details.descendants) {
        Some(all) if all.is_merged() => {
            add_merged(all.merged(), row, latency, visits, cohort, parent_of)
        }
        Some(all) => add_listed(all.listed(), latency, visits, cohort),
        None => latency,
    };
    // The share of a child that a limit kept off the list is not the call's own.
    let own = left.min(latency.saturating_sub(call.settled()));
    let waiting = own.saturating_sub(call.self_time);
    cohort.parts.push(Part {
        row: row.index(),
        calls: 1,
        own,
        waiting,
    });
    if let Some(details) = details
        && let Some(blame) = details.blame()
    {
        add_wait(cohort, blame, details.blamed_share(), waiting);
    }

    // They came backwards, so this leaves the least to sort.
    cohort.parts.reverse();
    Part::unite(&mut cohort.parts);
    let main = cohort.parts.iter().find(|part| part.own > latency / 2);
    cohort.key = CohortKey {
        row: row.index(),
        band: BandIndex::of(latency),
        bad_end: bad_end(call),
        main_row: main.map(|part| part.row),
    };
    (cohort.calls, cohort.latency) = (1, latency.into());
    (cohort.first_start, cohort.last_start) = (call.first_entry, call.first_entry);
    cohort
}

fn bad_end(call: &Call) -> Option<BadEnd> {
    if call.has_failed {
        Some(BadEnd::Failed)
    } else {
        call.is_cancelled.then_some(BadEnd::Cancelled)
    }
}

/// Backwards, each call comes before those beneath it. Returns what they leave of the request's `latency`.
#[inline(always)]
fn add_listed(listed: &[Calls], latency: u64, above: &mut Vec<Visit>, cohort: &mut Cohort) -> u64 {
    above.clear();
    let mut parent = Visit::of_request(latency);
    for position in (0..listed.len()).rev() {
        let calls = &listed[position];
        let visit = parent.give_share(calls, position);
        if calls.descendants > 0 {
            above.push(mem::replace(&mut parent, visit));
            continue;
        }
        add_part(cohort, calls, visit);
        while let Some(&outer) = above.last()
            && position + usize::from(listed[parent.position].descendants) <= parent.position
        {
            add_part(cohort, &listed[parent.position], parent);
            parent = outer;
            above.pop();
        }
    }
    parent.own
}

/// By row, each comes before those beneath it. Returns what they leave of the request's `latency`.
#[cold]
fn add_merged(
    merged: &[Calls],
    request: RowId,
    latency: u64,
    visits: &mut Vec<Visit>,
    cohort: &mut Cohort,
    mut parent_of: impl FnMut(RowId) -> Option<RowId>,
) -> u64 {
    let index_of = |visit: &Visit| merged[visit.position].row.index();
    visits.clear();
    visits.extend((0..merged.len()).map(Visit::with_no_share));
    visits.sort_unstable_by_key(index_of);
    let mut of_request = Visit::of_request(latency);
    for at in 0..visits.len() {
        let position = visits[at].position;
        let calls = &merged[position];
        let parent = parent_of(calls.row).and_then(|row| {
            if row == request {
                return Some(&mut of_request);
            }
            let found = visits[..at].binary_search_by_key(&row.index(), index_of);
            Some(&mut visits[found.ok()?])
        });
        // A row under `(overflow)` has lost its path.
        if let Some(parent) = parent {
            visits[at] = parent.give_share(calls, position);
        }
    }
    for &visit in visits.iter().rev() {
        add_part(cohort, &merged[visit.position], visit);
    }
    of_request.own
}

#[inline(always)]
fn add_part(cohort: &mut Cohort, calls: &Calls, visit: Visit) {
    if calls.count == 0 {
        return;
    }
    let waiting = visit
        .own
        .saturating_sub(visit.awaited_part(calls.self_time));
    cohort.parts.push(Part {
        row: calls.row.index(),
        calls: calls.count,
        own: visit.own,
        waiting,
    });
    // Of calls that were taken together, only one's cause is known.
    if let Some(blame) = calls.blame()
        && calls.count == 1
    {
        add_wait(cohort, blame, calls.blamed_share, waiting);
    }
}

/// `share` is the part of `waiting` that has this cause, where `u16::MAX` is all.
#[inline(never)]
fn add_wait(cohort: &mut Cohort, blame: Blame, share: u16, waiting: u64) {
    let time = (waiting as f64 * (f64::from(share) / f64::from(u16::MAX))) as u64;
    if time > 0 {
        let wait = CohortWait {
            cause: blame.cause,
            by: blame.by.map(RowId::index),
            time: time.min(waiting),
        };
        wait.add_to(&mut cohort.waits, limit::WAITS_PER_COHORT);
    }
}
