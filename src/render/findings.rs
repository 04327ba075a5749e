//! The block `Where to look`, which ends a report that has the tree.

use std::fmt::{self, Write};

use anstyle::Style;

use crate::{
    report::{Finding, Report, View, focus},
    text::wrap,
};

pub(crate) fn write(report: &Report, out: &mut String) -> fmt::Result {
    let options = &report.options;
    let shows = |view| options.views.contains(&view);
    if !options.findings || !shows(View::Tree) || shows(View::Cforall) {
        return Ok(());
    }
    let (profile, medium) = (report.profile.folded(), options.medium());
    let findings = profile.findings_where(medium, |finding| {
        (options.focus.as_deref())
            .is_none_or(|wanted| finding.row().is_some_and(|row| focus::covers(row, wanted)))
    });
    if !findings.is_empty() {
        let bold = medium.style(Style::new().bold());
        writeln!(out, "{bold}{}{bold:#}", Finding::HEADING)?;
    }
    (findings.iter())
        .flat_map(|finding| wrap(&finding.to_string(), medium.width.unwrap_or(usize::MAX)))
        .try_for_each(|line| writeln!(out, "{line}"))
}
