//! `--focus` and `--view`: which rows of each run are compared.

use clap::{Args, ValueEnum};

use super::outcome::Failure;
use crate::{
    Profile, ReportOptions,
    report::{Notes, Report, View},
};

#[derive(Debug, Args)]
pub(super) struct Scope {
    /// Take only the spans of this name, wherever they stand, and what is below them
    #[arg(long, value_name = "NAME")]
    pub(super) focus: Option<String>,
    /// `flat` has one row per span, over all its paths and labels
    #[arg(long, default_value = "tree", ignore_case = true)]
    view: Shape,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Shape {
    Tree,
    Flat,
}

impl Scope {
    pub(super) fn view(&self) -> View {
        match self.view {
            Shape::Tree => View::Tree,
            Shape::Flat => View::Flat,
        }
    }

    /// Whether every row stays where it is in the folded tree.
    pub(super) fn takes_the_tree(&self) -> bool {
        self.focus.is_none() && matches!(self.view, Shape::Tree)
    }

    /// The rows of `run` that are in scope. Those in focus stand at the top level.
    pub(super) fn of(&self, run: &Profile) -> Profile {
        let in_focus = |tree| (self.report(tree)).subtrees_in_focus(&mut Notes::new(self.view()));
        match self.view {
            Shape::Tree => in_focus(run.folded()),
            Shape::Flat => in_focus(run.clone()).flat(),
        }
    }

    /// Refuses a focus that is the name of no row of `tree`.
    pub(super) fn check(&self, tree: Profile) -> Result<(), Failure> {
        let note = self.report(tree).nothing_in_focus();
        note.map_or(Ok(()), |note| Err(Failure::new(note.text())))
    }

    fn report(&self, profile: Profile) -> Report {
        let options = ReportOptions {
            focus: self.focus.clone(),
            ..ReportOptions::default()
        };
        Report { profile, options }
    }
}
