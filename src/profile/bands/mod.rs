//! A request's calls by latency, with where their critical paths went.
//!
//! `cohort` is what is recorded and saved, `breakdown` adds cohorts up, and `band` is their public face.

mod band;
mod breakdown;
mod cohort;
mod scale;
mod waits;

pub use band::{Band, BandPart};
pub(crate) use breakdown::Breakdown;
pub(crate) use cohort::{Cohort, CohortKey, Cohorts, Part};
pub(crate) use scale::BandIndex;
pub(crate) use waits::CohortWait;
