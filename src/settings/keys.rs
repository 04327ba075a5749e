//! Every setting: its key, the values that it takes and what it changes.

use std::time::Duration;

use super::{
    ClockSource, FieldChoice, Nest, Recording,
    item::{Problem, Value, either, look_up, names},
};
use crate::{
    profile::limit,
    report::{
        Basis, Column, MILLION, ReportOptions, Sort, View,
        options::{COLORS, Recursion, Threshold},
    },
    text::units::{decimal_times, parse_duration},
};

/// Changes nothing if the value is bad.
pub(super) type Setter<T> = fn(&mut T, &Value) -> Result<(), Problem>;

pub(super) const RECORDING: &[(&str, Setter<Recording>)] = &[
    ("off", |to, value| set(&mut to.off, value.switch())),
    ("field", |to, value| add(&mut to.fields, field(value))),
    ("conventions", |to, value| {
        set(&mut to.conventions, value.switch())
    }),
    ("lines", |to, value| set(&mut to.lines, value.switch())),
    ("nest", |to, value| set(&mut to.nest, value.keyword(NESTS))),
    ("adopt", |to, value| set(&mut to.adopt, value.switch())),
    ("explain", |to, value| set(&mut to.explain, value.switch())),
    ("slowest", |to, value| {
        set(&mut to.slowest, value.number(0..=limit::MOST_SLOWEST))
    }),
    ("capture", |to, value| add(&mut to.captures, field(value))),
    ("outcome", |to, value| add(&mut to.outcomes, field(value))),
    ("cpu", |to, value| set(&mut to.cpu, value.switch())),
    ("slow", |to, value| {
        set(&mut to.slow, value.unless_off(duration))
    }),
    ("slow_field", |to, value| {
        set(&mut to.slow_field, value.name("a field"))
    }),
    ("slow_latency", |to, value| {
        set(&mut to.slow_latency, value.unless_off(duration))
    }),
    ("blocked_trace", |to, value| {
        set(&mut to.blocked_trace, value.switch())
    }),
    ("every", |to, value| {
        set(&mut to.every, value.unless_off(period))
    }),
    ("signals", |to, value| set(&mut to.signals, value.switch())),
    ("keep", |to, value| set(&mut to.keep, value.limit(ALL))),
    ("clock", |to, value| {
        set(&mut to.clock, value.keyword(CLOCKS))
    }),
    ("max_rows", |to, value| {
        set(&mut to.max_rows, value.number(1..=limit::MOST_ROWS))
    }),
];

pub(super) const DISPLAY: &[(&str, Setter<ReportOptions>)] = &[
    ("view", |to, value| {
        add(&mut to.views, value.keyword(View::NAMED))
    }),
    ("sort", |to, value| {
        set(&mut to.sort, value.keyword(Sort::NAMED))
    }),
    ("min", |to, value| {
        set(&mut to.min, value.unless_off(threshold))
    }),
    ("depth", |to, value| set(&mut to.depth, value.limit(ALL))),
    ("rows", |to, value| set(&mut to.rows, value.limit(ALL))),
    ("focus", |to, value| {
        set(&mut to.focus, value.name("a span"))
    }),
    ("percent", |to, value| {
        set(&mut to.percent, value.keyword(Basis::NAMED))
    }),
    ("recursion", |to, value| {
        set(&mut to.recursion, value.keyword(Recursion::NAMED))
    }),
    ("columns", |to, value| set(&mut to.columns, columns(value))),
    ("color", |to, value| {
        set(&mut to.color, value.keyword(COLORS))
    }),
    ("ascii", |to, value| set(&mut to.ascii, value.switch())),
    ("width", |to, value| set(&mut to.width, value.limit(WIDTHS))),
    ("findings", |to, value| {
        set(&mut to.findings, value.switch())
    }),
    ("quiet", |to, value| set(&mut to.quiet, value.switch())),
];

const NESTS: &[(&str, Nest)] = &[("parent", Nest::Parent), ("stack", Nest::Stack)];
const CLOCKS: &[(&str, ClockSource)] = &[("auto", ClockSource::Auto), ("os", ClockSource::Os)];
const ALL: &[(&str, usize)] = &[("all", usize::MAX)];
const WIDTHS: &[(&str, Option<usize>)] = &[("auto", None), ("off", Some(usize::MAX))];

fn set<T>(setting: &mut T, value: Result<impl Into<T>, Problem>) -> Result<(), Problem> {
    value.map(|value| *setting = value.into())
}

fn add<T: PartialEq>(list: &mut Vec<T>, value: Result<T, Problem>) -> Result<(), Problem> {
    let value = value?;
    if !list.contains(&value) {
        list.push(value);
    }
    Ok(())
}

fn field(value: &Value) -> Result<FieldChoice, Problem> {
    let mut parts = value.text().splitn(2, '@').map(str::trim);
    match (parts.next(), parts.next()) {
        (Some(field), span) if !field.is_empty() && span != Some("") => Ok(FieldChoice {
            field: field.to_owned(),
            span: span.map(str::to_owned),
        }),
        _ => Err("expected the name of a field, or FIELD@SPAN".to_owned()),
    }
}

fn duration(text: &str) -> Result<Duration, Problem> {
    parse_duration(text).map(Duration::from_nanos)
}

fn period(text: &str) -> Result<Duration, Problem> {
    Some(duration(text)?)
        .filter(|period| !period.is_zero())
        .ok_or_else(|| "expected a duration above zero, such as 10s".to_owned())
}

fn threshold(text: &str) -> Result<Threshold, Problem> {
    match text.strip_suffix('%').and_then(millionths) {
        Some(share) => Ok(Threshold::Share(share)),
        None => (parse_duration(text).map(Threshold::Nanos))
            .map_err(|problem| problem + ", or a share of Total, such as 0.5%"),
    }
}

fn millionths(percent: &str) -> Option<u64> {
    let one_percent = (MILLION / 100).into();
    decimal_times(percent.trim(), one_percent)?.try_into().ok()
}

fn columns(value: &Value) -> Result<Vec<Column>, Problem> {
    let mut columns = Vec::new();
    for name in value.text().split('+') {
        add(&mut columns, column(name.trim()))?;
    }
    Ok(columns)
}

fn column(name: &str) -> Result<Column, Problem> {
    look_up(Column::NAMED, name)
        .or_else(|| Column::parse_percentile(name))
        .ok_or_else(|| {
            let choices = either(names(Column::NAMED).chain(["a percentile such as p99.9"]));
            format!("`{name}` is no column; expected, joined by +, any of {choices}")
        })
}
