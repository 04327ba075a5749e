//! What the page points at: the lists at its top, and the row that it opens on.

use std::cmp::Reverse;

use serde::Serialize;

use super::{kept::CallName, measures};
use crate::{
    profile::{Call, Profile, Row, scaled},
    report::{
        Finding, Service,
        open::{self, OpenCall},
    },
    text::{Medium, escape},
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
    pub(crate) fn new(text: &str, row: Option<usize>) -> Self {
        Self {
            text: escape(text).into_owned(),
            row,
            call: None,
        }
    }
}

impl Advice {
    pub(super) fn of_findings(findings: &[Finding], service: Option<&Service>) -> Self {
        let is_healthy = service.is_some_and(|service| service.is_healthy(findings));
        let verdict = is_healthy.then(|| Pointer::new(Finding::NOTHING_UNUSUAL, None));
        let pointer = |finding: &Finding| Pointer {
            text: finding.to_string(),
            row: finding.row().map(|row| row.index()),
            call: finding.call().map(CallName::of),
        };
        Self {
            heading: Finding::HEADING.to_owned(),
            pointers: verdict
                .into_iter()
                .chain(findings.iter().map(pointer))
                .collect(),
        }
    }

    /// The text's block `Still open`.
    pub(super) fn of_open_calls(tree: &Profile) -> Self {
        let open = OpenCall::all(tree);
        let calls: Vec<Call> = open.iter().map(|open| open.call).collect();
        let pointer = |(position, open): (usize, &OpenCall)| {
            let (call, places) = open.lines(tree, Medium::default());
            let text = format!("{call}: {}", places.join("; "));
            Pointer {
                call: Some(CallName::of_open(open.call, &calls[..position])),
                ..Pointer::new(&text, Some(open.call.row().index()))
            }
        };
        Self {
            heading: open::HEADING.to_owned(),
            pointers: open.iter().enumerate().map(pointer).collect(),
        }
    }
}

/// The row that is selected at first.
#[derive(Default, Serialize)]
pub(crate) struct Opening {
    pub(crate) row: usize,
    pub(crate) why: String,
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
