//! The two ways in from `tracing`, over one recorder.

mod fields;
mod id_map;
mod layer;
mod subscriber;

use std::sync::Arc;

pub(crate) use fields::Fields;
pub use layer::TimingLayer;
pub use subscriber::TimingSubscriber;
use tracing_core::Metadata;
use tracing_subscriber::filter::Targets;

use crate::{Handle, deliver::Reporter, record::Recorder};

/// What either front end is made of. Its drop prints the report.
pub(crate) struct Parts {
    pub(crate) off: bool,
    pub(crate) filter: Option<Targets>,
    pub(crate) fields: Fields,
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) reporter: Arc<Reporter>,
}

impl Parts {
    #[inline]
    fn passes_filter(&self, site: &Metadata<'_>) -> bool {
        (self.filter.as_ref()).is_none_or(|filter| filter.would_enable(site.target(), site.level()))
    }

    fn handle(&self) -> Handle {
        Handle::new(Arc::clone(&self.reporter))
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        self.reporter.finish_on_drop();
    }
}
