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

use super::{pulse::Pulse, watched::lock};
use crate::os::{self, ThreadClock};

/// How long the end of the program waits for a stream on which nothing moves.
const PATIENCE: Duration = Duration::from_secs(3);
/// Stderr gets a long text in pieces of this size, so that its progress shows. The program's writer
/// gets it in one, and a second for each piece's worth.
const PIECE_BYTES: usize = 16 << 10;
const PIECE_LIMIT: Duration = Duration::from_secs(60);
/// A writer that is not ready has no descriptor to wait on, so it is asked again, for about 10 s.
const RETRY_PAUSE: Duration = Duration::from_millis(1);
const RETRIES: u32 = 10_000;

thread_local! {
    static IS_WRITING: Cell<bool> = const { Cell::new(false) };
}

/// Whether the calling thread is inside a writer, which may hold a lock by now.
pub(super) fn is_writing() -> bool {
    IS_WRITING.get()
}

pub(super) struct Stream {
    sink: Sink,
    pub(super) pulse: Pulse,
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
            pulse: Pulse::new(PATIENCE, os::stderr::backlog),
        }
    }

    pub(super) fn custom(writer: BoxMakeWriter) -> Self {
        Self {
            sink: Sink::Custom(writer),
            pulse: Pulse::new(PATIENCE, || None),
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
            Sink::Stderr(turn) => {
                let _turn = lock(turn);
                self.write_stderr(text.as_bytes())
            }
        }));
        IS_WRITING.set(false);
        written.unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))
    }

    fn write_stderr(&self, text: &[u8]) -> io::Result<()> {
        let limit = ThreadClock::of_this_thread().map_or(Duration::ZERO, |_| PIECE_LIMIT);
        write_all(text, |rest| {
            (self.pulse).step(limit, || os::stderr::write(first_piece(rest)))
        })
    }

    fn write_custom(&self, writer: &mut impl Write, text: &[u8]) -> io::Result<()> {
        write_all(text, |rest| {
            let limit = Duration::from_secs((rest.len() / PIECE_BYTES) as u64);
            self.pulse.step(limit, || writer.write(rest))
        })?;
        retry(|| writer.flush())
    }
}

/// It ends with a line, so that what others write does not land within a row.
fn first_piece(text: &[u8]) -> &[u8] {
    let most = &text[..text.len().min(PIECE_BYTES)];
    let last_break = most.iter().rposition(|&byte| byte == b'\n');
    last_break.map_or(most, |index| &most[..=index])
}

fn write_all(mut rest: &[u8], mut write: impl FnMut(&[u8]) -> io::Result<usize>) -> io::Result<()> {
    while !rest.is_empty() {
        match retry(|| write(rest))? {
            0 => return Err(ErrorKind::WriteZero.into()),
            written => rest = &rest[written..],
        }
    }
    Ok(())
}

fn retry<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..RETRIES {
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
