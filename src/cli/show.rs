//! `timetree show`

use clap::Args;

use super::{
    interval::Subject,
    outcome::{Failure, Outcome},
    output,
    settings::{self, Hints, TableFlags},
};
use crate::report::View;

const EXAMPLES: &str = "\
Examples:
  timetree show run.json
  timetree show run.json --view flat --view histograms --min 1%
  timetree show run.json --view slowest --focus request
  timetree show runs/ --focus parse --columns time,calls,p90
  timetree show later.json --since earlier.json
  timetree show saves/ --since 10m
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
    #[command(flatten)]
    flags: TableFlags,
    /// Show at most this many rows
    #[arg(long, value_name = "N|all")]
    rows: Option<String>,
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
        let single = [
            ("rows", &self.rows),
            ("width", &self.width),
            ("findings", &self.findings),
        ];
        let views = self.view.iter().map(|view| ("view", view));
        let options = self.flags.options(views.chain(settings::given(single)))?;
        let profile = self.subject.read()?;
        if !self.quiet {
            output::print(|out| write!(out, "{}", profile.display(&options.for_stdout())))?;
        }
        Ok(Outcome::Fine)
    }
}
