//! Text for people: units, escaping and the table frame.
//!
//! This module knows nothing of the rest of the crate, so the `timetree` command compiles it too.

mod display;
pub(crate) mod similar;
pub(crate) mod table;
pub(crate) mod units;

pub(crate) use display::{escape, shorten, width, wrap};
pub(crate) use similar::closest;
