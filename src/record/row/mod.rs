//! The rows that all threads share: their tree, their labels, their histograms and their bands.

mod awaiting;
mod bands;
mod batch;
mod cache;
mod histograms;
mod id;
mod labels;
pub(super) mod site;
mod tree;

pub(super) use self::{
    awaiting::Awaiting,
    bands::{Bands, RecentCohorts},
    batch::Samples,
    cache::{Enclosing, Place, RowCache},
    histograms::Histograms,
    id::RowId,
    tree::{RowInfo, RowTree, SharedTree},
};
pub(crate) use self::{site::Site, tree::RowRules};
