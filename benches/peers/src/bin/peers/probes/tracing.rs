//! The loads as `tracing` spans. Every subscriber runs this same machine code.

use std::time::Duration;

use tracing::{Instrument, info_span};

use super::scopes::define_scope_passes;
use super::{Workload, polling};
use crate::case::Case;
use crate::load::{LABEL_FIELD, Load, SPANS_PER_PASS};
use crate::workers;

pub const LABELS: [&str; 10] = [
    "/", "/login", "/logout", "/search", "/cart", "/orders", "/items", "/users", "/health", "/help",
];

macro_rules! timed {
    ($name:expr, $body:expr) => {{
        let span = info_span!($name);
        let _entered = span.enter();
        $body
    }};
}

define_scope_passes!(timed);

pub fn workload(load: Load) -> Workload {
    match load {
        Load::Flat => |case| workers::run(case, in_root, flat),
        Load::Deep => |case| workers::run(case, in_root, deep),
        Load::Siblings => |case| workers::run(case, in_root, siblings),
        Load::Async => |case| workers::run(case, in_root, tasks),
        Load::CrossThread => under_shared_parent,
        Load::Labelled => |case| workers::run(case, in_root, labelled),
    }
}

fn tasks() {
    polling::pass(|| polling::yielding().instrument(info_span!("task")));
}

fn labelled() {
    for label in LABELS.into_iter().cycle().take(SPANS_PER_PASS as usize) {
        info_span!("request", { LABEL_FIELD } = label).in_scope(|| ());
    }
}

fn under_shared_parent(case: Case) -> Duration {
    let root = info_span!("root");
    let pass = || {
        for _ in 0..SPANS_PER_PASS {
            info_span!(parent: &root, "job").in_scope(|| ());
        }
    };
    root.in_scope(|| workers::run(case, |body| body(), pass))
}
