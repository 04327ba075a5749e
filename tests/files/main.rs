//! Saved profiles, merging and the exports.

mod bad_input;
#[path = "../common/mod.rs"]
mod common;
#[cfg(feature = "export")]
mod consumers;
#[cfg(feature = "export")]
mod exports;
mod fuzz;
#[cfg(feature = "export")]
mod intervals;
#[cfg(target_os = "linux")]
mod limits;
mod merging;
#[cfg(feature = "export")]
mod proportion;
mod recorded;
mod recursion;
mod round_trip;
mod saving;
mod support;
