//! Keeps the instruction counts where they are. Unlike times, they hardly vary on a busy machine.

use anyhow::{Result, ensure};

use crate::{load::Load, measure, setup::Setup};

/// Instructions for one step, on x86-64 Linux.
const EXPECTED: [(Load, Setup, f64); 8] = [
    (Load::Flat, Setup::Layer, 2_125.0),
    (Load::Flat, Setup::Subscriber, 1_060.0),
    (Load::Async, Setup::Layer, 3_690.0),
    (Load::Async, Setup::Subscriber, 2_195.0),
    (Load::Service, Setup::Layer, 57_500.0),
    (Load::DebugService, Setup::Layer, 46_700.0),
    (Load::Routed, Setup::Layer, 52_800.0),
    (Load::TimedPoll, Setup::Layer, 790.0),
];

/// Room for another compiler, and for the few calls that a busy machine makes look slow.
const TOLERANCE: f64 = 0.03;

/// A count that falls fails too: otherwise the next rise would go unnoticed.
pub fn check() -> Result<()> {
    let mut misses = 0;
    for (load, setup, expected) in EXPECTED {
        let count = measure::instructions(load, setup, None)?;
        let change = count / expected - 1.0;
        println!(
            "{} {}: {count:.0} instructions, {:+.1}% from {expected}",
            load.name(),
            setup.name(),
            100.0 * change
        );
        misses += u32::from(change.abs() > TOLERANCE);
    }
    ensure!(
        misses == 0,
        "{misses} counts moved by more than {}%. If that is meant, update {} and docs/performance.md",
        100.0 * TOLERANCE,
        file!()
    );
    Ok(())
}
