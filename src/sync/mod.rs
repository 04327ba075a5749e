//! Locks and tables for many threads. Nothing here knows of spans.

mod choice;
mod mutex;
mod parking;
mod pool;
mod relay;
mod segmented;
mod slot;
mod thread_lock;

pub(crate) use self::{
    choice::AtomicChoice,
    mutex::{Mutex, MutexGuard},
    pool::Pool,
    relay::{Observer, Relay, WokenBy},
    segmented::Segmented,
    slot::{Access, Freed, Owner, Slot, Tag},
    thread_lock::{Guard, ThreadLock, visit_each},
};

#[cfg(all(test, timetree_loom))]
use loom::sync::atomic;
#[cfg(not(all(test, timetree_loom)))]
use std::sync::atomic;
