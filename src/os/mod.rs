//! What the standard library does not give us: CPU clocks, and hooks at fork and exit.

#![allow(unsafe_code)]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(unix, windows)), path = "other.rs")]
mod platform;
#[cfg(all(unix, feature = "signals"))]
pub(crate) mod signals;

pub(crate) use platform::{
    ThreadClock, forks, peak_rss_bytes, process_cpu, thread_cpu, thread_system_cpu, watch_forks,
    write_stderr_without_lock,
};

/// Runs `hook` when the process ends through the C runtime's `exit`, as it does after `main`.
#[cfg_attr(not(any(unix, windows)), allow(unused_variables))]
pub(crate) fn at_exit(hook: extern "C" fn()) {
    #[cfg(any(unix, windows))]
    // SAFETY: `hook` is a plain function, which lives as long as the code that registers it.
    unsafe {
        libc::atexit(hook);
    }
}

/// Whether the OS relies on the CPU's cycle counter too, so that it agrees between cores.
pub(crate) fn trusts_cycle_counter() -> bool {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    cfg!(any(target_os = "linux", target_os = "android"))
        && std::fs::read_to_string(SOURCE)
            .is_ok_and(|source| matches!(source.trim(), "tsc" | "arch_sys_counter"))
}
