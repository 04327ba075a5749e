//! Services of real middleware and real sqlx, on the real clock.

mod example;
mod grpc;
mod middleware;
mod queries;

use std::{io, sync::Once};

use tracing::{Dispatch, dispatcher, subscriber::NoSubscriber};
use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};
use tracing_timetree::{Format, Handle, Profile, Row};

/// Runs `service` on this thread, beside a logger at INFO.
fn profile_of(service: impl FnOnce()) -> Profile {
    // With a single subscriber, a thread that has none would disable a new callsite for all tests.
    static KEEP_ENABLED: Once = Once::new();
    KEEP_ENABLED
        .call_once(|| std::mem::forget([(); 2].map(|()| Dispatch::new(NoSubscriber::new()))));
    let (dispatch, handle) = layer_beside_logger(io::sink);
    dispatcher::with_default(&dispatch, service);
    handle.snapshot()
}

fn layer_beside_logger<W: io::Write + 'static>(log: fn() -> W) -> (Dispatch, Handle) {
    let layer = tracing_timetree::builder().with_writer(io::sink).layer();
    let handle = layer.handle();
    let logger = fmt::layer().with_writer(log).with_filter(LevelFilter::INFO);
    let subscriber = tracing_subscriber::registry().with(logger).with(layer);
    (subscriber.into(), handle)
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(future)
}

/// The routes, or else the names, from the top.
fn path_of(row: Row) -> String {
    let name = |row: Row| row.labels().next().map_or(row.name(), |it| it.1).to_owned();
    let mut names: Vec<_> = [row].into_iter().chain(row.ancestors()).map(name).collect();
    names.reverse();
    names.join(" > ")
}

/// Each row's path, calls and errors, sorted.
fn counts(profile: &Profile) -> Vec<String> {
    let count = |row| format!("{}: {} {}", path_of(row), row.calls(), row.errors());
    let mut counts: Vec<_> = profile.rows().map(count).collect();
    counts.sort();
    counts
}

#[track_caller]
fn assert_has_no_secret(profile: &Profile) {
    for format in [Format::Json, Format::Html] {
        let mut saved = Vec::new();
        profile.write(format, &mut saved).unwrap();
        assert!(!String::from_utf8(saved).unwrap().contains("hunter2"));
    }
}
