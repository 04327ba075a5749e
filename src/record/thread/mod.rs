//! What each thread records by itself, and the list of all threads.

mod archive;
mod band_scratch;
mod endings;
mod entry;
mod list;
mod nesting;
mod nodes;
mod off_cpu;
mod placing;
mod polling;
mod resuming;
mod short_children;
mod stack;
mod stalls;
mod state;
mod usage;
mod waits;

pub(super) use self::{
    archive::Archive,
    band_scratch::{BandScratch, Visit},
    endings::Endings,
    list::{ThreadKey, Threads},
    nodes::{Counters, Nodes},
    off_cpu::{READING_NANOS, ThreadClocks},
    polling::{Polling, Source, Wake},
    short_children::ShortChildren,
    stack::Stack,
    stalls::{Executor, Stalls},
    state::{Counts, Extras, Tables, Thread},
    usage::Reading,
    waits::RowWaits,
};
