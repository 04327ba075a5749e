//! The ways to time the prover.

use anyhow::Result;
use clap::ValueEnum;
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Timing {
    None,
    Layer,
    Subscriber,
}

impl Timing {
    /// Installs it globally, as a user would. The report is printed when the process exits.
    pub fn install(self) -> Result<()> {
        match self {
            Self::None => {}
            Self::Layer => tracing_subscriber::registry()
                .with(tracing_timetree::layer())
                .try_init()?,
            Self::Subscriber => {
                tracing_timetree::try_init()?;
            }
        }
        Ok(())
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::None => "no subscriber",
            Self::Layer => "timetree layer",
            Self::Subscriber => "timetree subscriber",
        }
    }
}
