//! Turns a profile into text.
//!
//! A view picks rows with `select`, lays them out on a `sheet` with the figures of `profile::columns`, and
//! leaves what needs explaining in `notes`.

mod callers;
mod cforall;
mod chart;
mod flat;
mod focus;
mod groups;
mod histograms;
mod lean;
mod marks;
mod notes;
pub(crate) mod options;
mod select;
mod sheet;
#[cfg(test)]
mod tests;
mod threads;
mod tree;

use std::{borrow::Cow, fmt};

pub(crate) use lean::slow_line;
use notes::Notes;
pub use options::ReportOptions;
use options::{Recursion, View};

use crate::profile::{Labels, Profile, Row};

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

struct Report {
    profile: Profile,
    options: ReportOptions,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.profile.is_empty() {
            return Ok(());
        }
        let views = &self.options.views;
        // Cforall's layout has no place for footnotes.
        let first_with_notes = views.iter().find(|&&view| view != View::Cforall);
        // The formatter may stand for an unbuffered stream.
        let mut out = String::new();
        for view in views {
            if !out.is_empty() {
                out.push('\n');
            }
            let mut notes = Notes::new(*view);
            self.write_view(*view, &mut out, &mut notes)?;
            if Some(view) == first_with_notes {
                notes.explain_recording(self);
            }
            notes.write(&mut out, self)?;
        }
        f.write_str(&out)
    }
}

impl Report {
    fn write_view(&self, view: View, out: &mut String, notes: &mut Notes) -> fmt::Result {
        let write = match view {
            View::Tree => tree::write,
            View::Cforall => return cforall::write(self, out),
            View::Histograms => histograms::write,
            View::Flat => flat::write,
            View::Callers => callers::write,
            View::Categories => lean::write_categories,
            View::Groups => groups::write,
            View::Threads => threads::write,
        };
        match &self.options.focus {
            Some(name) if !self.profile.rows().any(|row| focus::matches(row, name)) => {
                notes.add(focus::note_on_no_match(self, name));
                Ok(())
            }
            _ => write(self, out, notes),
        }
    }

    /// The tree as the setting `recursion` wants it.
    fn tree(&self) -> Profile {
        match self.options.recursion {
            Recursion::Fold => self.profile.folded(),
            Recursion::Keep => self.profile.clone(),
        }
    }

    /// The display name, with our own ellipses in ASCII if need be. It is not yet escaped.
    fn name<'a>(&self, row: Row<'a>) -> Cow<'a, str> {
        let mut name = Cow::Borrowed(row.display_name());
        if self.options.ascii {
            let others = (row.key().labels == Labels::Others).then_some("{…}");
            let cut = (row.labels().map(|(_, value)| value)).filter(|value| value.ends_with('…'));
            for ours in cut.chain(others) {
                name = name.replace(ours, &ours.replace('…', "...")).into();
            }
        }
        name
    }

    /// A user's `text`, escaped and cut so that a footnote can wrap around it.
    fn fitted(&self, text: &str) -> String {
        let medium = self.options.medium();
        medium.cut(text, medium.width.map_or(usize::MAX, |cells| cells / 2))
    }
}
