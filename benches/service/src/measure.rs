//! Counts and times one load under one set-up. Each run is a process, as its subscriber is global.

use std::{env, fs, path::Path, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};

use crate::{load::Load, setup::Setup};

const BATCHES: u64 = 20;

/// Returns the nanoseconds for one step, in the fastest batch.
pub fn run_here(load: Load, setup: Setup) -> Result<f64> {
    let handle = setup.install(load);
    let mut step = load.start()?;
    let steps = load.steps_per_batch();
    (0..BATCHES * steps).for_each(|_| step());

    let mut best = f64::MAX;
    for _ in 0..BATCHES {
        let start = Instant::now();
        measured_batch(steps, &mut step);
        best = best.min(start.elapsed().as_nanos() as f64 / steps as f64);
    }

    if let Some(handle) = handle {
        let profile = handle.snapshot();
        let rows = profile.rows().filter(|row| row.name() != "root");
        let calls: u64 = rows.map(|row| row.calls()).sum();
        let expected = 2 * BATCHES * steps * load.spans_per_step();
        ensure!(calls == expected, "{calls} calls, not {expected}");
    }
    Ok(best)
}

/// Callgrind counts what happens in here.
#[inline(never)]
fn measured_batch(steps: u64, step: &mut dyn FnMut()) {
    (0..steps).for_each(|_| step());
}

/// The best time of each set-up. They take turns, so that noise falls on all alike.
pub fn best_nanos(load: Load, setups: &[Setup], rounds: usize) -> Result<Vec<f64>> {
    let mut best = vec![f64::MAX; setups.len()];
    for _ in 0..rounds {
        for (best, &setup) in best.iter_mut().zip(setups) {
            let printed = run_child(Command::new(env::current_exe()?), load, setup)?;
            *best = best.min(printed.trim().parse()?);
        }
    }
    Ok(best)
}

/// The instructions for one step. Callgrind's profile is kept in `file`, if there is one.
pub fn instructions(load: Load, setup: Setup, file: Option<&Path>) -> Result<f64> {
    let scratch = tempfile::NamedTempFile::new()?;
    let file = file.unwrap_or(scratch.path());
    let mut valgrind = Command::new("valgrind");
    valgrind
        .args(["--quiet", "--tool=callgrind"])
        .arg("--toggle-collect=*::measured_batch")
        .arg(format!("--callgrind-out-file={}", file.display()))
        .arg(env::current_exe()?);
    run_child(valgrind, load, setup)?;

    let profile = fs::read_to_string(file)?;
    let total = profile
        .lines()
        .find_map(|line| line.strip_prefix("totals: "));
    let total: u64 = total.context("callgrind gave no total")?.parse()?;
    ensure!(total > 0, "callgrind never saw `measured_batch`");
    Ok(total as f64 / (BATCHES * load.steps_per_batch()) as f64)
}

fn run_child(mut command: Command, load: Load, setup: Setup) -> Result<String> {
    let output = command.args(["run", load.name(), setup.name()]).output();
    let output = output.with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the child failed:\n{stderr}");
    Ok(String::from_utf8(output.stdout)?)
}
