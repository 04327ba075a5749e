//! Locks and tables for many threads. Nothing here knows of spans.
//!
//! No thread ever parks in `parking_lot`'s global table: a child that is forked meanwhile would
//! find the sleeper there, and crash on its own locks.

mod choice;
mod lock;
mod pool;
mod segmented;
mod slot;

use parking_lot::{Mutex, MutexGuard};

pub(crate) use self::{
    choice::AtomicChoice,
    lock::{Guard, SpinLock, back_off},
    pool::Pool,
    segmented::Segmented,
    slot::{Access, Badge, Owner, Slot, Tag},
};

#[cfg(all(test, timetree_loom))]
use loom::sync::atomic;
#[cfg(not(all(test, timetree_loom)))]
use std::sync::atomic;

/// Takes a lock that is only ever held for a moment, without parking.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let mut attempts = 0;
    loop {
        match mutex.try_lock() {
            Some(guard) => return guard,
            None => back_off(&mut attempts),
        }
    }
}
