//! The setting `focus`.

use super::note::{LeftOut, Note};
use crate::{
    profile::{Profile, Row, TreeBuilder},
    text::{Medium, closest},
};

/// Whether `wanted` is the row's name: bare, as displayed, with its labels or target, or its route.
pub(crate) fn matches(row: Row, wanted: &str) -> bool {
    row.is_named(wanted)
        || wanted.strip_prefix(row.name()).is_some_and(|rest| {
            rest.is_empty()
                || rest.strip_prefix('@') == Some(row.target())
                || rest == row.key().labels.to_string()
        })
}

/// Whether the row or one above it [`matches`].
pub(crate) fn covers(row: Row, wanted: &str) -> bool {
    row.upwards().any(|row| matches(row, wanted))
}

/// Offers the names that are close to `wanted`, with labels or a target if it has them.
pub(super) fn note_on_no_match(profile: &Profile, wanted: &str, medium: Medium) -> Option<Note> {
    if profile.rows().any(|row| matches(row, wanted)) {
        return None;
    }
    let spelled_alike = |row: Row| match wanted.matches(['{', '@']).next() {
        Some("{") => format!("{}{}", row.name(), row.key().labels),
        Some(_) if !row.target().is_empty() => format!("{}@{}", row.name(), row.target()),
        _ => row.name().to_owned(),
    };
    let names: Vec<String> = profile.rows().map(spelled_alike).collect();
    let close = closest(wanted, names.iter().map(String::as_str));
    Some(Note::nothing_in_focus(wanted, &close, medium))
}

/// The subtrees of the rows that match `wanted`, at the top level.
pub(super) fn subtrees(profile: &Profile, wanted: &str, left_out: &mut LeftOut) -> Profile {
    let mut tree = TreeBuilder::default();
    let mut placed: Vec<Option<usize>> = Vec::with_capacity(profile.rows().len());
    for row in profile.rows() {
        let parent = row.parent().and_then(|parent| placed[parent.index()]);
        placed.push((parent.is_some() || matches(row, wanted)).then(|| {
            let copy = tree.row(parent, row.shared_key());
            tree.figures(copy).add(row.figures());
            copy
        }));
    }
    left_out.by_focus = placed.iter().filter(|copy| copy.is_none()).count();
    tree.finish(profile.run().clone())
}
