//! One contender on one load: the work of one child process.

use std::fmt;
use std::num::NonZeroU64;

use clap::Args;
use timetree_peers::process::argument;

use crate::contenders::Contender;
use crate::load::{Load, SPANS_PER_PASS};

pub const DEFAULT_SPANS: NonZeroU64 = NonZeroU64::new(100_000).unwrap();

/// Enough to fill caches and create every row, whatever the length of the timed part.
pub const WARM_UP_PASSES: u64 = 10;

#[derive(Args, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    pub contender: Contender,
    pub load: Load,
    /// Threads that run the load at once
    #[arg(long, default_value = "1")]
    pub threads: NonZeroU64,
    /// Timed spans on each thread, rounded up to a thousand
    #[arg(long, default_value_t = DEFAULT_SPANS)]
    pub spans: NonZeroU64,
}

impl Case {
    /// The same work for another contender.
    pub fn with(self, contender: Contender) -> Self {
        Self { contender, ..self }
    }

    pub fn timed_passes(self) -> u64 {
        self.spans.get().div_ceil(SPANS_PER_PASS)
    }

    pub fn timed_spans_per_thread(self) -> u64 {
        self.timed_passes() * SPANS_PER_PASS
    }

    /// The load's spans on all threads, timed or not.
    pub fn load_spans(self) -> u64 {
        (WARM_UP_PASSES + self.timed_passes()) * SPANS_PER_PASS * self.threads.get()
    }

    /// The spans around the load: one for each worker, or one that they share.
    pub fn root_spans(self) -> u64 {
        match self.load {
            Load::CrossThread => 1,
            _ => self.threads.get(),
        }
    }

    /// The arguments that make this program run the case.
    pub fn child_arguments(self) -> [String; 5] {
        [
            "child".to_owned(),
            argument(self.contender),
            argument(self.load),
            format!("--threads={}", self.threads),
            format!("--spans={}", self.spans),
        ]
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let threads = thread_count(self.threads);
        write!(f, "{}, {}, {threads}", self.contender, self.load)
    }
}

pub fn thread_count(threads: NonZeroU64) -> String {
    match threads.get() {
        1 => "1 thread".to_owned(),
        many => format!("{many} threads"),
    }
}
