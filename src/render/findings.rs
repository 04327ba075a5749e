//! The block `Where to look`, which ends a report that has the tree.

use std::fmt::{self, Write};

use anstyle::Style;

use crate::{
    report::{Finding, Report, Service, View, focus},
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
    let mut sentences: Vec<_> = findings.iter().map(ToString::to_string).collect();
    let service = Service::of(&profile).filter(|_| options.focus.is_none());
    if service.is_some_and(|service| service.is_healthy(&findings)) {
        sentences.insert(0, Finding::NOTHING_UNUSUAL.to_owned());
    }
    if !sentences.is_empty() {
        let bold = medium.style(Style::new().bold());
        writeln!(out, "{bold}{}{bold:#}", Finding::HEADING)?;
    }
    (sentences.iter())
        .flat_map(|sentence| wrap(sentence, medium.width.unwrap_or(usize::MAX)))
        .try_for_each(|line| writeln!(out, "{line}"))
}
