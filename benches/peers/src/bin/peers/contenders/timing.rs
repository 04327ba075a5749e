//! tracing-timing, which times the gaps between events and so has to be told to time spans.

use std::hash::Hash;

use anyhow::{Context, Result};
use tracing::Dispatch;
use tracing_timing::group::{ByField, ByName};
use tracing_timing::{Builder, Histogram, SpanGroup};

use super::install;
use crate::load::{LABEL_FIELD, Load};
use crate::tally::Tally;

/// The bounds in its README.
const MAX_NANOS: u64 = 1_000_000;
const SIGNIFICANT_DIGITS: u8 = 2;

#[derive(Clone, Copy)]
pub enum FrontEnd {
    Layer,
    /// Cheaper than the layer, but can deadlock on two threads in 0.7.0: to close a span it takes a
    /// read lock twice, and another thread's write lock can come between.
    Subscriber,
}

pub fn record(front_end: FrontEnd, load: Load, run: impl FnOnce()) -> Result<Tally> {
    match load {
        Load::Labelled => record_grouped(front_end, ByField::from(LABEL_FIELD), run),
        _ => record_grouped(front_end, ByName, run),
    }
}

/// The layer and the subscriber have the same methods, but share no trait.
macro_rules! count_samples {
    ($downcaster:expr) => {{
        let dispatch = Dispatch::default();
        let timing = $downcaster.downcast(&dispatch).context("not installed")?;
        timing.force_synchronize();
        timing.with_histograms(|groups| {
            let histograms = groups.values().flat_map(|events| events.values());
            histograms.map(|histogram| histogram.len()).sum()
        })
    }};
}

fn record_grouped<G>(front_end: FrontEnd, group: G, run: impl FnOnce()) -> Result<Tally>
where
    G: SpanGroup + Send + Sync + 'static,
    G::Id: Clone + Hash + Eq + Send + Sync,
{
    let builder = Builder::default()
        .spans(group)
        // The default, by message, would format a string for every close.
        .events(ByName)
        .span_close_events()
        // Otherwise each close is also sampled in every ancestor.
        .no_span_recursion();

    Ok(Tally::Calls(match front_end {
        FrontEnd::Layer => {
            let layer = builder.layer(new_histogram);
            let downcaster = layer.downcaster();
            install(layer)?;
            run();
            count_samples!(downcaster)
        }
        FrontEnd::Subscriber => {
            let subscriber = builder.build(new_histogram);
            let downcaster = subscriber.downcaster();
            tracing::subscriber::set_global_default(subscriber)?;
            run();
            count_samples!(downcaster)
        }
    }))
}

fn new_histogram() -> Histogram<u64> {
    Histogram::new_with_max(MAX_NANOS, SIGNIFICANT_DIGITS).expect("the bounds are valid")
}
