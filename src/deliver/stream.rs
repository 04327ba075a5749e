//! Writes a text, whole, to stderr or to the program's writer.

use std::{
    cell::Cell,
    io::{self, ErrorKind, Write},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
    thread,
    time::Duration,
};

use tracing_subscriber::fmt::{MakeWriter, writer::BoxMakeWriter};

use super::{limits::IDLE_LIMIT, progress::Progress, waitable::lock};
use crate::os::{self, ThreadClock};

/// Stderr gets a long text in pieces of this size, so that its progress shows. The program's writer
/// gets any text in one write.
const PIECE_BYTES: usize = 16 << 10;
/// A writer that is not ready has no descriptor to wait on, so it is asked again after this pause.
const RETRY_PAUSE: Duration = Duration::from_millis(1);

thread_local! {
    static IS_WRITING: Cell<bool> = const { Cell::new(false) };
}

/// Whether the calling thread is inside a writer, which may hold a lock by now.
pub(super) fn is_writing() -> bool {
    IS_WRITING.get()
}

pub(super) struct Stream {
    sink: Sink,
    pub(super) progress: Progress,
}

enum Sink {
    /// The lock keeps our own texts apart.
    Stderr(Mutex<()>),
    Custom(BoxMakeWriter),
}

impl Stream {
    pub(super) fn stderr() -> Self {
        Self {
            sink: Sink::Stderr(Mutex::new(())),
            progress: Progress::with_backlog(os::stderr::backlog),
        }
    }

    pub(super) fn custom(writer: BoxMakeWriter) -> Self {
        Self {
            sink: Sink::Custom(writer),
            progress: Progress::default(),
        }
    }

    pub(super) fn is_custom(&self) -> bool {
        matches!(self.sink, Sink::Custom(_))
    }

    /// Whether a write is known to block. Of the program's writer that is never known.
    pub(super) fn is_full(&self) -> bool {
        !self.is_custom() && os::stderr::is_full()
    }

    /// Blocks for as long as the stream does.
    pub(super) fn write(&self, text: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        if IS_WRITING.replace(true) {
            return Err(io::Error::other("the writer was called from within itself"));
        }
        let written = catch_unwind(AssertUnwindSafe(|| match &self.sink {
            Sink::Custom(writer) => self.write_custom(&mut writer.make_writer(), text.as_bytes()),
            Sink::Stderr(mutex) => {
                let _guard = lock(mutex);
                self.write_stderr(text.as_bytes())
            }
        }));
        IS_WRITING.set(false);
        written.unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))
    }

    fn write_stderr(&self, text: &[u8]) -> io::Result<()> {
        let write = || self.write_all(text, |rest| os::stderr::write(first_piece(rest)));
        // Without a clock a stuck stderr would seem to be working, and the pieces show enough.
        if ThreadClock::of_this_thread().is_some() {
            self.progress.count_cpu_during(write)
        } else {
            write()
        }
    }

    fn write_custom(&self, writer: &mut impl Write, text: &[u8]) -> io::Result<()> {
        self.write_all(text, |rest| {
            // A writer that is busy for long with a short text is polling for something.
            if rest.len() >= PIECE_BYTES {
                self.progress.count_cpu_during(|| writer.write(rest))
            } else {
                writer.write(rest)
            }
        })?;
        retry(|| writer.flush())
    }

    fn write_all(
        &self,
        mut rest: &[u8],
        mut write: impl FnMut(&[u8]) -> io::Result<usize>,
    ) -> io::Result<()> {
        while !rest.is_empty() {
            match retry(|| write(rest))? {
                0 => return Err(ErrorKind::WriteZero.into()),
                written => rest = &rest[written..],
            }
            self.progress.step();
        }
        Ok(())
    }
}

/// It ends with a line, so that what others write does not land within a row.
fn first_piece(text: &[u8]) -> &[u8] {
    let most = &text[..text.len().min(PIECE_BYTES)];
    let last_break = most.iter().rposition(|&byte| byte == b'\n');
    last_break.map_or(most, |index| &most[..=index])
}

fn retry<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..IDLE_LIMIT.as_millis() / RETRY_PAUSE.as_millis() {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock && os::HAS_THREADS => {
                thread::sleep(RETRY_PAUSE);
            }
            outcome => return outcome,
        }
    }
    attempt()
}
