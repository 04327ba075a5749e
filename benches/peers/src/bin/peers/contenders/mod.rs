//! Who is measured, and how each is set up.

mod calltree;
mod hotpath;
mod latency_trace;
mod opentelemetry;
pub mod span_tree;
mod streaming;
mod timetree;
mod timing;

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;
use tracing_subscriber::layer::{Identity, SubscriberExt};
use tracing_subscriber::{Layer, Registry};

use self::timing::FrontEnd;
use crate::load::Load;
use crate::probes::{self, Workload};
use crate::tally::Tally;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Contender {
    Registry,
    Layer,
    LayerExplainOff,
    LayerOff,
    Subscriber,
    SubscriberExplainOff,
    Calltree,
    LatencyTrace,
    SpanTree,
    Forest,
    TimingLayer,
    TimingSubscriber,
    Flame,
    Opentelemetry,
    CoarseProf,
    Hotpath,
}

impl Contender {
    /// The other crates that time `tracing` spans.
    pub const TRACING_PEERS: [Self; 8] = [
        Self::Calltree,
        Self::LatencyTrace,
        Self::SpanTree,
        Self::Forest,
        Self::TimingLayer,
        Self::TimingSubscriber,
        Self::Flame,
        Self::Opentelemetry,
    ];

    /// The load in this contender's instrumentation, unless it cannot do that job.
    pub fn workload(self, load: Load) -> Option<Workload> {
        match self {
            Self::CoarseProf => probes::coarse_prof::workload(load),
            Self::Hotpath => probes::hotpath::workload(load),
            // These ignore fields, so they would only repeat the flat load.
            Self::Calltree | Self::SpanTree | Self::Flame if load == Load::Labelled => None,
            _ => Some(probes::tracing::workload(load)),
        }
    }

    /// Installs the contender for the whole process, calls `run`, and counts what was recorded.
    pub fn record(self, load: Load, run: impl FnOnce()) -> Result<Tally> {
        match self {
            Self::Registry => {
                // With no layer at all, the registry never frees a span.
                install(Identity::new())?;
                run();
                Ok(Tally::Nothing)
            }
            Self::Layer => timetree::record_with_layer("", load, run),
            Self::LayerExplainOff => timetree::record_with_layer("explain=off", load, run),
            Self::LayerOff => timetree::record_with_layer_off(run),
            Self::Subscriber => timetree::record_with_subscriber("", load, run),
            Self::SubscriberExplainOff => {
                timetree::record_with_subscriber("explain=off", load, run)
            }
            Self::Calltree => calltree::record(run),
            Self::LatencyTrace => latency_trace::record(load, run),
            Self::SpanTree => span_tree::record(run),
            Self::Forest => streaming::record_with_forest(run),
            Self::TimingLayer => timing::record(FrontEnd::Layer, load, run),
            Self::TimingSubscriber => timing::record(FrontEnd::Subscriber, load, run),
            Self::Flame => streaming::record_with_flame(run),
            Self::Opentelemetry => opentelemetry::record(run),
            Self::CoarseProf => {
                run();
                Ok(Tally::Rows(probes::coarse_prof::reported_rows()))
            }
            Self::Hotpath => hotpath::record(run),
        }
    }
}

/// A peer's first word is the name of its crate.
impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Registry => "bare `Registry`",
            Self::Layer => "timetree layer",
            Self::LayerExplainOff => "timetree layer, `explain=off`",
            Self::SubscriberExplainOff => "timetree subscriber, `explain=off`",
            Self::Opentelemetry => "tracing-opentelemetry",
            Self::LayerOff => "timetree layer, `off`",
            Self::Subscriber => "timetree subscriber",
            Self::Calltree => "tracing-calltree",
            Self::LatencyTrace => "latency_trace",
            Self::SpanTree => "tracing-span-tree",
            Self::Forest => "tracing-forest",
            Self::TimingLayer => "tracing-timing layer",
            Self::TimingSubscriber => "tracing-timing subscriber",
            Self::Flame => "tracing-flame",
            Self::CoarseProf => "coarse-prof",
            Self::Hotpath => "hotpath",
        })
    }
}

/// Not `init()`: its `log` bridge would turn on the trace logging inside latency_trace.
fn install(layer: impl Layer<Registry> + Send + Sync) -> Result<()> {
    let subscriber = Registry::default().with(layer);
    Ok(tracing::subscriber::set_global_default(subscriber)?)
}
