//! `timetree diff`

mod comparison;
mod endings;
mod gate;
mod html;
mod json;
mod markdown;
mod page;
mod rank;
mod report;
mod runs;
mod sides;
mod stats;
mod terminal;
mod values;
mod verdict;

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use self::{
    comparison::Comparison,
    gate::{Judgement, Threshold},
    report::{Report, Room},
    runs::Runs,
    sides::Sides,
    terminal::Terminal,
    verdict::Verdict,
};
use crate::cli::{
    doubt::LISTED,
    empty,
    input::{self, Source},
    look::{Look, parse_rows},
    metric::{self, Metric},
    outcome::{self, Failure, Outcome},
    output,
    scope::Scope,
};

const EXAMPLES: &str = "\
Each .json file in a directory is one run. With enough runs (10 a side will do for 4,000 rows),
a change that noise could explain is shown as `~`, and does not fail.

Examples:
  timetree diff before.json after.json
  timetree diff before/ after/ --metric p99
  timetree diff before/ after/ --focus parse --view flat
  timetree diff before.json after.json --metric allocs --fail-over 0% --strict
  timetree diff before/ after/ --fail-over 10% --format markdown > comment.md
  timetree diff before/ after/ --format html > change.html";

/// Compare two profiles, or two directories of runs
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Diff {
    /// The baseline: a profile, a directory of runs, or `-` for standard input
    old: PathBuf,
    /// What to compare with it, likewise
    new: PathBuf,
    /// What a glob such as `old/*.json` leaves over, taken only to explain the mistake.
    #[arg(hide = true)]
    surplus: Vec<PathBuf>,
    #[arg(long, default_value = "time", help = metric::help())]
    metric: Metric,
    /// Exit with 1 if a row that holds 1% of the time grew by this much, such as 10%
    #[arg(long, value_name = "PERCENT")]
    fail_over: Option<Threshold>,
    /// Exit with 1 also if a run was cut short, failures or cancellations grew, or fewer calls hide slower ones
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    scope: Scope,
    /// How to print the comparison
    #[arg(long, default_value = "text", ignore_case = true)]
    format: DiffFormat,
    /// Show at most this many rows, and every regression; JSON and HTML always have all
    #[arg(long, value_name = "N|all", default_value = "60", value_parser = parse_rows)]
    rows: usize,
    #[command(flatten)]
    look: Look,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DiffFormat {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    Html,
}

impl Diff {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let runs = self.read()?;
        let comparison = Comparison::of(&runs);
        let doubts = runs.endings.doubts();
        let judgement = Judgement::new(&comparison, self.fail_over, doubts, self.strict);
        let report = |rows| Report::new(&comparison, &judgement, Room::for_rows(rows));
        output::print(|out| match self.format {
            DiffFormat::Text => {
                let (report, medium) = (&report(self.rows), self.look.medium());
                write!(out, "{}", Terminal { report, medium })
            }
            DiffFormat::Markdown => {
                write!(
                    out,
                    "{}",
                    markdown::text(&comparison, &judgement, self.rows)
                )
            }
            DiffFormat::Json => json::write(out, &comparison, &judgement),
            DiffFormat::Html => {
                let mut whole = report(usize::MAX);
                whole
                    .verdicts
                    .extend(Verdict::on_calls(&comparison, LISTED));
                html::write(out, &runs, &comparison, &whole)
            }
        })?;
        Ok(Outcome::alarm_if(judgement.fails()))
    }

    fn read(&self) -> Result<Runs, Failure> {
        if !self.surplus.is_empty() {
            return Err(Failure::new(format!(
                "diff takes two arguments, not {}; for several runs a side, name their \
                 directories: timetree diff old/ new/",
                self.surplus.len() + 2
            )));
        }
        let sources = Sides {
            old: Source::named_by(&self.old)?,
            new: Source::named_by(&self.new)?,
        };
        input::refuse_repeated_stdin(sources.old.iter().chain(&sources.new))?;
        let runs = Runs::read(&sources, self.metric, &self.scope)?;
        for (path, side) in [(&self.old, &runs.sides.old), (&self.new, &runs.sides.new)] {
            if side.has_rows() {
                continue;
            }
            let (span, remedy) = match self.scope.focus {
                Some(_) => ("span in focus", "leave out --focus to compare all rows"),
                None => ("span", empty::REMEDY),
            };
            // A run that recorded nothing must not pass for a fast one.
            if self.fail_over.is_some() {
                let cause = format!(
                    "no {span} was recorded, so --fail-over has nothing to judge; {remedy}"
                );
                return Err(Failure::at(path, cause));
            }
            outcome::warn(format_args!(
                "{}: no {span} was recorded; {remedy}",
                path.display()
            ));
        }
        Ok(runs)
    }
}
