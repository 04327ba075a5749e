//! `timetree export`

use std::path::PathBuf;

use clap::Args;

use super::{
    interval::Subject,
    outcome::{Failure, Outcome},
    output::{Destination, FileFormat},
};

const EXAMPLES: &str = "\
Extensions:
  .html     a page that needs no network
  .folded   folded stacks, for inferno, flamegraph.pl and speedscope
  .pb.gz    pprof, for `go tool pprof`, Pyroscope and Parca
  .pftrace  the slowest calls on a timeline, for Perfetto
  .csv      one line per row, for spreadsheets
  .prom     OpenMetrics, for Prometheus
  .json     a profile that timetree can read again

Examples:
  timetree export run.json -o run.html
  timetree export runs/ --format folded | inferno-flamegraph > flame.svg";

/// Write profiles in another tool's format
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Export {
    #[command(flatten)]
    subject: Subject,
    /// The file to write, whose extension picks the format; `-` is standard output
    #[arg(short, long, value_name = "OUT", required_unless_present = "format")]
    output: Option<PathBuf>,
    /// The format for standard output, which is the default with this flag
    #[arg(long, ignore_case = true)]
    format: Option<FileFormat>,
}

impl Export {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let output = self.output.unwrap_or_else(|| "-".into());
        let destination = Destination::new(&output, self.format, None)?;
        destination.write(&self.subject.read()?)?;
        Ok(Outcome::Fine)
    }
}
