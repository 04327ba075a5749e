//! Instruction counts, which stay steady on a machine too noisy for timing.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::case::Case;
use crate::child::Measurement;
use crate::workers::TIMED_FUNCTION;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    case: Case,
    /// Keep the profile in this file, for callgrind_annotate
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// Counts the timed passes only: no set-up, warm-up, report or background thread.
pub fn instructions_per_span(options: &Options) -> Result<f64> {
    let case = options.case;
    let scratch = tempfile::NamedTempFile::new()?;
    let profile = options.out.as_deref().unwrap_or(scratch.path());

    let output = Command::new("valgrind")
        .args(["--quiet", "--tool=callgrind"])
        .arg(format!("--toggle-collect={TIMED_FUNCTION}"))
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(env::current_exe()?)
        .args(case.child_arguments())
        .output()
        .context("cannot run valgrind")?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the child failed:\n{stderr}");
    let measurement: Measurement = serde_json::from_slice(&output.stdout)?;
    measurement.tally.check(case, &stderr)?;

    let instructions: u64 = fs::read_to_string(profile)?
        .lines()
        .find_map(|line| line.strip_prefix("totals: "))
        .context("callgrind's profile has no total")?
        .parse()?;
    ensure!(instructions > 0, "callgrind never saw {TIMED_FUNCTION}");
    let spans = case.timed_spans_per_thread() * case.threads.get();
    Ok(instructions as f64 / spans as f64)
}
