//! The setting `focus`.

use super::{Report, notes::Notes};
use crate::{
    profile::{Profile, Row, TreeBuilder},
    text::closest,
};

/// Whether `wanted` is the row's name: bare, as displayed, or with its labels or target.
pub(super) fn matches(row: Row, wanted: &str) -> bool {
    wanted.strip_prefix(row.name()).is_some_and(|rest| {
        rest.is_empty()
            || wanted == row.display_name()
            || rest.strip_prefix('@') == Some(row.target())
            || rest == row.key().labels.to_string()
    })
}

/// Offers the names that are close to `wanted`.
pub(super) fn note_on_no_match(report: &Report, wanted: &str) -> String {
    let mut note = format!("No span matches focus={}", report.fitted(wanted));
    let similar = closest(wanted, report.profile.rows().map(|row| row.name()));
    if !similar.is_empty() {
        let quoted = |name: &&str| format!("`{}`", report.fitted(name));
        let names: Vec<String> = similar.iter().map(quoted).collect();
        note += &format!("; did you mean {}?", names.join(" or "));
    }
    note
}

/// Just the subtrees in focus, for the views that add rows up over all paths.
pub(super) fn subtrees(report: &Report, notes: &mut Notes) -> Profile {
    let profile = &report.profile;
    let Some(wanted) = &report.options.focus else {
        return profile.clone();
    };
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
    notes.left_out.by_focus = placed.iter().filter(|copy| copy.is_none()).count();
    tree.finish(profile.run().clone())
}
