//! Catches SIGINT and SIGTERM while the program has no handler of its own for them.

use std::{
    mem, process, ptr,
    sync::atomic::{AtomicI32, AtomicPtr, AtomicU32, Ordering::SeqCst},
    thread::Thread,
};

use libc::{SIG_DFL, SIGINT, SIGTERM, c_int, sighandler_t};

const SIGNALS: [c_int; 2] = [SIGINT, SIGTERM];

/// The thread that ends the process. It is null, or comes from a box.
static LISTENER: AtomicPtr<Thread> = AtomicPtr::new(ptr::null_mut());
/// The process that has that thread, or zero.
static LISTENER_PID: AtomicU32 = AtomicU32::new(0);
/// Zero until a signal comes.
static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// `listener` is unparked when a signal is [`caught`]. With none, a signal ends the process at once.
pub(crate) fn set_listener(listener: Option<Thread>) {
    LISTENER_PID.store(listener.as_ref().map_or(0, |_| process::id()), SeqCst);
    let new = listener.map_or(ptr::null_mut(), |thread| Box::into_raw(Box::new(thread)));
    let old = LISTENER.swap(new, SeqCst);
    if !old.is_null() && caught().is_none() {
        // SAFETY: it comes from a box. A handler sets `CAUGHT` before it loads the pointer, so none
        // has this one.
        drop(unsafe { Box::from_raw(old) });
    }
}

/// For a forked child. It is async-signal-safe.
pub(super) fn forget_parent() {
    give_back();
    CAUGHT.store(0, SeqCst);
}

/// Takes those of the signals that the program neither handles nor ignores.
pub(crate) fn take() {
    for signal in SIGNALS {
        replace(signal, SIG_DFL, our_handler());
    }
}

pub(crate) fn give_back() {
    for signal in SIGNALS {
        replace(signal, our_handler(), SIG_DFL);
    }
}

pub(crate) fn caught() -> Option<c_int> {
    Some(CAUGHT.load(SeqCst)).filter(|&signal| signal != 0)
}

/// Ends the process as `signal` would have without a handler. It is async-signal-safe.
pub(crate) fn die_of(signal: c_int) -> ! {
    // SAFETY: a set is plain integers, so valid when zeroed. No other memory is involved.
    unsafe {
        libc::signal(signal, SIG_DFL);
        let mut only = mem::zeroed();
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, ptr::null_mut());
        libc::raise(signal);
        // A container's first process can't die of its own signal.
        libc::_exit(128 + signal)
    }
}

#[inline(never)]
extern "C" fn on_signal(signal: c_int) {
    // The handlers of tokio and signal-hook call the one that they have replaced.
    if swap_action(signal, None).sa_sigaction != our_handler() {
        return;
    }
    let is_first = CAUGHT.swap(signal, SeqCst) == 0 && LISTENER_PID.load(SeqCst) == process::id();
    // SAFETY: the pointer is null, or is not freed now that `CAUGHT` is set.
    match unsafe { LISTENER.load(SeqCst).as_ref() } {
        // This needs no file that the program could close. Where it takes a lock, only the listener
        // takes that too, and the listener has all signals blocked.
        Some(listener) if is_first => listener.unpark(),
        _ => die_of(signal),
    }
}

#[inline(never)]
fn our_handler() -> sighandler_t {
    on_signal as *const () as sighandler_t
}

/// Does nothing unless the signal's handler is `old`.
fn replace(signal: c_int, old: sighandler_t, new: sighandler_t) {
    let mut action = swap_action(signal, None);
    if action.sa_sigaction != old {
        return;
    }
    action.sa_sigaction = new;
    action.sa_flags = if new == SIG_DFL { 0 } else { libc::SA_RESTART };
    let replaced = swap_action(signal, Some(&action));
    if replaced.sa_sigaction != old {
        // The program has set its own in this very moment.
        swap_action(signal, Some(&replaced));
    }
}

/// Returns the action that the signal had. `None` changes nothing.
fn swap_action(signal: c_int, new: Option<&libc::sigaction>) -> libc::sigaction {
    // SAFETY: all-zero bytes are a valid action. A new one has our handler, or comes from the system.
    unsafe {
        let mut old = mem::zeroed();
        libc::sigaction(signal, new.map_or(ptr::null(), ptr::from_ref), &mut old);
        old
    }
}
