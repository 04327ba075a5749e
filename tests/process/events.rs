//! Which events we switch on. `tracing` decides that for the whole process.

use tracing::{Level, enabled, error, info_span, warn};
use tracing_subscriber::{filter::LevelFilter, prelude::*};

use crate::{case::Case, program::ONCE};

cases! {
    init_switches_on_errors_alone,
    the_filter_switches_on_errors_alone_and_loses_no_span,
}

fn ask_and_fail(handle: &tracing_timetree::Handle) {
    let mut evaluated = Vec::new();
    for _ in 0..100 {
        assert!(!enabled!(Level::INFO));
        let _request = info_span!("request").entered();
        warn!(done = ?evaluated.push("warn"));
        error!(done = ?evaluated.push("error"));
    }
    assert_eq!(evaluated, ["error"; 100]);
    let profile = handle.snapshot();
    assert!((profile.rows().map(|row| (row.calls(), row.errors()))).eq([(100, 100)]));
}

fn init_switches_on_errors_alone() -> Case {
    let program = |_| ask_and_fail(&tracing_timetree::init());
    Case::new(ONCE, program, |launch| drop(launch.run().with_code(0)))
}

fn the_filter_switches_on_errors_alone_and_loses_no_span() -> Case {
    let program = |_| {
        let (layer, filter) = (
            tracing_timetree::layer(),
            tracing_timetree::filter(LevelFilter::INFO),
        );
        let handle = layer.handle();
        tracing_subscriber::registry()
            .with(layer.with_filter(filter))
            .init();
        // `log`'s level is set from this.
        assert_eq!(LevelFilter::current(), LevelFilter::INFO);
        ask_and_fail(&handle);
    };
    Case::new(ONCE, program, |launch| drop(launch.run().with_code(0)))
}
