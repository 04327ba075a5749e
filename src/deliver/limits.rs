//! How long the program waits for us.

use std::time::Duration;

/// The end of the program waits as long as the report moves, and this long once nothing moves.
pub(super) const IDLE_LIMIT: Duration = Duration::from_secs(3);

/// A thread that spins or polls looks like one that works, so CPU use alone counts only this long.
pub(super) const BUSY_LIMIT: Duration = Duration::from_secs(60);

/// For a program that is still running, and for output that was given up on before.
pub(super) const SHORT_WAIT: Duration = Duration::from_millis(250);
