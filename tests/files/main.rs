//! Saved profiles, merging and the exports.

mod bad_input;
#[cfg(feature = "export")]
mod consumers;
#[cfg(feature = "export")]
mod exports;
mod fuzz;
mod merging;
mod round_trip;
mod saving;
mod support;
