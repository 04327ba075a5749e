//! Find out where the time goes.

#![warn(missing_docs)]

mod error;
mod export;
mod profile;
mod render;
mod settings;
mod text;

pub use error::Error;
pub use export::Format;
pub use profile::{
    Cpu, Distribution, Location, Memory, Profile, Row, RowKey, RowKind, ThreadShare,
};
pub use render::ReportOptions;
pub use settings::{ClockSource, Nest};
