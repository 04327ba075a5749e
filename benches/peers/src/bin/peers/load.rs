//! The shapes of work that the contenders are measured on.

use std::fmt;

use clap::ValueEnum;

/// Every load is a repeated pass of this many empty spans.
pub const SPANS_PER_PASS: u64 = 1_000;
pub const DEPTH: usize = 20;
pub const SIBLINGS: usize = SPANS_PER_PASS as usize;
pub const POLLS: u64 = 3;
/// The field that the spans of [`Load::Labelled`] carry.
pub const LABEL_FIELD: &str = "route";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Load {
    /// One span, over and over
    Flat,
    /// A chain of 20 nested spans with distinct names
    Deep,
    /// 1,000 spans with distinct names under one parent
    Siblings,
    /// An instrumented future that is polled three times and dropped
    Async,
    /// Spans whose explicit parent is entered on another thread
    CrossThread,
    /// One span, told apart by a string field with ten values
    Labelled,
}

impl Load {
    pub fn entries_per_span(self) -> u64 {
        match self {
            // Dropping an instrumented future enters its span once more.
            Self::Async => POLLS + 1,
            _ => 1,
        }
    }

    pub fn distinct_names(self) -> u64 {
        match self {
            Self::Deep => DEPTH as u64,
            Self::Siblings => SIBLINGS as u64,
            _ => 1,
        }
    }
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Flat => "flat",
            Self::Deep => "20 deep",
            Self::Siblings => "1,000 siblings",
            Self::Async => "async",
            Self::CrossThread => "cross-thread",
            Self::Labelled => "labelled",
        })
    }
}
