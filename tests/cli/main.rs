//! The `timetree` command, run on profiles that were recorded on a scripted clock.

mod bad_input;
mod cancelled;
mod check;
#[path = "../common/mod.rs"]
mod common;
mod diff;
mod diff_html;
mod doubts;
mod empty;
mod fail_over;
mod felt;
mod files;
mod intervals;
#[cfg(target_os = "linux")]
mod memory;
mod names;
mod routes;
mod runs;
#[cfg(target_os = "linux")]
mod saving;
mod scope;
mod service;
mod show;
#[cfg(unix)]
mod streams;
mod stretches;
mod trend;
mod usage;
mod waits;
#[cfg(unix)]
mod watch;
mod workspace;
