//! The callsites that `tracing` has told us of.

use std::{collections::HashMap, ptr};

use crate::{
    record::{Site, outside_spans},
    sync::Mutex,
};

#[derive(Default)]
pub(crate) struct Callsites(Mutex<HashMap<usize, Site>>);

impl Callsites {
    /// Returns whether the callsite was known.
    pub(crate) fn add(&self, site: Site) -> bool {
        let address = ptr::from_ref(site).addr();
        outside_spans(|| self.0.lock().insert(address, site).is_some()).unwrap_or(false)
    }

    pub(super) fn of_spans(&self) -> Vec<Site> {
        let all = || self.0.lock().values().copied().collect();
        let mut sites: Vec<Site> = outside_spans(all).unwrap_or_default();
        sites.retain(|site| site.is_span());
        sites
    }
}
