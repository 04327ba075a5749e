//! Latency bands to the file's types and back.

use serde::{Deserialize, Deserializer, Serialize};

use super::{
    integer::{Int, optional},
    list,
    refusal::{BandFlaw, Refusal},
    validate::require,
    waits::Cause,
};
use crate::profile::{
    BadEnd, BandIndex, Cohort, CohortKey, CohortWait, Cohorts, Part,
    bounds::{Excess, MAX_BAND_PARTS},
};

/// An item of the key `bands`.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Saved {
    /// The index of the request's row.
    row: Int<usize>,
    /// Where the band begins.
    from_ns: Int<u64>,
    /// Absent if the calls succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    end: Option<End>,
    /// The row whose own latency was more than half of each call's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    main_row: Option<Int<usize>>,
    calls: Int<u64>,
    /// The sum over the calls.
    latency_ns: Int<u128>,
    /// All the calls began between these two times.
    starts_ns: (Int<u64>, Int<u64>),
    #[serde(deserialize_with = "items")]
    parts: Vec<SavedPart>,
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "items"
    )]
    waits: Vec<SavedWait>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct SavedWait {
    cause: Cause,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    by: Option<Int<usize>>,
    time_ns: Int<u64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum End {
    Failed,
    Cancelled,
}

/// Row, calls, own latency and own waiting.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a part of a band: a list of 4 items")]
struct SavedPart(Int<usize>, Int<u64>, Int<u64>, Int<u64>);

pub(super) fn list<'de, D: Deserializer<'de>>(bands: D) -> Result<Vec<Saved>, D::Error> {
    list::up_to(bands, MAX_BAND_PARTS, |band| {
        1 + band.parts.len() + band.waits.len()
    })
}

fn items<'de, D: Deserializer<'de>, T: Deserialize<'de>>(items: D) -> Result<Vec<T>, D::Error> {
    list::up_to(items, MAX_BAND_PARTS, |_| 1)
}

pub(super) fn encode(cohorts: &Cohorts) -> Vec<Saved> {
    let part = |it: &Part| SavedPart(Int(it.row), Int(it.calls), Int(it.own), Int(it.waiting));
    let wait = |it: &CohortWait| SavedWait {
        cause: Cause::of(it.cause),
        by: it.by.map(Int),
        time_ns: Int(it.time),
    };
    let saved = |cohort: &Cohort| Saved {
        row: Int(cohort.key.row),
        from_ns: Int(cohort.key.band.range().start),
        end: cohort.key.bad_end.map(|end| match end {
            BadEnd::Failed => End::Failed,
            BadEnd::Cancelled => End::Cancelled,
        }),
        main_row: cohort.key.main_row.map(Int),
        calls: Int(cohort.calls),
        latency_ns: Int(cohort.latency),
        starts_ns: (Int(cohort.first_start), Int(cohort.last_start)),
        parts: cohort.parts.iter().map(part).collect(),
        waits: cohort.waits.iter().map(wait).collect(),
    };
    cohorts.0.iter().map(saved).collect()
}

/// For a profile with so many `rows`.
pub(super) fn decode(saved: Vec<Saved>, rows: usize) -> Result<Cohorts, Refusal> {
    let cohorts = Cohorts(saved.into_iter().map(cohort).collect());
    // First, since the parser cuts the lists short at the bound.
    require(cohorts.size() <= MAX_BAND_PARTS, Excess::BandParts)?;
    for (index, cohort) in cohorts.0.iter().enumerate() {
        check(cohort, rows).map_err(|flaw| Refusal::Band { index, flaw })?;
    }
    Ok(cohorts)
}

fn cohort(saved: Saved) -> Cohort {
    let part = |SavedPart(row, calls, own, waiting): &SavedPart| Part {
        row: row.0,
        calls: calls.0,
        own: own.0,
        waiting: waiting.0,
    };
    let wait = |saved: &SavedWait| {
        Some(CohortWait {
            cause: saved.cause.known()?,
            by: optional(saved.by),
            time: saved.time_ns.0,
        })
    };
    Cohort {
        key: CohortKey {
            row: saved.row.0,
            band: BandIndex::of(saved.from_ns.0),
            bad_end: saved.end.map(|end| match end {
                End::Failed => BadEnd::Failed,
                End::Cancelled => BadEnd::Cancelled,
            }),
            main_row: optional(saved.main_row),
        },
        calls: saved.calls.0,
        latency: saved.latency_ns.0,
        first_start: saved.starts_ns.0.0,
        last_start: saved.starts_ns.1.0,
        parts: saved.parts.iter().map(part).collect(),
        waits: saved.waits.iter().filter_map(wait).collect(),
    }
}

fn check(cohort: &Cohort, rows: usize) -> Result<(), BandFlaw> {
    let of_parts = cohort.parts.iter().map(|part| part.row);
    let blamed = cohort.waits.iter().filter_map(|wait| wait.by);
    for row in of_parts
        .chain(blamed)
        .chain(cohort.key.main_row)
        .chain([cohort.key.row])
    {
        require(row < rows, BandFlaw::NoSuchRow(row))?;
    }
    require(cohort.calls > 0, BandFlaw::NoCalls)?;
    let waits_fit = cohort.parts.iter().all(|part| part.waiting <= part.own);
    require(waits_fit, BandFlaw::WaitingOverOwn)
}
