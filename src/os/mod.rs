//! What the standard library does not give us: CPU clocks, signals, and hooks at fork and exit.

#![allow(unsafe_code)]

mod library;
mod per_process;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(unix, windows)), path = "other.rs")]
mod platform;
#[cfg(unix)]
pub(crate) mod signals;
pub(crate) mod stderr;

use std::{
    ffi::{OsStr, OsString},
    time::{SystemTime, UNIX_EPOCH},
};

#[cfg(unix)]
pub(crate) use library::is_main_program;
pub(crate) use library::stay_loaded;
pub(crate) use per_process::PerProcess;
pub(crate) use platform::{
    ThreadClock, call_in_forked_child, forks, peak_rss_bytes, process_cpu, thread_cpu,
    thread_system_cpu, watch_forks, with_signals_blocked,
};

/// False on bare WebAssembly, where `Instant::now` and `SystemTime::now` panic.
pub(crate) const HAS_CLOCK: bool = !cfg!(all(
    target_family = "wasm",
    any(target_os = "unknown", target_os = "none")
));

/// False on WebAssembly, where a wait for another thread panics.
pub(crate) const HAS_THREADS: bool = !cfg!(target_family = "wasm");

/// A thread's CPU clock can lag by so many nanoseconds. On Windows it moves with the scheduler's ticks.
pub(crate) const CPU_CLOCK_STEP: u64 = if cfg!(windows) { 15_625_000 } else { 0 };

/// How often a thread has left its core.
#[derive(Clone, Copy, Default)]
pub(crate) struct Switches {
    pub(crate) sleeps: u64,
    pub(crate) preemptions: u64,
}

#[cfg(target_os = "linux")]
pub(crate) use platform::{thread_run_queue, thread_switches};

#[cfg(not(target_os = "linux"))]
pub(crate) fn thread_switches() -> Option<Switches> {
    None
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn thread_run_queue() -> Option<u64> {
    None
}

/// `None` where there are no processes, and `process::id` panics.
pub(crate) fn pid() -> Option<u32> {
    cfg!(any(unix, windows)).then(std::process::id)
}

/// Nanoseconds since 1970.
pub(crate) fn unix_time() -> Option<u64> {
    let since = HAS_CLOCK.then(SystemTime::now)?.duration_since(UNIX_EPOCH);
    since.ok()?.as_nanos().try_into().ok()
}

/// Runs `hook` when the process ends through the C runtime's `exit`, as it does after `main`.
#[cfg_attr(not(any(unix, windows)), allow(unused_variables))]
pub(crate) fn at_exit(hook: extern "C" fn()) {
    stay_loaded();
    #[cfg(any(unix, windows))]
    // SAFETY: `hook` is a plain function, whose code stays loaded.
    unsafe {
        libc::atexit(hook);
    }
}

/// As `str::replace`, in a name that need not be Unicode. An empty `value` replaces nothing.
pub(crate) fn fill_in(name: &OsStr, placeholder: &str, value: &str) -> OsString {
    let value = if value.is_empty() { placeholder } else { value };
    let mut filled = Vec::new();
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        filled.extend(chunk.valid().replace(placeholder, value).bytes());
        filled.extend(chunk.invalid());
    }
    // SAFETY: these are the bytes of `name`, with some UTF-8 replaced by other, non-empty UTF-8.
    unsafe { OsString::from_encoded_bytes_unchecked(filled) }
}

/// Whether the OS relies on the CPU's cycle counter too, so that it agrees between cores.
pub(crate) fn trusts_cycle_counter() -> bool {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    cfg!(any(target_os = "linux", target_os = "android"))
        && std::fs::read_to_string(SOURCE)
            .is_ok_and(|source| matches!(source.trim(), "tsc" | "arch_sys_counter"))
}

/// What `counter.raw()` gives when it reads the cycle counter, without the call.
#[inline(always)]
#[cfg_attr(target_arch = "x86_64", allow(unused_variables))]
pub(crate) fn cycle_count(counter: &quanta::Clock) -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it touches no memory.
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    counter.raw()
}
