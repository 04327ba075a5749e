//! Standard error, and on Unix what is known of its reader.

pub(crate) use platform::{backlog, is_full, is_ready, write};

#[cfg(unix)]
mod platform {
    use std::{
        fs::File,
        io::{self, Write},
        mem::ManuallyDrop,
        os::fd::FromRawFd,
    };

    use libc::{STDERR_FILENO, c_int};

    /// Takes no lock: the thread that calls `exit` may be holding the standard library's. It waits
    /// for room, although another process that shares the file has made it non-blocking.
    pub(crate) fn write(bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the descriptor is the process's own for good, and `ManuallyDrop` never closes it.
        let mut stderr = ManuallyDrop::new(unsafe { File::from_raw_fd(STDERR_FILENO) });
        loop {
            match stderr.write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => await_room(-1)?,
                written => return written,
            };
        }
    }

    pub(crate) fn is_full() -> bool {
        matches!(await_room(0), Ok(0))
    }

    /// Whether a short write would neither block nor raise SIGPIPE.
    pub(crate) fn is_ready() -> bool {
        matches!(await_room(0), Ok(libc::POLLOUT))
    }

    /// The bytes that wait to be read in a socket or a terminal, or else in a pipe.
    pub(crate) fn backlog() -> Option<u64> {
        let requests = [
            #[cfg(target_os = "linux")]
            libc::TIOCOUTQ,
            libc::FIONREAD,
        ];
        requests.into_iter().find_map(|request| {
            let mut bytes: c_int = 0;
            // SAFETY: both requests write one `int`, and change nothing.
            let status = unsafe { libc::ioctl(STDERR_FILENO, request as _, &raw mut bytes) };
            (status == 0).then_some(bytes as u64)
        })
    }

    /// A negative timeout is none. Returns the events that ended the wait.
    fn await_room(timeout_millis: c_int) -> io::Result<libc::c_short> {
        let mut room = libc::pollfd {
            fd: STDERR_FILENO,
            events: libc::POLLOUT,
            revents: 0,
        };
        // SAFETY: `room` is one writable entry.
        match unsafe { libc::poll(&mut room, 1, timeout_millis) } {
            ..0 => Err(io::Error::last_os_error()),
            _ => Ok(room.revents),
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::io::{self, Write};

    /// A Windows console needs the standard library's conversion to UTF-16, and so its lock.
    pub(crate) fn write(bytes: &[u8]) -> io::Result<usize> {
        io::stderr().write(bytes)
    }

    pub(crate) fn is_full() -> bool {
        false
    }

    pub(crate) fn is_ready() -> bool {
        true
    }

    pub(crate) fn backlog() -> Option<u64> {
        None
    }
}
