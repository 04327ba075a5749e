//! The open spans: the table that holds them, and what each knows of its call.

mod call;
mod details;
mod fields;
mod id;
mod table;

pub(super) use self::{
    call::Call,
    details::{Details, SpareDetails},
    table::{FreeIds, SpanTable},
};
pub(crate) use self::{
    fields::{FieldUses, Fields},
    id::SpanId,
    table::{Ids, Span},
};
