//! What a callsite is for, and its level in `log`'s terms.

use tracing_core::{Level, LevelFilter, Metadata};

pub(super) const LEVELS: [LevelFilter; 6] = [
    LevelFilter::OFF,
    LevelFilter::ERROR,
    LevelFilter::WARN,
    LevelFilter::INFO,
    LevelFilter::DEBUG,
    LevelFilter::TRACE,
];

/// The name under which `tracing-log` asks about a record of the `log` crate.
pub(super) const LOG_RECORD: &str = "log record";
/// The name under which it dispatches one.
const LOG_EVENT: &str = "log event";
pub(super) const LOG_FIELDS: &[&str] = &[
    "message",
    "log.target",
    "log.module_path",
    "log.file",
    "log.line",
];

#[inline]
pub(super) fn is_log_record(site: &Metadata<'_>) -> bool {
    site.is_event() && site.name() == LOG_RECORD
}

pub(super) fn is_from_log(site: &Metadata<'_>) -> bool {
    is_log_record(site) || site.name() == LOG_EVENT
}

/// Whether it is that of `enabled!`, `event_enabled!` or `span_enabled!`. Only its name tells.
#[inline]
pub(super) fn is_question(site: &Metadata<'_>) -> bool {
    let place = site.name().strip_prefix("enabled ");
    place.is_some_and(|place| site.file().is_some_and(|file| place.starts_with(file)))
}

/// `log::error!` does not, since it reaches only a subscriber that has a bridge from `log`.
#[inline]
pub(super) fn tells_of_failure(site: &Metadata<'_>) -> bool {
    *site.level() == Level::ERROR && site.is_event() && !is_from_log(site)
}

pub(super) fn to_log_level(level: Level) -> log::Level {
    match level {
        Level::ERROR => log::Level::Error,
        Level::WARN => log::Level::Warn,
        Level::INFO => log::Level::Info,
        Level::DEBUG => log::Level::Debug,
        Level::TRACE => log::Level::Trace,
    }
}

pub(super) fn to_log_filter(filter: LevelFilter) -> log::LevelFilter {
    match filter.into_level() {
        Some(level) => to_log_level(level).to_level_filter(),
        None => log::LevelFilter::Off,
    }
}
