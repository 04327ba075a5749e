//! Where reports, slow calls and warnings are written.

use std::{
    backtrace::Backtrace,
    cell::Cell,
    fmt::Display,
    io::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use parking_lot::Mutex;
use tracing_subscriber::fmt::{MakeWriter, writer::BoxMakeWriter};

use crate::{os, record::Notice, render, text};

thread_local! {
    static IS_WRITING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Output {
    /// `None` for stderr.
    writer: Option<BoxMakeWriter>,
    /// Keeps our own texts apart on stderr, where a long one can take several writes.
    stderr_turn: Mutex<()>,
}

impl Output {
    pub(crate) fn new(writer: Option<BoxMakeWriter>) -> Self {
        let stderr_turn = Mutex::new(());
        Self {
            writer,
            stderr_turn,
        }
    }

    pub(crate) fn warn(&self, warning: &impl Display) {
        let _ = self.write(&warning_line(warning));
    }

    pub(crate) fn announce(&self, notice: Notice) {
        let text = match notice {
            Notice::SlowCall {
                name,
                subject,
                self_time,
            } => render::slow_line(name, subject.as_deref(), self_time),
            Notice::Blocked { nanos } => {
                let line = render::slow_line("blocked", None, nanos);
                format!(
                    "{line}{}\n",
                    Backtrace::force_capture().to_string().trim_end()
                )
            }
        };
        let _ = self.write(&text);
    }

    pub(super) fn is_custom(&self) -> bool {
        self.writer.is_some()
    }

    /// Hands over `text` in one piece.
    pub(super) fn write(&self, text: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        // A slow span within the writer would call the writer again, which may hold a lock by then.
        if IS_WRITING.replace(true) {
            return Err(io::Error::other("the writer was called from within itself"));
        }
        let written = catch_unwind(AssertUnwindSafe(|| match &self.writer {
            Some(writer) => {
                let mut writer = writer.make_writer();
                writer.write_all(text.as_bytes())?;
                writer.flush()
            }
            None => {
                let _turn = self.stderr_turn.lock();
                os::write_stderr_without_lock(text.as_bytes())
            }
        }));
        IS_WRITING.set(false);
        written.unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))
    }
}

pub(super) fn warning_line(warning: &impl Display) -> String {
    format!("timetree: {}\n", text::escape(&warning.to_string()))
}
