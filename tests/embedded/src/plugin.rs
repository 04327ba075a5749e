//! The library of `tests/process/unloading.rs`.

use std::env;

use tracing_timetree::Signals;

use crate::{builder, work};

#[unsafe(no_mangle)]
extern "C" fn run() {
    let mut builder = builder();
    if env::var_os("SIGNALS").is_some() {
        builder = builder.with_signals(Signals::Usr1IntTerm);
    }
    match env::var("ENDING").as_deref() {
        Ok("drop") => tracing::subscriber::with_default(builder.subscriber(), work),
        ending => {
            let handle = builder.init();
            work();
            if ending == Ok("finish") {
                handle.finish().unwrap();
            }
        }
    }
}
