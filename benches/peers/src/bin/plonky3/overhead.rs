//! Whole-program time, from spawn to exit, so that set-up and the report are paid for too.

use std::collections::BTreeMap;
use std::env;
use std::num::NonZeroUsize;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use timetree_peers::machine;
use timetree_peers::markdown::Table;
use timetree_peers::process::{self, Ending, argument};
use timetree_peers::rounds::turn_order;

use crate::timing::Timing;
use crate::workload::{Sizes, Workload};

#[derive(Args)]
pub struct Options {
    /// What to prove, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "one,batch")]
    workloads: Vec<Workload>,
    /// Runs with each kind of timing
    #[arg(long, default_value = "9")]
    rounds: NonZeroUsize,
    /// Give up if a run takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: u64,
}

/// The times of all rounds, fastest first.
type Times = BTreeMap<Timing, Vec<Duration>>;

pub fn print(options: &Options, sizes: Sizes) -> Result<()> {
    let machine = machine::description();
    println!("Measured on {machine}. Rounds: {}.", options.rounds);
    for &workload in &options.workloads {
        let times = measure(options, workload, sizes)?;
        print!("\n### {}\n\n{}", workload.title(sizes), table(&times));
    }
    Ok(())
}

fn measure(options: &Options, workload: Workload, sizes: Sizes) -> Result<Times> {
    let timeout = Duration::from_secs(options.timeout);
    let mut times = Times::new();
    for round in 0..options.rounds.get() {
        for timing in turn_order(Timing::value_variants(), round) {
            let elapsed = run_child(workload, timing, sizes, timeout)?;
            times.entry(timing).or_default().push(elapsed);
        }
    }
    times.values_mut().for_each(|rounds| rounds.sort());
    Ok(times)
}

fn run_child(
    workload: Workload,
    timing: Timing,
    sizes: Sizes,
    timeout: Duration,
) -> Result<Duration> {
    let mut command = Command::new(env::current_exe()?);
    command
        .args([argument(workload), "--timing".to_owned(), argument(timing)])
        .args(sizes.arguments());

    let title = timing.title();
    match process::run(&mut command, timeout)? {
        Ending::Succeeded(output) => {
            // A run that recorded nothing would show no overhead.
            ensure!(
                timing == Timing::None || output.stderr.contains("prove"),
                "{title}: no report with a `prove` row; check TIMETREE and TIMETREE_FILTER"
            );
            Ok(output.elapsed)
        }
        Ending::Failed { status, stderr } => bail!("{title}: {status}\n{stderr}"),
        Ending::TimedOut => bail!("{title}: stopped after {timeout:?}"),
    }
}

/// The worst round is shown too: an overhead smaller than the spread is noise.
fn table(times: &Times) -> Table {
    let best_median_worst = |rounds: &[Duration]| {
        [0, rounds.len() / 2, rounds.len() - 1].map(|rank| rounds[rank].as_secs_f64())
    };
    let untimed = best_median_worst(&times[&Timing::None]);

    let mut table = Table::new(["Timing", "Best", "Median", "Worst"]);
    for (&timing, rounds) in times {
        let pairs = best_median_worst(rounds).into_iter().zip(untimed);
        let cells = pairs.map(|(seconds, untimed)| match timing {
            Timing::None => format!("{seconds:.3} s"),
            _ => format!(
                "{seconds:.3} s ({:+.1}%)",
                (seconds / untimed - 1.0) * 100.0
            ),
        });
        table.push(timing.title(), cells);
    }
    table
}
