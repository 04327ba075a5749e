//! `timetree completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{
    Cli,
    outcome::{Failure, Outcome},
    output,
};

const EXAMPLES: &str = "\
Examples:
  source <(timetree completions bash)
  timetree completions zsh > ~/.zfunc/_timetree
  timetree completions fish > ~/.config/fish/completions/timetree.fish";

/// Print a shell's completion script
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Completions {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        // `generate` panics if a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "timetree", &mut script);
        output::print(|out| out.write_all(&script))?;
        Ok(Outcome::Fine)
    }
}
