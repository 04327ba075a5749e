//! The parent's side: run every chosen case in a process of its own, in alternating rounds.

use std::env;
use std::num::{NonZeroU64, NonZeroUsize};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use timetree_peers::process::{self, Ending};
use timetree_peers::rounds::turn_order;

use crate::case::{Case, DEFAULT_SPANS};
use crate::child::Measurement;
use crate::contenders::Contender;
use crate::load::Load;
use crate::results::{Cost, Failure, FailureKind, Outcome, Results};

#[derive(Args)]
pub struct Tournament {
    /// Whom to measure, separated by commas; ratios need `registry`
    #[arg(long, value_delimiter = ',', hide_default_value = true)]
    #[arg(default_values = Contender::value_variants().iter().copied().map(process::argument))]
    pub contenders: Vec<Contender>,
    /// What to measure them on, separated by commas
    #[arg(long, value_delimiter = ',', hide_default_value = true)]
    #[arg(default_values = Load::value_variants().iter().copied().map(process::argument))]
    pub loads: Vec<Load>,
    /// Thread counts, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "1,2")]
    pub threads: Vec<NonZeroU64>,
    /// Runs of each case, of which the fastest counts
    #[arg(long, default_value = "6")]
    pub rounds: NonZeroUsize,
    /// Timed spans on each thread, rounded up to a thousand
    #[arg(long, default_value_t = DEFAULT_SPANS)]
    pub spans: NonZeroU64,
    /// Stop a child that runs for longer than this [default: 4, and 2 for every 100,000 spans]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

impl Tournament {
    pub fn case(&self, contender: Contender, load: Load, threads: NonZeroU64) -> Case {
        Case {
            contender,
            load,
            threads,
            spans: self.spans,
        }
    }

    pub fn run(&self) -> Result<Results> {
        let mut results = Results::default();
        for round in 0..self.rounds.get() {
            eprintln!("round {} of {}", round + 1, self.rounds);
            for case in self.cases_of(round) {
                // Retrying a hang would cost a whole timeout in every round.
                if !results.has_failed(case) {
                    results.add(case, self.run_child(case)?);
                }
            }
        }
        Ok(results)
    }

    /// Contenders vary fastest, so that those who are compared meet the same noise.
    fn cases_of(&self, round: usize) -> Vec<Case> {
        let mut cases = Vec::new();
        for &threads in &self.threads {
            for &load in &self.loads {
                cases.extend(
                    turn_order(&self.contenders, round)
                        .filter(|contender| contender.workload(load).is_some())
                        .map(|contender| self.case(contender, load, threads)),
                );
            }
        }
        cases
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.unwrap_or(4 + self.spans.get() / 50_000))
    }

    fn run_child(&self, case: Case) -> Result<Outcome> {
        let mut command = Command::new(env::current_exe()?);
        command.args(case.child_arguments());
        let fail = |kind, detail| Ok(Err(Failure { kind, detail }));

        let output = match process::run(&mut command, self.timeout())? {
            Ending::Succeeded(output) => output,
            Ending::Failed { status, stderr } => {
                eprintln!("{case}:\n{stderr}");
                return fail(FailureKind::Crashed, status.to_string());
            }
            Ending::TimedOut => {
                let detail = format!("stopped after {} s", self.timeout().as_secs());
                return fail(FailureKind::TimedOut, detail);
            }
        };
        let measurement: Measurement = serde_json::from_str(&output.stdout)
            .with_context(|| format!("unreadable measurement from {case}"))?;
        if let Err(mismatch) = measurement.tally.check(case, &output.stderr) {
            return fail(FailureKind::Miscounted, mismatch.to_string());
        }
        Ok(Ok(Cost {
            nanos_per_span: measurement.nanos_per_span,
            peak_rss_bytes: measurement.peak_rss_bytes,
        }))
    }
}
