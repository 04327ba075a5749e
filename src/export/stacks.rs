//! Keeps a format that repeats whole paths in proportion to the tree. Its size would otherwise grow
//! with rows times depth.

use std::sync::Arc;

use crate::profile::{Profile, Row, RowKey, RowKind, TreeBuilder};

/// What a row may spend on repeating its ancestors.
pub(super) const BYTES_PER_ROW: usize = 400;
/// What all rows together may spend beyond that.
const SPARE_BYTES: usize = 4_000_000;

/// The bytes that a row takes in the path of each descendant.
pub(super) type FrameSize = fn(Row) -> usize;

pub(super) fn fits(profile: &Profile, size: FrameSize) -> bool {
    let repeated = (profile.rows())
        .map(|row| size(row).saturating_mul(row.descendants().len()))
        .fold(0, usize::saturating_add);
    repeated <= SPARE_BYTES + BYTES_PER_ROW * profile.rows().len()
}

/// The profile as it is if that fits, or else folded, or else also cut. Each span keeps its calls
/// and its Self.
pub(super) fn in_proportion(profile: &Profile, size: FrameSize) -> Profile {
    if fits(profile, size) {
        return profile.clone();
    }
    let folded = profile.folded();
    if fits(&folded, size) {
        folded
    } else {
        cut(&folded, size)
    }
}

/// Where the children of a row go.
#[derive(Clone, Copy)]
enum Below {
    /// Under this row, whose path has these bytes.
    Path(Option<usize>, usize),
    /// Under this `(deeper)`.
    Cut(usize),
}

/// Lists the rows whose ancestors take too much under `(deeper)`, below the last ancestor that fits.
fn cut(profile: &Profile, size: FrameSize) -> Profile {
    let deeper = Arc::new(RowKey::new(RowKind::Overflow, "(deeper)", ""));
    let mut tree = TreeBuilder::default();
    let mut below: Vec<Below> = Vec::with_capacity(profile.rows().len());
    for row in profile.rows() {
        let place = (row.parent()).map_or(Below::Path(None, 0), |parent| below[parent.index()]);
        let parent = match place {
            Below::Path(parent, _) => parent,
            Below::Cut(deeper) => Some(deeper),
        };
        let placed = tree.row(parent, row.shared_key());
        let figures = tree.figures(placed);
        figures.add_counts(row.figures());
        figures.location = row.location().cloned();
        figures.first_entry.get_or_insert(row.index() as u64);
        below.push(match place {
            Below::Path(_, bytes) if bytes + size(row) <= BYTES_PER_ROW => {
                Below::Path(Some(placed), bytes + size(row))
            }
            Below::Path(..) if row.descendants().len() > 0 => {
                let cut = tree.row(parent, &deeper);
                tree.figures(cut).first_entry = Some(u64::MAX);
                Below::Cut(cut)
            }
            _ => place,
        });
    }
    tree.finish(profile.run().clone())
}
