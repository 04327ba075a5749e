//! Saved profiles, merging and the exports.

mod bad_input;
#[path = "../common/mod.rs"]
mod common;
#[cfg(feature = "export")]
mod consumers;
#[cfg(feature = "export")]
mod exports;
mod fuzz;
mod merging;
mod recorded;
mod round_trip;
mod saving;
mod support;
