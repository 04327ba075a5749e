//! `filter(level)`: the layer beside a logger.

use tracing::{
    Level, Subscriber, debug, debug_span, enabled, error, info, info_span, subscriber::with_default,
};
use tracing_subscriber::{
    Layer, filter::LevelFilter, fmt, prelude::*, registry, registry::LookupSpan, reload,
};
use tracing_timetree::{Handle, builder, filter};

use crate::common::*;

fn timing<S>(level: LevelFilter) -> (Handle, impl Layer<S>)
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    keep_callsites_enabled();
    let layer = builder().with_writer(std::io::sink).layer();
    (layer.handle(), layer.with_filter(filter(level)))
}

fn logger<S>(log: &Buffer) -> impl Layer<S> + use<S>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    let log = log.clone();
    fmt::layer().without_time().with_writer(move || log.clone())
}

#[test]
fn no_span_is_lost_and_the_log_is_the_same_whatever_was_asked_before() {
    let serve = || {
        let mut answers = Vec::new();
        for n in 0..100 {
            answers.push(enabled!(Level::DEBUG));
            let _request = info_span!("request", n).entered();
            answers.push(enabled!(Level::INFO));
            let _query = debug_span!("query").entered();
            answers.push(tracing::event_enabled!(Level::TRACE));
            error!("failed");
            info!("told");
            debug!("untold");
        }
        answers
    };
    keep_callsites_enabled();
    let (alone, beside) = (Buffer::default(), Buffer::default());
    let answers = with_default(
        registry().with(logger(&alone).with_filter(LevelFilter::INFO)),
        serve,
    );
    let (handle, timing) = timing(LevelFilter::DEBUG);
    let both = registry()
        .with(logger(&beside).with_filter(LevelFilter::INFO))
        .with(timing);
    assert_eq!(with_default(both, serve), answers);
    assert_eq!(beside.text(), alone.text());
    assert_eq!(alone.text().matches("request{n=").count(), 200);

    let profile = handle.snapshot();
    let found: Vec<_> = (profile.rows().map(|row| (row.calls(), row.errors()))).collect();
    assert_eq!(found, [(100, 0), (100, 100)]);
}

#[test]
fn no_span_is_lost_as_the_loggers_filter_is_reloaded() {
    let log = Buffer::default();
    let (level, switch) = reload::Layer::new(LevelFilter::WARN);
    let (handle, timing) = timing(LevelFilter::INFO);
    with_default(
        registry()
            .with(logger(&log).with_filter(level))
            .with(timing),
        || {
            let _server = info_span!("server").entered();
            for level in [LevelFilter::TRACE, LevelFilter::OFF, LevelFilter::INFO] {
                let _request = info_span!("request").entered();
                switch.reload(level).unwrap();
                let _ = enabled!(Level::DEBUG);
                debug_span!("detail").in_scope(|| drop(info_span!("query").entered()));
            }
        },
    );
    let profile = handle.snapshot();
    assert_eq!(
        paths(&profile),
        ["server", "server/request", "server/request/query"]
    );
    assert!(profile.rows().map(|row| row.calls()).eq([1, 3, 3]));
    assert!(!profile.to_string().contains("no exit"), "{profile}");
}
