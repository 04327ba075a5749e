//! tracing-timetree's layer and subscriber.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use tracing_timetree::{Builder, Handle};

use super::install;
use crate::load::{LABEL_FIELD, Load};
use crate::probes::tracing::LABELS;
use crate::tally::Tally;

pub fn record_with_layer(settings: &str, load: Load, run: impl FnOnce()) -> Result<Tally> {
    let layer = builder(settings, load)?.layer();
    let handle = layer.handle();
    install(layer)?;
    run();
    tally(load, &handle)
}

pub fn record_with_subscriber(settings: &str, load: Load, run: impl FnOnce()) -> Result<Tally> {
    let subscriber = builder(settings, load)?.subscriber();
    let handle = subscriber.handle();
    tracing::subscriber::set_global_default(subscriber)?;
    run();
    tally(load, &handle)
}

pub fn record_with_layer_off(run: impl FnOnce()) -> Result<Tally> {
    let layer = tracing_timetree::builder().with_settings("off")?.layer();
    let handle = layer.handle();
    install(layer)?;
    run();
    let rows = handle.snapshot().rows().count();
    ensure!(rows == 0, "recorded {rows} rows while off");
    Ok(Tally::Nothing)
}

fn builder(settings: &str, load: Load) -> Result<Builder> {
    let settings = match load {
        Load::Labelled => format!("quiet,{settings},field={LABEL_FIELD}"),
        _ => format!("quiet,{settings}"),
    };
    Ok(tracing_timetree::builder().with_settings(&settings)?)
}

fn tally(load: Load, handle: &Handle) -> Result<Tally> {
    let profile = handle.snapshot();
    // The right number of calls could still be in the wrong rows.
    let children = profile.rows().filter(|row| row.parent().is_some());
    let names: BTreeSet<_> = children.map(|row| row.display_name()).collect();
    let found = names.len() as u64;
    let expected = match load {
        Load::Labelled => LABELS.len() as u64,
        _ => load.distinct_names(),
    };
    ensure!(found == expected, "recorded {found} rows of {expected}");
    Ok(Tally::Calls(profile.rows().map(|row| row.calls()).sum()))
}
