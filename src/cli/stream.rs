//! The standard streams, whatever mode they are in.

use std::{
    io::{self, ErrorKind, Read, Write},
    thread,
    time::Duration,
};

const RETRY_AFTER: Duration = Duration::from_millis(1);

/// Waits for a stream that is not ready. Any process that shares it can make it non-blocking.
#[derive(Debug)]
pub(super) struct Patient<S>(pub(super) S);

fn when_ready<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match attempt() {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => thread::sleep(RETRY_AFTER),
            result => return result,
        }
    }
}

impl<S: Read> Read for Patient<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        when_ready(|| self.0.read(buffer))
    }
}

impl<S: Write> Write for Patient<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        when_ready(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        when_ready(|| self.0.flush())
    }
}
