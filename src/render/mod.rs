//! Turns a profile into text.
//!
//! A view picks rows with `report::select`, lays them out on a `sheet`, and leaves what needs
//! explaining in its `Notes`. This file uses the views, they use `sheet`, and that uses `chart`.

mod callers;
mod cforall;
pub(crate) mod chart;
pub(crate) mod findings;
mod flat;
mod groups;
pub(crate) mod histograms;
mod lean;
mod live;
pub(crate) mod open;
mod sheet;
pub(crate) mod slowest;
pub(crate) mod tail;
#[cfg(test)]
mod tests;
mod threads;
pub(crate) mod tree;

use std::fmt;

pub(crate) use lean::slow_line;
pub(crate) use live::slow_latency_line;

use crate::{
    profile::Profile,
    report::{Notes, Report, ReportOptions, View, caveats},
};

impl Profile {
    /// The report that `options` ask for. A profile without rows displays as nothing.
    ///
    /// ```
    /// let subscriber = tracing_timetree::builder().subscriber();
    /// let handle = subscriber.handle();
    /// tracing::subscriber::with_default(subscriber, || {
    ///     tracing::info_span!("parse").in_scope(|| { /* work */ });
    /// });
    ///
    /// let options = "view=flat,columns=self+calls".parse()?;
    /// let report = handle.snapshot().display(&options).to_string();
    /// assert!(report.contains("parse"));
    /// # Ok::<(), tracing_timetree::Error>(())
    /// ```
    pub fn display(&self, options: &ReportOptions) -> impl fmt::Display + use<> {
        Report {
            profile: self.clone(),
            options: options.clone(),
        }
    }
}

/// The tree view with the default [`ReportOptions`].
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(&ReportOptions::default()).fmt(f)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.profile.is_empty() {
            return Ok(());
        }
        let medium = self.options.medium();
        let mut nothing_in_focus = self.nothing_in_focus();
        let has_rows = nothing_in_focus.is_none();
        let mut caveats = caveats::of(&self.profile, medium);
        // The formatter may stand for an unbuffered stream.
        let mut texts = Vec::new();
        for &view in &self.options.views {
            let (mut out, mut notes) = (String::new(), Notes::new(view));
            // Cforall's layout takes no focus, and has no place for footnotes.
            if has_rows || view == View::Cforall {
                write_view(self, &mut out, &mut notes)?;
            }
            if view != View::Cforall {
                // These stand once, under the first view that can have them.
                notes.extend(nothing_in_focus.take().into_iter().chain(&mut caveats));
                medium.write_notes(&mut out, &self.footnotes(notes))?;
            }
            texts.push(out);
        }
        for write_block in [open::write, findings::write] {
            let mut block = String::new();
            write_block(self, &mut block)?;
            texts.push(block);
        }
        texts.retain(|text| !text.is_empty());
        f.write_str(&texts.join("\n"))
    }
}

fn write_view(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    match notes.view {
        View::Tree => tree::write(report, out, notes),
        View::Cforall => cforall::write(report, out),
        View::Histograms => histograms::write(report, out, notes),
        View::Flat => flat::write(report, out, notes),
        View::Callers => callers::write(report, out, notes),
        View::Categories => lean::write_categories(report, out, notes),
        View::Groups => groups::write(report, out, notes),
        View::Slowest => slowest::write(report, out, notes),
        View::Tail => tail::write(report, out, notes),
        View::Threads => threads::write(report, out, notes),
    }
}
