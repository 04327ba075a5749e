//! hotpath, timing functions only.

use std::{env, fs};

use anyhow::{Context, Result};
use hotpath::json::JsonReport;
use hotpath::{Format, HotpathGuardBuilder, Section};

use crate::tally::Tally;

/// hotpath adds a row of this name for the guard's own lifetime.
const GUARD_ROW: &str = "guard";
const NO_LIMIT: usize = 0;

pub fn record(run: impl FnOnce()) -> Result<Tally> {
    // A benchmark should not open a port, and the builder has no switch for it.
    // SAFETY: the process has no other thread yet.
    unsafe { env::set_var("HOTPATH_METRICS_SERVER_OFF", "1") };

    let output = tempfile::NamedTempFile::new()?;
    let guard = HotpathGuardBuilder::new(GUARD_ROW)
        .sections(vec![Section::FunctionsTiming])
        .functions_limit(NO_LIMIT)
        .format(Format::Json)
        .output_path(output.path())
        .build();
    run();
    drop(guard);

    let report: JsonReport = serde_json::from_slice(&fs::read(output.path())?)?;
    let rows = report.functions_timing.context("no timing section")?.data;
    let measured = rows.iter().filter(|row| row.name != GUARD_ROW);
    Ok(Tally::Calls(measured.map(|row| row.sampled_calls).sum()))
}
