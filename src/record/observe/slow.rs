//! The settings `slow` and `slow_latency`: a line for each call that took long.

use std::collections::BTreeMap;

use crate::{
    profile::{FieldValue, RowKey, RowKind},
    record::{
        row::{RowId, SharedTree, site},
        span::{Call, SharedFields},
    },
};

/// Something to tell the user at once. The recorder holds no lock when it does.
pub(crate) enum Notice {
    SlowCall {
        name: &'static str,
        subject: Option<String>,
        self_time: u64,
    },
    SlowLatency(SlowLatency),
    Blocked {
        nanos: u64,
    },
}

pub(crate) struct SlowLatency {
    /// With its labels.
    pub(crate) name: String,
    /// Its ancestors' too.
    pub(crate) fields: Vec<FieldValue>,
    pub(crate) latency: u64,
    pub(crate) has_failed: bool,
    pub(crate) is_cancelled: bool,
    /// The name of the child row with the largest share, and that share.
    pub(crate) costliest: Option<(String, u64)>,
    /// The sum of all children's shares.
    pub(crate) in_children: u64,
}

#[cold]
pub(crate) fn of_self_time(call: &Call, row: RowId, rows: &SharedTree) -> Option<Notice> {
    let (site, details) = (call.site, call.details.as_deref());
    let subject = details.and_then(|details| details.fields.subject());
    let subject = subject.map(str::to_owned).or_else(|| {
        let rows = rows.lock();
        let labels = rows.get(row).key.labels.values();
        let values: Vec<&str> = labels.map(|(_, value)| value).collect();
        (!values.is_empty()).then(|| values.join(", "))
    });
    (site::kind(site) == RowKind::Span).then(|| Notice::SlowCall {
        name: site.name(),
        subject,
        self_time: call.self_time,
    })
}

#[cold]
pub(crate) fn of_latency(
    call: &Call,
    row: RowId,
    inherited: &[SharedFields],
    rows: &SharedTree,
) -> Option<Notice> {
    let (site, details) = (call.site, call.details.as_deref());
    let mut fields: Vec<_> = inherited.iter().flat_map(SharedFields::values).collect();
    fields.extend(details.into_iter().flat_map(|d| d.fields.copy_captured()));

    let in_children = details.map_or(0, |details| details.children.settled);
    let mut shares = BTreeMap::<RowId, u64>::new();
    for below in details.into_iter().flat_map(|d| d.descendants.iter()) {
        // Under `(overflow)`, nested calls share a row.
        let sum = shares.entry(below.row).or_default();
        *sum = sum.saturating_add(below.critical).min(in_children);
    }
    let rows = rows.lock();
    let is_child = |other: RowId| other.is_overflowed() || rows.get(other).parent == Some(row);
    let costliest = shares
        .into_iter()
        .rev()
        .filter(|&(row, share)| share > 0 && is_child(row))
        .max_by_key(|&(_, share)| share);
    let name = |key: &RowKey| format!("{}{}", key.name, key.labels);
    (site::kind(site) == RowKind::Span).then(|| {
        Notice::SlowLatency(SlowLatency {
            name: name(&rows.get(row).key),
            fields,
            latency: call.latency(),
            has_failed: call.has_failed,
            is_cancelled: call.is_cancelled,
            in_children,
            costliest: costliest.map(|(row, share)| (name(&rows.get(row).key), share)),
        })
    })
}
