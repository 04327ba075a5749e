//! The report of a subscriber that is never dropped, as a global one is not.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use super::{Reporter, waitable::lock};
use crate::os::{self, PerProcess};

static REPORTERS: PerProcess<Mutex<Vec<Weak<Reporter>>>> = PerProcess::new(Mutex::default);

pub(super) fn report_at_exit(reporter: &Arc<Reporter>) {
    extern "C" fn hook() {
        finish_all();
    }
    static IS_HOOKED: AtomicBool = AtomicBool::new(false);
    if !IS_HOOKED.swap(true, Relaxed) {
        os::at_exit(hook);
    }

    let mut reporters = lock(REPORTERS.get());
    reporters.retain(|reporter| reporter.strong_count() > 0);
    reporters.push(Arc::downgrade(reporter));
}

/// Does not return if the process is ending by a signal.
pub(super) fn finish_all() {
    let reporters = lock(REPORTERS.get()).clone();
    for reporter in reporters.iter().filter_map(Weak::upgrade) {
        // A panic that left the exit hook would abort the process.
        let _ = catch_unwind(AssertUnwindSafe(|| reporter.finish_before_exit()));
    }
    #[cfg(unix)]
    super::interrupt::die_if_interrupted();
}
