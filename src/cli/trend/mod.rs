//! `timetree trend`

mod cycle;
mod history;
mod json;
mod levels;
mod lines;
mod processes;
mod reader;
mod shifts;
mod terminal;

use clap::{Args, ValueEnum};

use self::{history::History, lines::Lines, terminal::Terminal};
use crate::cli::{
    input::Files,
    json::VerdictFormat,
    look::{Look, parse_rows},
    measure,
    metric::Metric,
    outcome::{Failure, Outcome},
    output,
    scope::Scope,
};

const EXAMPLES: &str = "\
Saves of one recording count as the intervals between them, and separate runs as they are.
A change is for good if it is of 10% or more, is beyond noise, and was not undone.
A level that comes and goes, such as that of each night, is no change.

Examples:
  TIMETREE=every=1m TIMETREE_OUT='saves/{time}.json' ./server
  timetree trend saves/ --metric p99
  timetree trend nightly/ --metric time --focus parse";

/// Chart each row over many profiles, and name the file at which it changed for good
#[derive(Debug, Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("files", |files| files.value_name("DIR").help("A directory of profiles, or the files themselves")),
)]
pub(super) struct Trend {
    #[command(flatten)]
    files: Files,
    #[arg(long, help = measure::help())]
    metric: Option<Metric>,
    /// The order of the files
    #[arg(long, default_value = "time", ignore_case = true)]
    order: Order,
    #[command(flatten)]
    scope: Scope,
    /// How to print the trend
    #[arg(long, default_value = "text", ignore_case = true)]
    format: VerdictFormat,
    /// Show at most this many rows, those that changed first; JSON always has all
    #[arg(long, value_name = "N|all", default_value = "60", value_parser = parse_rows)]
    rows: usize,
    #[command(flatten)]
    look: Look,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Order {
    /// As they were recorded
    Time,
    /// As they are given, and by name within a directory
    Name,
}

impl Trend {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let sources = self.files.sources()?;
        let history = History::read(&sources, self.metric, &self.scope, self.order)?;
        let outline = history.paths.outline();
        let lines = Lines::of(&history, &outline);
        output::print(|out| match self.format {
            VerdictFormat::Text => {
                let terminal = Terminal {
                    lines: &lines,
                    view: self.scope.view(),
                    most_rows: self.rows,
                    medium: self.look.medium(),
                };
                write!(out, "{terminal}")
            }
            VerdictFormat::Json => json::write(out, &lines),
        })?;
        Ok(Outcome::Fine)
    }
}
