//! `timetree diff`

mod chance;
mod comparison;
mod endings;
mod gate;
mod html;
mod json;
mod lead;
mod markdown;
mod page;
mod rank;
mod report;
mod runs;
mod sides;
mod stats;
mod stretches;
mod terminal;
mod values;
mod verdict;
mod waits;

use std::{
    iter,
    path::{Path, PathBuf},
};

use clap::{Args, ValueEnum};

use self::{
    comparison::Comparison,
    gate::{Judgement, Threshold},
    lead::Lead,
    report::{Report, Room},
    runs::{Runs, Side},
    sides::Sides,
    stretches::Stretches,
    terminal::Terminal,
    verdict::Verdict,
};
use crate::cli::{
    doubt::LISTED,
    empty,
    input::{self, Source},
    interval,
    look::{Look, parse_rows},
    measure::{self, Load},
    metric::Metric,
    outcome::{self, Failure, Outcome},
    output,
    scope::Scope,
};

const EXAMPLES: &str = "\
Each .json file in a directory is one run, but of the saves of one recording only the last counts.
With enough runs (10 a side will do for 4,000 rows), a change that noise could explain
is shown as `~`, and does not fail.
Of two saves of one recording, the earlier is compared with the interval after it.

Examples:
  timetree diff before.json after.json
  timetree diff saves/ --since 10m
  timetree diff before/ after/ --metric p99
  timetree diff before/ after/ --focus parse --view flat
  timetree diff before.json after.json --metric allocs --fail-over 0% --strict
  timetree diff before/ after/ --fail-over 10% --format markdown > comment.md
  timetree diff before/ after/ --format html > change.html";

/// Compare two profiles, two directories of runs, or the last minutes with those before
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Diff {
    /// The baseline: a profile, a directory of runs, or `-` for standard input
    old: PathBuf,
    /// What to compare with it, likewise
    #[arg(required_unless_present = "since")]
    new: Option<PathBuf>,
    /// What a glob such as `old/*.json` leaves over, taken only to explain the mistake.
    #[arg(hide = true)]
    surplus: Vec<PathBuf>,
    /// Take OLD for a directory of saves, and compare its last DURATION, such as 10m, with the one before
    #[arg(long, value_name = "DURATION", value_parser = interval::parse_length)]
    since: Option<u64>,
    #[arg(long, help = measure::help())]
    metric: Option<Metric>,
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
        let doubts = runs.endings.doubts(runs.load());
        let judgement = Judgement::new(&comparison, self.fail_over, doubts, self.strict);
        let lead = Lead::of(&runs, &comparison, &judgement);
        let report_in = |room| Report::new(&comparison, &judgement, &lead, room);
        let report = |rows| report_in(Room::for_rows(rows));
        output::print(|out| match self.format {
            DiffFormat::Text => {
                let (report, medium) = (&report(self.rows), self.look.medium());
                write!(out, "{}", Terminal { report, medium })
            }
            DiffFormat::Markdown => write!(out, "{}", markdown::text(report_in, self.rows)),
            DiffFormat::Json => json::write(out, &comparison, &judgement, &lead),
            DiffFormat::Html => {
                let mut whole = report(usize::MAX);
                whole
                    .verdicts
                    .extend(Verdict::on_calls(&comparison, LISTED));
                html::write(out, self.inputs(), &runs, &comparison, &whole)
            }
        })?;
        Ok(Outcome::alarm_if(judgement.fails()))
    }

    /// What is compared, as terms and the arguments that were typed.
    fn inputs(&self) -> Vec<(String, String)> {
        let arguments = iter::once(&self.old).chain(&self.new).chain(&self.surplus);
        let mut names = arguments.map(|path| match path.to_str() {
            Some("-") => Source::Stdin.to_string(),
            _ => path.display().to_string(),
        });
        if self.since.is_none() {
            let terms = ["Old", "New"].map(str::to_owned);
            return terms.into_iter().zip(names).collect();
        }
        let first = names.next().unwrap_or_default();
        let saves = match names.count() {
            0 => first,
            more => format!("{first} and {more} more"),
        };
        vec![("Saves".to_owned(), saves)]
    }

    fn read(&self) -> Result<Runs, Failure> {
        let (runs, new) = match (self.since, &self.new) {
            (None, Some(new)) => (self.read_sides(new)?, new),
            (length, _) => (self.read_saves(length.unwrap_or(0))?, &self.old),
        };
        self.refuse_empty_side(&runs, &runs.sides.old, &self.old, "Old")?;
        self.refuse_empty_side(&runs, &runs.sides.new, new, "New")?;
        Ok(runs)
    }

    fn read_sides(&self, new: &Path) -> Result<Runs, Failure> {
        if !self.surplus.is_empty() {
            return Err(Failure::new(format!(
                "diff takes two arguments, not {}; for several runs a side, name their \
                 directories: timetree diff old/ new/",
                self.surplus.len() + 2
            )));
        }
        let sources = Sides {
            old: Source::named_by(&self.old)?,
            new: Source::named_by(new)?,
        };
        input::refuse_repeated_stdin(sources.old.iter().chain(&sources.new))?;
        Runs::read(&sources, self.metric, &self.scope)
    }

    /// All arguments are saves here, so that a glob can pick one process's.
    fn read_saves(&self, length: u64) -> Result<Runs, Failure> {
        let mut sources = Vec::new();
        for argument in iter::once(&self.old).chain(&self.new).chain(&self.surplus) {
            sources.extend(Source::named_by(argument)?);
        }
        let stretches = Stretches::of_the_last(length, &sources)?;
        let name = &Source::File(self.old.clone());
        let names = Sides {
            old: name,
            new: name,
        };
        Runs::of_stretches(stretches, names, self.metric, &self.scope)
    }

    /// Without `--fail-over` it only warns.
    fn refuse_empty_side(
        &self,
        runs: &Runs,
        side: &Side,
        path: &Path,
        name: &str,
    ) -> Result<(), Failure> {
        if side.has_rows() {
            return Ok(());
        }
        let (lack, remedy) = match (&self.scope.focus, runs.load()) {
            (Some(_), _) => (
                "no span in focus was recorded".to_owned(),
                "leave out --focus to compare all rows",
            ),
            (None, Load::Fixed) => ("no span was recorded".to_owned(), empty::REMEDY),
            (None, Load::Varying) => (
                format!("no span ran in the stretch that is {name}"),
                "compare longer stretches",
            ),
        };
        // A run that recorded nothing must not pass for a fast one.
        if self.fail_over.is_some() {
            let cause = format!("{lack}, so --fail-over has nothing to judge; {remedy}");
            return Err(Failure::at(path, cause));
        }
        outcome::warn(format_args!("{}: {lack}; {remedy}", path.display()));
        Ok(())
    }
}
