//! The `timetree` command: shows, follows, merges, exports, compares and checks saved profiles.
//!
//! It is public only so that the binary can call it, and is no part of the library's API.

mod change;
mod check;
mod completions;
mod diff;
mod doubt;
mod empty;
mod export;
mod input;
mod interval;
mod json;
mod last_saves;
mod look;
mod measure;
mod memory;
mod merge;
mod metric;
mod outcome;
mod output;
mod path;
mod paths;
mod progress;
mod recording;
mod saves;
mod scope;
mod sentence;
mod settings;
mod show;
mod stream;
mod trend;
mod watch;

use std::process::ExitCode;

use clap::{
    Parser, Subcommand,
    error::{ContextKind, ContextValue},
};

pub use self::memory::Allocator;

const EXAMPLES: &str = "\
Examples:
  TIMETREE_OUT=run.json ./my-program      # save a profile
  timetree show run.json --view flat
  timetree watch run.json
  timetree export run.json -o run.html
  timetree diff before/ after/ --fail-over 10%
  timetree diff saves/ --since 10m
  timetree check run.json --budget 'request/query:p99<50ms'

Exit codes: 0 fine, 1 a regression, a broken budget or a doubt under --strict, 2 bad usage or input.";

/// Show, follow, merge, export, compare and check profiles saved by tracing-timetree
#[derive(Debug, Parser)]
#[command(name = "timetree", bin_name = "timetree", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Show(show::Show),
    Watch(watch::Watch),
    Merge(merge::Merge),
    Export(export::Export),
    Diff(diff::Diff),
    Check(check::Check),
    Trend(trend::Trend),
    Completions(completions::Completions),
}

/// Runs the command on the process's arguments.
pub fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return outcome::end_with_usage(&with_tip_for_a_bare_file(error)),
    };
    outcome::end(match command {
        Command::Show(show) => show.run(),
        Command::Watch(watch) => watch.run(),
        Command::Merge(merge) => merge.run(),
        Command::Export(export) => export.run(),
        Command::Diff(diff) => diff.run(),
        Command::Check(check) => check.run(),
        Command::Trend(trend) => trend.run(),
        Command::Completions(completions) => completions.run(),
    })
}

/// `timetree run.json` is most people's first try.
fn with_tip_for_a_bare_file(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
        && word.ends_with(".json")
    {
        let tip = format!("to see its report, use 'timetree show {word}'");
        error.insert(
            ContextKind::Suggested,
            ContextValue::StyledStrs(vec![tip.into()]),
        );
    }
    error
}
