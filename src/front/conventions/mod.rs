//! What the program did not write for us: OpenTelemetry's fields, and sqlx's events.

mod http;
mod sql;
pub(super) mod sqlx;

use std::{
    ptr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

pub(super) use self::http::read;
use crate::record::Site;

const MARKS: usize = 4_096;

pub(crate) struct Conventions {
    is_on: bool,
    has_marks: AtomicBool,
    /// By the address of a callsite, so that other spans pay for no search. Two can share a mark.
    marks: Box<[AtomicBool; MARKS]>,
}

impl Conventions {
    pub(crate) fn new(is_on: bool) -> Self {
        Self {
            is_on,
            has_marks: AtomicBool::new(false),
            marks: Box::new([const { AtomicBool::new(false) }; MARKS]),
        }
    }

    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    pub(super) fn register(&self, site: Site) {
        if self.is_on && site.is_span() && http::has_fields(site) {
            self.mark_of(site).store(true, Relaxed);
            self.has_marks.store(true, Relaxed);
        }
    }

    /// Whether any span has a field for a route or a status.
    #[inline]
    pub(super) fn are_in_use(&self) -> bool {
        self.has_marks.load(Relaxed)
    }

    #[inline]
    pub(super) fn may_be_in(&self, site: Site) -> bool {
        self.are_in_use() && self.mark_of(site).load(Relaxed)
    }

    #[inline]
    fn mark_of(&self, site: Site) -> &AtomicBool {
        &self.marks[ptr::from_ref(site).addr() / align_of::<usize>() % MARKS]
    }
}
