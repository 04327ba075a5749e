//! Where in the program a span comes from.

#![allow(unsafe_code)]

use std::{
    ptr,
    sync::atomic::{
        AtomicPtr,
        Ordering::{Acquire, Release},
    },
};

use tracing_core::{Callsite, Interest, Kind, Level, Metadata};

use crate::profile::{Location, RowKey, RowKind};

pub(crate) type Site = &'static Metadata<'static>;

/// Stands in for a callsite where there is no `tracing` span. `tracing` never hears of it.
struct Unregistered;

impl Callsite for Unregistered {
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        &UNNAMED
    }
}

const fn unregistered(name: &'static str) -> Metadata<'static> {
    let fields =
        tracing_core::field::FieldSet::new(&[], tracing_core::identify_callsite!(&Unregistered));
    Metadata::new(name, "", Level::TRACE, None, None, None, fields, Kind::SPAN)
}

pub(super) static BLOCKED: Metadata<'static> = unregistered("(blocked)");
pub(super) static EXCLUDED: Metadata<'static> = unregistered("(excluded)");
pub(super) static UNNAMED: Metadata<'static> = unregistered("");

pub(super) fn kind(site: Site) -> RowKind {
    if ptr::eq(site, &BLOCKED) {
        RowKind::Blocked
    } else if ptr::eq(site, &EXCLUDED) {
        RowKind::Excluded
    } else {
        RowKind::Span
    }
}

pub(super) fn bare_key(site: Site) -> RowKey {
    RowKey::new(kind(site), site.name(), site.target())
}

pub(super) fn location(site: Site) -> Option<Location> {
    let (file, line) = (site.file()?.into(), site.line()?);
    Some(Location { file, line })
}

pub(super) struct AtomicSite(AtomicPtr<Metadata<'static>>);

impl Default for AtomicSite {
    fn default() -> Self {
        Self(AtomicPtr::new(ptr::from_ref(&UNNAMED).cast_mut()))
    }
}

impl AtomicSite {
    #[inline]
    pub(super) fn get(&self) -> Site {
        // SAFETY: only shared `'static` references are ever stored. Metadata made at run time is
        // visible here too, as the pointer is stored with `Release` and loaded with `Acquire`.
        unsafe { &*self.0.load(Acquire) }
    }

    #[inline]
    pub(super) fn set(&self, site: Site) {
        self.0.store(ptr::from_ref(site).cast_mut(), Release);
    }
}
