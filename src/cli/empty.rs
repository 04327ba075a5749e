//! Why a profile has nothing to show, and what to change.

use std::fmt::Display;

use super::outcome;
use crate::{Format, Profile};

/// For a recording in which no span was entered.
pub(super) const REMEDY: &str =
    "check that the program has spans, and that no filter hides their level";

/// Why `profile`, which has no rows, has none.
pub(super) fn why(profile: &Profile) -> String {
    if profile.run().from.is_some() || profile.run().resets > 0 {
        "no span ran after the reset or the earlier save that it counts from; save it later"
            .to_owned()
    } else {
        format!("no span was recorded; {REMEDY}")
    }
}

pub(super) fn warn_if_no_rows(name: impl Display, profile: &Profile) {
    if profile.is_empty() {
        outcome::warn(format_args!("{name}: {}", why(profile)));
    }
}

/// For a profile that has rows, but nothing that `format` holds.
pub(super) fn warn_if_nothing_for(format: Format, profile: &Profile) {
    let cause = match format {
        _ if profile.is_empty() => return,
        Format::Perfetto if profile.kept().trees().next().is_none() => {
            "the trace is empty, since no calls were kept; record without slowest=0 and explain=off"
        }
        Format::Folded if profile.rows().all(|row| row.self_time().is_zero()) => {
            "there are no stacks, since no row has Self time; `timetree show` has the calls"
        }
        _ => return,
    };
    outcome::warn(cause);
}
