//! The time outside every span, which no row shows.

use super::{latency, note::Note};
use crate::{
    profile::{Nanos, Profile, Row, RowKind},
    text::{Medium, units},
};

/// Less than a millisecond is worth no note.
const LEAST_TIME: Nanos = 1_000_000;

/// The time during which no thread had a span entered, and whether that is exact.
///
/// Which threads' entries overlapped is not recorded. Counting them as if none did gives a figure
/// that is exact for one thread, and never too high.
pub(super) fn time_outside(profile: &Profile) -> (Nanos, bool) {
    let run = profile.run();
    // What `Handle::record` adds was spent in no entry, but may well have been part of the run.
    let is_recorded = |row: Row| row.kind() == RowKind::Span && !latency::takes_share(row);
    let selves = profile.rows().map(|row| row.figures().self_time);
    let outside = selves.fold(run.total, Nanos::saturating_sub);
    let threads = run.threads.iter().filter(|thread| thread.busy > 0);
    let is_exact = threads.map(|thread| thread.count).eq([1]) && !profile.rows().any(is_recorded);
    (outside, is_exact)
}

/// The note on [`time_outside`], if that is a twentieth of Total.
pub(crate) fn note(profile: &Profile, medium: Medium) -> Option<Note> {
    let ((outside, is_exact), run) = (time_outside(profile), profile.run());
    (outside >= (run.total / 20).max(LEAST_TIME)).then(|| {
        Note::on_outside(format!(
            "Outside every span: {}{} ({} of Total), when no thread had a span entered",
            if is_exact { "" } else { "at least " },
            medium.plain(units::duration(outside)),
            units::percent(outside, run.total),
        ))
    })
}
