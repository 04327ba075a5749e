//! The loads as hotpath measurements.

use hotpath::measure_block;

use super::scopes::define_scope_passes;
use super::{Workload, polling};
use crate::load::Load;
use crate::workers;

define_scope_passes!(measure_block);

pub fn workload(load: Load) -> Option<Workload> {
    match load {
        Load::Flat => Some(|case| workers::run(case, in_root, flat)),
        Load::Deep => Some(|case| workers::run(case, in_root, deep)),
        Load::Siblings => Some(|case| workers::run(case, in_root, siblings)),
        Load::Async => Some(|case| workers::run(case, in_root, || polling::pass(task))),
        Load::CrossThread | Load::Labelled => None,
    }
}

#[hotpath::measure]
async fn task() {
    polling::yielding().await;
}
