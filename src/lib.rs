//! Find out where the time goes: a [`tracing`] layer that prints a timing tree when the program ends.
//!
//! ```
//! use tracing_subscriber::prelude::*;
//!
//! #[tracing::instrument]
//! fn compile() { /* … */ }
//!
//! tracing_subscriber::registry().with(tracing_timetree::layer()).init();
//! compile();
//! ```
//!
//! The report goes to stderr exactly once, with no guard to hold, also at Ctrl-C. A program that does not
//! log through `tracing` can call [`init`] instead, which is cheaper.
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | choose what is recorded and shown | the variable `TIMETREE`, or a [`Builder`] |
//! | choose which spans are timed | `TIMETREE_FILTER`, or [`Builder::with_targets`] |
//! | save profiles and exports | `TIMETREE_OUT`, [`Builder::with_output_file`] or [`Profile::save`] |
//! | read figures while the program runs | [`Handle::snapshot`], then [`Profile`] and [`Row`] |
//! | leave out a warm-up or a wait | [`Handle::reset`], [`Handle::pause`], [`blocked`] |
//! | learn who made a task wait | [`timed`], then [`Row::waits`] |
//! | count allocations | [`CountingAllocator`] |
//!
//! # The figures
//!
//! A [`Row`] is a path of spans from a top-level span down. A *call* is a span that was entered, and
//! an *entry* is one interval from an enter to its exit, such as a poll. *Time* is the sum of the
//! entries, *Self* the part of it in which the span was the innermost one on its thread, and
//! *Waiting* the time between a call's entries. *Latency* runs from a call's first entry until its
//! caller stopped waiting for it. A call that was dropped while it waited is *cancelled*.
//!
//! # Cargo features
//!
//! - `json` (default): save and read profiles.
//! - `export`: HTML, folded stacks, pprof, CSV, OpenMetrics and Perfetto.
//! - `tower` and `axum`: `RequestLayer`, for a row for each route and the causes of waits.
//! - `signals`: reports on SIGUSR1, on Unix.
//! - `cli`: the `timetree` command.
//!
//! The manual is in the package's `docs` folder.

#![warn(missing_docs)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod allocator;
mod blocked;
mod builder;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod deliver;
mod error;
mod export;
mod front;
mod handle;
mod os;
mod profile;
mod record;
mod render;
mod report;
#[cfg(test)]
mod seeded;
mod settings;
mod sync;
mod text;
mod timed;

pub use allocator::CountingAllocator;
pub use blocked::blocked;
pub use builder::Builder;
#[cfg(all(unix, feature = "signals"))]
pub use deliver::Signals;
pub use error::{Error, ErrorKind};
pub use export::Format;
pub use front::{FilteredLayer, TimingFilter, TimingLayer, TimingSubscriber};
pub use handle::Handle;
pub use profile::{
    Band, BandPart, Call, Cause, Cpu, Distribution, Location, Memory, Profile, Row, RowKey,
    RowKind, ThreadShare, Wait,
};
pub use report::{Column, Finding, FindingKind, ReportOptions, Sort, View};
pub use settings::{ClockSource, Nest};
#[cfg(feature = "tower")]
pub use timed::{RequestFuture, RequestLayer, RequestService};
pub use timed::{Timed, timed};

/// A layer with the settings of the environment: `builder().with_env().layer()`.
///
/// It times the spans of every level, and leaves the log as it is. Give a logger its filter with
/// `with_filter`, and add this layer last.
///
/// ```
/// use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};
///
/// tracing_subscriber::registry()
///     .with(fmt::layer().with_filter(LevelFilter::INFO))
///     .with(tracing_timetree::layer())
///     .init();
/// ```
#[must_use = "a layer records nothing until it is part of an installed subscriber"]
pub fn layer() -> TimingLayer {
    builder().with_env().layer()
}

/// A filter for the [`layer`] that times only the spans up to `level`.
///
/// Other per-layer filters, such as `filter_fn`, cost more, and can lose the span that follows an
/// `enabled!` or a `log_enabled!`.
///
/// ```
/// use tracing_subscriber::{filter::LevelFilter, prelude::*};
///
/// tracing_subscriber::registry()
///     .with(tracing_timetree::layer().with_filter(tracing_timetree::filter(LevelFilter::DEBUG)))
///     .init();
/// ```
#[must_use = "a filter does nothing until it is given to a layer"]
pub fn filter(level: tracing_core::LevelFilter) -> TimingFilter {
    TimingFilter { level }
}

/// Times the whole program, with the settings of the environment and without a `tracing` logger.
///
/// A logger of the `log` crate, such as `env_logger`, keeps its lines.
///
/// The report is printed when the program ends, whether or not the handle is kept.
///
/// ```
/// tracing_timetree::init();
/// tracing::info_span!("work").in_scope(|| { /* … */ });
/// ```
///
/// # Panics
///
/// If there is a global subscriber already; [`try_init`] returns an error instead.
#[track_caller]
pub fn init() -> Handle {
    builder().with_env().init()
}

/// As [`init`], without the panic.
///
/// # Errors
///
/// If there is a global subscriber already.
pub fn try_init() -> Result<Handle, Error> {
    builder().with_env().try_init()
}

/// A [`Builder`] with the default settings. It reads no environment by itself.
pub fn builder() -> Builder {
    Builder::default()
}

/// Compiles and runs the manual's snippets.
#[cfg(all(doctest, feature = "axum"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/async-and-threads.md")]
    struct AsyncAndThreads;
    #[doc = include_str!("../docs/recipes.md")]
    struct Recipes;
    #[doc = include_str!("../docs/services.md")]
    struct Services;
    #[doc = include_str!("../docs/settings.md")]
    struct Settings;
    #[doc = include_str!("../docs/views.md")]
    struct Views;
}
