//! Our crate inside a library that another program loads: a plugin, or a WebAssembly module.
//!
//! Each exports `run`. `.ci/embedded` builds both and has them called.

#[cfg(unix)]
mod plugin;
#[cfg(target_family = "wasm")]
mod wasm;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tracing::info_span;
use tracing_timetree::Builder;

static NOW: AtomicU64 = AtomicU64::new(0);

/// On the scripted clock, with just the columns Time and Calls.
fn builder() -> Builder {
    let scripted = tracing_timetree::builder().with_clock(|| NOW.load(Relaxed));
    let columns = scripted.with_settings("columns=time+calls");
    columns.unwrap().with_env()
}

/// One call of 10 ms.
fn work() {
    info_span!("work", file = "a").in_scope(|| NOW.fetch_add(10_000_000, Relaxed));
}
