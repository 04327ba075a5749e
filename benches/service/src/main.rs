//! Instructions and time for one request of a web service, and for the smallest loads.
//!
//! | Arguments | What it does |
//! |---|---|
//! | none | Prints the table for the service. |
//! | `gate` | Fails if an instruction count has left its range. |
//! | `count LOAD SETUP [FILE]` | Prints one count, and keeps callgrind's profile in `FILE`. |
//! | `run LOAD SETUP` | Prints the nanoseconds for one step. The others start this as a child. |

mod allocator;
mod gate;
mod load;
mod measure;
mod service;
mod setup;

use std::{env, path::Path};

use anyhow::{Result, bail};

use crate::{load::Load, setup::Setup};

#[global_allocator]
static ALLOCATOR: allocator::FreeLists = allocator::FreeLists;

const ROUNDS: usize = 30;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        [] => print_table(),
        ["gate"] => gate::check(),
        ["count", load, setup, ref file @ ..] => {
            let file = file.first().map(Path::new);
            let count = measure::instructions(load.parse()?, setup.parse()?, file)?;
            println!("{count:.0}");
            Ok(())
        }
        ["run", load, setup] => {
            println!("{}", measure::run_here(load.parse()?, setup.parse()?)?);
            Ok(())
        }
        _ => bail!("expected no argument, `gate`, `count LOAD SETUP [FILE]` or `run LOAD SETUP`"),
    }
}

fn print_table() -> Result<()> {
    for load in [Load::Service, Load::DebugService, Load::Routed] {
        let setups = Setup::for_service(load);
        let nanos = measure::best_nanos(load, &setups, ROUNDS)?;
        let alone = measure::instructions(load, Setup::Neither, None)?;
        println!(
            "\n| {} | Instructions | Added | Time | Ratio |",
            load.name()
        );
        println!("|---|--:|--:|--:|--:|");
        for (&setup, time) in setups.iter().zip(&nanos) {
            let count = measure::instructions(load, setup, None)?;
            println!(
                "| {} | {count:.0} | {:.0} | {:.1} µs | {:.2}× |",
                setup.name(),
                count - alone,
                time / 1e3,
                time / nanos[0],
            );
        }
    }
    println!("\n| With the layer | Instructions |\n|---|--:|");
    for &load in Load::polls() {
        let count = measure::instructions(load, Setup::Layer, None)?;
        println!("| {} | {count:.0} |", load.name());
    }
    Ok(())
}
