//! The loads as coarse-prof scopes.

use std::sync::atomic::{AtomicU64, Ordering};

use super::Workload;
use super::scopes::define_scope_passes;
use crate::load::Load;
use crate::workers;

static REPORTED_ROWS: AtomicU64 = AtomicU64::new(0);

macro_rules! timed {
    ($name:expr, $body:expr) => {{
        coarse_prof::profile!($name);
        $body
    }};
}

define_scope_passes!(timed);

pub fn workload(load: Load) -> Option<Workload> {
    match load {
        Load::Flat => Some(|case| workers::run(case, in_reported_root, flat)),
        Load::Deep => Some(|case| workers::run(case, in_reported_root, deep)),
        Load::Siblings => Some(|case| workers::run(case, in_reported_root, siblings)),
        Load::Async | Load::CrossThread | Load::Labelled => None,
    }
}

/// The rows in the reports of all finished workers.
pub fn reported_rows() -> u64 {
    REPORTED_ROWS.load(Ordering::Relaxed)
}

/// A profile is thread-local, so each worker must write its own.
fn in_reported_root(body: &mut dyn FnMut()) {
    in_root(body);
    let mut report = Vec::new();
    coarse_prof::write(&mut report).expect("a Vec accepts every write");
    let rows = report.iter().filter(|&&byte| byte == b'\n').count();
    REPORTED_ROWS.fetch_add(rows as u64, Ordering::Relaxed);
}
