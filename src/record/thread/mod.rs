//! What each thread records by itself, and the list of all threads.

mod archive;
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
    endings::Endings,
    list::{ThreadKey, Threads},
    nodes::{Counters, Nodes},
    stack::Stack,
    state::{Counts, Extras, Tables, Thread},
    usage::Reading,
};
