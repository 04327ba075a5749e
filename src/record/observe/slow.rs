//! The setting `slow`: a line for each call that took long.

use crate::{
    profile::RowKind,
    record::{
        row::{SharedTree, site},
        span::Call,
    },
};

/// Something to tell the user at once. The recorder holds no lock when it does.
pub(crate) enum Notice {
    SlowCall {
        name: &'static str,
        subject: Option<String>,
        self_time: u64,
    },
    Blocked {
        nanos: u64,
    },
}

#[inline(always)]
pub(crate) fn notice(call: &Call, threshold: u64, rows: &SharedTree) -> Option<Box<Notice>> {
    (call.self_time >= threshold).then(|| describe(call, rows))?
}

#[cold]
fn describe(call: &Call, rows: &SharedTree) -> Option<Box<Notice>> {
    let row = call
        .row
        .filter(|_| site::kind(call.site) == RowKind::Span)?;
    let subject = (call.details.as_ref()).and_then(|details| details.fields.subject());
    let subject = subject.map(str::to_owned).or_else(|| {
        let rows = rows.lock();
        let values: Vec<&str> = rows
            .get(row)
            .key
            .labels
            .values()
            .map(|(_, value)| value)
            .collect();
        (!values.is_empty()).then(|| values.join(", "))
    });
    Some(Box::new(Notice::SlowCall {
        name: call.site.name(),
        subject,
        self_time: call.self_time,
    }))
}
