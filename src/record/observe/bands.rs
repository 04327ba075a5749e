//! Follows a request's critical path down through its descendants, and adds it to the request's band.

use crate::{
    profile::{BadEnd, BandIndex, Cohort, CohortKey, CohortWait, Nanos, Part, limit, scaled},
    record::{
        row::RowId,
        span::{Call, Calls, Details},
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
pub(crate) fn count(tables: &Tables, thread: &mut Thread, call: &Call, row: RowId) {
    let (cache, extras) = (&mut thread.cache, &mut thread.extras);
    let parent_of = |row| cache.parent_of(&tables.rows, row);
    let cohort = cohort_of(call, row, &mut extras.band_scratch, parent_of);
    extras.cohorts.add(cohort, &tables.bands);
}

/// The cohort of just this call.
pub(crate) fn cohort_of<'a>(
    call: &Call,
    row: RowId,
    scratch: &'a mut BandScratch,
    parent_of: impl FnMut(RowId) -> Option<RowId>,
) -> &'a Cohort {
    let latency = call.latency();
    let BandScratch { visits, cohort } = scratch;
    let details = call.details.as_deref();
    visits.clear();
    visits.push(Visit {
        row,
        calls: 1,
        latency,
        self_time: call.self_time,
        share: latency,
        own: latency,
        blame: details.and_then(Details::blame),
        blamed_share: details.map_or(0, Details::blamed_share),
        above: 0,
        first_beneath: 0,
    });
    match details.map(|details| &details.descendants) {
        Some(all) if all.is_merged() => visit_merged(all.iter(), visits, parent_of),
        Some(all) => visit_listed(all.listed(), visits),
        None => {}
    }
    // The share of a child that a limit kept off the list is not the call's own.
    visits[0].own = visits[0].own.min(latency.saturating_sub(call.settled()));

    cohort.parts.clear();
    cohort.waits.clear();
    for visit in visits.iter().filter(|visit| visit.calls > 0) {
        let waiting = visit
            .own
            .saturating_sub(awaited_part(visit.self_time, visit));
        cohort.parts.push(Part {
            row: visit.row.index(),
            calls: visit.calls,
            own: visit.own,
            waiting,
        });
        if let Some(wait) = main_wait(visit, waiting) {
            wait.add_to(&mut cohort.waits, limit::WAITS_PER_COHORT);
        }
    }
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

fn main_wait(visit: &Visit, waiting: u64) -> Option<CohortWait> {
    let blame = visit.blame?;
    let time = (waiting as f64 * (f64::from(visit.blamed_share) / f64::from(u16::MAX))) as u64;
    (time > 0).then(|| CohortWait {
        cause: blame.cause,
        by: blame.by.map(RowId::index),
        time: time.min(waiting),
    })
}

fn bad_end(call: &Call) -> Option<BadEnd> {
    if call.has_failed {
        Some(BadEnd::Failed)
    } else {
        call.is_cancelled.then_some(BadEnd::Cancelled)
    }
}

/// Backwards, each call comes before those beneath it.
fn visit_listed(listed: &[Calls], visits: &mut Vec<Visit>) {
    let mut above = 0;
    for (position, calls) in listed.iter().enumerate().rev() {
        while position < visits[above].first_beneath {
            above = visits[above].above;
        }
        let mut visit = visit_of(calls);
        visit.first_beneath = position.saturating_sub(calls.descendants.into());
        take_share(&mut visit, above, visits);
        above = visits.len();
        visits.push(visit);
    }
}

/// By row, each comes before those beneath it.
#[cold]
fn visit_merged<'a>(
    merged: impl Iterator<Item = &'a Calls>,
    visits: &mut Vec<Visit>,
    mut parent_of: impl FnMut(RowId) -> Option<RowId>,
) {
    visits.extend(merged.map(visit_of));
    visits[1..].sort_unstable_by_key(|visit| visit.row.index());
    for at in 1..visits.len() {
        let mut visit = visits[at];
        let above = parent_of(visit.row).and_then(|parent| {
            let found = visits[..at].binary_search_by_key(&parent.index(), |it| it.row.index());
            found.ok()
        });
        // A row under `(overflow)` has lost its path.
        if let Some(above) = above {
            take_share(&mut visit, above, visits);
            visits[at] = visit;
        }
    }
}

/// So far, its `share` is that of its parent's latency, and it has nothing of the request's.
fn visit_of(calls: &Calls) -> Visit {
    Visit {
        row: calls.row,
        calls: calls.count,
        latency: calls.latency,
        self_time: calls.self_time,
        share: calls.critical,
        own: 0,
        blame: calls.blame(),
        // Of calls that were taken together, only one is known.
        blamed_share: if calls.count == 1 {
            calls.blamed_share
        } else {
            0
        },
        above: 0,
        first_beneath: 0,
    }
}

fn take_share(visit: &mut Visit, above: usize, visits: &mut [Visit]) {
    let parent = &mut visits[above];
    let share = awaited_part(visit.share, parent).min(parent.own);
    parent.own -= share;
    (visit.share, visit.own, visit.above) = (share, share, above);
}

/// As much of `time`, which lies within the visited calls, as the request waited for.
fn awaited_part(time: u64, within: &Visit) -> u64 {
    if within.share >= within.latency {
        return time;
    }
    let (share, latency) = (Nanos::from(within.share), Nanos::from(within.latency));
    scaled(time.into(), share, latency) as u64
}
