//! The open spans: the table that holds them, and what each knows of its call.

mod attached;
mod budget;
mod call;
mod children;
mod descendants;
mod details;
mod fields;
mod history;
mod id;
mod late_child;
mod route;
mod status;
mod summary;
mod table;
mod waits;
mod walk;

pub(super) use self::{
    call::{Call, Entries},
    children::Children,
    descendants::Descendants,
    details::{Details, SpareDetails},
    fields::SharedFields,
    history::{Gap, WAIT_NANOS},
    summary::{Calls, Captured},
    table::{SpanHint, SpanTable},
    waits::{Blame, CallWaits, Condition, LEAST_POOL_WAIT},
    walk::{Child, Ending},
};
pub(crate) use self::{
    fields::{FieldUses, Fields},
    id::SpanId,
    route::Route,
    status::Status,
    table::{Ids, Span},
};
