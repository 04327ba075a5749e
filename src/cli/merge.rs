//! `timetree merge`

use std::path::PathBuf;

use clap::Args;

use super::{
    input::Files,
    outcome::{Failure, Outcome},
    output::{Destination, FileFormat},
};
use crate::Format;

const EXAMPLES: &str = "\
Examples:
  timetree merge worker-*.json -o all.json
  timetree merge runs/ -o - | timetree diff baseline.json -";

/// Add up the profiles of several processes or runs
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Merge {
    #[command(flatten)]
    files: Files,
    /// The file to write, usually NAME.json; `-` is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The format for `-o -`, if not json
    #[arg(long, ignore_case = true)]
    format: Option<FileFormat>,
}

impl Merge {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let destination = Destination::new(&self.output, self.format, Some(Format::Json))?;
        destination.write(&self.files.merged()?)?;
        Ok(Outcome::Fine)
    }
}
