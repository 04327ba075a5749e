//! The `timetree` command, run on profiles that were recorded on a scripted clock.

mod bad_input;
mod check;
#[path = "../common/mod.rs"]
mod common;
mod diff;
mod diff_html;
mod fail_over;
mod files;
mod names;
mod runs;
mod show;
#[cfg(unix)]
mod streams;
mod usage;
mod workspace;
