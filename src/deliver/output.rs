//! Where reports, slow calls and warnings are written.

use std::{backtrace::Backtrace, fmt::Display, io, sync::Arc};

use tracing_subscriber::fmt::writer::BoxMakeWriter;

use super::{lines::Lines, progress::Progress, stream::Stream};
use crate::{
    os::{self, PerProcess},
    record::Notice,
    render,
    text::{self, units::counted},
};

#[derive(Clone)]
pub(crate) struct Output {
    stream: Arc<Stream>,
    lines: Lines,
}

impl Output {
    /// `None` is stderr, which all subscribers share.
    pub(crate) fn new(writer: Option<BoxMakeWriter>) -> Self {
        static STDERR: PerProcess<Output> = PerProcess::new(|| Output::to(Stream::stderr()));
        match writer {
            Some(writer) => Self::to(Stream::custom(writer)),
            None => STDERR.get().clone(),
        }
    }

    fn to(stream: Stream) -> Self {
        Self {
            stream: Arc::new(stream),
            lines: Lines::default(),
        }
    }

    pub(crate) fn warn(&self, warning: &impl Display) {
        self.lines.send(warning_line(warning), &self.stream);
    }

    /// Always on stderr, since the program's writer may be the cause.
    pub(super) fn report_loss(cause: &impl Display) {
        let stderr = Self::new(None);
        stderr.warn(&format_args!("the report is lost: {cause}"));
        stderr.flush_lines();
    }

    /// On stderr, if that is ready. A forked child may be counting on having no other thread.
    pub(super) fn warn_without_thread(warning: &impl Display) {
        if os::stderr::is_ready() {
            let _ = os::stderr::write(warning_line(warning).as_bytes());
        }
    }

    pub(crate) fn announce(&self, notice: Notice) {
        let text = match notice {
            Notice::SlowCall {
                name,
                subject,
                self_time,
            } => render::slow_line(name, subject.as_deref(), self_time),
            Notice::SlowLatency(call) => render::slow_latency_line(&call),
            Notice::Blocked { nanos } => {
                let line = render::slow_line("blocked", None, nanos);
                format!(
                    "{line}{}\n",
                    Backtrace::force_capture().to_string().trim_end()
                )
            }
        };
        self.lines.send(text, &self.stream);
    }

    pub(super) fn is_custom(&self) -> bool {
        self.stream.is_custom()
    }

    pub(super) fn progress(&self) -> &Progress {
        &self.stream.progress
    }

    pub(super) fn flush_lines(&self) {
        self.lines.flush();
    }

    /// Blocks for as long as the stream does.
    pub(super) fn write_report(&self, mut text: String) -> io::Result<()> {
        self.lines.pause_for_report(|dropped| {
            if dropped > 0 {
                let lines = counted(dropped, "line", "lines");
                text += &warning_line(&format_args!(
                    "dropped {lines} about slow calls or warnings: the output was not ready"
                ));
            }
            self.stream.write(&text)
        })
    }
}

pub(super) fn warning_line(warning: &impl Display) -> String {
    format!("timetree: {}\n", text::escape(&warning.to_string()))
}
