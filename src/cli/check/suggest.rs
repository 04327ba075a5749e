//! The rows that a path may have been meant for.

use crate::{
    Profile, Row,
    cli::path,
    text::similar::{self, ALIKE, MOST_SUGGESTIONS},
};

/// Advice for a path that matches no row of `profile`.
pub(super) fn instead_of(wanted: &[String], profile: &Profile) -> String {
    let near = near_rows(wanted, profile);
    if !near.is_empty() {
        return format!("did you mean {}?", list(&near, " or "));
    }
    let deepest_match = (1..wanted.len()).rev().find_map(|length| {
        let names: Vec<&str> = wanted[..length].iter().map(String::as_str).collect();
        profile.get(&names)
    });
    let choices: Vec<Row> = match deepest_match {
        Some(row) if row.children().next().is_none() => vec![row],
        Some(row) => row.children().collect(),
        None => (profile.rows().filter(|row| row.parent().is_none())).collect(),
    };
    match choices.len().min(MOST_SUGGESTIONS) {
        0 => "the profile has no rows".to_owned(),
        shown => format!(
            "the profile has {} (`timetree show --rows all` lists every row)",
            list(&choices[..shown], ", ")
        ),
    }
}

fn list(rows: &[Row], separator: &str) -> String {
    let paths = rows.iter().map(|&row| format!("`{}`", path::of(row)));
    paths.collect::<Vec<_>>().join(separator)
}

/// Rows whose own name is like the last one wanted; first those whose ancestors are alike too.
fn near_rows<'a>(wanted: &[String], profile: &'a Profile) -> Vec<Row<'a>> {
    let score = |row: Row<'a>| {
        let mut likenesses =
            (wanted.iter().rev().zip(row.upwards())).map(|(name, r)| likeness(name, r));
        let own = likenesses.next().filter(|&own| own >= ALIKE);
        // A name with a slash, typed without its quotes, has been cut into several.
        let unquoted = wanted.len() > 1
            && row.display_name().contains('/')
            && wanted.join("/").ends_with(row.display_name());
        if unquoted {
            return Some((f64::INFINITY, row));
        }
        Some((2.0 * own? + likenesses.sum::<f64>(), row))
    };
    let mut scored: Vec<(f64, Row)> = profile.rows().filter_map(score).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = scored.into_iter().take(MOST_SUGGESTIONS);
    best.map(|(_, row)| row).collect()
}

/// From 0 to 1. Labels or a target that were left out count as no fault.
fn likeness(wanted: &str, row: Row) -> f64 {
    similar::likeness(wanted, row.display_name()).max(similar::likeness(wanted, row.name()))
}
