//! Measures what a span costs under tracing-timetree and under its peers.

mod callgrind;
mod case;
mod child;
mod contenders;
mod load;
mod probes;
mod report;
mod results;
mod tally;
mod tournament;
mod workers;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::case::Case;
use crate::tournament::Tournament;

/// Prints the time and memory that spans cost under each contender, as Markdown.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    single: Option<SingleRun>,
    #[command(flatten)]
    tournament: Tournament,
}

#[derive(Subcommand)]
enum SingleRun {
    /// Run one case in this process, and print the measurement as JSON
    Child(Case),
    /// Run one case under callgrind, and print the instructions per span
    Callgrind(callgrind::Options),
}

fn main() -> Result<()> {
    let Arguments { single, tournament } = Arguments::parse();
    match single {
        Some(SingleRun::Child(case)) => {
            println!("{}", serde_json::to_string(&child::measure(case)?)?);
        }
        Some(SingleRun::Callgrind(options)) => {
            let count = callgrind::instructions_per_span(&options)?;
            println!("{count:.0} instructions per span");
        }
        None => report::print(&tournament, &tournament.run()?),
    }
    Ok(())
}
