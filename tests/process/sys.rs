//! The system calls that the standard library does not offer.

#![allow(unsafe_code)]

use std::{
    ffi::{CStr, CString},
    io::{self, PipeReader, PipeWriter, Write},
    mem,
    os::fd::{AsFd, AsRawFd, BorrowedFd},
};

use libc::{c_int, sighandler_t};

use crate::child::poll;

/// A shell may have left signals ignored, and a program that aborts should leave no core file.
pub fn start_clean() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGUSR1, libc::SIGXFSZ] {
        restore_default(signal);
    }
    set_limit(libc::RLIMIT_CORE as _, Some(0));
}

pub fn send(pid: u32, signal: c_int) {
    // SAFETY: no memory is involved.
    succeed(unsafe { libc::kill(pid.try_into().unwrap(), signal) });
}

pub fn restore_default(signal: c_int) {
    set_disposition(signal, libc::SIG_DFL);
}

pub fn has_handler(signal: c_int) -> bool {
    // SAFETY: a null action changes nothing, and all-zero bytes are a valid one.
    let action = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        succeed(libc::sigaction(signal, std::ptr::null(), &mut action));
        action
    };
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)
}

/// SIGTERM is the last that we take.
pub fn await_handler(signal: c_int) {
    poll(|| has_handler(signal).then_some(())).expect("no handler was set");
}

pub fn ignore(signal: c_int) {
    set_disposition(signal, libc::SIG_IGN);
}

fn set_disposition(signal: c_int, disposition: sighandler_t) {
    // SAFETY: the callers pass `SIG_DFL` or `SIG_IGN`, which run none of our code.
    assert_ne!(unsafe { libc::signal(signal, disposition) }, libc::SIG_ERR);
}

/// Blocks `signal` on this thread, and returns a function that waits for it to be pending.
#[cfg(feature = "json")]
pub fn block(signal: c_int) -> impl Fn() {
    // SAFETY: `sigemptyset` makes the set valid, and every pointer is to a local or may be null.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, signal);
        succeed(libc::pthread_sigmask(
            libc::SIG_BLOCK,
            &set,
            std::ptr::null_mut(),
        ));
        move || succeed(libc::sigwait(&set, &mut 0))
    }
}

/// Makes every write past `bytes` into a file fail, as on a full disk. `None` lifts the limit.
#[cfg(feature = "json")]
pub fn limit_file_size(bytes: Option<libc::rlim_t>) {
    set_limit(libc::RLIMIT_FSIZE as _, bytes);
}

fn set_limit(resource: c_int, soft: Option<libc::rlim_t>) {
    // SAFETY: `limit` is plain integers, and is writable.
    unsafe {
        let mut limit: libc::rlimit = mem::zeroed();
        succeed(libc::getrlimit(resource as _, &mut limit));
        limit.rlim_cur = soft.unwrap_or(limit.rlim_max);
        succeed(libc::setrlimit(resource as _, &limit));
    }
}

pub fn set_nonblocking(file: BorrowedFd, is_on: bool) {
    let flags = if is_on { libc::O_NONBLOCK } else { 0 };
    // SAFETY: the descriptor is open.
    succeed(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFL, flags) });
}

pub fn send_stderr_to_stdout() {
    // SAFETY: no memory is involved.
    assert_eq!(unsafe { libc::dup2(1, 2) }, 2);
}

/// It holds nothing but line breaks.
pub fn full_pipe() -> (PipeReader, PipeWriter) {
    let (reader, mut writer) = io::pipe().unwrap();
    set_nonblocking(writer.as_fd(), true);
    while writer.write(&[b'\n'; 512]).is_ok() {}
    set_nonblocking(writer.as_fd(), false);
    (reader, writer)
}

#[cfg(feature = "json")]
pub fn make_fifo(path: &CStr) {
    // SAFETY: `path` is a C string.
    succeed(unsafe { libc::mkfifo(path.as_ptr(), 0o600) });
}

/// Loads a library, calls a function of it, and unloads it. The call is on a thread that ends, since
/// a live thread's locals would keep the library loaded.
pub fn call_in_library(path: &str, function: &CStr, stack_bytes: usize) {
    let path = CString::new(path).unwrap();
    // SAFETY: the names are C strings, and the one library has a function of this type.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
        let function: Option<extern "C" fn()> =
            mem::transmute(libc::dlsym(library, function.as_ptr()));
        let function = function.unwrap();
        let worker = std::thread::Builder::new().stack_size(stack_bytes);
        worker.spawn(move || function()).unwrap().join().unwrap();
        succeed(libc::dlclose(library));
    }
}

#[cfg(target_os = "linux")]
pub fn raise(signal: c_int) {
    // SAFETY: no memory is involved.
    succeed(unsafe { libc::raise(signal) });
}

/// Gives the next fork a namespace of process ids of its own.
#[cfg(target_os = "linux")]
pub fn number_children_from_one() {
    // SAFETY: no memory is involved.
    succeed(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWPID) });
}

pub struct Forked(libc::pid_t);

/// Returns `None` in the new process.
pub fn fork() -> Option<Forked> {
    // SAFETY: the new process only allocates and records, which is what is under test.
    let pid = unsafe { libc::fork() };
    assert!(pid >= 0, "{}", io::Error::last_os_error());
    if pid == 0 {
        // SAFETY: no memory is involved. A process that hangs must not outlive the test.
        unsafe { libc::alarm(30) };
    }
    (pid > 0).then_some(Forked(pid))
}

impl Forked {
    #[cfg(feature = "signals")]
    pub fn signal(&self, signal: c_int) {
        send(self.0.unsigned_abs(), signal);
    }

    pub fn wait(self) -> std::process::ExitStatus {
        let mut status = 0;
        // SAFETY: `status` is writable.
        poll(|| (unsafe { libc::waitpid(self.0, &mut status, libc::WNOHANG) } > 0).then_some(()))
            .expect("the forked process hangs");
        std::os::unix::process::ExitStatusExt::from_raw(status)
    }
}

fn succeed(status: c_int) {
    assert_eq!(status, 0, "{}", io::Error::last_os_error());
}
