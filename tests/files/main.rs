//! Saved profiles, merging and the exports.

mod api;
mod bad_explanations;
mod bad_input;
mod cancelled;
#[path = "../common/mod.rs"]
mod common;
#[cfg(feature = "export")]
mod consumers;
#[cfg(feature = "export")]
mod exports;
mod fuzz;
#[cfg(feature = "export")]
mod intervals;
mod kept;
#[cfg(target_os = "linux")]
mod limits;
mod merging;
mod outcomes;
#[cfg(feature = "export")]
mod perfetto;
#[cfg(feature = "export")]
mod proportion;
mod recorded;
mod recursion;
mod round_trip;
mod saving;
mod service;
mod split;
mod support;
