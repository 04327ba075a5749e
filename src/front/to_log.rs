//! Passes events on to a `log` logger, such as `env_logger`.
//!
//! With its feature `log`, `tracing` does that by itself until a subscriber is set. Our subscriber
//! takes over, with the same text, so that the program keeps its log.

use std::fmt::{self, Display};

use tracing_core::{
    Metadata,
    field::{Field, Visit},
    span::Record,
};

use super::sites::{is_from_log, is_question, to_log_level};

/// The target of a span's line that has no values.
const SPAN_TARGET: &str = "tracing::span";

/// Whether `tracing` writes to `log` now. It always does with its feature `log-always`.
pub(super) fn is_done_by_tracing() -> bool {
    tracing::if_log_enabled! { tracing::Level::ERROR, { true } else { false } }
}

/// False for what has come from `log` in the first place.
fn may_take(site: &Metadata<'_>) -> bool {
    !is_from_log(site) && !is_question(site) && !is_done_by_tracing()
}

pub(super) fn is_enabled(site: &Metadata<'_>) -> bool {
    takes(site, site.target()) || (site.is_span() && takes(site, SPAN_TARGET))
}

pub(super) fn event(event: &tracing_core::Event<'_>) {
    let values = Values {
        visit: &|visitor| event.record(visitor),
        starts_line: true,
    };
    let site = event.metadata();
    write(site, site.target(), format_args!("{values}"));
}

/// For a new span, and for values that it gets later.
pub(super) fn span_values(site: &Metadata<'_>, record: &Record<'_>) {
    let values = Values {
        visit: &|visitor| record.record(visitor),
        starts_line: false,
    };
    let target = if record.is_empty() {
        SPAN_TARGET
    } else {
        site.target()
    };
    write(site, target, format_args!("{};{values}", site.name()));
}

#[inline]
pub(super) fn is_within_level(site: &Metadata<'_>) -> bool {
    to_log_level(*site.level()) <= log::max_level().min(log::STATIC_MAX_LEVEL)
}

fn takes(site: &Metadata<'_>, target: &str) -> bool {
    is_within_level(site) && may_take(site) && log::logger().enabled(&log_metadata(site, target))
}

fn write(site: &Metadata<'_>, target: &str, text: fmt::Arguments<'_>) {
    if takes(site, target) {
        log::logger().log(
            &log::Record::builder()
                .metadata(log_metadata(site, target))
                .module_path(site.module_path())
                .file(site.file())
                .line(site.line())
                .args(text)
                .build(),
        );
    }
}

fn log_metadata<'a>(site: &Metadata<'_>, target: &'a str) -> log::Metadata<'a> {
    let level = to_log_level(*site.level());
    log::Metadata::builder().level(level).target(target).build()
}

struct Values<'a> {
    visit: &'a dyn Fn(&mut dyn Visit),
    starts_line: bool,
}

impl Display for Values<'_> {
    fn fmt(&self, line: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut writer = ValueWriter {
            line,
            starts_line: self.starts_line,
            outcome: Ok(()),
        };
        (self.visit)(&mut writer);
        writer.outcome
    }
}

struct ValueWriter<'a, 'b> {
    line: &'a mut fmt::Formatter<'b>,
    starts_line: bool,
    outcome: fmt::Result,
}

impl Visit for ValueWriter<'_, '_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let written = match (std::mem::take(&mut self.starts_line), field.name()) {
            (true, "message") => write!(self.line, "{value:?}"),
            (true, name) => write!(self.line, "{name}={value:?}"),
            (false, name) => write!(self.line, " {name}={value:?}"),
        };
        self.outcome = self.outcome.and(written);
    }

    fn record_str(&mut self, field: &Field, text: &str) {
        match field.name() {
            "message" => self.record_debug(field, &format_args!("{text}")),
            _ => self.record_debug(field, &text),
        }
    }
}
