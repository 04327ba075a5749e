//! What only some calls need. It comes from a pool, so that a span allocates nothing.

use super::{Call, Fields};
use crate::sync::Pool;

/// After a burst of open spans, all but this many are given back to the system.
const MOST_SPARE: usize = 1_024;

#[derive(Default)]
pub(crate) struct Details {
    pub(crate) fields: Fields,
}

impl Details {
    #[inline]
    fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    #[inline]
    fn clear(&mut self) {
        self.fields.clear();
    }
}

/// One thread's end of the pool.
pub(crate) struct SpareDetails {
    #[allow(clippy::vec_box, reason = "calls take the boxes")]
    at_hand: Vec<Box<Details>>,
    pool: std::sync::Arc<Pool<Box<Details>>>,
}

impl SpareDetails {
    pub(crate) fn new() -> Self {
        let (at_hand, pool) = (Vec::new(), Pool::new(MOST_SPARE).into());
        Self { at_hand, pool }
    }

    /// Another thread's end of the same pool.
    pub(crate) fn sibling(&self) -> Self {
        let (at_hand, pool) = (Vec::new(), self.pool.clone());
        Self { at_hand, pool }
    }

    /// The details of `call`, which gets empty ones if it has none.
    #[inline(always)]
    pub(crate) fn of<'a>(&mut self, call: &'a mut Call) -> &'a mut Details {
        (call.details).get_or_insert_with(|| self.pool.take(&mut self.at_hand).unwrap_or_default())
    }

    #[inline]
    pub(crate) fn recycle(&mut self, mut details: Box<Details>) {
        details.clear();
        self.pool.give(&mut self.at_hand, details);
    }

    #[inline]
    pub(crate) fn recycle_if_empty(&mut self, call: &mut Call) {
        if let Some(details) = call.details.take_if(|details| details.is_empty()) {
            self.pool.give(&mut self.at_hand, details);
        }
    }
}
