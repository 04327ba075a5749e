//! Facts about the host, which only Linux supplies in full.

use std::{env, fs, thread};

/// The hardware, for the line above a table of measurements.
pub fn description() -> String {
    let model = proc_entry("/proc/cpuinfo", "model name");
    let model = model.as_deref().unwrap_or(env::consts::ARCH);
    let cpus = thread::available_parallelism().map_or(1, usize::from);
    format!("{model}, {cpus} CPUs, {}", env::consts::OS)
}

/// The most memory that this process has had resident.
pub fn peak_rss_bytes() -> Option<u64> {
    // Not `getrusage`: its peak survives `exec`, so it can be the parent's.
    let peak = proc_entry("/proc/self/status", "VmHWM")?;
    let kibibytes: u64 = peak.strip_suffix(" kB")?.parse().ok()?;
    Some(kibibytes * 1024)
}

fn proc_entry(path: &str, key: &str) -> Option<String> {
    fs::read_to_string(path)
        .ok()?
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim().to_owned())
}
