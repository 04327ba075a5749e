//! The report of a subscriber that is never dropped, as a global one is not.

use std::{
    panic::catch_unwind,
    sync::{
        Arc, Once, Weak,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;

use super::Reporter;
use crate::os;

static REPORTERS: Mutex<Vec<Weak<Reporter>>> = Mutex::new(Vec::new());
/// The process that last added one. A forked child that added none need not touch the lock.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// The lock is only ever held for a moment, unless a fork came at that moment.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn report_at_exit(reporter: &Arc<Reporter>) {
    extern "C" fn hook() {
        // A panic that left this function would abort the process.
        let _ = catch_unwind(finish_all);
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| os::at_exit(hook));

    if let Some(mut reporters) = REPORTERS.try_lock_for(LOCK_PATIENCE) {
        reporters.retain(|reporter| reporter.strong_count() > 0);
        reporters.push(Arc::downgrade(reporter));
        OWNER.store(std::process::id(), Relaxed);
    }
}

pub(super) fn finish_all() {
    if OWNER.load(Relaxed) != std::process::id() {
        return;
    }
    let reporters = REPORTERS
        .try_lock_for(LOCK_PATIENCE)
        .map(|list| list.clone());
    for reporter in reporters.iter().flatten().filter_map(Weak::upgrade) {
        reporter.finish_before_exit();
    }
}
