//! The hot path: turns enters and exits into counters, and counters into a [`Profile`].
//!
//! Start at `callbacks`. Each module imports only from those declared after it.
//!
//! A thread takes its own lock in every callback. That also guards the calls that it opened, until
//! another thread needs one and has it shared. Locks are taken in this order: the archive, the list
//! of threads, threads by number, one shared call, a row's slowest calls, the tree of rows, a row's
//! histograms or bands.
//!
//! [`Profile`]: crate::Profile

mod overhead;

mod snapshot;

mod oldest;

mod open_ends;

mod open_calls;

mod control;

#[cfg(feature = "tower")]
mod request;

mod task;

mod wakes;

mod manual;

mod reported;

mod callbacks;

mod ending;

mod call_end;

mod missed_exits;

mod this_thread;

mod local;

mod recorder;

#[cfg(feature = "tower")]
mod probe;

mod pool;

mod observe;

mod thread;

mod span;

mod row;

mod clock;

pub(crate) use self::{
    callbacks::Parent,
    clock::Clock,
    control::Moment,
    local::{outside_spans, recorders_on_this_thread},
    missed_exits::CurrentSpan,
    observe::{Notice, SlowLatency},
    recorder::{Config, Recorder},
    reported::Reported,
    row::{RowRules, Site, site::unregistered_site},
    span::{FieldUses, Fields, Ids, Route, Span, SpanId, Status},
    task::{End, Task},
    this_thread::ThisThread,
};
#[cfg(feature = "tower")]
pub(crate) use recorder::is_any_on;
