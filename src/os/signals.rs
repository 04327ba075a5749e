//! Keeps a signal fatal although it has a handler.

use std::{
    io,
    mem::MaybeUninit,
    ptr,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use libc::c_int;
use signal_hook::low_level::{self, emulate_default_handler, register};

/// The process whose listening thread will end it. A forked child has the handlers but no thread.
static HEARING_PID: AtomicU32 = AtomicU32::new(0);

pub(crate) fn is_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: a null action changes nothing, and all-zero bytes are a valid `sigaction`.
    unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// Lets `signal` end a forked child, and this process too after [`stop_hearing`].
pub(crate) fn die_if_unheard(signal: c_int) -> io::Result<()> {
    HEARING_PID.store(std::process::id(), Relaxed);
    let handler = move || {
        if HEARING_PID.load(Relaxed) != std::process::id() {
            die_of(signal);
        }
    };
    // SAFETY: an atomic load, `getpid` and `die_of` are all async-signal-safe.
    unsafe { register(signal, handler) }.map(drop)
}

/// Ends the process as `signal` would have without a handler. It is async-signal-safe.
pub(crate) fn die_of(signal: c_int) {
    // A container's first process can't die of its own signal, and would crash in the attempt.
    if std::process::id() != 1 {
        let _ = emulate_default_handler(signal);
    }
    low_level::exit(128 + signal)
}

pub(crate) fn stop_hearing() {
    HEARING_PID.store(0, Relaxed);
}
