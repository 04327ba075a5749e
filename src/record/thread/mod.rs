//! What each thread records by itself, and the list of all threads.

mod archive;
mod band_scratch;
mod endings;
mod entry;
mod list;
mod nesting;
mod nodes;
mod placing;
mod stack;
mod state;
mod usage;

pub(super) use self::{
    archive::Archive,
    band_scratch::{BandScratch, Visit},
    endings::Endings,
    list::{ThreadKey, Threads},
    nodes::{Counters, Nodes},
    stack::Stack,
    state::{Counts, Extras, Tables, Thread},
    usage::Reading,
};
