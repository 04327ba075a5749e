//! What went wrong while recording, in the words of the footnotes.

use super::note::Note;
use crate::{
    profile::{Profile, Row, limit},
    text::{
        Medium,
        units::{count, counted},
    },
};

/// A note for each limit that was hit, for stray entries, and for requests without routes. They hold for every view.
pub(crate) fn of(profile: &Profile, medium: Medium) -> impl Iterator<Item = Note> + use<> {
    let (run, mut caveats) = (profile.run(), Vec::new());
    let limits = &run.limits_hit;
    if let Some(rows) = limits.rows {
        caveats.push(format!(
            "(overflow) holds the spans past max_rows={rows}: raise it to see their paths"
        ));
    }
    if let Some(rows) = limits.recursive_rows {
        caveats.push(format!(
            "(overflow) holds the recursion past half of max_rows={rows}: \
             raise it to see its paths"
        ));
    }
    if limits.depth {
        let depth = count(limit::DEPTH as u64);
        caveats.push(format!(
            "(overflow) holds the spans past the depth limit of {depth}"
        ));
    }
    if limits.overflow_names {
        let names = count(limit::OVERFLOW_NAMES as u64);
        caveats.push(format!(
            "(other spans) holds the overflow past the limit of {names} names"
        ));
    }
    let labels = count(limit::LABELS_PER_NAME as u64);
    caveats.extend(medium.mention(&limits.labels).iter().map(|name| {
        let ellipsis = medium.ellipsis();
        format!("{name}{{{ellipsis}}} holds the calls past the limit of {labels} labels")
    }));
    if run.stray_entries > 0 {
        caveats.push(format!(
            "{} got no exit on the same thread, usually from a guard held across an await: \
             use .instrument() instead. Reloading the layer can lose an exit too",
            counted(run.stray_entries, "entry", "entries"),
        ));
    }
    let is_bare_request =
        |row: Row| row.target().starts_with("tower_http") && row.labels().count() == 0;
    if profile.rows().any(is_bare_request) && profile.rows().all(|row| row.route().is_none()) {
        caveats.push(
            "For a row for each route, add .layer(tracing_timetree::RequestLayer::new()), \
             from the feature axum"
                .to_owned(),
        );
    }
    caveats.into_iter().map(Note::on_recording)
}
