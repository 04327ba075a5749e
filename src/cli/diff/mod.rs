//! `timetree diff`

mod comparison;
mod gate;
mod html;
mod json;
mod markdown;
mod rank;
mod report;
mod runs;
mod stats;
mod terminal;

use std::{num::NonZeroUsize, path::PathBuf};

use clap::{Args, ColorChoice, ValueEnum};

use self::{
    comparison::Comparison,
    gate::{Gate, Threshold},
    markdown::Markdown,
    report::Report,
    runs::{Runs, Sides},
    terminal::Terminal,
};
use crate::{
    cli::{
        input::{self, Source},
        metric::Metric,
        outcome::{Failure, Outcome},
        output,
    },
    text::Medium,
};

const EXAMPLES: &str = "\
Each .json file in a directory is one run. With enough runs (10 a side will do for 4,000 rows),
a change that noise could explain is shown as `~`, and does not fail.

Examples:
  timetree diff before.json after.json
  timetree diff before/ after/ --metric p99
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
    /// time, self, waiting, calls, entries, mean, min, max, or a percentile such as p99
    #[arg(long, default_value = "time")]
    metric: Metric,
    /// Exit with 1 if a row that holds 1% of the time grew by this much, such as 10%
    #[arg(long, value_name = "PERCENT")]
    fail_over: Option<Threshold>,
    /// How to print the comparison
    #[arg(long, default_value = "text", ignore_case = true)]
    format: DiffFormat,
    /// Show at most this many rows, and every regression; JSON and HTML always have all
    #[arg(long, value_name = "N|all", default_value = "60", value_parser = parse_rows)]
    rows: usize,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", ignore_case = true)]
    color: ColorChoice,
    /// Draw with ASCII only
    #[arg(long)]
    ascii: bool,
    /// Fit this many columns of text, rather than the terminal
    #[arg(long, value_name = "N", value_parser = parse_width)]
    width: Option<Width>,
}

#[derive(Clone, Copy, Debug)]
enum Width {
    Auto,
    Off,
    Cells(NonZeroUsize),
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
        let gate = (self.fail_over).map(|threshold| Gate::judge(&comparison, threshold));
        let report = &Report::new(&comparison, gate.as_ref(), self.rows);
        let medium = self.medium();
        output::print(|out| match self.format {
            DiffFormat::Text => write!(out, "{}", Terminal { report, medium }),
            DiffFormat::Markdown => write!(out, "{}", Markdown(report)),
            DiffFormat::Json => json::write(out, &comparison, gate.as_ref()),
            DiffFormat::Html => {
                let whole = Report::new(&comparison, gate.as_ref(), usize::MAX);
                html::write(out, &runs, &comparison, &whole)
            }
        })?;
        Ok(Outcome::alarm_if(gate.is_some_and(|gate| gate.fails())))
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
        let runs = Runs::read(&sources, self.metric)?;
        // A run that recorded nothing must not pass for a fast one.
        for (path, side) in [(&self.old, &runs.sides.old), (&self.new, &runs.sides.new)] {
            if self.fail_over.is_some() && !side.has_rows() {
                let cause = "no span was recorded, so --fail-over has nothing to judge";
                return Err(Failure::at(path, cause));
            }
        }
        Ok(runs)
    }

    fn medium(&self) -> Medium {
        let stdout = Medium::of_stdout();
        Medium {
            width: match self.width {
                None | Some(Width::Auto) => stdout.width,
                Some(Width::Off) => None,
                Some(Width::Cells(cells)) => Some(cells.get()),
            },
            color: match self.color {
                ColorChoice::Always => true,
                ColorChoice::Never => false,
                ColorChoice::Auto => stdout.color,
            },
            ascii: self.ascii,
        }
    }
}

fn parse_width(text: &str) -> Result<Width, &'static str> {
    match text.to_lowercase().as_str() {
        "auto" => Ok(Width::Auto),
        "off" => Ok(Width::Off),
        cells => (cells.parse().map(Width::Cells))
            .map_err(|_| "expected a whole number above zero, auto or off"),
    }
}

fn parse_rows(text: &str) -> Result<usize, &'static str> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(usize::MAX);
    }
    text.parse().map_err(|_| "expected a number, or `all`")
}
