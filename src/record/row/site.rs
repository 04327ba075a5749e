//! Where in the program a span comes from.

use std::ptr;

use tracing_core::{Callsite, Interest, Kind, Level, Metadata, field::FieldSet};

use crate::profile::{ACQUIRE_TARGET, Location, QUERY_TARGET, RowKey, RowKind};

pub(crate) type Site = &'static Metadata<'static>;

/// Stands in for a callsite where there is no `tracing` span. `tracing` never hears of it.
struct Unregistered;

impl Callsite for Unregistered {
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        &UNNAMED
    }
}

pub(crate) const fn unregistered_site(
    name: &'static str,
    target: &'static str,
    level: Level,
    fields: &'static [&'static str],
    kind: Kind,
) -> Metadata<'static> {
    let fields = FieldSet::new(fields, tracing_core::identify_callsite!(&Unregistered));
    Metadata::new(name, target, level, None, None, None, fields, kind)
}

const fn unregistered(name: &'static str) -> Metadata<'static> {
    unregistered_site(name, "", Level::TRACE, &[], Kind::SPAN)
}

pub(crate) static BLOCKED: Metadata<'static> = unregistered("(blocked)");
pub(crate) static EXCLUDED: Metadata<'static> = unregistered("(excluded)");
pub(crate) static UNNAMED: Metadata<'static> = unregistered("");
/// The name is that of the queries past the limit on names.
pub(crate) static QUERY: Metadata<'static> = unregistered_site(
    "(other queries)",
    QUERY_TARGET,
    Level::DEBUG,
    &[],
    Kind::SPAN,
);
pub(crate) static ACQUIRE: Metadata<'static> = unregistered_site(
    "acquire connection",
    ACQUIRE_TARGET,
    Level::DEBUG,
    &[],
    Kind::SPAN,
);
/// In the cache of rows, it leads from a span's row to that of a route.
pub(super) static ROUTE: Metadata<'static> = unregistered("(route)");

pub(crate) fn kind(site: Site) -> RowKind {
    if ptr::eq(site, &BLOCKED) {
        RowKind::Blocked
    } else if ptr::eq(site, &EXCLUDED) {
        RowKind::Excluded
    } else {
        RowKind::Span
    }
}

/// A `(blocked)` wait is its parent's own waiting.
#[inline]
pub(crate) fn takes_share(site: Site) -> bool {
    !ptr::eq(site, &BLOCKED)
}

pub(crate) fn bare_key(site: Site) -> RowKey {
    RowKey::new(kind(site), site.name(), site.target())
}

pub(crate) fn location(site: Site) -> Option<Location> {
    let (file, line) = (site.file()?.into(), site.line()?);
    Some(Location { file, line })
}
