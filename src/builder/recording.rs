//! The recording settings as methods.

use std::time::Duration;

use super::Builder;
use crate::{ClockSource, Nest, profile::limit, settings::FieldChoice};

/// Each of these stands for the recording setting that it names.
impl Builder {
    /// The setting `clock`. A clock from [`with_clock`](Self::with_clock) goes before it.
    pub fn with_clock_source(mut self, source: ClockSource) -> Self {
        self.settings.recording.clock = source;
        self
    }

    /// The setting `off`: record, print and save nothing.
    pub fn with_off(mut self, off: bool) -> Self {
        self.settings.recording.off = off;
        self
    }

    /// The setting `field=NAME`: split rows by this field's value. Each call adds a field.
    pub fn with_field(mut self, field: impl Into<String>) -> Self {
        add(&mut self.settings.recording.fields, field.into(), None);
        self
    }

    /// The setting `field=NAME@SPAN`: as [`with_field`](Self::with_field), for spans of one name.
    pub fn with_span_field(mut self, field: impl Into<String>, span: impl Into<String>) -> Self {
        add(
            &mut self.settings.recording.fields,
            field.into(),
            Some(span.into()),
        );
        self
    }

    /// The setting `conventions`: read routes and statuses from OpenTelemetry's fields, and queries from
    /// sqlx's events, as by default.
    pub fn with_conventions(mut self, conventions: bool) -> Self {
        self.settings.recording.conventions = conventions;
        self
    }

    /// The setting `lines`: split same-named spans by source line.
    pub fn with_lines(mut self, lines: bool) -> Self {
        self.settings.recording.lines = lines;
        self
    }

    /// The setting `nest`: what a span is placed under.
    pub fn with_nest(mut self, nest: Nest) -> Self {
        self.settings.recording.nest = nest;
        self
    }

    /// The setting `adopt`: place another thread's span that has no parent under the span that the
    /// thread which builds the layer is inside. For rayon and `thread::spawn`.
    pub fn with_adopt(mut self, adopt: bool) -> Self {
        self.settings.recording.adopt = adopt;
        self
    }

    /// The setting `explain`: record the critical path and the slowest calls, as by default.
    pub fn with_explain(mut self, explain: bool) -> Self {
        self.settings.recording.explain = explain;
        self
    }

    /// The setting `slowest`: how many of each row's slowest calls are kept, at most 1,000.
    pub fn with_slowest(mut self, calls: usize) -> Self {
        self.settings.recording.slowest = calls.min(limit::MOST_SLOWEST as usize) as u32;
        self
    }

    /// The setting `capture=NAME`: keep this field's value with the slowest calls, or that of every
    /// field for `all`. Each call adds a field. The values go into saved files.
    pub fn with_capture(mut self, field: impl Into<String>) -> Self {
        add(&mut self.settings.recording.captures, field.into(), None);
        self
    }

    /// The setting `capture=NAME@SPAN`: as [`with_capture`](Self::with_capture), for spans of one name.
    pub fn with_span_capture(mut self, field: impl Into<String>, span: impl Into<String>) -> Self {
        add(
            &mut self.settings.recording.captures,
            field.into(),
            Some(span.into()),
        );
        self
    }

    /// The setting `outcome=NAME`: give each value of this field a line under its row. Each call adds
    /// a field.
    pub fn with_outcome(mut self, field: impl Into<String>) -> Self {
        add(&mut self.settings.recording.outcomes, field.into(), None);
        self
    }

    /// The setting `outcome=NAME@SPAN`: as [`with_outcome`](Self::with_outcome), for spans of one name.
    pub fn with_span_outcome(mut self, field: impl Into<String>, span: impl Into<String>) -> Self {
        add(
            &mut self.settings.recording.outcomes,
            field.into(),
            Some(span.into()),
        );
        self
    }

    /// The setting `cpu`: record CPU time too, at the price of system calls at each enter and exit.
    pub fn with_cpu(mut self, cpu: bool) -> Self {
        self.settings.recording.cpu = cpu;
        self
    }

    /// The setting `slow`: write a line as each call closes whose own Self reaches `threshold`.
    /// `None` switches it off.
    pub fn with_slow(mut self, threshold: impl Into<Option<Duration>>) -> Self {
        self.settings.recording.slow = threshold.into();
        self
    }

    /// The setting `slow_field`: the field whose value a slow call's line shows.
    pub fn with_slow_field(mut self, field: impl Into<String>) -> Self {
        self.settings.recording.slow_field = Some(field.into());
        self
    }

    /// The setting `slow_latency`: write a line as each call closes whose latency reaches `threshold`.
    /// `None` switches it off.
    pub fn with_slow_latency(mut self, threshold: impl Into<Option<Duration>>) -> Self {
        self.settings.recording.slow_latency = threshold.into();
        self
    }

    /// The setting `blocked_trace`: write a backtrace for each [`blocked`](crate::blocked) wait.
    pub fn with_blocked_trace(mut self, blocked_trace: bool) -> Self {
        self.settings.recording.blocked_trace = blocked_trace;
        self
    }

    /// The setting `every`: save the output files at this interval, from a background thread, until
    /// the final report. `None` or zero switches it off.
    pub fn with_every(mut self, interval: impl Into<Option<Duration>>) -> Self {
        self.settings.recording.every = interval.into().filter(|interval| !interval.is_zero());
        self
    }

    /// The setting `keep`: of the files saved under a path with `{time}`, keep the newest so many, and
    /// at least one. `usize::MAX` keeps all.
    pub fn with_keep(mut self, files: usize) -> Self {
        self.settings.recording.keep = files.max(1);
        self
    }

    /// The setting `max_rows`: how many rows there may be before spans go to `(overflow)`. A number
    /// outside 1 to 500,000 is taken as the nearer of the two.
    pub fn with_max_rows(mut self, max_rows: usize) -> Self {
        self.settings.recording.max_rows = max_rows.clamp(1, limit::MOST_ROWS as usize) as u32;
        self
    }
}

fn add(list: &mut Vec<FieldChoice>, field: String, span: Option<String>) {
    let choice = FieldChoice { field, span };
    if !list.contains(&choice) {
        list.push(choice);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_does_what_its_setting_does() {
        type Method = fn(Builder) -> Builder;
        let cases: [(&str, Method); 10] = [
            ("conventions=off", |it| it.with_conventions(false)),
            ("adopt", |it| it.with_adopt(true)),
            ("explain=off", |it| it.with_explain(false)),
            ("slowest=0", |it| it.with_slowest(0)),
            ("slowest=1000", |it| it.with_slowest(usize::MAX)),
            ("capture=id,capture=sql@query", |it| {
                (it.with_capture("id").with_capture("id")).with_span_capture("sql", "query")
            }),
            ("outcome=hit,outcome=status@request", |it| {
                it.with_outcome("hit")
                    .with_span_outcome("status", "request")
            }),
            ("slow_latency=2s", |it| {
                it.with_slow_latency(Duration::from_secs(2))
            }),
            ("keep=7", |it| it.with_keep(7)),
            ("keep=1", |it| it.with_keep(0)),
        ];
        for (text, method) in cases {
            let parsed = Builder::default().with_settings(text).unwrap();
            assert_eq!(
                method(Builder::default()).settings,
                parsed.settings,
                "{text}"
            );
        }
    }
}
