//! What the releases promised: items, settings, variables, flags, exit codes and saved profiles.
//!
//! `v0_2` has what 0.2.0 added, and the other modules what 0.1.0 had. These tests pass on those
//! releases as they stand, which `.ci/released` checks. So a change that needs them edited is a
//! breaking one. They leave alone what is only for people, such as layouts.

mod api;
#[cfg(feature = "cli")]
mod command;
mod settings;
#[macro_use]
mod traits;
mod v0_2;
mod variables;

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use tracing::{Dispatch, dispatcher, info_span};
use tracing_timetree::{Builder, Handle, Profile};

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A subscriber on a scripted clock.
struct Run {
    now: Arc<AtomicU64>,
    handle: Handle,
    dispatch: Dispatch,
}

impl Run {
    fn new(builder: Builder) -> Self {
        // Beside a second subscriber, a callsite is not disabled by a thread that has neither.
        let _other = Dispatch::new(tracing_subscriber::registry());
        let now = Arc::new(AtomicU64::new(0));
        let clock = Arc::clone(&now);
        let subscriber = builder.with_clock(move || clock.load(Relaxed)).subscriber();
        Self {
            now,
            handle: subscriber.handle(),
            dispatch: subscriber.into(),
        }
    }

    fn pass(&self, millis: u64) {
        self.now.fetch_add(millis * 1_000_000, Relaxed);
    }

    fn record(&self, body: impl FnOnce()) -> Profile {
        dispatcher::with_default(&self.dispatch, body);
        self.handle.snapshot()
    }

    /// `compile` takes 10 ms itself, and calls `parse` twice.
    fn compile(&self, parse_millis: u64) -> Profile {
        self.record(|| {
            let _compile = info_span!(target: "app", "compile").entered();
            self.pass(10);
            for file in ["a", "b"] {
                info_span!(target: "app::syntax", "parse", file)
                    .in_scope(|| self.pass(parse_millis));
            }
        })
    }
}

fn silent() -> Builder {
    tracing_timetree::builder().with_writer(io::sink)
}

fn names(profile: &Profile) -> Vec<&str> {
    profile.rows().map(|row| row.display_name()).collect()
}
