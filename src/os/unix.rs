//! Linux, macOS and the other Unix systems. CPU times are in nanoseconds.

use std::{
    cell::Cell,
    mem::{self, MaybeUninit},
    ptr,
    sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

static FORKS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static IN_CHILD: Cell<Option<fn()>> = const { Cell::new(None) };
}

/// Has any child that this thread forks run `action` first, which may only write to memory.
pub(crate) fn call_in_forked_child(action: fn()) {
    IN_CHILD.set(Some(action));
}

/// A number that differs in a child process forked after [`watch_forks`].
#[inline]
pub(crate) fn forks() -> u32 {
    FORKS.load(Relaxed)
}

pub(crate) fn watch_forks() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
        super::signals::forget_parent();
        if let Some(action) = IN_CHILD.get() {
            action();
        }
    }
    // Not a `Once`, which a fork can leave running for good. A second handler does no harm.
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Relaxed) {
        // SAFETY: the handler is async-signal-safe, as it must be between `fork` and `exec`.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        IS_WATCHING.store(true, Relaxed);
    }
}

/// Runs `action` with all signals blocked but those of a crash. Threads that it starts stay so.
pub(crate) fn with_signals_blocked<T>(action: impl FnOnce() -> T) -> T {
    struct Restore(libc::sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is a valid one, and the old mask may be null.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
        }
    }
    // SAFETY: a set is plain integers, so valid when zeroed, and both are writable.
    let _restore = unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        for crash in [
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGILL,
            libc::SIGFPE,
            libc::SIGSYS,
            libc::SIGTRAP,
        ] {
            libc::sigdelset(&mut blocked, crash);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        Restore(before)
    };
    action()
}

pub(crate) fn thread_cpu() -> Option<u64> {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

pub(crate) fn process_cpu() -> Option<u64> {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

#[cfg(target_os = "linux")]
pub(crate) fn thread_system_cpu() -> Option<u64> {
    let system = resource_usage(libc::RUSAGE_THREAD)?.ru_stime;
    Some(system.tv_sec as u64 * 1_000_000_000 + system.tv_usec as u64 * 1_000)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn thread_system_cpu() -> Option<u64> {
    None
}

/// The nanoseconds in which the thread could run and had no core.
///
/// The file is not kept open: each thread would take one of the program's descriptors.
#[cfg(target_os = "linux")]
pub(crate) fn thread_run_queue() -> Option<u64> {
    use std::io::Read;

    let mut text = [0; 64];
    let mut file = std::fs::File::open("/proc/thread-self/schedstat").ok()?;
    let length = file.read(&mut text).ok()?;
    let text = str::from_utf8(&text[..length]).ok()?;
    text.split(' ').nth(1)?.parse().ok()
}

#[cfg(target_os = "linux")]
pub(crate) fn thread_switches() -> Option<super::Switches> {
    let usage = resource_usage(libc::RUSAGE_THREAD)?;
    Some(super::Switches {
        sleeps: usage.ru_nvcsw as u64,
        preemptions: usage.ru_nivcsw as u64,
    })
}

pub(crate) fn peak_rss_bytes() -> Option<u64> {
    // On Linux `getrusage` carries the parent's peak across `exec`.
    let own_peak = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))?;
        Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
    };
    let unit = if cfg!(target_vendor = "apple") {
        1
    } else {
        1024
    };
    own_peak().or_else(|| Some(resource_usage(libc::RUSAGE_SELF)?.ru_maxrss as u64 * unit))
}

/// A thread's CPU clock, for other threads to read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ThreadClock(libc::clockid_t);

impl ThreadClock {
    #[cfg(target_os = "linux")]
    pub(crate) fn of_this_thread() -> Option<Self> {
        let mut clock = 0;
        // SAFETY: the calling thread is alive, and `clock` is writable.
        let status = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        (status == 0).then_some(Self(clock))
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn of_this_thread() -> Option<Self> {
        None
    }

    /// `None` once the thread is gone.
    pub(crate) fn read(self) -> Option<u64> {
        read_clock(self.0)
    }
}

fn read_clock(clock: libc::clockid_t) -> Option<u64> {
    let mut time = MaybeUninit::zeroed();
    // SAFETY: `time` is writable, and its plain integers are valid whether or not they are written.
    let (status, time) = unsafe {
        (
            libc::clock_gettime(clock, time.as_mut_ptr()),
            time.assume_init(),
        )
    };
    (status == 0).then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

fn resource_usage(who: libc::c_int) -> Option<libc::rusage> {
    let mut usage = MaybeUninit::zeroed();
    // SAFETY: `usage` is writable, and its plain integers are valid whether or not they are written.
    let (status, usage) = unsafe {
        (
            libc::getrusage(who, usage.as_mut_ptr()),
            usage.assume_init(),
        )
    };
    (status == 0).then_some(usage)
}
