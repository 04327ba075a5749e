//! Where a thread sleeps until a lock is free.
//!
//! `parking_lot` has one table of sleepers for the whole process. A forked child would find our
//! threads in it, and crash on its own locks. The table here is made anew in each process.
//!
//! Unlocking is a plain store and a plain load, so it can miss a thread that is just falling asleep.
//! That thread's first sleep is therefore short.

use std::{
    ptr,
    sync::{
        Condvar, Mutex, PoisonError,
        atomic::{
            AtomicU64,
            Ordering::{Relaxed, SeqCst},
        },
    },
    time::Duration,
};

use crate::{allocator::Uncounted, os::PerProcess};

/// The spins between attempts double from the one to the other, some 50 µs in all. Attempts in quick
/// succession would keep taking the holder's memory away from its core.
const FIRST_SPINS: u32 = 32;
const MOST_SPINS: u32 = 1_024;
const FIRST_SLEEP: Duration = Duration::from_micros(200);
const LATER_SLEEP: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Queue {
    lock: Mutex<()>,
    unlocked: Condvar,
}

/// Locks share these by a hash of their addresses.
static QUEUES: PerProcess<[Queue; u64::BITS as usize]> =
    PerProcess::new(|| std::array::from_fn(|_| Queue::default()));
/// A bit for each queue that may have sleepers.
static IN_USE: AtomicU64 = AtomicU64::new(0);

/// Repeats `attempt` whenever `lock` may have become free, until it gives a value.
#[cold]
#[inline(never)]
pub(super) fn wait_for<L, T>(lock: &L, mut attempt: impl FnMut() -> Option<T>) -> T {
    let mut spins = FIRST_SPINS;
    while spins <= MOST_SPINS {
        if let Some(value) = attempt() {
            return value;
        }
        spin(&mut spins);
    }

    let _ours = Uncounted::begin();
    let index = queue_of(ptr::from_ref(lock).addr());
    let queue = &QUEUES.get()[index];
    let mut has_slept_in_vain = false;
    loop {
        let turn = queue.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let was_in_use = IN_USE.fetch_or(1 << index, SeqCst) & 1 << index != 0;
        if let Some(value) = attempt() {
            return value;
        }
        let limit = if was_in_use && has_slept_in_vain {
            LATER_SLEEP
        } else {
            FIRST_SLEEP
        };
        let woken = queue.unlocked.wait_timeout(turn, limit);
        has_slept_in_vain = woken.is_ok_and(|(_, sleep)| sleep.timed_out());
        if let Some(value) = attempt() {
            return value;
        }
    }
}

#[cfg(not(all(test, timetree_loom)))]
fn spin(spins: &mut u32) {
    for _ in 0..*spins {
        std::hint::spin_loop();
    }
    *spins *= 2;
}

#[cfg(all(test, timetree_loom))]
fn spin(_: &mut u32) {
    loom::thread::yield_now();
}

/// For a lock that has just become free.
#[inline]
pub(super) fn wake<L>(lock: &L) {
    if IN_USE.load(Relaxed) != 0 {
        wake_queue(ptr::from_ref(lock).addr());
    }
}

#[cold]
#[inline(never)]
fn wake_queue(address: usize) {
    let index = queue_of(address);
    let bit = 1 << index;
    if IN_USE.load(Relaxed) & bit != 0 && IN_USE.fetch_and(!bit, SeqCst) & bit != 0 {
        let _ours = Uncounted::begin();
        let queue = &QUEUES.get()[index];
        // Whoever has set the bit is asleep once this lock is free.
        drop(queue.lock.lock());
        queue.unlocked.notify_all();
    }
}

#[inline]
fn queue_of(address: usize) -> usize {
    ((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize
}
