//! The block `Still open`, which follows the tree or the slowest calls.

use std::fmt::{self, Write};

use super::sheet::STRONG;
use crate::report::{
    Report, View, focus,
    open::{HEADING, OpenCall},
};

pub(crate) fn write(report: &Report, out: &mut String) -> fmt::Result {
    let (options, medium) = (&report.options, report.options.medium());
    if !(options.views.iter()).any(|view| matches!(view, View::Tree | View::Slowest)) {
        return Ok(());
    }
    let mut calls = OpenCall::all(&report.profile);
    if let Some(wanted) = &options.focus {
        calls.retain(|open| {
            let row = open.call.row();
            let mut related = row.ancestors().chain([row]).chain(row.descendants());
            related.any(|row| focus::matches(row, wanted))
        });
    }
    if !calls.is_empty() {
        let bold = medium.style(STRONG);
        writeln!(out, "{bold}{HEADING}{bold:#}")?;
    }
    let cells = medium.width.unwrap_or(usize::MAX);
    for open in calls {
        let (call, places) = open.lines(&report.profile, medium);
        let places = places
            .iter()
            .flat_map(|place| medium.paragraph(place, 4, cells));
        (medium.paragraph(&call, 0, cells).into_iter().chain(places))
            .try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(())
}
