//! The peers that write a line for each span or entry instead of aggregating.

use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use tracing_flame::FlameLayer;
use tracing_forest::{ForestLayer, PrettyPrinter};

use super::install;
use crate::tally::Tally;

static LINES: AtomicU64 = AtomicU64::new(0);

pub fn record_with_forest(run: impl FnOnce()) -> Result<Tally> {
    install(ForestLayer::from(
        PrettyPrinter::new().writer(|| CountingSink),
    ))?;
    run();
    Ok(Tally::Calls(LINES.load(Ordering::Relaxed)))
}

pub fn record_with_flame(run: impl FnOnce()) -> Result<Tally> {
    // Buffered like the file of `FlameLayer::with_file`.
    let layer = FlameLayer::new(BufWriter::new(CountingSink));
    let output = layer.flush_on_drop();
    install(layer)?;
    run();
    output.flush()?;
    // It writes one line on entering and one on exiting.
    Ok(Tally::Entries(LINES.load(Ordering::Relaxed) / 2))
}

/// Counts lines and discards them.
struct CountingSink;

impl Write for CountingSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // tracing-flame writes while the clock runs, so the count has to be fast.
        let lines = bytecount::count(bytes, b'\n');
        LINES.fetch_add(lines as u64, Ordering::Relaxed);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
