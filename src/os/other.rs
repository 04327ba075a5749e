//! A system of which we know nothing: it has no CPU clocks and does not fork.

#[inline]
pub(crate) fn forks() -> u32 {
    0
}

pub(crate) fn watch_forks() {}

pub(crate) fn call_in_forked_child(_: fn()) {}

pub(crate) fn with_signals_blocked<T>(action: impl FnOnce() -> T) -> T {
    action()
}

pub(crate) fn thread_cpu() -> Option<u64> {
    None
}

pub(crate) fn thread_system_cpu() -> Option<u64> {
    None
}

pub(crate) fn process_cpu() -> Option<u64> {
    None
}

pub(crate) fn peak_rss_bytes() -> Option<u64> {
    None
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ThreadClock {}

impl ThreadClock {
    pub(crate) fn of_this_thread() -> Option<Self> {
        None
    }

    pub(crate) fn read(self) -> Option<u64> {
        match self {}
    }
}
