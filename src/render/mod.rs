//! Turns a profile into text.

mod lean;
pub(crate) mod options;

pub(crate) use lean::slow_line;
pub use options::ReportOptions;
