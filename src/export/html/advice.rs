//! What the page points at: the lists at its top, and the row that it opens on.

use std::cmp::Reverse;

use serde::Serialize;

use super::{kept::CallName, measures};
use crate::{
    profile::{Profile, Row, scaled},
    report::Finding,
};

/// A list at the top of the page.
#[derive(Serialize)]
pub(crate) struct Advice {
    pub(crate) heading: String,
    pub(crate) pointers: Vec<Pointer>,
}

/// A sentence, and where it leads in the folded tree.
#[derive(Serialize)]
pub(crate) struct Pointer {
    pub(super) text: String,
    pub(super) row: Option<usize>,
    pub(super) call: Option<CallName>,
}

impl Pointer {
    #[cfg(feature = "cli")]
    pub(crate) fn new(text: &str, row: Option<usize>) -> Self {
        Self {
            text: crate::text::escape(text).into_owned(),
            row,
            call: None,
        }
    }
}

impl Advice {
    pub(super) fn of_findings(findings: &[Finding]) -> Self {
        let pointer = |finding: &Finding| Pointer {
            text: finding.to_string(),
            row: finding.row().map(|row| row.index()),
            call: finding.call().map(CallName::of),
        };
        Self {
            heading: Finding::HEADING.to_owned(),
            pointers: findings.iter().map(pointer).collect(),
        }
    }
}

/// The row that is selected at first.
#[derive(Default, Serialize)]
pub(super) struct Opening {
    pub(super) row: usize,
    pub(super) why: String,
}

impl Opening {
    /// `findings` are those of `tree`.
    pub(super) fn of(tree: &Profile, findings: &[Finding]) -> Self {
        let found = (findings.iter()).find_map(|finding| Some((finding.row()?, finding)));
        let (row, why) = match found {
            Some((row, finding)) => (Some(row), finding.to_string()),
            None if measures::latency_tells(tree) => {
                let shares = measures::latency_shares(tree);
                let own = |row: &Row| {
                    let (own, whole) = (row.figures().split.own_latency, row.latency_whole());
                    Reverse(scaled(shares[row.index()], own, whole.unwrap_or(0)))
                };
                let why = "Of all rows, its own latency was waited for the most.";
                (tree.rows().min_by_key(own), why.to_owned())
            }
            None => {
                let own = |row: &Row| Reverse(row.figures().self_time);
                let why = "It has the most Self of all rows.";
                (tree.rows().min_by_key(own), why.to_owned())
            }
        };
        let row = row.map_or(0, |row| row.index());
        Self { row, why }
    }
}
