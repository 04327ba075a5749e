//! Calls that stay open by design among short ones, as an event stream does in its request's span.
//!
//! A request that hangs for as long leaves the same figures, unless it hangs in a step that the
//! short ones take too. So only such a step is ever blamed for a very long call.

use super::survey::{LONGEST_WAIT, median, sum, waits};
use crate::profile::{Nanos, Row};

/// The latency of the calls of an outermost row that may be streams: the very long and the open.
pub(super) fn latency_in(root: Row) -> Nanos {
    let latency = root.latency();
    if !waits(root) || median(root) > LONGEST_WAIT {
        return 0;
    }
    let open = latency.provisional.sum();
    if Nanos::from(latency.finished.max()) <= LONGEST_WAIT {
        return open;
    }
    // Samples are within 1%, and that of a long call can be more than all the short ones take.
    let short = latency
        .finished
        .estimates()
        .filter(|&(time, _)| Nanos::from(time) <= LONGEST_WAIT)
        .map(|(time, count)| Nanos::from(time) * Nanos::from(count));
    let long = latency.finished.sum().saturating_sub(sum(short));
    long.saturating_add(open)
}

/// Whether a call of `row` is usually brief enough to be part of a usual call of `root`.
pub(super) fn fits_short_calls(row: Row, root: Row) -> bool {
    // Twice, since a step that is all of its request may round to more than that.
    median(row) / 2 <= median(root)
}
