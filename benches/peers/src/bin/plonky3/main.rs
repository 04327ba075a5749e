//! Profiles a real program that carries its authors' own spans: the Plonky3 prover.

mod overhead;
mod prover;
mod timing;
mod workload;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::timing::Timing;
use crate::workload::{Sizes, Workload};

/// Proves Keccak permutations with Plonky3, under tracing-timetree. TIMETREE applies.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    mode: Mode,
    #[command(flatten)]
    sizes: Sizes,
}

#[derive(Subcommand)]
enum Mode {
    /// Make and verify one proof, and print the report
    One {
        #[arg(long, default_value = "layer")]
        timing: Timing,
    },
    /// Make and verify many proofs in a `par_iter` on 12 threads, and print the report
    Batch {
        #[arg(long, default_value = "layer")]
        timing: Timing,
    },
    /// Time the whole program with no subscriber, the layer and the subscriber
    Overhead(overhead::Options),
}

fn main() -> Result<()> {
    let Arguments { mode, sizes } = Arguments::parse();
    let (workload, timing) = match mode {
        Mode::One { timing } => (Workload::One, timing),
        Mode::Batch { timing } => (Workload::Batch, timing),
        Mode::Overhead(options) => return overhead::print(&options, sizes),
    };
    timing.install()?;
    workload.run(sizes)
}
