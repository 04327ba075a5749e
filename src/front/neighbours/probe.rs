//! Made-up callsites, to ask the other layers what they would enable.

use std::{
    collections::HashMap,
    ptr,
    sync::{PoisonError, RwLock},
};

use tracing_core::{Interest, Kind, Level, Metadata};

use crate::{
    front::sites::{LOG_FIELDS, LOG_RECORD},
    os::PerProcess,
    record::{Site, unregistered_site},
};

const TARGET: &str = "tracing_timetree::probe";
/// Targets are nearly always module paths. A program that makes them up must not fill the memory.
const MOST_LOG_TARGETS: usize = 4_096;

/// We want it, so only a global filter can refuse it.
pub(super) static SPAN: Metadata<'static> = probe("span", Kind::SPAN);
/// We leave it to the other layers.
pub(super) static EVENT: Metadata<'static> = probe("event", Kind::EVENT);
/// We refuse it.
pub(super) static REFUSED: Metadata<'static> = probe("refused", Kind::EVENT);

const fn probe(name: &'static str, kind: Kind) -> Metadata<'static> {
    unregistered_site(name, TARGET, Level::TRACE, &[], kind)
}

pub(in crate::front) fn is_probe(site: Site) -> bool {
    our_part_in(site).is_some()
}

/// `None` for a callsite of the program's. Otherwise the interest that we add, if any.
pub(super) fn our_part_in(site: Site) -> Option<Option<Interest>> {
    if ptr::eq(site, &SPAN) {
        Some(Some(Interest::always()))
    } else if ptr::eq(site, &REFUSED) {
        Some(Some(Interest::never()))
    } else if ptr::eq(site, &EVENT) || site.name() == LOG_RECORD {
        Some(None)
    } else {
        None
    }
}

type ByTarget = HashMap<&'static str, &'static [Metadata<'static>; 5]>;

/// A callsite for each target and level of `log`'s records. They last as long as the process.
pub(super) struct LogProbes(&'static RwLock<ByTarget>);

impl LogProbes {
    pub(super) fn new() -> Self {
        static ALL: PerProcess<RwLock<ByTarget>> = PerProcess::new(RwLock::default);
        Self(ALL.get())
    }

    pub(super) fn like(&self, record: &Metadata<'_>) -> Option<Site> {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let known = all.get(record.target()).copied();
        drop(all);
        let sites = known.or_else(|| self.add(record.target()))?;
        sites.iter().find(|site| site.level() == record.level())
    }

    #[cold]
    fn add(&self, target: &str) -> Option<&'static [Metadata<'static>; 5]> {
        use tracing_core::Level as L;
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if all.len() < MOST_LOG_TARGETS && !all.contains_key(target) {
            let target: &'static str = String::leak(target.to_owned());
            let site =
                |level| unregistered_site(LOG_RECORD, target, level, LOG_FIELDS, Kind::EVENT);
            let sites = [L::ERROR, L::WARN, L::INFO, L::DEBUG, L::TRACE].map(site);
            all.insert(target, Box::leak(Box::new(sites)));
        }
        all.get(target).copied()
    }
}
