//! A program that logs in every way, and prints all that it can tell about its logging.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tracing::{Level, debug, debug_span, error, info, info_span, instrument, trace, warn};

use crate::loggers;

pub const REQUESTS: u64 = 6;

/// The start of a line which shows that an argument of a `log` macro was evaluated.
pub const LOG_ARGUMENT: &str = "evaluated log";
/// The start of a line with what `log` says about its levels.
pub const LOG_ANSWER: &str = "log says";
pub const AFTER_QUESTION: &str = "after a question";

/// Our subscriber says yes to `span_enabled!`, since no logger is there to be asked.
pub static HAS_LAYERS: AtomicBool = AtomicBool::new(false);

pub fn run() {
    for level in [Level::INFO, Level::DEBUG, Level::WARN] {
        if level != Level::INFO {
            loggers::reload(level);
        }
        warn!("level {level}");
        for id in 0..REQUESTS / 3 {
            ask();
            let _request = debug_span!(target: "tower_http", "request", id).entered();
            info_span!("handler", id).in_scope(|| {
                ask();
                say();
            });
            say();
        }
    }
}

fn say() {
    trace!("{}", argument("trace"));
    debug!("{}", argument("debug"));
    debug!(target: "library", "{}", argument("library"));
    // As sqlx does. We want this event, and the log must not gain it.
    if log::log_enabled!(target: "sqlx::query", log::Level::Debug)
        || tracing::enabled!(target: "sqlx::query", Level::DEBUG)
    {
        debug!(target: "sqlx::query", summary = "COMMIT", elapsed_secs = 0.0);
    }
    log::trace!("{}", argument("log trace"));
    log::debug!("{}", argument("log debug"));
    log::info!("from log");
    info!(answer = 42, text = "quoted", "{}", argument("info"));
    error!("failed");
}

/// A filter's "no" to a question can cost the line that follows it.
fn ask() {
    macro_rules! ask_at {
        ($($level:ident $log_level:ident),*) => {$(
            let answers = [
                tracing::enabled!(Level::$level),
                tracing::event_enabled!(Level::$level),
            ];
            println!("tracing says {}: {answers:?}", Level::$level);
            warn!("{AFTER_QUESTION} of tracing");
            let answer = log::log_enabled!(log::Level::$log_level);
            println!("{LOG_ANSWER} {}: {answer}", Level::$level);
            warn!("{AFTER_QUESTION} of log");
        )*};
    }
    if HAS_LAYERS.load(Relaxed) {
        println!(
            "tracing says of spans: {}",
            tracing::span_enabled!(Level::DEBUG)
        );
        warn!("{AFTER_QUESTION} of spans");
    }
    ask_at!(TRACE Trace, DEBUG Debug, INFO Info);
    println!("{LOG_ANSWER} its level is {}", log::max_level());
}

#[instrument(level = "trace")]
fn argument(of: &'static str) -> &'static str {
    println!("evaluated {of}");
    of
}
