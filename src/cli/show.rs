//! `timetree show`

use std::ffi::OsStr;

use clap::{
    Arg, Args, Command,
    builder::{PossibleValue, StringValueParser, TypedValueParser},
};

use super::{
    interval::Subject,
    outcome::{Failure, Outcome},
    output,
    path::quote_if,
};
use crate::report::{
    Basis, ReportOptions, Sort, View,
    options::{COLORS, Recursion},
};

const EXAMPLES: &str = "\
Examples:
  timetree show run.json
  timetree show run.json --view flat --view histograms --min 1%
  timetree show run.json --view slowest --focus request
  timetree show runs/ --focus parse --columns time,calls,p90
  timetree show later.json --since earlier.json
  ssh server cat run.json | timetree show -";

/// Print a profile's report
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Show {
    #[command(flatten)]
    subject: Subject,
    /// What to print, if not the tree; repeat it for several views
    #[arg(long, value_parser = Hints(View::NAMED), value_delimiter = ',')]
    view: Vec<String>,
    /// The order of rows; `first` is by first entry
    #[arg(long, value_name = "ORDER", value_parser = Hints(Sort::NAMED))]
    sort: Option<String>,
    /// Leave out rows below a time or a share of the total, such as 1ms or 0.5%
    #[arg(long, value_name = "TIME|SHARE")]
    min: Option<String>,
    /// Show this many levels of the tree
    #[arg(long, value_name = "N")]
    depth: Option<String>,
    /// Show at most this many rows
    #[arg(long, value_name = "N|all")]
    rows: Option<String>,
    /// Show only the spans of this name, and what is below them
    #[arg(long, value_name = "NAME")]
    focus: Option<String>,
    /// What percentages are of; `elapsed` is Time + Waiting, for async code
    #[arg(long, value_name = "BASE", value_parser = Hints(Basis::NAMED))]
    percent: Option<String>,
    /// Fold recursive calls into the outermost row, or keep them as they happened
    #[arg(long, value_name = "HOW", value_parser = Hints(Recursion::NAMED))]
    recursion: Option<String>,
    /// The figures to show, such as time+calls+p90 or time,calls,p90
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    columns: Vec<String>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", value_parser = Hints(COLORS))]
    color: Option<String>,
    /// Draw with ASCII only
    #[arg(long)]
    ascii: bool,
    /// Fit this many columns of text, rather than the terminal
    #[arg(long, value_name = "N")]
    width: Option<String>,
    /// Whether the tree ends with "Where to look"
    #[arg(long, value_name = "on|off", value_parser = Hints(&[("on", ()), ("off", ())]), hide_possible_values = true)]
    findings: Option<String>,
    /// Print no report: only see that the files can be read
    #[arg(long)]
    quiet: bool,
}

impl Show {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let options: ReportOptions = self.settings().parse().map_err(Failure::new)?;
        let profile = self.subject.read()?;
        if !self.quiet {
            output::print(|out| write!(out, "{}", profile.display(&options.for_stdout())))?;
        }
        Ok(Outcome::Fine)
    }

    /// The flags as the library's parser reads them, so that they mean just what settings mean.
    fn settings(&self) -> String {
        let columns = (!self.columns.is_empty()).then(|| self.columns.join("+"));
        let single = [
            ("sort", &self.sort),
            ("min", &self.min),
            ("depth", &self.depth),
            ("rows", &self.rows),
            ("focus", &self.focus),
            ("percent", &self.percent),
            ("recursion", &self.recursion),
            ("columns", &columns),
            ("color", &self.color),
            ("width", &self.width),
            ("findings", &self.findings),
        ];
        let given = (single.into_iter()).filter_map(|(key, value)| Some((key, value.as_ref()?)));
        let is_plain = |c: char| c.is_alphanumeric() || "+-.%_".contains(c);
        let items = (self.view.iter().map(|view| ("view", view)).chain(given))
            .map(|(key, value)| format!("{key}={}", quote_if(!value.chars().all(is_plain), value)))
            .chain(self.ascii.then(|| "ascii".to_owned()));
        items.collect::<Vec<_>>().join(",")
    }
}

/// Offers values to the help and to completions, but leaves judging them to the library.
#[derive(Clone, Copy, Debug)]
struct Hints<T: 'static>(&'static [(&'static str, T)]);

impl<T: Clone + Sync> TypedValueParser for Hints<T> {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        argument: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(
            self.0.iter().map(|(name, _)| PossibleValue::new(name)),
        ))
    }
}
