//! Find out where the time goes.

#![warn(missing_docs)]

mod allocator;
mod blocked;
mod builder;
mod deliver;
mod error;
mod export;
mod front;
mod handle;
mod os;
mod profile;
mod record;
mod render;
mod settings;
mod text;

pub use allocator::CountingAllocator;
pub use blocked::blocked;
pub use builder::Builder;
#[cfg(all(unix, feature = "signals"))]
pub use deliver::Signals;
pub use error::Error;
pub use export::Format;
pub use front::{TimingLayer, TimingSubscriber};
pub use handle::Handle;
pub use profile::{
    Cpu, Distribution, Location, Memory, Profile, Row, RowKey, RowKind, ThreadShare,
};
pub use render::ReportOptions;
pub use settings::{ClockSource, Nest};

/// A layer with the settings of the environment: `builder().with_env().layer()`.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// tracing_subscriber::registry().with(tracing_timetree::layer()).init();
/// ```
#[must_use = "a layer records nothing until it is part of an installed subscriber"]
pub fn layer() -> TimingLayer {
    builder().with_env().layer()
}

/// Times the whole program, with the settings of the environment and without logging.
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
