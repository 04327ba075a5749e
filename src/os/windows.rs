//! Windows. CPU times are in nanoseconds, and move in steps of a scheduler tick.

use windows_sys::Win32::{
    Foundation::{FILETIME, HANDLE},
    System::{
        ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS},
        Threading::{GetCurrentProcess, GetCurrentThread, GetProcessTimes, GetThreadTimes},
    },
};

#[allow(dead_code, reason = "Windows has its own CPU clocks")]
#[path = "other.rs"]
mod other;

pub(crate) use other::{
    ThreadClock, call_in_forked_child, forks, watch_forks, with_signals_blocked,
};

type Time = *mut FILETIME;
type GetHandle = unsafe extern "system" fn() -> HANDLE;
type GetTimes = unsafe extern "system" fn(HANDLE, Time, Time, Time, Time) -> i32;

pub(crate) fn thread_cpu() -> Option<u64> {
    system_and_user(GetCurrentThread, GetThreadTimes).map(|(system, user)| system + user)
}

pub(crate) fn thread_system_cpu() -> Option<u64> {
    system_and_user(GetCurrentThread, GetThreadTimes).map(|(system, _)| system)
}

pub(crate) fn process_cpu() -> Option<u64> {
    system_and_user(GetCurrentProcess, GetProcessTimes).map(|(system, user)| system + user)
}

pub(crate) fn peak_rss_bytes() -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the process's own handle is always valid, and `counters` is writable for `size` bytes.
    let status = unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) };
    (status != 0).then_some(counters.PeakWorkingSetSize as u64)
}

fn system_and_user(handle: GetHandle, times: GetTimes) -> Option<(u64, u64)> {
    let [mut created, mut ended, mut system, mut user] = [FILETIME::default(); 4];
    // SAFETY: the caller's own handle is always valid, and the four times are writable.
    let status = unsafe { times(handle(), &mut created, &mut ended, &mut system, &mut user) };
    let nanos = |time: FILETIME| {
        (u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)) * 100
    };
    (status != 0).then(|| (nanos(system), nanos(user)))
}
