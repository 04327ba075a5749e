//! What stands below the tree.

use super::{parts, tree::Page};
use crate::{Finding, Row};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Pane {
    #[default]
    Histogram,
    Slowest,
    Findings,
    Notes,
    Tail,
}

impl Pane {
    pub(super) const ALL: [Self; 5] = [
        Self::Histogram,
        Self::Slowest,
        Self::Findings,
        Self::Notes,
        Self::Tail,
    ];

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Histogram => "Histogram",
            Self::Slowest => "Slowest calls",
            Self::Findings => Finding::HEADING,
            Self::Notes => "Notes",
            Self::Tail => "Tail",
        }
    }

    /// With the report's colours, as escape sequences.
    pub(super) fn text(self, page: &Page, row: Option<Row>) -> String {
        let report = &page.report;
        let (text, lack) = match self {
            Self::Histogram => (
                row.map(|row| parts::histograms(report, &page.tree, row)),
                "This row has no calls.",
            ),
            Self::Slowest => (
                row.map(|row| parts::slowest(report, row)),
                "No row is selected.",
            ),
            Self::Findings => (Some(parts::findings(report)), "Nothing stands out."),
            Self::Tail => (
                row.map(|row| parts::tail(report, row)),
                "This row is no part of a request with latency bands.",
            ),
            Self::Notes => (
                Some(page.listing.notes.clone()),
                "The table needs no notes.",
            ),
        };
        (text.filter(|text| !text.trim().is_empty())).unwrap_or_else(|| lack.to_owned())
    }
}
