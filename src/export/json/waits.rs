//! The causes of waits, to the file's types and back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    integer::{Int, optional},
    refusal::Refusal,
};
use crate::profile::{self, Profile, RowName, TreeBuilder, Waited};

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Wait {
    row: Int<usize>,
    cause: Cause,
    /// The index of the row that is to blame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    by: Option<Int<usize>>,
    time_ns: Int<u128>,
    /// How many calls waited for this cause.
    #[serde(default)]
    calls: Int<u64>,
}

/// That of a kept call.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Blame {
    cause: Cause,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    by: Option<Int<usize>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    Asleep,
    Preempted,
    Ready,
    Stalled,
    Woken,
    External,
    /// Of a later release.
    #[serde(other)]
    Unknown,
}

const CAUSES: [(Cause, profile::Cause); 6] = [
    (Cause::Asleep, profile::Cause::Asleep),
    (Cause::Preempted, profile::Cause::Preempted),
    (Cause::Ready, profile::Cause::Ready),
    (Cause::Stalled, profile::Cause::Stalled),
    (Cause::Woken, profile::Cause::Woken),
    (Cause::External, profile::Cause::External),
];

impl Cause {
    pub(super) fn of(cause: profile::Cause) -> Self {
        let pair = CAUSES.into_iter().find(|&(_, ours)| ours == cause);
        pair.map_or(Self::Unknown, |(saved, _)| saved)
    }

    pub(super) fn known(self) -> Option<profile::Cause> {
        let pair = CAUSES.into_iter().find(|&(saved, _)| saved == self);
        pair.map(|(_, cause)| cause)
    }
}

pub(super) fn encode(profile: &Profile) -> Vec<Wait> {
    let mut saved = Vec::new();
    for row in profile.rows() {
        for wait in row.waits() {
            saved.push(Wait {
                row: Int(row.index()),
                cause: Cause::of(wait.cause),
                by: wait.by.map(|row| Int(row.index())),
                time_ns: Int(wait.time),
                calls: Int(wait.calls),
            });
        }
    }
    saved
}

pub(super) fn encode_blame(blame: &profile::Blame, profile: &Profile) -> Blame {
    let by = blame.by.as_ref().and_then(|name| profile.row_of(name));
    Blame {
        cause: Cause::of(blame.cause),
        by: by.map(|row| Int(row.index())),
    }
}

pub(super) fn decode(
    saved: Vec<Wait>,
    tree: &mut TreeBuilder,
    rows: &[RowName],
) -> Result<(), Refusal> {
    for Wait {
        row,
        cause,
        by,
        time_ns,
        calls,
    } in saved
    {
        if row.0 >= rows.len() {
            return Err(Refusal::WaitOfNoRow(row.0));
        }
        if let Some(blame) = decode_blame(Blame { cause, by }, rows)? {
            let waits = &mut tree.figures(row.0).waits;
            waits
                .entry(Arc::unwrap_or_clone(blame))
                .or_default()
                .add(Waited {
                    time: time_ns.0,
                    calls: calls.0,
                });
        }
    }
    Ok(())
}

/// `None` for a cause that this release does not know.
pub(super) fn decode_blame(
    saved: Blame,
    rows: &[RowName],
) -> Result<Option<Arc<profile::Blame>>, Refusal> {
    let name = |row: usize| rows.get(row).cloned().ok_or(Refusal::WaitOfNoRow(row));
    let by = optional(saved.by).map(name).transpose()?;
    let cause = saved.cause.known();
    Ok(cause.map(|cause| Arc::new(profile::Blame { cause, by })))
}
