//! Asks the `Registry` whether anything but its children keeps a span open.
//!
//! A layer hears nothing when the program drops a span that has open children.

use rustc_hash::FxHashSet;
use tracing_core::{Dispatch, span::Id};
use tracing_subscriber::{Registry, registry::LookupSpan};

use crate::record::SpanId;

/// `descendants` are open. Spans that we do not time may stand between them and `span`.
pub(super) fn has_only_children(dispatch: &Dispatch, span: SpanId, descendants: &[SpanId]) -> bool {
    let Some(registry) = dispatch.downcast_ref::<Registry>() else {
        return false;
    };
    let id = |span: SpanId| Id::from_non_zero_u64(span.to_bits());
    // In this order: a child that is open afterwards was among the references.
    let Some(references) = count_references(registry, &id(span)) else {
        return false;
    };
    let child_towards = |&descendant: &SpanId| {
        let mut upwards = registry.span(&id(descendant))?.scope();
        let child = upwards.find(|it| it.parent().is_some_and(|above| above.id() == id(span)))?;
        Some(child.id())
    };
    let children: FxHashSet<Id> = descendants.iter().filter_map(child_towards).collect();
    children.len() == references
}

/// For a span that is known to have an open child.
pub(super) fn has_only_one_child(dispatch: &Dispatch, span: &Id) -> bool {
    let registry = dispatch.downcast_ref::<Registry>();
    registry.and_then(|registry| count_references(registry, span)) == Some(1)
}

/// The count is private, and shows only in the span's `Debug` text.
fn count_references(registry: &Registry, id: &Id) -> Option<usize> {
    let text = format!("{:?}", registry.span_data(id)?);
    let (_, rest) = text.rsplit_once("ref_count: ")?;
    rest.split(',').next()?.parse().ok()
}
